package ovh

import (
	"fmt"
	"slices"

	"example.com/slipway/internal/sim/world"
)

const oldestMinor, newestMinor = 31, 35

// release is the newest patch of a minor, which is the only one that OVHcloud installs.
func release(w *world.World, minor int) world.Version {
	return world.Version{Major: 1, Minor: minor, Patch: 2 + 2*(newestMinor-minor) + w.NewPatches(name)}
}

func parseVersion(w *world.World, text *string) (world.Version, error) {
	for minor := newestMinor; minor >= oldestMinor; minor-- {
		if v := release(w, minor); text == nil || *text == v.Short() {
			return v, nil
		}
	}
	return world.Version{}, fmt.Errorf("[version] Given data (%s) does not belong to the VersionEnum enumeration", *text)
}

// built adds the vendor's build number.
func built(v world.Version) string { return v.String() + "-1" }

var (
	multiZoneRegions = []string{"EU-WEST-PAR", "EU-SOUTH-MIL"}
	regions          = append([]string{
		"AP-SOUTH-MUM-1", "BHS5", "DE1", "GRA5", "GRA7", "GRA9", "GRA11", "RBX-A", "SBG5", "SGP1", "SYD1", "UK1",
		"US-EAST-VA-1", "US-WEST-OR-1", "WAW1",
	}, multiZoneRegions...)
	updatePolicies   = []string{"ALWAYS_UPDATE", "MINIMAL_DOWNTIME", "NEVER_UPDATE"}
	admissionPlugins = []string{alwaysPullImages, nodeRestriction}
)

type flavor struct {
	Name     string `json:"name"`
	Category string `json:"category"`
	VCPUs    int    `json:"vCPUs"`
	RAM      int    `json:"ram"`
	GPUs     int    `json:"gpus"`
	State    string `json:"state"`
}

var flavors = func() (all []flavor) {
	for _, family := range []struct {
		name      string
		gpus      int
		ramPerCPU int
		ram       []int
	}{
		{"b2", 0, 4, []int{7, 15, 30, 60, 120}}, {"b3", 0, 4, []int{8, 16, 32, 64, 128, 256}},
		{"c2", 0, 4, []int{7, 15, 30, 60, 120}}, {"c3", 0, 2, []int{4, 8, 16, 32, 64, 128}},
		{"r2", 0, 15, []int{15, 30, 60, 120, 240}}, {"r3", 0, 8, []int{16, 32, 64, 128, 256}},
		{"d2", 0, 2, []int{4, 8}}, {"i1", 0, 6, []int{45, 90, 180}},
		{"t1", 1, 6, []int{45, 90, 180}}, {"t2", 1, 3, []int{45, 90, 180}}, {"l4", 1, 4, []int{90, 180}},
	} {
		for _, ram := range family.ram {
			all = append(all, flavor{
				Name: fmt.Sprintf("%s-%d", family.name, ram), Category: family.name[:1],
				VCPUs: (ram + family.ramPerCPU - 1) / family.ramPerCPU, RAM: ram, GPUs: family.gpus, State: "available",
			})
		}
	}
	return all
}()

func listFlavors(c call) (any, error) {
	region := c.URL.Query().Get("region")
	return flavors, world.Require(region == "" || slices.Contains(regions, region), "Region %s is not available", region)
}

// invalid is the refusal of a value outside an enumeration; an absent value passes.
func invalid(field string, value *string, allowed ...string) error {
	return world.Require(world.Among(value, allowed...), "[%s] Given data (%s) does not belong to the enumeration %v", field, world.Value(value, ""), allowed)
}
