package ionos

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/ionos-cloud/sdk-go/v6"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

func (a *account) Versions(ctx context.Context) (versions []api.Version, err error) {
	err = a.send(ctx, "GET /k8s/versions", func(ctx context.Context) (*sdk.APIResponse, error) {
		return raw(a.k8s.K8sVersionsGet(ctx).Execute())
	}, func(body []byte) error {
		var list []string
		if err := json.Unmarshal(body, &list); err != nil {
			return err
		}
		if versions = readVersions(&list); len(versions) == 0 {
			return errors.New("it names no version")
		}
		return nil
	})
	return versions, err
}

func readVersion(text *string) api.Version {
	v, _ := api.ParseVersion(value(text))
	return v
}

// readVersions sorts oldest first, whichever way IONOS did.
func readVersions(list *[]string) []api.Version {
	versions := each(value(list), func(text string) api.Version { return readVersion(&text) })
	versions = slices.DeleteFunc(versions, func(v api.Version) bool { return v == "" })
	slices.SortFunc(versions, api.Version.Compare)
	return slices.Compact(versions)
}

// newest returns the last of the sorted offers that fits target, a minor or a patch, and is newer than running.
func newest(offers []api.Version, target, running api.Version) api.Version {
	for _, v := range slices.Backward(offers) {
		if (v == target || v.Minor() == target) && !running.AtLeast(v) {
			return v
		}
	}
	return ""
}

// choose returns the version to ask for: running itself if that fulfils target and nothing better is on offer.
func choose(op string, offers []api.Version, target, running api.Version) (*string, error) {
	if v := newest(offers, target, running); v != "" || running.AtLeast(target) {
		return optional(cmp.Or(v, running)), nil
	}
	return nil, &cloud.Error{Class: cloud.Refused, Op: op, Message: fmt.Sprintf(
		"not sent: version %s is not on offer; IONOS offers %s", target, cmp.Or(strings.Join(texts(offers), ", "), "none"))}
}

// poolOffers lists the upgrades that both the pool and its cluster allow.
func poolOffers(c cloud.Cluster, p *poolProperties) []api.Version {
	viable := value(c.Status.IONOS).ViableNodePoolVersions
	return slices.DeleteFunc(readVersions(p.AvailableUpgradeVersions), func(v api.Version) bool {
		if len(viable) == 0 {
			return !c.Version.AtLeast(v)
		}
		return !slices.Contains(viable, v)
	})
}
