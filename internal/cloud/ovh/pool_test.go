package ovh_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
)

const (
	readPool  = "GET /k1/nodepool/p1"
	writePool = "PUT /k1/nodepool/p1"
)

func TestANewPoolStatesItsSizeBoundsAndWholeTemplate(t *testing.T) {
	t.Parallel()
	const rest = `"name":"web","flavorName":"b3-8","monthlyBilled":false,
		"template":{"metadata":{"labels":{},"annotations":{},"finalizers":[]},"spec":{"taints":[],"unschedulable":false}}}`
	for fields, body := range map[string]string{
		`"size":0`:                      `"desiredNodes":0,"minNodes":0,"maxNodes":100,"autoscale":false,"antiAffinity":false`,
		`"size":150`:                    `"desiredNodes":150,"minNodes":0,"maxNodes":150,"autoscale":false,"antiAffinity":false`,
		`"autoscale":{"min":2,"max":4}`: `"desiredNodes":2,"minNodes":2,"maxNodes":4,"autoscale":true,"antiAffinity":false`,
		`"zones":[{"name":"z"}],"ovh":{"antiAffinity":true,"attachFloatingIps":true,"scaleDownUnneededSeconds":0}`: `"desiredNodes":1,
			"minNodes":0,"maxNodes":5,"autoscale":false,"antiAffinity":true,"availabilityZones":["z"],
			"attachFloatingIps":{"enabled":true},"autoscaling":{"scaleDownUnneededTimeSeconds":0}`,
	} {
		account, s := play(t, script{"POST /k1/nodepool": {poolWith()}})
		require.NoError(t, account.CreatePool(t.Context(), k1, parse[api.PoolSpec](t, `{"name":"web","flavor":"b3-8",`+fields+`}`)))
		s.sent(t, "POST /k1/nodepool", "{"+body+","+rest)
	}
}

func TestAnAutoscaledPoolKeepsItsSizeUnlessTheBoundsExcludeIt(t *testing.T) {
	t.Parallel()
	for want, body := range map[string]string{
		`{"autoscale":{"enabled":true,"max":20}}`:  `{"autoscale":true,"minNodes":2,"maxNodes":20}`,
		`{"size":3,"autoscale":{"enabled":true}}`:  `{"autoscale":true,"minNodes":2,"maxNodes":9}`,
		`{"autoscale":{"enabled":false,"min":0}}`:  `{"autoscale":false,"minNodes":0,"maxNodes":9}`,
		`{"autoscale":{"enabled":true,"max":5}}`:   `{"autoscale":true,"minNodes":2,"maxNodes":5,"desiredNodes":5}`,
		`{"autoscale":{"enabled":true,"min":8}}`:   `{"autoscale":true,"minNodes":8,"maxNodes":9,"desiredNodes":8}`,
		`{"size":3,"autoscale":{"enabled":false}}`: `{"autoscale":false,"minNodes":2,"maxNodes":9,"desiredNodes":3}`,
	} {
		account, s := play(t, script{readPool: {poolWith(`"autoscale":true`)}, writePool: {void}})
		require.NoError(t, account.UpdatePool(t.Context(), k1, p1, "scale", parse[api.PoolSpec](t, want)))
		s.sent(t, writePool, body)
	}
}

func TestAMaximumOfZeroDoesNotSwallowAResize(t *testing.T) {
	t.Parallel()
	account, s := play(t, script{readPool: {poolWith(`"autoscale":false,"desiredNodes":0,"minNodes":0,"maxNodes":0`)}, writePool: {void}})
	require.NoError(t, account.UpdatePool(t.Context(), k1, p1, "scale", api.PoolSpec{Size: new(3)}))
	s.sent(t, writePool, `{"autoscale":false,"minNodes":0,"maxNodes":3,"desiredNodes":3}`)
}

func TestATemplateChangeKeepsWhatWeDoNotManage(t *testing.T) {
	t.Parallel()
	account, s := play(t, script{writePool: {void}, readPool: {broken, poolWith(`"template":{
		"metadata":{"labels":{"old":"1"},"annotations":{"a":"b"},"finalizers":["theirs"]},
		"spec":{"taints":[{"key":"old","effect":"NoExecute"}],"unschedulable":true}}`)}})
	want := parse[api.PoolSpec](t, `{"size":1,"labels":{},"taints":[{"key":"new","effect":"NoSchedule"}]}`)
	requireClass(t, cloud.Later, account.UpdatePool(t.Context(), k1, p1, "template", want))
	require.NoError(t, account.UpdatePool(t.Context(), k1, p1, "template", want))
	s.sent(t, writePool, `{"template":{"metadata":{"labels":{},"annotations":{"a":"b"},"finalizers":["theirs"]},
		"spec":{"taints":[{"key":"new","value":"","effect":"NoSchedule"}],"unschedulable":true}}}`)
}

func TestA400FromABusyPoolIsLater(t *testing.T) {
	t.Parallel()
	account, _ := play(t, script{"DELETE /k1/nodepool/p1": {badRequest("no")}, readPool: {poolWith(`"status":"RESIZING"`)}})
	requireClass(t, cloud.Later, account.DeletePool(t.Context(), k1, p1))
}

func TestWorkersComeFromEveryPage(t *testing.T) {
	t.Parallel()
	first := ok(`[{"id":"n1","name":"web-1","nodePoolId":"p1","status":"READY","version":"1.32.1-0","isUpToDate":false},
		{"id":"n0","status":"DELETED"}]`)
	first.header = http.Header{"X-Pagination-Cursor-Next": {"more"}}
	second := ok(`[{"id":"n2","nodePoolId":"p2","status":"FLAVOR_OUT_OF_STOCK_ERROR","version":"1.31.9-1","isUpToDate":false}]`)
	account, s := play(t, script{"GET /k1/node": {first, second, first}})
	workers, err := account.Workers(t.Context(), k1, []cloud.Pool{{ID: "p1", Spec: api.PoolSpec{Zones: []api.Zone{{Name: "z"}}}}})
	require.NoError(t, err)
	require.Equal(t, []cloud.Worker{
		{ID: "n1", Node: "web-1", PoolID: "p1", Zone: "z", Version: "1.32.1", PatchDue: true, Phase: cloud.Ready, State: "READY"},
		{ID: "n2", PoolID: "p2", Version: "1.31.9", Phase: cloud.Failed, State: "FLAVOR_OUT_OF_STOCK_ERROR"},
	}, workers)
	require.Equal(t, "more", s.got("GET /k1/node")[1].header.Get("X-Pagination-Cursor"))

	_, err = account.Workers(t.Context(), k1, nil) // the same page for ever
	requireClass(t, cloud.Transient, err)
}
