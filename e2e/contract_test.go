package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/slipway/e2e/contract"
	"example.com/slipway/internal/cloud"
	"example.com/slipway/internal/cloud/ionos"
	"example.com/slipway/internal/cloud/ovh"
	"example.com/slipway/internal/sim"
	"example.com/slipway/internal/sim/simtest"
	"example.com/slipway/internal/testenv"
)

// gap is a place where the vendor's document is known to differ from its API.
type gap struct{ pattern, reason string }

type vendorContract struct {
	document, base string
	vendor         cloud.Vendor
	project        string
	credentials    cloud.Credentials
	// stages are wishes for the cluster, from its creation on, and pools the same for its pool.
	stages, pools []string
	// unused matches the document's operations that the adapter never calls. The journey must call all the others.
	unused string
	gaps   []gap
}

const someUUID = "11111111-1111-4111-8111-111111111111"

var ovhContract = vendorContract{
	document: "ovh-kube.json", base: "/ovh/1.0", vendor: ovh.Vendor, project: sim.OVHProject,
	credentials: cloud.Credentials{ApplicationKey: sim.OVHApplicationKey, ApplicationSecret: sim.OVHApplicationSecret, ConsumerKey: sim.OVHConsumerKey},
	stages: []string{
		`{name: first, region: GRA11, version: "1.33", ovh: {plan: standard, updatePolicy: NEVER_UPDATE, kubeProxyMode: ipvs,
		  privateNetworkId: ` + someUUID + `, nodesSubnetId: ` + someUUID + `, loadBalancersSubnetId: ` + someUUID + `,
		  privateNetwork: {defaultVrackGateway: 10.0.0.1, routingAsDefault: true}, admissionPlugins: {disabled: [AlwaysPullImages]},
		  kubeProxy: {iptables: {minSyncPeriod: PT0S, syncPeriod: PT60S}, ipvs: {minSyncPeriod: PT1S, syncPeriod: PT90S,
		  scheduler: lc, tcpTimeout: PT5S, tcpFinTimeout: PT0S, udpTimeout: PT3600S}}}}`,
		`{name: second, allowList: [192.0.2.0/24], ovh: {updatePolicy: MINIMAL_DOWNTIME, loadBalancersSubnetId: "",
		  privateNetwork: {defaultVrackGateway: "", routingAsDefault: false}, admissionPlugins: {enabled: [AlwaysPullImages]},
		  kubeProxy: {ipvs: {scheduler: rr}}, oidc: {issuerUrl: "https://id.example", clientId: c, caContent: Y2E=, usernameClaim: email,
		  usernamePrefix: u-, groupsClaims: [g], groupsPrefix: g-, requiredClaims: [a=b], signingAlgorithms: [ES256]}}}`,
		`{ovh: {oidc: {caContent: "", requiredClaims: []}}}`,
		`{allowList: [], ovh: {oidc: {enabled: false}}}`,
	},
	pools: []string{
		`{name: web, flavor: b3-8, size: 3, labels: {a: b}, taints: [{key: k, effect: NoSchedule}],
		  ovh: {antiAffinity: true, monthlyBilled: true, attachFloatingIps: true, annotations: {c: d}, scaleDownUnneededSeconds: 60}}`,
		`{name: web, autoscale: {enabled: true, min: 1, max: 4}, taints: [],
		  ovh: {attachFloatingIps: false, scaleDownUnreadySeconds: 0, scaleDownUtilizationThreshold: 0.25}}`,
	},
	unused: `/(capabilities|log|auditLogs|metrics|flavors|reset|restart|nodes)\b|\{(ip|nodeId)\}$|^POST .*/ipRestrictions$|^GET .*/customization$`,
	gaps: []gap{
		{`^GET /ovh/1.0/auth/time: no such operation$`, "The document covers only the Kubernetes part of the API."},
		{`^GET .*/kube/\{kubeId\} reply 404: status is not supported$`, "The document lists no errors, and a cluster that is gone answers 404."},
		{`^GET .*/openIdConnect reply 404: status is not supported$`, "It does not say how the lack of an OIDC provider reads; the harsh profile answers 404."},
	},
}

var ionosContract = vendorContract{
	document: "ionos-k8s.json", base: "/ionos/cloudapi/v6", vendor: ionos.Vendor,
	credentials: cloud.Credentials{Token: sim.IONOSToken},
	stages: []string{
		`{name: first, region: de/fra, version: "1.33", allowList: ["2001:db8::/32", 203.0.113.7], ionos: {public: false, natGatewayIp: 203.0.113.9,
		  nodeSubnet: 10.20.0.0/16, maintenanceWindow: {day: Monday, time: "09:00"}, auditBuckets: [audit]}}`,
		`{name: second, allowList: [], ionos: {maintenanceWindow: {day: Sunday, time: "23:30"}, auditBuckets: []}}`,
	},
	pools: []string{
		`{name: web, size: 2, zones: [{name: ZONE_1}], labels: {a: b}, taints: [{key: k, effect: NoSchedule}], ionos: {datacenterId: ` + someUUID + `,
		  cores: 2, ramMb: 4096, storageType: SSD, storageGb: 50, serverType: VCPU, maintenanceWindow: {day: Friday, time: "01:00"},
		  annotations: {c: d}, lans: [{id: 1, dhcp: false, routes: [{network: 10.1.0.0/16, gatewayIp: 10.0.0.1}]}],
		  publicIps: [203.0.113.1, 203.0.113.2, 203.0.113.3]}}`,
		`{name: web, autoscale: {enabled: true, min: 1, max: 4}, labels: {}, taints: [],
		  ionos: {serverType: DedicatedCore, maintenanceWindow: {day: Tuesday, time: "02:00"}, annotations: {}, lans: [], publicIps: []}}`,
		`{name: web, size: 3, autoscale: {enabled: false}}`,
	},
	unused: `^GET /(requests/|k8s/versions/default)|\{nodeId\}$`,
	gaps: []gap{
		{`/kubeconfig reply 200 /: value must be a string$`, "The document types the kubeconfig as a string; the reply is the file itself, as JSON."},
		{`/nodepools.*/properties: property "serverType" is unsupported$`, "The document is older than serverType, which IONOS's library and provider send."},
		{`/nodepools.*/properties: property "taints" is unsupported$`, "The document is older than taints, which IONOS's library has."},
		{`/nodepools.*: property "cpuFamily" is missing$`, "The document still requires cpuFamily, which IONOS has since deprecated."},
		{`^PUT .* request /properties/autoScaling/\w+: property "(min|max)NodeCount" is missing$`, "It has no way to turn the autoscaler off; IONOS's provider sends {}, as we do."},
	},
}

