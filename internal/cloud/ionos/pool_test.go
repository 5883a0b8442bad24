package ionos_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

func TestUpdatePoolSendsTheChangeAndKeepsTheRest(t *testing.T) {
	t.Parallel()
	const (
		fixed      = `"nodeCount":3,"autoScaling":{"minNodeCount":0,"maxNodeCount":0}`
		autoscaled = `"nodeCount":7,"autoScaling":{"minNodeCount":2,"maxNodeCount":9}`
		routes     = `"routes":[{"network":"10.1.0.0/16","gatewayIp":"10.0.0.1"}]`
		rest       = `,"serverType":"VCPU","k8sVersion":"1.33.4","annotations":{"a":"b"},"publicIps":["203.0.113.1"],
			"taints":[{"key":"k","effect":"NoSchedule"}],"maintenanceWindow":{"dayOfTheWeek":"Monday","time":"09:00:00Z"}`
	)
	for name, c := range map[string]struct{ live, group, want, sent string }{
		"an autoscaled pool keeps its size and all else": {autoscaled + rest, "labels", `"size":2,"labels":{"x":"y"}`, autoscaled + rest + `,"labels":{"x":"y"}`},
		"zero bounds are not sent back":                  {fixed, "size", `"size":4,"autoscale":{"enabled":false}`, `"nodeCount":4`},
		"labels are cleared with {}":                     {fixed + `,"labels":{"x":"y"}`, "labels", `"labels":{}`, `"nodeCount":3,"labels":{}`},
		"an unknown server type is carried":              {fixed + `,"serverType":"GPU"`, "size", `"size":4`, `"nodeCount":4,"serverType":"GPU"`},
		"wider bounds keep the size": {autoscaled, "size", `"autoscale":{"enabled":true,"min":1,"max":20}`,
			`"nodeCount":7,"autoScaling":{"minNodeCount":1,"maxNodeCount":20}`},
		"narrower bounds move the size no further than they must": {autoscaled, "size", `"autoscale":{"enabled":true,"min":1,"max":5}`,
			`"nodeCount":5,"autoScaling":{"minNodeCount":1,"maxNodeCount":5}`},
		"turning the autoscaler on keeps the size": {fixed, "size", `"size":1,"autoscale":{"enabled":true,"min":1,"max":5}`,
			`"nodeCount":3,"autoScaling":{"minNodeCount":1,"maxNodeCount":5}`},
		"turning it off sends {} and keeps the size": {autoscaled, "size", `"autoscale":{"enabled":false,"min":2,"max":9}`, `"nodeCount":7,"autoScaling":{}`},
		"a LAN keeps what the wish omits, but not its data centre": {fixed + `,"lans":[{"id":1,"datacenterId":"x","dhcp":false,` + routes + `}]`,
			"lans", `"ionos":{"lans":[{"id":1},{"id":2}]}`, `"nodeCount":3,"lans":[{"id":1,"dhcp":false,` + routes + `},{"id":2}]`},
		"routes are cleared with []": {fixed + `,"lans":[{"id":1,` + routes + `}]`,
			"lans", `"ionos":{"lans":[{"id":1,"routes":[]}]}`, `"nodeCount":3,"lans":[{"id":1,"routes":[]}]`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			account, s := start(t, script{"GET " + poolURL: object(poolID, "ACTIVE", `"name":"web","coresCount":2,`+c.live), "PUT " + poolURL: accept})
			require.NoError(t, account.UpdatePool(t.Context(), theCluster, thePool, c.group, poolSpec(t, c.want)))
			s.wrote(t, c.sent)
		})
	}
}

func TestABusyPoolIsSentNoUpdate(t *testing.T) {
	t.Parallel()
	account, _ := start(t, script{"GET " + poolURL: object(poolID, "UPDATING", `"name":"web","nodeCount":1`)})
	assert.Equal(t, cloud.Later, cloud.ClassOf(account.UpdatePool(t.Context(), theCluster, thePool, "size", poolSpec(t, `"size":2`))))
}

