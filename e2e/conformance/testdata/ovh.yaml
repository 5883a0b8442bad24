# Every setting at creation.
name: full
version: 1.32
region: GRA11
allowList: [203.0.113.0/24, 198.51.100.7]
ovh:
  plan: standard
  updatePolicy: NEVER_UPDATE
  kubeProxyMode: ipvs
  privateNetworkId: 00000000-0000-4000-8000-000000000001
  nodesSubnetId: 00000000-0000-4000-8000-000000000002
  loadBalancersSubnetId: 00000000-0000-4000-8000-000000000003
  privateNetwork: {defaultVrackGateway: 10.0.0.1, routingAsDefault: true}
  admissionPlugins: {enabled: [NodeRestriction], disabled: [AlwaysPullImages]}
  kubeProxy:
    iptables: {minSyncPeriod: PT0S, syncPeriod: PT60S}
    ipvs: {minSyncPeriod: PT1S, syncPeriod: PT2M, scheduler: rr, tcpTimeout: PT0S, tcpFinTimeout: PT1H, udpTimeout: P1D}
  oidc:
    enabled: true
    issuerUrl: https://login.example.com
    clientId: kubernetes
    caContent: Y2E=
    usernameClaim: email
    usernamePrefix: "user:"
    groupsClaims: [groups, roles]
    groupsPrefix: "group:"
    requiredClaims: [org=acme]
    signingAlgorithms: [RS256, ES256]
pools:
  - name: web
    flavor: b3-8
    size: 2
    autoscale: {enabled: true, min: 1, max: 4}
    labels: {tier: web, example.com/empty: ""}
    taints: [{key: dedicated, value: web, effect: NoSchedule}]
    ovh:
      antiAffinity: true
      monthlyBilled: true
      attachFloatingIps: true
      annotations: {note: "a, b"}
      scaleDownUnneededSeconds: 300
      scaleDownUnreadySeconds: 900
      scaleDownUtilizationThreshold: 0.7
---
# Every changeable setting, changed.
name: full-renamed
version: 1.33
allowList: [192.0.2.0/24]
ovh:
  updatePolicy: ALWAYS_UPDATE
  loadBalancersSubnetId: 00000000-0000-4000-8000-000000000004
  privateNetwork: {defaultVrackGateway: 10.0.0.2}
  kubeProxy:
    iptables: {minSyncPeriod: PT5S, syncPeriod: PT0S}
    ipvs: {minSyncPeriod: PT2S, syncPeriod: PT3M, scheduler: lc, tcpTimeout: PT90S, tcpFinTimeout: PT0S, udpTimeout: PT30S}
  oidc:
    issuerUrl: https://sso.example.com
    clientId: other
    caContent: ""
    usernameClaim: sub
    usernamePrefix: ""
    groupsClaims: [teams]
    groupsPrefix: "team:"
    requiredClaims: []
    signingAlgorithms: [PS256]
pools:
  - name: web
    autoscale: {min: 2, max: 5}
    labels: {tier: front}
    taints: [{key: dedicated, effect: NoExecute}]
    ovh: {annotations: {other: c}, scaleDownUnneededSeconds: 0, scaleDownUnreadySeconds: 60, scaleDownUtilizationThreshold: 0}
---
# Everything that can be cleared, cleared.
allowList: []
allowOpen: true
ovh:
  loadBalancersSubnetId: ""
  privateNetwork: {defaultVrackGateway: "", routingAsDefault: false}
  admissionPlugins: {disabled: []}
  oidc: {enabled: false}
pools:
  - {name: web, size: 3, autoscale: {enabled: false}, labels: {}, taints: [], ovh: {annotations: {}, attachFloatingIps: false}}
