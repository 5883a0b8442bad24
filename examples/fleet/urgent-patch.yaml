# slipway rollout -f examples/fleet/urgent-patch.yaml
select:
  names: ["demo-*"]
upgrade:
  version: patch
waves:
  - name: canary
    size: 3
soak: 15m
concurrency: 40
perAccount: 15
# A cluster in trouble is reported, and does not keep the others waiting.
onTrouble: fail
failureBudget: 10%
