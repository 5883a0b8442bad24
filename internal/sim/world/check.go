package world

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// Require is nil when ok holds. cmp.Or over several gives the first that does not.
func Require(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

// Value is what p points to, or else the fallback.
func Value[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}

// Among reports whether an optional field is absent or holds one of the allowed values.
func Among(p *string, allowed ...string) bool { return p == nil || slices.Contains(allowed, *p) }

// IsUUID reports whether text is a UUID.
var IsUUID = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`).MatchString

// ParseBlock reads a CIDR or a bare address.
func ParseBlock(text string) (netip.Prefix, error) {
	if strings.Contains(text, "/") {
		return netip.ParsePrefix(text)
	}
	addr, err := netip.ParseAddr(text)
	if err != nil {
		return netip.Prefix{}, err
	}
	return addr.Prefix(addr.BitLen())
}

// Reworded is a valid allow-list as an awkward cloud might store it: with masks, without
// host bits or repeats, and in another order.
func Reworded(blocks []string) []string {
	out := make([]string, len(blocks))
	for i, text := range blocks {
		block, _ := ParseBlock(text)
		out[i] = block.Masked().String()
	}
	slices.Sort(out)
	slices.Reverse(out)
	return slices.Compact(out)
}

// OptIn reports whether a switch that no profile turns on has been turned on.
func (w *World) OptIn(name string) bool { return w.Settings.Switches[name] }
