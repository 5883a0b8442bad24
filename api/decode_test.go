package api_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"
	xunicode "golang.org/x/text/encoding/unicode"

	"example.com/slipway/api"
)

const head = "account: a\nname: n\n"

func utf16(t testing.TB, text string) string {
	encoded, err := xunicode.UTF16(xunicode.LittleEndian, xunicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

// accepted maps a case to an ApplyCluster request and the keys that it means, beside account and name.
func accepted(t testing.TB) map[string][2]string {
	return map[string][2]string{
		"bare version":         {head + "version: 1.30", `"version":"1.30"`},
		"bare version in JSON": {`{"account":"a","name":"n","version":1.30}`, `"version":"1.30"`},
		"BOM, CRLF, comments":  {"\ufeff# c\r\n---\r\naccount: a # c\r\nname: n\r\nprune: true\r\n...\r\n", `"prune":true`},
		"UTF-16":               {utf16(t, head+"region: é"), `"region":"é"`},
		"directive":            {"%YAML 1.2\n---\n" + head + "prune: yes\n---\n", `"prune":true`},
		"tabs and escapes":     {"{\n\t\"account\":\t\"\\u0061\",\"name\"\n:\"n\",\"region\":\"de\\/\\ud83d\\ude00\\\"\"}", `"region":"de/😀\""`},
		"numeric id":           {head + "id: 0012e3", `"id":"0012e3"`},
		"tagged text":          {head + "version: !!str 1.30", `"version":"1.30"`},
		"null is omitted":      {head + "dryRun: null\nallowList: ~\nrollout:\novh:\nprune: true", `"prune":true`},
		"empty is not omitted": {head + "allowList: []", `"allowList":[]`},
		"addresses":            {head + "allowList: [' 203.0.113.7 ', 203.0.113.7/32, '2001:DB8::/32']", `"allowList":["203.0.113.7/32","2001:db8::/32"]`},
		"enums and times":      {head + "ionos:\n  maintenanceWindow:\n    day: SUNDAY\n    time: 02:00:00", `"ionos":{"maintenanceWindow":{"day":"Sunday","time":"02:00:00"}}`},
		"deadlines":            {head + "timeout: 90s\nnotAfter: 2030-01-31 05:00:00+01:00", `"timeout":"1m30s","notAfter":"2030-01-31T05:00:00+01:00"`},
		"bare budget":          {head + "rollout: {maxUnavailable: 3, drain: false}", `"rollout":{"maxUnavailable":"3","drain":false}`},
		"only public":          {head + "endpoints: {private: false}", `"endpoints":{"private":false}`},
		"wrapped certificate":  {head + "ovh:\n  oidc:\n    groupsPrefix: 'g '\n    caContent: |\n      QUJD\n      REVG\n", `"ovh":{"oidc":{"caContent":"QUJDREVG","groupsPrefix":"g "}}`},
		"label values":         {head + "pools: [{name: ' p', size: 0, labels: {a: 1.10, b: True, c: 007, d: '', 5: no}}]", `"pools":[{"name":"p","size":0,"labels":{"a":"1.10","b":"True","c":"007","d":"","5":"no"}}]`},
		"anchors and merges": {
			head + "pools:\n- &p {name: p, size: 1, flavor: &f x}\n- name: q\n  <<: [{size: 2}, *p]\n  labels: {f: *f}",
			`"pools":[{"name":"p","size":1,"flavor":"x"},{"name":"q","size":2,"flavor":"x","labels":{"f":"x"}}]`,
		},
	}
}

func TestDecodeReadsFilesAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	for name, c := range accepted(t) {
		t.Run(name, func(t *testing.T) {
			var request api.ApplyRequest
			require.NoError(t, api.Decode("f", []byte(c[0]), &request))
			got, err := json.Marshal(request)
			require.NoError(t, err)
			require.JSONEq(t, `{"account":"a","name":"n",`+c[1]+`}`, string(got))
		})
	}
}

func aliasBomb() string {
	text := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	return text
}

var refused = map[string][2]string{
	"misspelt key":        {head + "dry_run: true", `f:3: dry_run: unknown key; did you mean "dryRun"?`},
	"key in another case": {"{\"account\":\"a\",\n\"name\":\"n\",\n\"dryrun\":null}", `f:3: dryrun: unknown key; did you mean "dryRun"?`},
	"line after CRLF":     {"# c\r\n\r\naccount: a # c\r\nname: n\r\nprun: true\r\n", "f:5: prun:"},
	"nested key":          {head + "pools:\n- name: web\n  sise: 1", `f:5: pools[web].sise: unknown key; did you mean "size"?`},
	"duplicate":           {head + "name: m", "f:3: name: duplicate key, first given on line 2"},
	"duplicate in JSON":   {`{"account":"a","name":"n","dryRun":true,"dryRun":null}`, "f:1: dryRun: duplicate key"},
	"bare dryRun":         {head + "dryRun:\nprune: true", "f:3: dryRun: has no value; write true or false"},
	"bare last key":       {head + "dryRun:", "f:3: dryRun: has no value"},
	"bare flow key":       {"{account: a, name: n, dryRun}", "dryRun: has no value"},
	"bare flow value":     {"{account: a, name: n, dryRun: }", "dryRun: has no value"},
	"bare list":           {head + "allowList:\n# - 203.0.113.7\n", "f:3: allowList: has no value; list its entries, write [] for none"},
	"null element":        {head + "allowList: [null]", "allowList[0]: is empty"},
	"null label":          {head + "pools: [{name: p, labels: {a: null}}]", "pools[p].labels[a]: has no value"},
	"empty id":            {head + "id: ' '", "f:3: id: must not be empty"},
	"empty digest":        {head + "expectPlan: ''", "expectPlan: must not be empty"},
	"empty pools to roll": {head + "rollout: {pools: []}", "rollout.pools: must not be empty"},
	"missing account":     {"name: n", "account: is required"},
	"host bits":           {head + "allowList: [203.0.113.7/8]", "write 203.0.113.7/32 for the one address, or 203.0.0.0/8 for the whole range"},
	"text for a list":     {head + "allowList: 203.0.113.7", "allowList: must be a list"},
	"list for text":       {head + "region: [x]", "region: must be a single value, not a list"},
	"quoted boolean":      {head + "dryRun: 'true'", "must be true or false, without quotes"},
	"fraction":            {head + "pools: [{name: p, size: 1.5}]", "must be a whole number"},
	"octal":               {head + "pools: [{name: p, size: 010}]", "must be a plain decimal number"},
	"bound":               {head + "pools: [{name: p, size: -1}]", "must be at least 0"},
	"overflow":            {head + "pools: [{name: p, ionos: {cores: 1e99}}]", "out of range"},
	"no unit":             {head + "timeout: 90", "write one with its unit"},
	"no zone":             {head + "notAfter: 2030-01-31T05:00:00", "not a time with its zone"},
	"enum":                {head + "onTrouble: wait", "choose one of hold, fail"},
	"pattern":             {head + "ovh: {oidc: {issuerUrl: 'http://x'}}", "write an https URL"},
	"control character":   {head + `region: "a\e[2J"`, "invisible character"},
	"control key":         {head + `"\e[2J": 1`, `"\x1b[2J": unknown key`},
	"long value":          {head + "version: " + strings.Repeat("9", 9000), `..." is not a version; write one`},
	"two documents":       {head + "---\n" + head, "f:4: a second document"},
	"after an empty one":  {head + "---\n---\ndryRun: true", "f:5: a second document"},
	"two JSON objects":    {`{"account":"a","name":"n"}` + "\n" + `{"dryRun":true}`, "f:2: "},
	"empty":               {"", "f: the input is empty"},
	"only comments":       {"# c\n---\n", "the input is empty"},
	"null":                {"null", "must be an object with keys, not null"},
	"list":                {"[{}]", "must be an object with keys, not a list"},
	"cut short":           {`{"account":"a","name":"n"`, "f:1: not valid YAML or JSON"},
	"tab":                 {head + "rollout:\n\tdrain: true", "spaces, not tabs"},
	"no-break space":      {"account:\u00a0a\nname: n", "no-break spaces"},
	"slash comment":       {"// c\n{\n\"account\": \"a\"}", "start a comment with #"},
	"Latin-1":             {head + "region: \xe9", "not UTF-8"},
	"foreign tag":         {head + "region: !env X", `the tag "!env" is not supported`},
	"own alias":           {"a: &a [*a]", `no anchor "a"`},
	"too large":           {head + strings.Repeat(" ", api.MaxRequestBytes), "limit of 1 MiB"},
	"alias bomb":          {aliasBomb(), "aliases expand"},
	"deep JSON":           {strings.Repeat("[", 99) + strings.Repeat("]", 99), "levels deep"},
	"deep brackets":       {strings.Repeat("[", 20000), "levels deep"},
	"deep dashes":         {strings.Repeat("- ", 20000), "levels deep"},
	"many faults":         {head + "allowList: [" + strings.Repeat("x,", 150) + "]", "and 50 more faults"},
}

func TestDecodeRefuses(t *testing.T) {
	t.Parallel()
	for name, c := range refused {
		t.Run(name, func(t *testing.T) {
			var failure *api.Error
			require.ErrorAs(t, api.Decode("f", []byte(c[0]), new(api.ApplyRequest)), &failure)
			require.Equal(t, api.InvalidRequest, failure.Type)
			require.Contains(t, failure.Message, c[1])
		})
	}
}

func faultsOf(t *testing.T, err error) []string {
	t.Helper()
	if err == nil {
		return nil
	}
	var failure *api.Error
	require.ErrorAs(t, err, &failure)
	require.Equal(t, api.InvalidRequest, failure.Type)
	var found []string
	for _, fault := range failure.Faults {
		found = append(found, strings.TrimSpace(fault.Position+" "+fault.Field))
	}
	return found
}

func TestDecodeReportsAllFaultsOnce(t *testing.T) {
	t.Parallel()
	text := "account: a\nversion: x\npools:\n- name: p\n  autoscale:\n    max: 1\n    min: 2\n- size: 1\nallowReplace: true"
	require.Equal(t,
		[]string{"f:2 version", "f:7 pools[p].autoscale.min", "f:8 pools[1].name", "f:1 confirm", "f:1 name"},
		faultsOf(t, api.Decode("f", []byte(text), new(api.ApplyRequest))))
}

type server struct {
	Port uint16 `json:"port"`
}

func (s *server) Validate(f *api.Faults) {
	if s.Port == 1 {
		f.Add("port", "is taken")
	}
}

func TestDecodeReadsMapsOfStructs(t *testing.T) {
	t.Parallel()
	var config struct {
		Servers map[string]server `json:"servers"`
	}
	err := api.Decode("f", []byte("servers:\n  a: {port: 80}\n  b: {port: 1}\n  c: {port: 70000}\n  d: hunter2"), &config)
	require.Equal(t, []string{"f:3 servers[b].port", "f:4 servers[c].port", "f:5 servers[d]"}, faultsOf(t, err))
	require.NotContains(t, err.Error(), "hunter2")
	require.Equal(t, server{80}, config.Servers["a"])
}

func TestLaterLayersWinKeyByKey(t *testing.T) {
	t.Parallel()
	var got api.ReloadRequest
	require.NoError(t, api.DecodeLayers(&got,
		api.Layer{Source: "f", Data: []byte("name: n\nrollout: {maxUnavailable: 1, pools: [p]}")},
		api.Layer{Data: []byte(`{"account":"a","rollout":{"maxUnavailable":2}}`)}))
	require.Equal(t, api.ReloadRequest{
		Target:  api.Target{Account: "a", Name: "n"},
		Rollout: api.Rollout{MaxUnavailable: "2", Pools: []string{"p"}},
	}, got)
}

// FuzzDecode checks that errors are fit to print, and that what is accepted survives encoding/json.
func FuzzDecode(f *testing.F) {
	for _, cases := range []map[string][2]string{accepted(f), refused} {
		for _, c := range cases {
			if len(c[0]) < 1000 {
				f.Add([]byte(c[0]))
			}
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second api.ApplyRequest
		if err := api.Decode("f", data, &first); err != nil {
			require.NotEmpty(t, faultsOf(t, err))
			require.False(t, strings.ContainsFunc(err.Error(), func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }))
			return
		}
		encoded, err := json.Marshal(first)
		require.NoError(t, err)
		require.NoError(t, api.Decode("", encoded, &second))
		require.True(t, first.NotAfter.Equal(second.NotAfter))
		first.NotAfter = second.NotAfter
		require.Equal(t, first, second)
	})
}

func FuzzParseVersion(f *testing.F) {
	for _, seed := range []string{"1.30", " V1.34.2 ", "4.20_OpenShift", "01.02", "1", "next"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		version, err := api.ParseVersion(text)
		if err != nil {
			require.Empty(t, version)
			return
		}
		again, err := api.ParseVersion(string(version))
		require.NoError(t, err)
		require.Equal(t, version, again)
		require.True(t, version.AtLeast(version.Minor()))
	})
}