func TestANewAutoscaledPoolStartsAtItsMinimumInAnyZone(t *testing.T) {
	t.Parallel()
	account, s := start(t, script{"POST " + poolsURL: accept})
	require.NoError(t, account.CreatePool(t.Context(), theCluster, poolSpec(t, `"name":"web","autoscale":{"enabled":true,"min":2,"max":4},`+machine)))
	s.wrote(t, `"name":"web","datacenterId":"`+datacenterID+`","nodeCount":2,"autoScaling":{"minNodeCount":2,"maxNodeCount":4},
		"availabilityZone":"AUTO","coresCount":2,"ramSize":4096,"storageType":"SSD","storageSize":50`)
}

func TestPoolsGoOnlyToVersionsThatTheClusterAllows(t *testing.T) {
	t.Parallel()
	pool := func(version, offers string) reply {
		return object(poolID, "ACTIVE", `"name":"web","nodeCount":3,"k8sVersion":"`+version+`","availableUpgradeVersions":[`+offers+`]`)
	}
	lagging := pool("1.32.1", `"1.33.5","1.33.4","1.32.2"`)
	account, s := start(t, script{
		"GET " + clusterURL: object(clusterID, "ACTIVE", `"name":"prod","k8sVersion":"1.33.4","viableNodePoolVersions":["1.33.4","1.33.3","1.32.2"]`),
		"GET " + poolsURL:   list(pool("1.33.3", `"1.33.4"`), pool("1.33.4", `"1.33.5"`), lagging),
		"GET " + poolURL:    lagging,
		"PUT " + poolURL:    accept,
	})
	c, err := account.Get(t.Context(), clusterID)
	require.NoError(t, err)
	pools, err := account.Pools(t.Context(), c)
	require.NoError(t, err)
	assert.Equal(t, []bool{true, false, false}, []bool{pools[0].PatchDue, pools[1].PatchDue, pools[2].PatchDue})

	require.NoError(t, account.UpgradePool(t.Context(), c, pools[2], "1.33"))
	s.wrote(t, `"nodeCount":3,"k8sVersion":"1.33.4"`)
}

func TestWorkersAreReadAndReplaced(t *testing.T) {
	t.Parallel()
	account, s := start(t, script{
		"GET " + poolURL + "/nodes": list(
			object(nodeID, "READY", `"name":"web-1","k8sVersion":"1.33.3"`), object("b", "PROVISIONED", ""), object("c", "TERMINATING", "")),
		"GET " + poolsURL + "/gone/nodes":                   {status: 404},
		"POST " + poolURL + "/nodes/" + nodeID + "/replace": {status: 202},
	})
	pool := thePool
	pool.Spec.Zones = []api.Zone{{Name: "ZONE_1"}}
	workers, err := account.Workers(t.Context(), theCluster, []cloud.Pool{pool, {ID: "gone", Phase: cloud.Going}})
	require.NoError(t, err)
	require.Equal(t, []cloud.Worker{
		{ID: nodeID, Node: "web-1", PoolID: poolID, Zone: "ZONE_1", Version: "1.33.3", PatchDue: true, Phase: cloud.Ready, State: "READY"},
		{ID: "b", PoolID: poolID, Zone: "ZONE_1", Phase: cloud.Busy, State: "PROVISIONED"},
		{ID: "c", PoolID: poolID, Zone: "ZONE_1", Phase: cloud.Going, State: "TERMINATING"},
	}, workers)

	pool.Version = "1.32.1"
	assert.Equal(t, cloud.Refused, cloud.ClassOf(account.Reload(t.Context(), theCluster, pool, workers[0], true)))
	require.NoError(t, account.Reload(t.Context(), theCluster, pool, workers[0], false))
	assert.Len(t, s.writes(), 1)
}
