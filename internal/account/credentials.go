package account

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

// Source says where one secret is.
type Source struct {
	Env  string `json:"env,omitzero" doc:"The environment variable that holds it."`
	File string `json:"file,omitzero" doc:"The file that holds it, which is read again for each request."`
}

// Credentials say where an account's secrets are. Nothing that is not named here is ever used.
type Credentials struct {
	ApplicationKey    *Source `json:"applicationKey,omitzero" doc:"OVHcloud: the application key."`
	ApplicationSecret *Source `json:"applicationSecret,omitzero" doc:"OVHcloud: the application secret."`
	ConsumerKey       *Source `json:"consumerKey,omitzero" doc:"OVHcloud: the consumer key."`
	ClientID          *Source `json:"clientId,omitzero" doc:"OVHcloud: a service account's client id."`
	ClientSecret      *Source `json:"clientSecret,omitzero" doc:"OVHcloud: a service account's client secret."`
	Token             *Source `json:"token,omitzero" doc:"OVHcloud and IONOS: a bearer token."`
	Username          *Source `json:"username,omitzero" doc:"IONOS: the user name."`
	Password          *Source `json:"password,omitzero" doc:"IONOS: the password."`
	APIKey            *Source `json:"apiKey,omitzero" doc:"IBM: the API key."`
}

// signIns lists, for each cloud, the sets of credentials of which an account gives exactly one.
var signIns = map[api.Cloud][]string{
	api.OVH:   {"applicationKey + applicationSecret + consumerKey", "clientId + clientSecret", "token"},
	api.IONOS: {"token", "username + password"},
	api.IBM:   {"apiKey"},
}

// secret joins a source to the place for its value.
type secret struct {
	field  string
	source *Source
	value  *string
}

// given lists the secrets that have a source. Their values belong in into, which may be nil.
func (c Credentials) given(into *cloud.Credentials) []secret {
	if into == nil {
		into = new(cloud.Credentials)
	}
	return slices.DeleteFunc([]secret{
		{"applicationKey", c.ApplicationKey, &into.ApplicationKey},
		{"applicationSecret", c.ApplicationSecret, &into.ApplicationSecret},
		{"consumerKey", c.ConsumerKey, &into.ConsumerKey},
		{"clientId", c.ClientID, &into.ClientID},
		{"clientSecret", c.ClientSecret, &into.ClientSecret},
		{"token", c.Token, &into.Token},
		{"username", c.Username, &into.Username},
		{"password", c.Password, &into.Password},
		{"apiKey", c.APIKey, &into.APIKey},
	}, func(s secret) bool { return s.source == nil })
}

func (c Credentials) check(at string, vendor api.Cloud, faults *api.Faults) {
	var fields []string
	for _, s := range c.given(nil) {
		fields = append(fields, s.field)
		if (s.source.Env == "") == (s.source.File == "") {
			faults.Add(at+"."+s.field, "give either {env: VARIABLE} or {file: PATH}")
		}
	}
	if given := strings.Join(fields, " + "); !slices.Contains(signIns[vendor], given) {
		faults.Add(at, "%s takes %s, and this account has %s; give each as {env: VARIABLE} or {file: PATH}",
			vendor, strings.Join(signIns[vendor], ", or "), cmp.Or(given, "none"))
	}
}

// read fetches the present value of every secret.
func (c Credentials) read() (cloud.Credentials, error) {
	var values cloud.Credentials
	for _, s := range c.given(&values) {
		var err error
		if *s.value, err = s.source.read(); err != nil {
			return cloud.Credentials{}, fmt.Errorf("credentials.%s: %w", s.field, err)
		}
	}
	return values, nil
}

// usualVariable tells a variable's name, which an error may quote, from a secret pasted in its place.
var usualVariable = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)

func (s *Source) read() (string, error) {
	text, place := os.Getenv(s.Env), "the variable that env names"
	if usualVariable.MatchString(s.Env) {
		place = "the variable " + s.Env
	}
	if s.File != "" {
		data, err := os.ReadFile(s.File)
		if err != nil {
			return "", err
		}
		text, place = string(data), "the file "+s.File
	}
	// Spaces stay: a password may begin or end with one.
	text = strings.TrimRight(strings.TrimPrefix(text, "\uFEFF"), "\r\n")
	switch {
	case strings.TrimSpace(text) == "":
		return "", errors.New(place + " has no value")
	case strings.ContainsFunc(text, unicode.IsControl):
		return "", errors.New(place + " must hold the secret alone, on one line, in UTF-8")
	}
	return text, nil
}
