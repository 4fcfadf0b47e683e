# Jobs with masters, under faults drawn from the seed. Every job must end, and no container may
# start twice. A job may fail, if faults use up its attempts or its client's retries.
#
# The expiry times are shortened, since by default a silent master is given 15 minutes.
name: yarn-masters
duration: 8m
conf:
  yarn.am.liveness-monitor.expiry-interval-ms: 120000
  yarn.nm.liveness-monitor.expiry-interval-ms: 90000
  yarn.scheduler.capacity.maximum-am-resource-percent: 0.5

nodes:
  rm: {role: resourcemanager, count: 2, startup: 2s}
  nm: {role: nodemanager, count: 3, conf: {yarn.nodemanager.resource.memory-mb: 4096}}
  app:
    role: client
    count: 2
    workload:
      - {op: runApplication, containers: 5, container_time: 8s, think: 1s, until: 1m}
      - {steps: [{op: submitApplication, containers: 1, container_time: 1h}, getJobReport, killJob], at: 20s}

chaos:
  faults: 10
  until: 1m

expect:
  - ops.pending == 0
