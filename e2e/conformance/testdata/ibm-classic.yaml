# Every setting at creation.
name: full
version: 1.34
endpoints: {public: true, private: true}
ibm:
  infrastructure: classic
  resourceGroupId: 0123456789abcdef0123456789abcdef
  podSubnet: 172.18.0.0/18
  serviceSubnet: 172.22.0.0/16
  tags: ["env:prod"]
pools:
  - name: web
    flavor: b3c.4x16
    size: 1
    zones: [{name: fra02, privateVlan: 102, publicVlan: 202}, {name: fra04, privateVlan: 104}]
    labels: {tier: web}
    taints: [{key: dedicated, value: web, effect: NoSchedule}]
    ibm: {operatingSystem: UBUNTU_24_64, isolation: dedicated, diskEncryption: false}
---
# Every changeable setting, changed.
endpoints: {public: false}
ibm:
  kms: {instanceId: 00000000-0000-4000-8000-000000000002, rootKeyId: 00000000-0000-4000-8000-000000000003}
  imageSecurity: true
  tags: ["env:test"]
pools:
  - name: web
    zones: [{name: fra02}]
    labels: {tier: front}
    taints: [{key: dedicated, effect: NoExecute}]
---
# Everything that can be cleared, cleared.
ibm: {imageSecurity: false, tags: []}
pools: [{name: web, size: 2, labels: {}, taints: []}]
