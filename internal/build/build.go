// Package build says which version of Slipway a program is.
package build

import "runtime/debug"

// version is set with -ldflags "-X example.com/slipway/internal/build.version=v1.2.3".
var version string

// Version returns the version given at link time, or else the one that the Go toolchain recorded.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
