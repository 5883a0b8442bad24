# Every setting at creation.
name: full
version: 1.32
region: de/fra
allowList: [203.0.113.0/24, 198.51.100.7, "2001:db8::1"]
ionos:
  public: false
  natGatewayIp: 198.51.100.1
  nodeSubnet: 10.20.0.0/16
  maintenanceWindow: {day: Sunday, time: 02:00:00}
  auditBuckets: [audit-a]
pools:
  - name: web
    size: 2
    autoscale: {min: 1, max: 3}
    zones: [{name: ZONE_1}]
    labels: {tier: web}
    taints: [{key: dedicated, value: web, effect: NoSchedule}]
    ionos:
      datacenterId: 00000000-0000-4000-8000-000000000001
      cores: 2
      ramMb: 4096
      storageType: SSD
      storageGb: 40
      cpuFamily: INTEL_SKYLAKE
      serverType: DedicatedCore
      maintenanceWindow: {day: Monday, time: 03:00:00}
      annotations: {note: "a, b"}
      lans: [{id: 1, dhcp: false, routes: [{network: 10.1.0.0/16, gatewayIp: 10.0.0.1}]}]
      publicIps: [192.0.2.1, 192.0.2.2, 192.0.2.3, 192.0.2.4]
---
# Every changeable setting, changed.
name: full-renamed
version: 1.33
allowList: ["2001:db8::/32"]
ionos:
  maintenanceWindow: {day: Friday, time: 23:30:00}
  auditBuckets: [audit-b]
pools:
  - name: web
    autoscale: {min: 2, max: 4}
    labels: {tier: front}
    taints: [{key: dedicated, effect: NoExecute}]
    ionos:
      serverType: VCPU
      maintenanceWindow: {day: Tuesday, time: 00:00:00}
      annotations: {other: c}
      lans: [{id: 1, routes: []}, {id: 2, dhcp: true}]
      publicIps: [192.0.2.1, 192.0.2.2, 192.0.2.3, 192.0.2.4, 192.0.2.5]
---
# Everything that can be cleared, cleared.
allowList: []
allowOpen: true
ionos: {auditBuckets: []}
pools:
  - {name: web, size: 1, autoscale: {enabled: false}, labels: {}, taints: [], ionos: {annotations: {}, lans: [], publicIps: []}}
