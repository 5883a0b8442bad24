package api

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Version is a Kubernetes version in canonical form: 1.34, 1.34.2 or 4.20_openshift. The empty one is omitted.
type Version string

const openShiftSuffix = "_openshift"

var versionPattern = regexp.MustCompile(`^v?(\d{1,3})\.(\d{1,3})(?:\.(\d{1,4}))?(_openshift)?$`)

// ParseVersion reads a version as people write it.
func ParseVersion(text string) (Version, error) {
	v := Version(strings.ToLower(strings.TrimSpace(text)))
	if !versionPattern.MatchString(string(v)) {
		return "", fmt.Errorf("%q is not a version; write one such as \"1.34\" or \"4.20_openshift\"", text)
	}
	major, minor, patch := v.numbers()
	return NewVersion(major, minor, patch, v.OpenShift()), nil
}

// NewVersion builds a version. A negative patch is left out.
func NewVersion(major, minor, patch int, openShift bool) Version {
	text := fmt.Sprintf("%d.%d", major, minor)
	if patch >= 0 {
		text += "." + strconv.Itoa(patch)
	}
	if openShift {
		text += openShiftSuffix
	}
	return Version(text)
}

func (v Version) numbers() (major, minor, patch int) {
	match := versionPattern.FindStringSubmatch(string(v))
	if match == nil {
		return 0, 0, -1
	}
	major, _ = strconv.Atoi(match[1])
	minor, _ = strconv.Atoi(match[2])
	patch, err := strconv.Atoi(match[3])
	if err != nil {
		patch = -1
	}
	return major, minor, patch
}

// OpenShift reports whether this is a version of OpenShift.
func (v Version) OpenShift() bool { return strings.HasSuffix(string(v), openShiftSuffix) }

// HasPatch reports whether the version names a patch.
func (v Version) HasPatch() bool {
	_, _, patch := v.numbers()
	return patch >= 0
}

// Minor drops the patch.
func (v Version) Minor() Version { return v.Plus(0) }

// Plus returns the minor that lies n minors later.
func (v Version) Plus(n int) Version {
	if v == "" {
		return ""
	}
	major, minor, _ := v.numbers()
	return NewVersion(major, max(minor+n, 0), -1, v.OpenShift())
}

// SameLine reports whether upgrades can lead from one version to the other: same product, same major.
func (v Version) SameLine(other Version) bool {
	a, _, _ := v.numbers()
	b, _, _ := other.numbers()
	return a == b && v.OpenShift() == other.OpenShift()
}

// MinorsAfter counts the minors from other up to v, within one line. It is negative when v is older.
func (v Version) MinorsAfter(other Version) int {
	_, a, _ := v.numbers()
	_, b, _ := other.numbers()
	return a - b
}

// Compare orders versions by number. A version without a patch comes before its patches.
func (v Version) Compare(other Version) int {
	aMajor, aMinor, aPatch := v.numbers()
	bMajor, bMinor, bPatch := other.numbers()
	return cmp.Or(cmp.Compare(aMajor, bMajor), cmp.Compare(aMinor, bMinor), cmp.Compare(aPatch, bPatch))
}

// AtLeast reports whether v is other or newer.
func (v Version) AtLeast(other Version) bool { return v.Compare(other) >= 0 }

// UpgradeTarget is a [Version], [NextMinor] or [LatestPatch].
type UpgradeTarget string

// The targets that are relative to the live cluster.
const (
	NextMinor   UpgradeTarget = "next"
	LatestPatch UpgradeTarget = "patch"
)

// ParseUpgradeTarget reads an upgrade's target as people write it.
func ParseUpgradeTarget(text string) (UpgradeTarget, error) {
	if word := UpgradeTarget(strings.ToLower(strings.TrimSpace(text))); word == NextMinor || word == LatestPatch {
		return word, nil
	}
	v, err := ParseVersion(text)
	if err != nil {
		return "", fmt.Errorf("%w, or \"next\" or \"patch\"", err)
	}
	return UpgradeTarget(v), nil
}
