package api

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"

	iso "github.com/sosodev/duration"
)

// Each type here has one canonical text for each meaning. Requests and the clouds' replies both pass through
// its Parse function, so that equal text means equal value.

// CIDR is an address range without host bits.
type CIDR string

// ParseCIDR reads a range, or a bare address as /32 or /128.
func ParseCIDR(text string) (CIDR, error) {
	text = strings.TrimSpace(text)
	if addr, err := netip.ParseAddr(text); err == nil && addr.Zone() == "" {
		return CIDR(netip.PrefixFrom(addr, addr.BitLen()).String()), nil
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		return "", fmt.Errorf("%q is not an address or range; write one such as 203.0.113.7 or 203.0.113.0/24", text)
	}
	return CIDR(prefix.Masked().String()), nil
}

// Prefix returns the range, which is invalid if c is not canonical.
func (c CIDR) Prefix() netip.Prefix {
	prefix, _ := netip.ParsePrefix(string(c))
	return prefix
}

// IP is one address.
type IP string

// ParseIP reads an IPv4 or IPv6 address.
func ParseIP(text string) (IP, error) {
	addr, err := netip.ParseAddr(strings.TrimSpace(text))
	if err != nil || addr.Zone() != "" {
		return "", fmt.Errorf("%q is not an address; write one such as 203.0.113.7", text)
	}
	return IP(addr.String()), nil
}

// TimeOfDay is a time in UTC, as 15:04:05.
type TimeOfDay string

// ParseTimeOfDay reads a time with or without its seconds and a closing Z.
func ParseTimeOfDay(text string) (TimeOfDay, error) {
	bare := strings.TrimSuffix(strings.ToUpper(strings.TrimSpace(text)), "Z")
	for _, layout := range []string{time.TimeOnly, "15:04"} {
		if t, err := time.Parse(layout, bare); err == nil {
			return TimeOfDay(t.Format(time.TimeOnly)), nil
		}
	}
	return "", fmt.Errorf("%q is not a time of day; write one in UTC such as 02:00:00", text)
}

// ISODuration is a length of time in ISO 8601, as a number of seconds: PT90S.
type ISODuration string

// ParseISODuration reads an ISO 8601 duration such as PT1M30S, or one such as 90s.
func ParseISODuration(text string) (ISODuration, error) {
	text = strings.TrimSpace(text)
	length, err := time.ParseDuration(text)
	if upper := strings.ToUpper(text); strings.HasPrefix(upper, "P") && strings.ContainsAny(upper, "0123456789") {
		var parsed *iso.Duration
		if parsed, err = iso.Parse(upper); err == nil {
			length = parsed.ToTimeDuration()
		}
	}
	if err != nil || length < 0 {
		return "", fmt.Errorf("%q is not a duration; write one such as PT30S or 30s", text)
	}
	return ISODuration("PT" + strconv.FormatFloat(length.Seconds(), 'f', -1, 64) + "S"), nil
}

// Duration returns the length of time.
func (d ISODuration) Duration() time.Duration {
	length, _ := time.ParseDuration(strings.ToLower(strings.TrimPrefix(string(d), "PT")))
	return length
}

// Duration is a length of time that is written as text, such as "90s" or "2h30m".
type Duration time.Duration

// Duration returns the length of time.
func (d Duration) Duration() time.Duration { return time.Duration(d) }

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	length, err := time.ParseDuration(strings.TrimSpace(string(text)))
	if err != nil || length < 0 {
		return fmt.Errorf("%q is not a duration; write one with its unit, such as \"90s\" or \"2h\"", text)
	}
	*d = Duration(length)
	return nil
}

// Budget is a positive count, such as 3, or a percentage, such as 20%.
type Budget string

// DefaultMaxUnavailable is the share of workers that may be down at once unless a request says otherwise.
const DefaultMaxUnavailable Budget = "20%"

// ParseBudget reads a count or a percentage.
func ParseBudget(text string) (Budget, error) {
	digits, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	n, err := strconv.Atoi(strings.TrimSpace(digits))
	switch {
	case err != nil || n < 1 || percent && n > 100:
		return "", fmt.Errorf("%q is not a budget; write a number from 1, or a percentage from \"1%%\" to \"100%%\"", text)
	case percent:
		return Budget(strconv.Itoa(n) + "%"), nil
	}
	return Budget(strconv.Itoa(n)), nil
}

// Of turns the budget into a count out of total, rounded down and at least 1.
func (b Budget) Of(total int) int {
	digits, percent := strings.CutSuffix(string(b), "%")
	n, _ := strconv.Atoi(digits)
	if percent {
		n = total * n / 100
	}
	return max(min(n, total), 1)
}
