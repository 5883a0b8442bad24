package api

import (
	"strings"

	"filippo.io/age"
)

// The Validate methods hold the rules that tags can't state. Each checks its own level only: [Decode] runs them all.

// Validate needs a way to pick the cluster.
func (t Target) Validate(f *Faults) {
	if t.Name == "" && t.ID == "" {
		f.Add("name", "give the cluster's name or its id")
	}
	// No escaping keeps these two from naming another path of a URL.
	if t.ID == "." || t.ID == ".." {
		f.Add("id", "%s is not a cluster's id; ListClusters shows an account's ids", quote(t.ID))
	}
}

// Validate needs a name and refuses an id.
func (r ProvisionRequest) Validate(f *Faults) {
	if r.Name == "" {
		f.Add("name", "is required: a new cluster needs a name")
	}
	if r.ID != "" {
		f.Add("id", "the cloud chooses a new cluster's id; remove it, or use ApplyCluster to change the cluster that has it")
	}
}

// Validate needs a replacement to be confirmed.
func (r ApplyRequest) Validate(f *Faults) {
	if r.AllowReplace && r.Confirm == "" && !r.DryRun {
		f.Add("confirm", "allowReplace may delete the cluster; set confirm to its name or id, or preview with dryRun")
	}
}

// Validate refuses a choice of pools when no pool is to be upgraded.
func (r UpgradeRequest) Validate(f *Faults) {
	if r.ControlPlaneOnly && r.Rollout.Pools != nil {
		f.Add("rollout.pools", "controlPlaneOnly upgrades no pool; remove one of the two")
	}
}

// Validate needs a toggle that can be made.
func (r EndpointsRequest) Validate(f *Faults) {
	switch {
	case r.Public == nil && r.Private == nil:
		f.Add("public", "give public, private or both")
	case isFalse(r.Private) && !isFalse(r.Public):
		f.Add("private", "the private endpoint can't be disabled; leave private out, or provision a new cluster without it")
	}
}

// Validate needs one kind of edit.
func (c AllowListChange) Validate(f *Faults) {
	switch edits := c.Add != nil || c.Remove != nil; {
	case c.Set == nil && !edits:
		f.Add("set", "give set for the whole list, or add and remove to edit it")
	case c.Set != nil && edits:
		f.Add("set", "replaces the whole list, so it can't go with add or remove; give one or the other")
	}
	for _, address := range common(c.Add, c.Remove) {
		f.Add("remove", "%s is also in add; keep it in one of them", address)
	}
}

// Validate needs a delete to be confirmed.
func (r DeleteRequest) Validate(f *Faults) {
	if r.Confirm == "" && !r.DryRun {
		f.Add("confirm", "deleting can't be undone; set confirm to the cluster's name or id, or preview with dryRun")
	}
}

// Recipients parses the request's public key, of the classic or the post-quantum kind.
func (r KubeconfigRequest) Recipients() ([]age.Recipient, error) {
	return age.ParseRecipients(strings.NewReader(r.Recipient)) //nolint:staticcheck // the kind of key is the caller's choice
}

// Validate needs a public key. It never repeats the text, which may be a secret pasted by mistake.
func (r KubeconfigRequest) Validate(f *Faults) {
	if strings.Contains(strings.ToUpper(r.Recipient), "AGE-SECRET-KEY") {
		f.Add("recipient", "this is a secret key, so treat it as exposed; make another with age-keygen and give its public key (age1...)")
	} else if _, err := r.Recipients(); err != nil {
		f.Add("recipient", "is not an age public key; give the one (age1...) that age-keygen prints")
	}
}

func isFalse(b *bool) bool { return b != nil && !*b }

// common returns the elements of b that are also in a.
func common[T comparable](a, b []T) []T {
	inA := make(map[T]bool, len(a))
	for _, element := range a {
		inA[element] = true
	}
	var both []T
	for _, element := range b {
		if inA[element] {
			both = append(both, element)
		}
	}
	return both
}
