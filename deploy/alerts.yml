# Example Prometheus rules. They expect the workers' /metrics to be scraped as the job "slipway".
groups:
  - name: slipway
    rules:
      - alert: SlipwayHasNoWorker
        expr: absent(up{job="slipway"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker is running, so no operation moves.

      - alert: SlipwayRunHeld
        expr: sum(slipway_held_runs) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} runs are held, and fail after a day. `slipway list` says why."

      # Each of these series is born at its first event, which increase() does not see. `unless` finds those.
      - alert: SlipwayOperationFailed
        expr: >-
          increase(slipway_operations_total{outcome=~"CloudFailure|Timeout|Unauthorized|failed"}[15m]) > 0
          or (slipway_operations_total{outcome=~"CloudFailure|Timeout|Unauthorized|failed"}
          unless slipway_operations_total offset 15m)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workflow }} ended with {{ $labels.outcome }}."

      - alert: SlipwayCredentialsRejected
        expr: sum by (account) (rate(slipway_cloud_requests_total{status=~"401|403"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The cloud keeps refusing {{ $labels.account }}. Run `slipway-worker check`."

      - alert: SlipwayCloudFailing
        expr: >-
          sum by (account) (rate(slipway_cloud_requests_total{status=~"5..|none"}[10m]))
          / sum by (account) (rate(slipway_cloud_requests_total[10m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over a quarter of the requests of {{ $labels.account }} fail or get no reply."

      - alert: SlipwayThrottled
        expr: sum by (account) (rate(slipway_cloud_throttled_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The cloud keeps throttling {{ $labels.account }}. Lower its requestsPerMinute."

      - alert: SlipwayBudgetTooSmall
        expr: >-
          sum by (account) (rate(slipway_cloud_queued_seconds_total[10m]))
          / sum by (account) (rate(slipway_cloud_requests_total[10m])) > 30
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Requests of {{ $labels.account }} wait over 30 seconds each for its requestsPerMinute."
