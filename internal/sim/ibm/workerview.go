package ibm

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"example.com/slipway/internal/sim/world"
)

func listWorkers[T any](shape func(worker) T) clusterHandler {
	return func(r *world.Request, c cluster) (world.Reply, error) {
		query, nodes := r.URL.Query(), c.Nodes
		if query.Get("showDeleted") == "true" {
			nodes = slices.Concat(c.Gone, nodes)
		}
		poolID := ""
		if name := query.Get("pool"); name != "" {
			p, err := c.readPool(name)
			if err != nil {
				return none, err
			}
			poolID = p.ID
		}
		items := []T{}
		for _, n := range nodes {
			if poolID == "" || n.Pool == poolID {
				items = append(items, shape(c.workerOf(n)))
			}
		}
		return found(items)
	}
}

func getWorker[T any](shape func(worker) T) clusterHandler {
	return func(r *world.Request, c cluster) (world.Reply, error) {
		id := param(r, "worker", "worker")
		for _, n := range slices.Concat(c.Nodes, c.Gone) {
			if n.ID == id {
				return found(shape(c.workerOf(n)))
			}
		}
		return none, notFound("worker", id)
	}
}

func (w worker) lifecycle() string {
	switch {
	case w.c.Deleting:
		return stateDeleting
	case !w.failed() || w.State == stateDeleting:
		return w.State
	case w.Trouble.State != "":
		return w.Trouble.State
	case w.Action != "":
		return "reloading_failed"
	case w.State == stateProvisionPending || w.State == stateProvisioning:
		return "provision_failed"
	}
	return "deploy_failed"
}

func (w worker) health() (state, message string) {
	switch {
	case w.failed():
		return "critical", "The worker could not be set up."
	case w.Trouble != nil:
		return cmp.Or(w.Trouble.State, "critical"), "NotReady"
	case w.State == stateDeployed && !w.Up:
		return "critical", "The worker cannot reach the master."
	case !w.Up:
		return "", ""
	case w.c.updating() && w.c.harsh(switchWorkersUnknown):
		return "unknown", "The master is not available."
	}
	return "normal", "Ready"
}

func (w worker) running() string { return choose(w.Running == version{}, "", w.Running.String()) }

func (w worker) pendingOperation() string {
	return choose(w.State == stateReloadPending || w.State == stateReloading, w.Action, "")
}

func (w worker) address() string { return choose(w.State == stateProvisionPending, "", w.IP) }

func (w worker) vpcReply() vpcWorker {
	reply := vpcWorker{
		ID: w.ID, Flavor: w.Flavor, Location: w.Zone, PoolID: w.Pool, PoolName: w.PoolName, Provider: string(w.c.Provider),
		NetworkInterfaces: []interfaceReply{{SubnetID: w.Network.Subnet, IPAddress: w.address(), Primary: true}},
	}
	if ip, err := netip.ParseAddr(w.address()); err == nil {
		reply.NetworkInterfaces[0].CIDR = netip.PrefixFrom(ip, 24).Masked().String()
	}
	reply.Health.State, reply.Health.Message = w.health()

	life := &reply.Lifecycle
	life.ActualState, life.DesiredState, life.PendingOperation = w.lifecycle(), stateDeployed, w.pendingOperation()
	life.ActualOperatingSystem, life.DesiredOperatingSystem = w.OS, w.DesiredOS
	if p := w.c.Pool(w.Pool); p != nil && w.State == stateDeployed {
		life.DesiredOperatingSystem = w.c.poolOf(p).Shown.OS
	}
	switch {
	case life.ActualState == stateDeleting || life.ActualState == stateDeleted:
		life.DesiredState, life.ReasonForDelete = stateDeleted, "user_request"
	case w.failed():
		life.Message, life.MessageDate = reply.Health.Message, w.Date.String()
	case w.State == stateProvisioning:
		life.Message, life.MessageDate = "Pending endpoint gateway creation", w.Date.String()
	}

	v := &reply.KubeVersion
	v.Actual, v.Desired, v.Target = w.running(), w.Desired.String(), w.target().String()
	v.EOS, v.MasterEOS = endOfService(w.Desired), endOfService(w.c.Master)
	return reply
}

func (w worker) classicReply() classicWorker {
	reply := classicWorker{
		ID: w.ID, PoolID: w.Pool, PoolName: w.PoolName, Location: w.Zone, MachineType: w.Flavor, Isolation: "public",
		StatusDate: w.Date.String(), PendingOperation: w.pendingOperation(), TrustedStatus: "unsupported",
		KubeVersion: w.Desired.String(), TargetVersion: w.target().String(),
		VersionEOS: endOfService(w.Desired), MasterVersionEOS: endOfService(w.c.Master),
		PrivateIP: w.address(), PrivateVLAN: w.Network.PrivateVLAN, PublicVLAN: w.Network.PublicVLAN,
	}
	if p := w.c.Pool(w.Pool); p != nil {
		reply.Isolation = w.c.poolOf(p).Isolation
	}
	if reply.PublicVLAN != "" && reply.PrivateIP != "" {
		reply.PublicIP = fmt.Sprintf("198.18.%d.%d", w.Number/250%256, w.Number%250+3)
	}
	if w.running() != "" && w.Running != w.Desired {
		reply.KubeVersion = pendingText(w.Running, w.Desired)
	}
	reply.State, reply.Status = w.health()
	if w.c.harsh(switchCordonShows) {
		if reply.StatusDate = (w.Date + stamp(w.Cordons)).String(); w.Unschedulable && reply.Status == "Ready" {
			reply.State, reply.Status = "warning", "Ready,SchedulingDisabled"
		}
	}
	if state := w.lifecycle(); state != stateDeployed {
		reply.State = state
		if w.failed() {
			reply.ErrorMessage, reply.ErrorMessageDate = reply.Status, reply.StatusDate
		} else if state != stateReloadPending {
			reply.Status = "Not Ready"
		}
	}
	return reply
}
