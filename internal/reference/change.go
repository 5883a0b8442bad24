package reference

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/cloud/ibm"
	"example.com/slipway/internal/cloud/ionos"
	"example.com/slipway/internal/cloud/ovh"
)

// kind is a kind of cluster, and the least spec that stands for it.
type kind struct {
	vendor cloud.Vendor
	spec   string
}

var kinds = []kind{
	{ovh.Vendor, `{}`},
	{ionos.Vendor, `{"region": "de/fra"}`},
	{ibm.Vendor, `{"ibm": {"infrastructure": "vpc"}}`},
	{ibm.Vendor, `{"ibm": {"infrastructure": "classic"}}`},
}

var indexes = regexp.MustCompile(`\[[^]]*]`)

// onlyFor matches the opening of the doc of a field that belongs to one of IBM's two kinds.
var onlyFor = regexp.MustCompile(`(?i)^(?:IBM )?(VPC|classic)(?: OpenShift)?:`)

// bare turns pools[].size and pools[web].size into pools.size.
func bare(path string) string { return indexes.ReplaceAllString(path, "") }

// cloudOf returns the cloud in whose block a field lies, if any.
func cloudOf(path string) api.Cloud {
	block, _, _ := strings.Cut(strings.TrimPrefix(bare(path), "pools."), ".")
	if slices.ContainsFunc(kinds, func(k kind) bool { return string(k.vendor.Cloud) == block }) {
		return api.Cloud(block)
	}
	return ""
}

// change says what each kind of cluster does when a field differs.
func change(r row) string {
	isParent := r.schema.Properties != nil || r.schema.Items != nil && r.schema.Items.Properties != nil
	if isParent || slices.Contains([]string{"account", "id", "pools[].name"}, r.path) {
		return ""
	}
	var verdicts []string
	who := map[string][]string{}
	for _, k := range kinds {
		if owner := cloudOf(r.path); owner != "" && owner != k.vendor.Cloud {
			continue
		}
		name, verdict := k.verdict(r)
		if who[verdict] == nil {
			verdicts = append(verdicts, verdict)
		}
		who[verdict] = append(who[verdict], name)
	}
	if len(verdicts) > 1 {
		for i, verdict := range verdicts {
			verdicts[i] = strings.Join(who[verdict], ", ") + ": " + verdict
		}
	}
	return strings.Join(verdicts, "; ")
}

func (k kind) verdict(r row) (name, verdict string) {
	rules := k.vendor.Dialect.Rules(specOf(k.spec))
	path := bare(r.path)
	covers := func(outer string) bool { return strings.HasPrefix(path+".", outer+".") }
	groups, prefix := rules.Groups, ""
	if covers("pools") {
		groups, prefix = rules.PoolGroups, "pools."
	}
	grouped := slices.ContainsFunc(groups, func(g cloud.Group) bool {
		return slices.ContainsFunc(g.Paths, func(p string) bool { return covers(prefix + p) })
	})
	// The rules do not list what a cloud lacks, so offer it the field and see.
	_, faults := k.vendor.Dialect.Check(specOf(sample(r), k.spec), nil)
	refused := slices.ContainsFunc(faults, func(f api.Fault) bool { return f.Unsupported && covers(bare(f.Field)) })
	if only := onlyFor.FindStringSubmatch(r.schema.Description); only != nil && !strings.EqualFold(rules.Kind, "IBM "+only[1]) {
		refused = true
	}
	switch toggles := rules.Endpoints; {
	case refused, covers("endpoints") && toggles == nil:
		verdict = "unsupported"
	case slices.ContainsFunc(rules.Unverifiable, covers):
		verdict = "unverifiable"
	case path == "version":
		verdict = "changeable, upward"
	case path == "endpoints.private" && toggles.EnablePrivate:
		verdict = "changeable, to true"
	case path == "pools.zones.name" && grouped:
		verdict = "changeable, by adding and removing zones"
	case grouped && !covers("pools.zones"), path == "endpoints.public" && toggles.DisablePublic:
		verdict = "changeable"
	default:
		verdict = "fixed"
	}
	return rules.Kind, verdict
}

// sample is a spec, as JSON, that sets only one field.
func sample(r row) string {
	text := sampleValue(r.schema)
	for _, key := range slices.Backward(strings.Split(r.path, ".")) {
		key, inList := strings.CutSuffix(key, "[]")
		if inList {
			text = "[" + text + "]"
		}
		text = `{"` + key + `":` + text + "}"
	}
	return text
}

func sampleValue(s *jsonschema.Schema) string {
	switch {
	case s.Items != nil:
		return "[" + sampleValue(s.Items) + "]"
	case s.Type == "object":
		return `{"x":"x"}`
	case s.Type == "boolean":
		return "true"
	case s.Type == "integer", s.Type == "number":
		return "1"
	case s.Enum != nil:
		return `"` + s.Enum[0].(string) + `"`
	}
	return `"x"`
}

func specOf(layers ...string) api.Spec {
	var spec api.Spec
	for _, layer := range layers {
		if err := json.Unmarshal([]byte(layer), &spec); err != nil {
			panic(err)
		}
	}
	return spec
}
