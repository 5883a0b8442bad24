package ibm

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"example.com/slipway/internal/sim/world"
)

// maxWorkers is IBM's default quota for a cluster.
const maxWorkers = 500

var (
	poolName   = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)
	taintValue = regexp.MustCompile(`^[^:]*:(NoSchedule|PreferNoSchedule|NoExecute)$`)
)

func (f vpcPoolFields) data(hostPool string) poolData {
	d := poolData{
		Flavor: f.Flavor, Isolation: "public", HostPool: hostPool,
		SecondaryStorage: f.SecondaryStorageOption, Encryption: f.WorkerVolumeEncryption,
		Wanted: poolSettings{PerZone: f.WorkerCount, Labels: f.Labels, OS: f.OperatingSystem},
	}
	for _, z := range f.Zones {
		d.Wanted.Zones = append(d.Wanted.Zones, z.zone())
	}
	return d
}

func (f createClassicPoolRequest) data() poolData {
	d := poolData{
		Flavor: f.MachineType, Isolation: cmp.Or(f.Isolation, "public"),
		Wanted: poolSettings{PerZone: f.SizePerZone, Labels: f.Labels, OS: f.OperatingSystem},
	}
	// Disk encryption reads back only as a suffix of the machine type.
	if f.DiskEncryption && d.Flavor != "" {
		d.Flavor = strings.TrimSuffix(d.Flavor, ".encrypted") + ".encrypted"
	}
	for _, z := range f.Zones {
		d.Wanted.Zones = append(d.Wanted.Zones, z.zone())
	}
	return d
}

func (z vpcZoneFields) zone() zone { return zone{Name: z.ID, Subnet: z.SubnetID} }

func (z classicZoneFields) zone() zone {
	return zone{Name: z.ID, PrivateVLAN: z.PrivateVLAN, PublicVLAN: z.PublicVLAN}
}

func (s poolSettings) workers() int { return choose(s.Removed, 0, s.PerZone*len(s.Zones)) }

func (c cluster) checkPool(name string, d poolData) error {
	switch {
	case !poolName.MatchString(name):
		return badRequest("The worker pool name '%s' is not valid.", name)
	case d.Flavor == "":
		return badRequest("The worker pool needs a flavor.")
	case d.Isolation != "public" && d.Isolation != "private":
		return badRequest("The isolation must be 'public' or 'private'.")
	}
	return c.checkSettings(d.Wanted)
}

func (c cluster) checkSettings(s poolSettings) error {
	if s.PerZone < 0 || s.PerZone > maxWorkers {
		return badRequest("The number of workers per zone must be 0 to %d.", maxWorkers)
	}
	if s.OS != "" && !slices.Contains(c.Master.operatingSystems(), s.OS) {
		return badRequest("The operating system '%s' is not one of %v.", s.OS, c.Master.operatingSystems())
	}
	for key, value := range s.Taints {
		if key == "" || !taintValue.MatchString(value) {
			return badRequest("The taint '%s' must have the form 'value:Effect'.", key)
		}
	}
	for i, z := range s.Zones {
		at, err := locate(z.Name, c.classic())
		switch {
		case err != nil:
			return err
		case at.region != c.place().region:
			return badRequest("The zone '%s' is not in the cluster's region.", z.Name)
		case s.zoneIndex(z.Name) != i:
			return refuse(http.StatusConflict, "S0409", "Conflict", "The worker pool already has the zone '%s'.", z.Name)
		case !c.classic() && (z.Subnet == "" || strings.Contains(z.Subnet, "missing")):
			return unknownSubnet(z.Subnet)
		}
	}
	return nil
}

// addPool adds a pool that has no workers yet.
func (c cluster) addPool(name string, d poolData) pool {
	systems := c.Master.operatingSystems()
	d.Wanted.OS = cmp.Or(d.Wanted.OS, systems[len(systems)-1])
	d.Shown = d.Wanted
	return c.poolOf(c.AddPool(&world.Pool{ID: c.ID + "-" + c.Random().Hex(7), Name: name, Size: d.Wanted.PerZone, Data: world.Pack(d)}))
}

func (c cluster) createPool(name string, d poolData) (pool, error) {
	if err := c.checkPool(name, d); err != nil {
		return pool{}, err
	}
	if c.Pool(name) != nil {
		return pool{}, poolNameTaken()
	}
	d.Hidden = true
	p := c.addPool(name, d)
	p.publish(false)
	return p, nil
}

func createVPCPool(c cluster, body createVPCPoolRequest) (world.Reply, error) {
	if body.VPCID != c.VPC {
		return none, badRequest("'vpcID' must be the cluster's VPC, %s.", c.VPC)
	}
	p, err := c.createPool(body.Name, body.data(body.HostPool))
	if err != nil {
		return none, err
	}
	return world.JSON(http.StatusCreated, createdReply{WorkerPoolID: p.ID}), nil
}

