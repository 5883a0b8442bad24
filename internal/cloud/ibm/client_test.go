package ibm_test

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/cloud/ibm"
)

const refresh = "PUT /global/v1/clusters/c1/masters"

func TestAWriteIsSentOnceAndItsFailureIsClassed(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		step
		class cloud.Class
	}{
		"internal error":   {step{status: 500, reply: `{"code":"G0002"}`}, cloud.Transient},
		"gateway's HTML":   {step{status: 522, reply: `<html>down</html>`}, cloud.Transient},
		"lost reply":       {step{drop: true}, cloud.Transient},
		"rate limit":       {step{status: 429}, cloud.Later},
		"busy":             {step{status: 409, reply: `{"code":"E9999"}`}, cloud.Later},
		"busy as a 400":    {step{status: 400, reply: `{"code":"E9999","description":"An operation is in progress."}`}, cloud.Later},
		"pool name in use": {step{status: 409, reply: `{"code":"E0d39"}`}, cloud.Taken},
		"no rights":        {step{status: 403}, cloud.Denied},
		"IBM's own key":    {step{status: 400, reply: `{"code":"A0656"}`}, cloud.Denied},
		"no cluster":       {step{status: 404, reply: `{"code":"A0006"}`}, cloud.Missing},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tc.call = refresh
			assert.Equal(t, tc.class, cloud.ClassOf(play(t, tc.step).Refresh(t.Context(), cluster("classic"))))
		})
	}
}

func TestARejectedTokenIsRenewedOnce(t *testing.T) {
	t.Parallel()
	const body = `{"action":"refresh"}`
	rejected := step{call: refresh, body: body, status: 401}
	s := play(t, rejected, step{call: refresh, body: body, status: 204}, rejected, rejected)
	require.NoError(t, s.Refresh(t.Context(), cluster("vpc")))
	assert.Equal(t, cloud.Denied, cloud.ClassOf(s.Refresh(t.Context(), cluster("vpc"))))
	const bearer = "Bearer " + tokenPrefix
	assert.Equal(t, []string{bearer + "1", bearer + "2", bearer + "2", bearer + "3"}, s.header("Authorization"))
}

func TestOneTokenServesAllRequestsUntilTheKeyIsRotated(t *testing.T) {
	t.Parallel()
	ok := step{call: refresh}
	s := play(t, ok, ok, ok, ok, ok)
	var requests sync.WaitGroup
	for range 4 {
		requests.Go(func() { assert.NoError(t, s.Refresh(t.Context(), cluster("vpc"))) })
	}
	requests.Wait()
	s.key = "rotated"
	require.NoError(t, s.Refresh(t.Context(), cluster("vpc")))
	assert.Equal(t, []string{apiKey, "rotated"}, s.logins)
}

func TestAnExpiredTokenIsNotSent(t *testing.T) {
	t.Parallel()
	s := play(t, step{call: login, reply: `{"access_token":"brief","expires_in":0}`}, step{call: refresh}, step{call: refresh})
	require.NoError(t, errors.Join(s.Refresh(t.Context(), cluster("vpc")), s.Refresh(t.Context(), cluster("vpc"))))
	assert.Equal(t, []string{"", "Bearer brief", "Bearer " + tokenPrefix + "1"}, s.header("Authorization"))
}

func TestAFailureOfIAMIsNeverTheRequestsOwn(t *testing.T) {
	t.Parallel()
	for answer, class := range map[step]cloud.Class{
		{status: 400, reply: `{"errorCode":"BXNIM0415E"}`}: cloud.Denied,
		{status: 404}:                  cloud.Later,
		{status: 502, reply: "<html>"}: cloud.Later,
		{status: 200}:                  cloud.Later,
		{drop: true}:                   cloud.Later,
	} {
		answer.call = login
		err := play(t, answer).Refresh(t.Context(), cluster("vpc"))
		assert.Equal(t, class, cloud.ClassOf(err), "%+v", answer)
		assert.ErrorContains(t, err, "IAM")
	}
}

func TestAWriteStoppedByItsFenceIsKnownNotToHaveHappened(t *testing.T) {
	t.Parallel()
	ctx := cloud.WithFence(t.Context(), func(context.Context) error { return errors.New("the lock is lost") })
	assert.Equal(t, cloud.Later, cloud.ClassOf(play(t).Refresh(ctx, cluster("vpc"))))
}

