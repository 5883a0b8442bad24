package api

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Validate needs distinct pool names and the blocks of one cloud only.
func (s Spec) Validate(f *Faults) {
	for _, pool := range repeats(s.Pools, func(p PoolSpec) string { return p.Name }) {
		f.Add(elementPath("pools", pool.Name)+".name", "two pools have this name; rename or remove one")
	}
	var first Cloud
	blocks := func(path string, given map[Cloud]bool) {
		for _, cloud := range []Cloud{OVH, IONOS, IBM} {
			switch {
			case !given[cloud]:
			case first == "":
				first = cloud
			case first != cloud:
				f.Add(joinPath(path, string(cloud)), "the spec also has an %s block; keep only the blocks of the account's cloud", first)
			}
		}
	}
	blocks("", map[Cloud]bool{OVH: s.OVH != nil, IONOS: s.IONOS != nil, IBM: s.IBM != nil})
	for _, p := range s.Pools {
		blocks(elementPath("pools", p.Name), map[Cloud]bool{OVH: p.OVH != nil, IONOS: p.IONOS != nil, IBM: p.IBM != nil})
	}
}

// Validate needs one endpoint to stay.
func (e Endpoints) Validate(f *Faults) {
	if isFalse(e.Public) && isFalse(e.Private) {
		f.Add("private", "public and private can't both be false, since nothing could reach the API server; set one to true")
	}
}

// Validate checks labels, and that no zone or taint is given twice.
func (p PoolSpec) Validate(f *Faults) {
	for _, key := range slices.Sorted(maps.Keys(p.Labels)) {
		checkKey(f, elementPath("labels", key), key)
		checkValue(f, elementPath("labels", key), p.Labels[key])
	}
	for _, zone := range repeats(p.Zones, func(z Zone) string { return z.Name }) {
		f.Add(elementPath("zones", zone.Name)+".name", "the zone is listed twice; keep one")
	}
	for _, taint := range repeats(p.Taints, func(t Taint) string { return t.Key + t.Effect }) {
		f.Add("taints", "two taints have the key %s and the effect %s; keep one", quote(taint.Key), taint.Effect)
	}
}

// Validate needs bounds in order.
func (a Autoscale) Validate(f *Faults) {
	if a.Min != nil && a.Max != nil && *a.Min > *a.Max {
		f.Add("min", "%d is above max, %d; lower min or raise max", *a.Min, *a.Max)
	}
}

// Validate checks Kubernetes' syntax.
func (t Taint) Validate(f *Faults) {
	checkKey(f, "key", t.Key)
	checkValue(f, "value", t.Value)
}

// Validate checks annotations.
func (p OVHPool) Validate(f *Faults) { checkAnnotations(f, p.Annotations) }

// Validate checks annotations, and that no LAN is given twice.
func (p IONOSPool) Validate(f *Faults) {
	checkAnnotations(f, p.Annotations)
	for _, lan := range repeats(p.LANs, func(l IONOSLAN) string { return strconv.Itoa(l.ID) }) {
		f.Add("lans", "LAN %d is listed twice; keep one", lan.ID)
	}
}

// Validate refuses a plugin that is both on and off.
func (p OVHAdmissionPlugins) Validate(f *Faults) {
	for _, plugin := range common(p.Enabled, p.Disabled) {
		f.Add("disabled", "%s is also in enabled; keep it in one of them", plugin)
	}
}

// Validate joins the lines into which base64 tools wrap a certificate.
func (o *OVHOIDC) Validate(*Faults) {
	if o.CAContent != nil {
		o.CAContent = new(strings.Join(strings.Fields(*o.CAContent), ""))
	}
}

var (
	labelName   = regexp.MustCompile(`^[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$`)
	labelPrefix = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`)
)

const labelHint = "up to 63 letters, digits and - _ . that start and end with a letter or digit"

func checkKey(f *Faults, field, key string) {
	prefix, name, prefixed := strings.Cut(key, "/")
	if !prefixed {
		name = key
	}
	if !labelName.MatchString(name) || prefixed && (len(prefix) > 253 || !labelPrefix.MatchString(prefix)) {
		f.Add(field, "%s is not a Kubernetes key; write %s, after an optional prefix such as example.com/", quote(key), labelHint)
	}
}

func checkValue(f *Faults, field, value string) {
	if value != "" && !labelName.MatchString(value) {
		f.Add(field, "%s is not a Kubernetes label value; write %s", quote(value), labelHint)
	}
}

func checkAnnotations(f *Faults, annotations map[string]string) {
	const limit = 256 << 10
	size := 0
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		// Unlike a label's, an annotation's prefix may have capitals.
		checkKey(f, elementPath("annotations", key), strings.ToLower(key))
		size += len(key) + len(annotations[key])
	}
	if size > limit {
		f.Add("annotations", "hold %d bytes; Kubernetes allows %d", size, limit)
	}
}

// repeats returns one element for each key that occurs more than once. Empty keys are reported elsewhere.
func repeats[T any](list []T, keyOf func(T) string) []T {
	seen := map[string]int{}
	var repeated []T
	for _, element := range list {
		key := keyOf(element)
		if seen[key]++; seen[key] == 2 && key != "" {
			repeated = append(repeated, element)
		}
	}
	return repeated
}
