package ionos

import (
	"net/http"
	"slices"
	"strings"

	"example.com/slipway/internal/sim/world"
)

const oldestMinor, defaultMinor, newestMinor = 31, 34, 35

// releases lists the versions on offer that match, newest first. Each minor starts with three patches.
func releases(w *world.World, match func(world.Version) bool) (found []world.Version) {
	for minor := newestMinor; minor >= oldestMinor; minor-- {
		first := 1 + newestMinor - minor
		for patch := first + 2 + w.NewPatches(name); patch >= first; patch-- {
			if v := (world.Version{Major: 1, Minor: minor, Patch: patch}); match(v) {
				found = append(found, v)
			}
		}
	}
	return found
}

func allReleases(w *world.World) []world.Version {
	return releases(w, func(world.Version) bool { return true })
}

func newestPatch(w *world.World, minor int) world.Version {
	return releases(w, func(v world.Version) bool { return v.Minor == minor })[0]
}

func upgrades(w *world.World, from world.Version) []world.Version {
	return releases(w, func(v world.Version) bool { return v.Compare(from) > 0 && v.Minor <= from.Minor+1 })
}

// viable are the versions that a pool may run under that control plane.
func viable(w *world.World, controlPlane world.Version) []world.Version {
	return releases(w, func(v world.Version) bool { return v.Compare(controlPlane) <= 0 && v.Minor >= controlPlane.Minor-1 })
}

func poolUpgrades(w *world.World, from, controlPlane world.Version) []world.Version {
	return slices.DeleteFunc(upgrades(w, from), func(v world.Version) bool { return v.Compare(controlPlane) > 0 })
}

func texts(versions []world.Version) []string {
	out := []string{}
	for _, v := range versions {
		out = append(out, v.String())
	}
	return out
}

// The markers and subjects of the two "not viable" errors.
var forCluster, forPool = [2]string{"1829", "cluster"}, [2]string{"1830", "nodepools in cluster"}

// choose finds the version asked for among those offered. Asking for none, or for the one given as current, gives that.
func choose(w *world.World, asked *string, current world.Version, offered []world.Version, subject [2]string) (world.Version, error) {
	if asked == nil {
		return current, nil
	}
	for _, v := range append([]world.Version{current}, offered...) {
		if *asked == v.String() || *asked == v.Short() && !w.Harsh(switchStrictInput) {
			return v, nil
		}
	}
	list := texts(offered)
	slices.Reverse(list)
	return current, cannot(subject[0], "because the K8s version %s is not viable for %s. Available versions are [%s]", *asked, subject[1], strings.Join(list, ", "))
}

func listVersions(c call) (world.Reply, error) {
	return world.JSON(http.StatusOK, texts(allReleases(c.World))), nil
}

func getDefaultVersion(c call) (world.Reply, error) {
	return world.JSON(http.StatusOK, newestPatch(c.World, defaultMinor).String()), nil
}
