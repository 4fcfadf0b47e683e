# The active ResourceManager crashes while clients keep submitting applications.
#
# The standby takes over within the zk session timeout, about 10 s. Clients wait far longer: after
# one immediate try at the standby, which still refuses, they sleep 15 to 45 s before each try.
name: rm-failover
duration: 4m

nodes:
  rm: {role: resourcemanager, count: 2}
  nm: {role: nodemanager, count: 20}
  app:
    role: client
    count: 10
    workload:
      - {op: submitApplication, every: 5s, until: 3m}

faults:
  - {at: 32s, do: crash, node: rm1, for: 60s}

expect:
  - failovers.rm == 1
  - ops.failed == 0
  - ops.pending == 0
  - ops.max > 25s
  - marks.application_submitted == 360
  - marks.application_finished == 360
  - marks.resync == 20
  - workers.nm.live == 20

variants:
  short-sleeps:
    set:
      yarn.client.failover-sleep-base-ms: 250
      yarn.client.failover-sleep-max-ms: 1000
    expect:
      - failovers.rm == 1
      - ops.failed == 0
      - ops.max < 16s
