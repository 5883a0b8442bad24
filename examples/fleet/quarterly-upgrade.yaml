# slipway rollout -f examples/fleet/quarterly-upgrade.yaml
select:
  names: ["demo-*"]
upgrade:
  version: "1.35"
waves:
  - name: canary
    size: 1
  - name: early
    size: 25%
  - name: everyone else
    approve: true
soak: 2h
concurrency: 10
perAccount: 5
failureBudget: 0
# To work only at night:
# windows:
#   timeZone: Europe/Berlin
#   open:
#     - {days: [Mon, Tue, Wed, Thu], from: "22:00", to: "05:00"}
