package cloud

import (
	"regexp"
	"strings"
	"unicode"
)

const maxMessage = 400

// shaped matches the secrets that are known only by their shape, which a vendor's error may quote.
var shaped = regexp.MustCompile(`(?is)` + strings.Join([]string{
	`\b(bearer|basic) +[\w.~+/=-]{16,}`,
	`\beyJ[\w-]+\.[\w-]+\.[\w-]*`,
	// OVHcloud's signature, with which a request can be replayed for a while.
	`\$1\$[0-9a-f]{40}`,
	// A field of a kubeconfig or of a login's reply, in YAML, JSON or a form.
	`(token|key-data|password)\\?"? *[:=] *\\?"?[\w.~+/=-]{16,}`,
	`-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*-----|$)`,
}, "|"))

// Scrub makes a vendor's text fit for errors, logs and histories: one short line that holds neither these
// credentials nor the further secrets given, such as tokens made from them.
func (c Credentials) Scrub(text string, secrets ...string) string {
	own := []string{c.ApplicationKey, c.ApplicationSecret, c.ConsumerKey, c.ClientSecret, c.Token, c.Password, c.APIKey}
	for _, secret := range append(own, secrets...) {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	text = shaped.ReplaceAllString(text, "[redacted]")
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }), " ")
	if runes := []rune(text); len(runes) > maxMessage {
		text = string(runes[:maxMessage]) + "…"
	}
	return text
}