func createClassicPool(_ *world.Request, c cluster, body createClassicPoolRequest) (world.Reply, error) {
	p, err := c.createPool(body.Name, body.data())
	if err != nil {
		return none, err
	}
	return world.JSON(http.StatusCreated, p.classicReply()), nil
}

func (c cluster) findPool(idOrName string) (pool, error) {
	p := c.Pool(idOrName)
	if p == nil {
		return pool{}, notFound("worker pool", idOrName)
	}
	return c.poolOf(p), nil
}

// changePool accepts an edit to a pool's settings, if what results is valid.
func (c cluster) changePool(idOrName string, rebalance bool, edit func(s *poolSettings)) error {
	p, err := c.findPool(idOrName)
	if err != nil {
		return err
	}
	if p.Wanted.Removed {
		return c.busy("The worker pool is being deleted.")
	}
	next := p.Wanted
	edit(&next)
	if err := c.checkSettings(next); err != nil {
		return err
	}
	total := next.workers() - p.Wanted.workers()
	for _, each := range c.pools() {
		total += each.Wanted.workers()
	}
	if total < c.minimumWorkers() {
		return belowMinimum(c.minimumWorkers())
	}
	p.Wanted = next
	p.publish(rebalance)
	return nil
}

func (c cluster) resize(idOrName string, size *int) error {
	if size == nil {
		return badRequest("The number of workers per zone is required.")
	}
	return c.changePool(idOrName, true, func(s *poolSettings) { s.PerZone = *size })
}

func (c cluster) autoscale(idOrName string, size int) error {
	if idOrName == world.Anyone {
		idOrName = c.Pools[0].ID
	}
	if err := c.resize(idOrName, &size); err != nil {
		return err
	}
	c.poolOf(c.Pool(idOrName)).Autoscaled = true
	return nil
}

func resizePool(c cluster, body resizePoolRequest) (world.Reply, error) {
	return answer(http.StatusAccepted, c.resize(body.Pool, body.Size))
}

func patchPool(r *world.Request, c cluster, body patchPoolRequest) (world.Reply, error) {
	switch body.State {
	case "resizing":
		return answer(http.StatusAccepted, c.resize(r.PathValue("pool"), body.SizePerZone))
	case "rebalancing":
		return rebalancePool(c, poolRef{Pool: r.PathValue("pool")})
	}
	return none, unknownAction(body.State)
}

func rebalancePool(c cluster, body poolRef) (world.Reply, error) {
	return answer(http.StatusAccepted, c.changePool(body.Pool, true, func(*poolSettings) {}))
}

func (c cluster) addZone(idOrName string, z zone) (world.Reply, error) {
	return answer(http.StatusCreated, c.changePool(idOrName, false, func(s *poolSettings) { s.Zones = append(slices.Clone(s.Zones), z) }))
}

func addVPCZone(c cluster, body addVPCZoneRequest) (world.Reply, error) {
	return c.addZone(body.Pool, body.zone())
}

func addClassicZone(r *world.Request, c cluster, body classicZoneFields) (world.Reply, error) {
	return c.addZone(r.PathValue("pool"), body.zone())
}

func (c cluster) dropZone(idOrName, name string) error {
	p, err := c.findPool(idOrName)
	if err != nil {
		return err
	}
	i := p.Wanted.zoneIndex(name)
	if i < 0 {
		return notFound("zone", name)
	}
	return c.changePool(p.ID, false, func(s *poolSettings) { s.Zones = slices.Delete(slices.Clone(s.Zones), i, i+1) })
}

func removeZone(c cluster, body removeZoneRequest) (world.Reply, error) {
	return answer(http.StatusNoContent, c.dropZone(body.Pool, body.Zone))
}

func deleteZone(r *world.Request, c cluster) (world.Reply, error) {
	return answer(http.StatusAccepted, c.dropZone(r.PathValue("pool"), r.PathValue("zone")))
}

func removePool(c cluster, body poolRef) (world.Reply, error) {
	if p, err := c.findPool(body.Pool); err == nil && p.Wanted.Removed {
		return c.repeated("The worker pool is already being deleted.")
	}
	return answer(http.StatusNoContent, c.changePool(body.Pool, false, func(s *poolSettings) { s.Removed = true }))
}

func deletePool(r *world.Request, c cluster) (world.Reply, error) {
	return removePool(c, poolRef{Pool: r.PathValue("pool")})
}

func setLabels(c cluster, body labelsRequest) (world.Reply, error) {
	return answer(http.StatusNoContent, c.changePool(body.Pool, false, func(s *poolSettings) { s.Labels = body.Labels }))
}

func setTaints(c cluster, body taintsRequest) (world.Reply, error) {
	return answer(http.StatusNoContent, c.changePool(body.Pool, false, func(s *poolSettings) { s.Taints = body.Taints }))
}

func setOperatingSystem(c cluster, body operatingSystemRequest) (world.Reply, error) {
	if body.OperatingSystem == "" {
		return none, badRequest("'operatingSystem' is required.")
	}
	return answer(http.StatusNoContent, c.changePool(body.Pool, false, func(s *poolSettings) { s.OS = body.OperatingSystem }))
}
