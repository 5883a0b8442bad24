# A cluster as a team keeps it in git. What this file omits is left alone.
#   slipway plan -f examples/ovh/cluster.yaml
#   slipway apply -f examples/ovh/cluster.yaml
account: ovh-sim
name: shop-prod
region: GRA11
version: 1.33 # raise it to upgrade

allowList:
  - 203.0.113.0/24 # office
  - 198.51.100.7 # CI and the Slipway workers

ovh:
  updatePolicy: MINIMAL_DOWNTIME
  kubeProxy:
    iptables:
      syncPeriod: 1m

pools:
  - name: web
    flavor: b3-8
    autoscale: {min: 2, max: 10}
    labels: &shop
      example.com/team: shop

  # A flavor is fixed. To change it, rename the pool and apply with --prune.
  - name: db-1
    flavor: r3-16
    size: 3
    labels:
      <<: *shop
      role: db
    taints:
      - {key: dedicated, value: db, effect: NoSchedule}
    ovh:
      antiAffinity: true
