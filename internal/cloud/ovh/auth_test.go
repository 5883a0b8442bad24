package ovh_test

import (
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/api"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/cloud/ovh"
)

const (
	clockCall = "GET /auth/time"
	tokenCall = "POST /auth/oauth2/token"
)

var (
	badSignature = answer{status: 400, body: `{"errorCode":"INVALID_SIGNATURE","httpCode":"400 Bad Request","message":"Invalid signature"}`}
	unauthorized = answer{status: 401, body: `{"message":"You must login first"}`}
)

func token(text string) answer {
	return ok(`{"access_token":"` + text + `","token_type":"Bearer","expires_in":3599}`)
}

func timestamp(t *testing.T, r received) int64 {
	seconds, err := strconv.ParseInt(r.header.Get("X-Ovh-Timestamp"), 10, 64)
	require.NoError(t, err)
	return seconds
}

func TestRequestsAreSignedOnTheAPIsClockAndIgnoreAmbientCredentials(t *testing.T) {
	for _, name := range []string{"OVH_CLIENT_ID", "OVH_ACCESS_TOKEN", "OVH_CONSUMER_KEY", "OVH_ENDPOINT"} {
		t.Setenv(name, "stray")
	}
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("ovh.conf", []byte("[broken"), 0o600))

	account, s := playAs(t, keys, script{clockCall: {ok("1000000000")}, "PUT /k1": {void}})
	var requests sync.WaitGroup
	for range 8 {
		requests.Go(func() {
			assert.NoError(t, account.Update(t.Context(), k1, "name", api.Spec{Target: api.Target{Name: "a<é>"}}))
		})
	}
	requests.Wait()

	require.Len(t, s.got(clockCall), 1)
	require.Len(t, s.got("PUT /k1"), 8)
	for _, r := range s.got("PUT /k1") {
		signed := strings.Join([]string{keys.ApplicationSecret, keys.ConsumerKey, "PUT", r.url, r.body, r.header.Get("X-Ovh-Timestamp")}, "+")
		require.Equal(t, fmt.Sprintf("$1$%x", sha1.Sum([]byte(signed))), r.header.Get("X-Ovh-Signature"))
		require.InDelta(t, 1000000000, timestamp(t, r), 3600)
		require.Equal(t, []string{keys.ApplicationKey}, r.header.Values("X-Ovh-Application"))
		require.Equal(t, keys.ConsumerKey, r.header.Get("X-Ovh-Consumer"))
		require.Empty(t, r.header.Get("Authorization"))
	}
}

func TestClockIsMeasuredAgainAfterASignatureError(t *testing.T) {
	t.Parallel()
	account, s := playAs(t, keys, script{clockCall: {ok("1000000000"), ok("1500000000")}, "GET /k1": {badSignature, clusterIn("READY")}})
	_, err := account.Get(t.Context(), "k1")
	require.NoError(t, err)
	require.InDelta(t, 1500000000, timestamp(t, s.got("GET /k1")[1]), 3600)
}

func TestWaitingForTheClockOrATokenEndsWithTheContext(t *testing.T) {
	t.Parallel()
	for _, credentials := range []cloud.Credentials{keys, oauth} {
		ctx, cancel := context.WithCancel(t.Context())
		release := make(chan struct{})
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { cancel(); <-release }))
		err := open(t, config(server.URL+"/1.0", credentials)).Delete(ctx, k1, false)
		close(release)
		server.Close()
		requireClass(t, cloud.Later, err)
		require.ErrorContains(t, err, "canceled")
	}
}

func TestTokenIsKeptUntilItIsRejected(t *testing.T) {
	t.Parallel()
	account, s := playAs(t, oauth, script{tokenCall: {token("one"), token("two")}, "DELETE /k1": {void, unauthorized, void}})
	for range 3 {
		require.NoError(t, account.Delete(t.Context(), k1, false))
	}
	var used []string
	for _, r := range s.got("DELETE /k1") {
		used = append(used, r.header.Get("Authorization"))
	}
	require.Equal(t, []string{"Bearer one", "Bearer one", "Bearer two", "Bearer two"}, used)
	grant := s.got(tokenCall)[0]
	require.Equal(t, strings.TrimSuffix(s.url, "/1.0")+"/auth/oauth2/token", grant.url)
	require.Equal(t, "client_id=client&client_secret=MARK-client%2Fsecret&grant_type=client_credentials&scope=all", grant.body)
}

func TestCredentialsThatStayRejectedAreDenied(t *testing.T) {
	t.Parallel()
	for credentials, rejection := range map[cloud.Credentials]answer{keys: badSignature, oauth: unauthorized, fixed: unauthorized} {
		account, s := playAs(t, credentials, script{clockCall: {ok("1000000000")}, tokenCall: {token("one")}, "DELETE /k1": {rejection}})
		requireClass(t, cloud.Denied, account.Delete(t.Context(), k1, false))
		require.LessOrEqual(t, len(s.got("DELETE /k1")), 2)
	}
}

func TestRotatedCredentialsAreUsedAtOnce(t *testing.T) {
	t.Parallel()
	s := serve(t, script{tokenCall: {token("one"), token("two")}, "DELETE /k1": {void}})
	c, present, unreadable := config(s.url, oauth), oauth, error(nil)
	c.Credentials = func() (cloud.Credentials, error) { return present, unreadable }
	account := open(t, c)
	require.NoError(t, account.Delete(t.Context(), k1, false))
	present.ClientSecret = "rotated"
	require.NoError(t, account.Delete(t.Context(), k1, false))
	require.Equal(t, "Bearer two", s.got("DELETE /k1")[1].header.Get("Authorization"))
	unreadable = errors.New("the file is gone")
	requireClass(t, cloud.Denied, account.Delete(t.Context(), k1, false))
}