func (v vendorContract) load(t *testing.T) *contract.Checker {
	checker, err := contract.Load(filepath.Join(testenv.Need(t, testenv.Shared), "clouds", "specs", v.document), v.base)
	require.NoError(t, err)
	return checker
}

// judge returns the findings that no gap explains, and the gaps that explain none.
func judge(findings []string, gaps []gap) (unexplained []string, closed []gap) {
	unexplained = slices.Clone(findings)
	for _, g := range gaps {
		explains := regexp.MustCompile(g.pattern).MatchString
		if !slices.ContainsFunc(findings, explains) {
			closed = append(closed, g)
		}
		unexplained = slices.DeleteFunc(unexplained, explains)
	}
	return unexplained, closed
}

func TestAdaptersAndSimulatorKeepToTheVendorsDocuments(t *testing.T) {
	t.Parallel()
	for _, v := range []vendorContract{ovhContract, ionosContract} {
		t.Run(v.document, func(t *testing.T) {
			t.Parallel()
			checker := v.load(t)
			for _, profile := range []string{"kind", "harsh"} {
				simulator := simtest.Start(t, sim.Options{Speed: 20_000, Profile: profile})
				target, err := url.Parse(simulator.URL)
				require.NoError(t, err)
				// This proxy keeps the Host header, which OVHcloud's signature covers.
				proxy := httptest.NewServer(checker.Watch(httputil.NewSingleHostReverseProxy(target)))
				t.Cleanup(proxy.Close)
				account, err := v.vendor.Open(cloud.Config{
					Endpoint: proxy.URL + v.base, Project: v.project, HTTP: cloud.NewHTTPClient(1_000_000, time.Minute, func(cloud.Exchange) {}),
					Credentials: func() (cloud.Credentials, error) { return v.credentials, nil },
				})
				require.NoError(t, err)
				(&contractJourney{T: t, sim: simulator, account: account}).run(v.stages, v.pools)

				for operation, calls := range checker.TakeCalls() {
					unused := regexp.MustCompile(v.unused).MatchString(operation)
					assert.Equal(t, unused, calls == 0, "%s: %s was called %d times", profile, operation, calls)
				}
			}
			unexplained, closed := judge(checker.Findings(), v.gaps)
			assert.Empty(t, strings.Join(unexplained, "\n"), "these break the vendor's document")
			assert.Empty(t, closed, "these gaps no longer occur; remove them")
		})
	}
}

func TestTheContractCheckCanFail(t *testing.T) {
	t.Parallel()
	const kube = "/cloud/project/p/kube"
	for _, c := range []struct {
		vendor                    vendorContract
		method, path, body, reply string
		status                    int
		finding                   string
	}{
		{ovhContract, "GET", "/cloud/project/p/kubes", "", `[]`, 200, "no such operation"},
		{ovhContract, "POST", kube, `{"region":"GRA11","title":"x"}`, `{}`, 200, `request.*"title" is unsupported`},
		{ovhContract, "POST", kube, `{"name":"x"}`, `{}`, 200, `request.*"region" is missing`},
		{ovhContract, "PUT", kube + "/k/updatePolicy", `{"updatePolicy":"SOMETIMES"}`, `null`, 200, "request.*SOMETIMES"},
		{ovhContract, "GET", kube + "/k", "", `{"isUpToDate":"yes"}`, 200, "reply.*isUpToDate.*boolean"},
		{ovhContract, "GET", kube, "", `[]`, 201, "reply.*201"},
		{ionosContract, "GET", "/k8s?depht=1", "", `{}`, 200, "request.*depht"},
		{ionosContract, "POST", "/k8s", `{"properties":{"name":"x","public":"no"}}`, `{"properties":{"name":"x"}}`, 202, "request.*public.*boolean"},
		{ionosContract, "GET", "/k8s/k", "", `{"metadata":{"state":"SLEEPING"},"properties":{"name":"x"}}`, 200, "reply.*SLEEPING"},
	} {
		checker := c.vendor.load(t)
		request := httptest.NewRequest(c.method, c.vendor.base+c.path, strings.NewReader(c.body))
		request.Header.Set("Content-Type", "application/json")
		checker.Watch(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
			out.Header().Set("Content-Type", "application/json")
			out.WriteHeader(c.status)
			_, _ = out.Write([]byte(c.reply))
		})).ServeHTTP(httptest.NewRecorder(), request)

		unexplained, closed := judge(checker.Findings(), c.vendor.gaps)
		assert.Regexp(t, c.finding, strings.Join(unexplained, "\n"))
		assert.NotEmpty(t, closed, "one exchange can't show every gap")
	}
}
