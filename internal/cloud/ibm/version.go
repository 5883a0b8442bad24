package ibm

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/slipway/api"
)

// buildPattern finds the first version in 1.31.2_1530, 4.16.23_1545_openshift or "1.31.2_1530 --> 1.32.1_1520 (pending)".
var buildPattern = regexp.MustCompile(`^\s*v?(\d+\.\d+(?:\.\d+)?)(?:_(\d+))?`)

// build is a version as IBM reports it.
type build struct {
	// version is the running one, and empty if the text names none.
	version api.Version
	number  int
	// pending says that an update is under way.
	pending bool
}

func parseBuild(text string, openShift bool) build {
	b := build{pending: strings.Contains(text, "pending") || strings.Contains(text, "->")}
	if match := buildPattern.FindStringSubmatch(text); match != nil {
		if openShift || strings.Contains(text, "_openshift") {
			match[1] += "_openshift"
		}
		b.version, _ = api.ParseVersion(match[1])
		b.number, _ = strconv.Atoi(match[2])
	}
	return b
}

// patchedBy reports whether target is a newer build of the same minor.
func (b build) patchedBy(target build) bool {
	return b.version != "" && b.version.Minor() == target.version.Minor() &&
		cmp.Or(target.version.Compare(b.version), cmp.Compare(target.number, b.number)) > 0
}

// Versions lists minors, since IBM chooses the patch.
func (a *account) Versions(ctx context.Context) ([]api.Version, error) {
	type release struct {
		Major int `json:"major"`
		Minor int `json:"minor"`
	}
	var reply struct {
		Kubernetes []release `json:"kubernetes"`
		OpenShift  []release `json:"openshift"`
	}
	r := request{method: http.MethodGet, path: "/v1/versions"}
	if err := a.decode(ctx, r, &reply); err != nil {
		return nil, err
	}
	var versions []api.Version
	for i, v := range slices.Concat(reply.Kubernetes, reply.OpenShift) {
		versions = append(versions, api.NewVersion(v.Major, v.Minor, -1, i >= len(reply.Kubernetes)))
	}
	if versions == nil {
		return nil, r.lacks("versions")
	}
	slices.SortFunc(versions, api.Version.Compare)
	return slices.Compact(versions), nil
}
