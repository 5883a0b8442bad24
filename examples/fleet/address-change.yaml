# slipway rollout -f examples/fleet/address-change.yaml
select:
  accounts: [ovh-sim, ionos-sim]
  names: ["demo-*"]
allowList:
  add: [198.51.100.0/24]
waves:
  - size: 1
