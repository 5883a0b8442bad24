package ibm

import (
	"fmt"
	"regexp"
	"strconv"

	"example.com/slipway/internal/sim/world"
)

const (
	openShiftMajor  = 4
	openShiftSuffix = "_openshift"
)

var catalogue = []versionReply{
	{Major: 1, Minor: 33, Patch: 15, EndOfService: "2027-01-20T23:59:59+0000"},
	{Major: 1, Minor: 34, Patch: 12},
	{Major: 1, Minor: 35, Patch: 9},
	{Major: 1, Minor: 36, Patch: 5, Default: true},
	{Major: 1, Minor: 37, Patch: 1},
	{Major: 4, Minor: 18, Patch: 56},
	{Major: 4, Minor: 19, Patch: 49},
	{Major: 4, Minor: 20, Patch: 41},
	{Major: 4, Minor: 21, Patch: 35, Default: true},
	{Major: 4, Minor: 22, Patch: 16},
}

// version is a Kubernetes or OpenShift release with IBM's build number.
type version struct {
	world.Version
	Build int
}

func (v version) openShift() bool { return v.Major == openShiftMajor }

func (v version) product() string { return choose(v.openShift(), "openshift", "kubernetes") }

// operatingSystems are those that workers can run, the default last.
func (v version) operatingSystems() []string {
	return choose(v.openShift(), []string{"REDHAT_9_64", "RHCOS"}, []string{"UBUNTU_24_64"})
}

func (v version) String() string {
	s := fmt.Sprintf("%s_%d", v.Version, v.Build)
	if v.openShift() {
		s += openShiftSuffix
	}
	return s
}

// maxLag is how many minors a worker may be behind its master.
func (v version) maxLag() int {
	if v.openShift() {
		return 1
	}
	return 2
}

// pendingText is how IBM spells a version that is being updated.
func pendingText(from, to version) string { return fmt.Sprintf("%s --> %s (pending)", from, to) }

func offered(major, minor int) (versionReply, bool) {
	for _, v := range catalogue {
		if v.Major == major && v.Minor == minor {
			return v, true
		}
	}
	return versionReply{}, false
}

// masterBuild is the newest master of v's minor, after that many further patches were published.
func masterBuild(v version, patches int) version {
	entry, _ := offered(v.Major, v.Minor)
	v.Patch, v.Build = entry.Patch+patches, 1537+4*patches
	return v
}

// workerBuild is the newest worker of v's minor. Workers are built apart from masters, and run ahead of them.
func workerBuild(v version, patches int) version {
	v = masterBuild(v, patches)
	v.Build += 3
	if v.openShift() {
		v.Patch += 5
	}
	return v
}

// nextMinor is the minor after v's, if IBM offers it.
func nextMinor(v version) (version, bool) {
	v.Minor++
	_, ok := offered(v.Major, v.Minor)
	return v, ok
}

func listVersions(r *world.Request) (world.Reply, error) {
	lists := map[string][]versionReply{}
	for _, v := range catalogue {
		v.Patch += r.World.NewPatches(cloudName)
		kind := version{Version: world.Version{Major: v.Major}}.product()
		lists[kind] = append(lists[kind], v)
	}
	return found(lists)
}

func endOfService(v version) string {
	entry, _ := offered(v.Major, v.Minor)
	return entry.EndOfService
}

var requestedVersion = regexp.MustCompile(`^(\d+)\.(\d+)(?:\.\d+)?(_openshift)?$`)

// parseVersion reads the minor that a request asks for. A patch is ignored: IBM always picks the newest.
func parseVersion(text string) (version, error) {
	if text == "" {
		text = "1.36"
	}
	if m := requestedVersion.FindStringSubmatch(text); m != nil {
		major, _ := strconv.Atoi(m[1])
		minor, _ := strconv.Atoi(m[2])
		v := version{Version: world.Version{Major: major, Minor: minor}}
		if _, ok := offered(major, minor); ok && v.openShift() == (m[3] != "") {
			return v, nil
		}
	}
	return version{}, badRequest("The version '%s' is not supported. To list the versions, run 'ibmcloud ks versions'.", text)
}
