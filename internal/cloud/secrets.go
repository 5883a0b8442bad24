package cloud

import (
	"regexp"
	"strings"
	"unicode"
)

const maxMessage = 400

// bearer matches the tokens that a vendor's error may echo from the request.
var bearer = regexp.MustCompile(`(?i)\b(bearer|basic) +[\w.~+/=-]{16,}|\beyJ[\w-]+\.[\w-]+\.[\w-]*`)

// Scrub makes a vendor's text fit for errors, logs and histories: one short line that holds neither these
// credentials nor the further secrets given, such as tokens made from them.
func (c Credentials) Scrub(text string, secrets ...string) string {
	own := []string{c.ApplicationKey, c.ApplicationSecret, c.ConsumerKey, c.ClientSecret, c.Token, c.Password, c.APIKey}
	for _, secret := range append(own, secrets...) {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	text = bearer.ReplaceAllString(text, "[redacted]")
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }), " ")
	if runes := []rune(text); len(runes) > maxMessage {
		text = string(runes[:maxMessage]) + "…"
	}
	return text
}
