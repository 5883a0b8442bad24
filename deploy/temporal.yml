# Temporal's dynamic configuration.

# The server would otherwise report to its makers every day.
frontend.enableServerVersionCheck:
  - value: false

# Partitions spread load over machines. On one they only leave tasks waiting where no poller is.
matching.numTaskqueueReadPartitions:
  - value: 1
matching.numTaskqueueWritePartitions:
  - value: 1
