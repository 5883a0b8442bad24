# Every setting at creation. Some exist only on OpenShift.
name: full
version: 4.19_openshift
region: eu-de
endpoints: {public: true, private: true}
ibm:
  vpcId: r010-00000000-0000-4000-8000-000000000001
  resourceGroupId: 0123456789abcdef0123456789abcdef
  podSubnet: 172.18.0.0/18
  serviceSubnet: 172.22.0.0/16
  cosInstanceCrn: "crn:v1:bluemix:public:cloud-object-storage:global:a/1:2::"
  securityGroups: [cluster]
  kms: {enabled: true, instanceId: 00000000-0000-4000-8000-000000000002, rootKeyId: 00000000-0000-4000-8000-000000000003, privateEndpoint: true, accountId: other}
  imageSecurity: true
  outboundTrafficProtection: false
  tags: ["env:prod", team a]
  waitTill: Normal
pools:
  - name: web
    flavor: bx2.4x16
    size: 1
    zones: [{name: eu-de-1, subnetId: subnet-1}, {name: eu-de-2, subnetId: subnet-2}]
    labels: {tier: web}
    taints: [{key: dedicated, value: web, effect: NoSchedule}]
    ibm:
      operatingSystem: REDHAT_9_64
      secondaryStorage: 300gb.5iops-tier
      hostPoolId: dh-1
      entitlement: cloud_pak
      bootVolumeKey: {instanceId: 00000000-0000-4000-8000-000000000002, rootKeyId: 00000000-0000-4000-8000-000000000004, accountId: other}
---
# Every changeable setting, changed.
version: 4.20_openshift
ibm: {outboundTrafficProtection: true, tags: ["env:test", team a]}
pools:
  - name: web
    size: 2
    zones: [{name: eu-de-2}, {name: eu-de-3, subnetId: subnet-3}]
    labels: {tier: front}
    taints: [{key: dedicated, effect: NoExecute}]
    ibm: {operatingSystem: RHCOS}
---
# Everything that can be cleared, cleared.
ibm: {imageSecurity: false, tags: []}
pools: [{name: web, size: 1, labels: {}, taints: []}]
