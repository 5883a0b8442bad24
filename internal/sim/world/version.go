package world

import (
	"cmp"
	"fmt"
)

// Version is a Kubernetes or OpenShift version.
type Version struct {
	Major int `json:"major"`
	Minor int `json:"minor"`
	Patch int `json:"patch"`
}

// String gives major.minor.patch.
func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Patch) }

// Short gives major.minor.
func (v Version) Short() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// Compare is negative when v is older than o, and positive when it is newer.
func (v Version) Compare(o Version) int {
	return cmp.Or(v.Major-o.Major, v.Minor-o.Minor, v.Patch-o.Patch)
}