func TestAWriteThatWasNeverSentIsNotTransientAndPassesNoFence(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		credentials cloud.Credentials
		answer      answer
		want        cloud.Class
	}{
		{keys, broken, cloud.Later}, {keys, ok(""), cloud.Later}, {keys, notFound, cloud.Later},
		{oauth, broken, cloud.Later}, {oauth, ok("{}"), cloud.Later}, {oauth, notFound, cloud.Later},
		{oauth, answer{status: 400, body: `{"error":"invalid_client"}`}, cloud.Denied},
	} {
		account, _ := playAs(t, c.credentials, script{clockCall: {c.answer}, tokenCall: {c.answer}})
		ctx := cloud.WithFence(t.Context(), func(context.Context) error { t.Error("the fence was asked"); return nil })
		_, err := account.Create(ctx, api.Spec{})
		requireClass(t, c.want, err)
	}
}

func TestAClosedFenceStopsTheWrite(t *testing.T) {
	t.Parallel()
	account, _ := playAs(t, oauth, script{tokenCall: {token("one")}})
	ctx := cloud.WithFence(t.Context(), func(context.Context) error { return errors.New("the lock is lost") })
	requireClass(t, cloud.Later, account.Delete(ctx, k1, false))
}

func TestSecretsNeverAppearInErrors(t *testing.T) {
	t.Parallel()
	for credentials, echo := range map[cloud.Credentials]string{
		keys:  "MARK-key MARK-secret MARK-consumer",
		oauth: oauth.ClientSecret + " " + url.QueryEscape(oauth.ClientSecret) + " MARK-issued",
		fixed: "MARK-token",
	} {
		for _, a := range []answer{
			{status: 500, body: "<html>" + echo + "</html>"},
			{status: 403, body: `{"class":"` + echo + `","message":"` + echo + `","details":{"unauthorizedActionsByIAM":"` + echo + `"}}`},
			{status: 404, header: http.Header{"X-Ovh-Queryid": {echo}}},
			ok(echo), ok(`{"content":"users: [MARK-private-key"}`),
		} {
			account, _ := playAs(t, credentials, script{clockCall: {ok("1000000000")}, tokenCall: {token("MARK-issued")}, "POST /k1/kubeconfig": {a}})
			_, err := account.Kubeconfig(t.Context(), k1, "")
			require.Error(t, err)
			require.NotContains(t, fmt.Sprintf("%v %#v", err, err), "MARK")
		}
	}
	for _, a := range []answer{
		{status: 401, body: `{"error":"invalid_client","error_description":"` + url.QueryEscape(oauth.ClientSecret) + `"}`},
		ok(`{"error":"odd","access_token":"MARK-issued"}`), ok(`{"access_token":"MARK-issued"`),
	} {
		account, _ := playAs(t, oauth, script{tokenCall: {a}})
		_, err := account.List(t.Context())
		require.Error(t, err)
		require.NotContains(t, err.Error(), "MARK")
	}
}

// recorder answers in place of the network.
type recorder []string

func (r *recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	*r = append(*r, req.URL.String())
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	_, err := w.WriteString(token("one").body)
	return w.Result(), err
}

func TestAliasesNameTheAPIAndItsTokenService(t *testing.T) {
	t.Parallel()
	for endpoint, area := range map[string]string{"": "eu", "ovh-ca": "ca", "ovh-us": "us", "https://api.eu.ovhcloud.com/1.0/": "eu"} {
		var urls recorder
		c := config(endpoint, oauth)
		c.HTTP = &http.Client{Transport: &urls}
		require.NoError(t, open(t, c).Delete(t.Context(), k1, false))
		require.Equal(t, recorder{
			"https://auth." + area + ".ovhcloud.com/oauth2/token", "https://api." + area + ".ovhcloud.com/1.0/cloud/project/p/kube/k1",
		}, urls)
	}
}

func TestOpenSaysWhatIsWrongWithAnAccount(t *testing.T) {
	t.Parallel()
	const loopback = "http://127.0.0.1:1/1.0"
	noProject := config(loopback, fixed)
	noProject.Project = ""
	for _, c := range []struct {
		config cloud.Config
		want   string
	}{
		{noProject, "project"},
		{config("ovh-mars", fixed), "ovh-eu"},
		{config("http://me:MARK@127.0.0.1:1/1.0", fixed), "base URL"},
		{config(loopback, cloud.Credentials{}), "exactly one"},
		{config(loopback, cloud.Credentials{Token: "MARK", ClientID: "a", ClientSecret: "MARK"}), "exactly one"},
		{config(loopback, cloud.Credentials{ApplicationKey: "MARK", ApplicationSecret: "MARK"}), "consumer key"},
		{config(loopback, cloud.Credentials{ClientID: "a"}), "client secret"},
		{config(loopback, cloud.Credentials{Token: "MARK\n"}), "line break"},
	} {
		_, err := ovh.Vendor.Open(c.config)
		require.ErrorContains(t, err, c.want)
		require.NotContains(t, err.Error(), "MARK")
	}
}