func TestAPassingClusterNotFoundDoesNotMeanThatAPoolIsGone(t *testing.T) {
	t.Parallel()
	const call = "POST /global/v2/removeWorkerPool"
	s := play(t, step{call: call, status: 404, reply: `{"code":"G0004"}`}, step{call: call, status: 404, reply: `{"code":"E0d12"}`})
	assert.Equal(t, cloud.Later, cloud.ClassOf(s.DeletePool(t.Context(), cluster("vpc"), cloud.Pool{ID: "p1"})))
	assert.Equal(t, cloud.Missing, cloud.ClassOf(s.DeletePool(t.Context(), cluster("vpc"), cloud.Pool{ID: "p1"})))
}

func TestAnEmptyReplyIsNeverAnEmptyResult(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), cluster("vpc")
	for call, read := range map[string]func(adapter) error{
		getCluster:                          func(a adapter) error { return second(a.Get(ctx, "c1")) },
		getTags:                             func(a adapter) error { return second(a.Settings(ctx, c)) },
		getPools:                            func(a adapter) error { return second(a.Pools(ctx, c)) },
		listVPC:                             func(a adapter) error { return second(a.List(ctx)) },
		getWorkers:                          func(a adapter) error { return second(a.Workers(ctx, c, nil)) },
		getConfig:                           func(a adapter) error { return second(a.Kubeconfig(ctx, c, "")) },
		balancers + "&version=2025-04-08":   func(a adapter) error { return second(a.Leftovers(ctx, "c1", "eu-de")) },
		"GET /global/v1/versions":           func(a adapter) error { return second(a.Versions(ctx)) },
		"POST /global/v2/vpc/createCluster": func(a adapter) error { return second(a.Create(ctx, spec(t, fullVPC))) },
	} {
		for _, reply := range []string{"", "{}", "[{}]", "<html>"} {
			assert.Equal(t, cloud.Transient, cloud.ClassOf(read(play(t, step{call: call, reply: reply}))), "%s: %s", call, reply)
		}
	}
}

func second[T any](_ T, err error) error { return err }

func TestSecretsNeverAppearInWhatIsReported(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), cluster("vpc")
	key := apiKey + " " + url.QueryEscape(apiKey)
	echo := key + " " + tokenPrefix + "1"
	s := play(t,
		step{call: login, status: 400, reply: `{"errorCode":"BX1","errorMessage":"seen ` + key + `"}`},
		step{call: refresh, status: 400, reply: `{"incidentID":"i-1","description":"seen ` + echo + `","recoveryCLI":"` + echo + `"}`},
		step{call: getTags, status: 500, reply: `{"trace":"t-1","errors":[{"message":"seen ` + echo + `"}]}`},
		step{call: "POST /tags/v3/tags/attach", reply: `{"results":[{"is_error":true,"message":"seen ` + echo + `"}]}`},
		step{call: "POST /global/v2/vpc/createCluster", reply: `{"clusterID":"c1","non_critical_errors":{"items":[{"description":"seen ` + echo + `"}]}}`},
		step{call: getCluster, reply: `{"id":"c1","masterState":"deploy_failed","masterStatus":"seen ` + echo + `"}`},
		step{call: getWorkers, reply: `[{"id":"w1","lifecycle":{"message":"seen ` + echo + `"}}]`},
		step{call: refresh, status: 502, reply: "<html>" + echo},
		step{call: getConfig, reply: `{"users":"MARKED-private-key"`},
	)
	for _, report := range []any{
		s.Refresh(ctx, c), s.Refresh(ctx, c), second(s.Settings(ctx, c)), s.SetNotes(ctx, c, []string{"x"}, nil),
		must(s.Create(ctx, spec(t, fullVPC)))(t), must(s.Get(ctx, "c1"))(t), must(s.Workers(ctx, c, nil))(t),
	} {
		assert.Contains(t, asJSON(t, report), "seen [redacted]")
		assert.NotContains(t, asJSON(t, report), "MARKED")
	}
	assert.NotContains(t, s.Refresh(ctx, c).Error(), "MARKED")
	assert.NotContains(t, second(s.Kubeconfig(ctx, c, "")).Error(), "MARKED")
}

func TestOpenRefusesABadConfiguration(t *testing.T) {
	t.Parallel()
	for want, config := range map[string]cloud.Config{
		"private.REGION": {Endpoint: "private.eu-de/x"},
		"plain http(s)":  {Endpoint: "http://user:MARKED@127.0.0.1"},
		"is not an id":   {Project: "my group"},
		"default tag":    {DefaultTags: []string{"slipway:x"}},
		"needs an API":   {},
	} {
		config.HTTP = &http.Client{}
		config.Credentials = func() (cloud.Credentials, error) { return cloud.Credentials{Token: "MARKED"}, nil }
		_, err := ibm.Vendor.Open(config)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "MARKED")
	}
}
