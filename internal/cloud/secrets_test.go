package cloud

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestScrub(t *testing.T) {
	t.Parallel()
	const secret = "c2VjcmV0LXNlY3JldC1zZWNyZXQ="
	for text, want := range map[string]string{
		"bad key my-key\nand made-token":                                                 "bad key [redacted] and [redacted]",
		"Authorization: Basic " + secret + " refused":                                    "Authorization: [redacted] refused",
		"expired: eyJhbGciOi.eyJleHAiOj.c2ln":                                            "expired: [redacted]",
		"X-Ovh-Signature: $1$" + strings.Repeat("0a", 20):                                "X-Ovh-Signature: [redacted]",
		"user:\n  token: " + secret:                                                      "user: [redacted]",
		`{"content":"{\"client-key-data\":\"` + secret + `\"}"}`:                         `{"content":"{\"client-[redacted]\"}"}`,
		"a -----BEGIN EC PRIVATE KEY-----\n" + secret + "\n-----END EC PRIVATE KEY-----": "a [redacted]",
		"cut short: -----BEGIN PRIVATE KEY-----\n" + secret:                              "cut short: [redacted]",
		"invalid token: it has expired":                                                  "invalid token: it has expired",
	} {
		assert.Equal(t, want, Credentials{APIKey: "my-key"}.Scrub(text, "made-token"))
	}
}
