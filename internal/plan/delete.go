package plan

import (
	"example.com/slipway/api"
)

func (p *planner) delete(r api.DeleteRequest) error {
	switch {
	case p.Live == nil && (r.ID != "" || r.IfExists):
		p.warn("there is no such cluster, so nothing is deleted")
		return nil
	case p.Live == nil:
		return NoSuchCluster(r.Target)
	case p.ProtectedBy != "":
		return Forbidden("deleted", p.Live.Name, p.ProtectedBy)
	}
	p.confirm(r.Confirm)
	if r.DeleteStorage && p.rules.DeletedVolumes == "" {
		p.faults.AddUnsupported("deleteStorage", "%s offers no such choice; omit it. %s", p.rules.Kind, p.rules.Volumes)
	}
	p.remove(r.DeleteStorage, nil)
	return nil
}

func (p *planner) confirm(confirm string) {
	if confirm == "" && p.wish.Options.DryRun {
		return
	}
	if confirm == "" || confirm != p.Live.Name && confirm != p.Live.ID {
		p.faults.Add("confirm", "%q is neither the name nor the id of the cluster; set it to %q or %q", confirm, p.Live.Name, p.Live.ID)
	}
}

func (p *planner) remove(deleteStorage bool, cause []api.Change) {
	volumes := p.rules.Volumes
	if deleteStorage {
		volumes = p.rules.DeletedVolumes
	}
	for _, warning := range []string{volumes, p.rules.Lingers} {
		if warning != "" {
			p.warn("%s", warning)
		}
	}

	if p.rules.DeletePoolsFirst {
		for _, pool := range p.Live.Pools {
			p.removePool(pool, true)
		}
	}
	title := "Delete cluster %s"
	if deleteStorage {
		title += " and its storage"
	}
	p.add(Step{Kind: RemoveCluster, Destroys: true, DeleteStorage: deleteStorage, Step: api.Step{Changes: cause, Disruptive: true, Irreversible: true}},
		p.rules.Takes.Delete, title, p.Live.Name)
	if p.rules.Sweeps {
		p.add(Step{Kind: WaitForLeftovers, Former: &Former{ID: p.Live.ID, Region: p.Live.Region}},
			p.rules.Takes.Delete, "Wait until the cluster's load balancers are gone")
	}
}
