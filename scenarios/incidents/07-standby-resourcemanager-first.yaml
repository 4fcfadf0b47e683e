# Every submission was slow on a cluster whose standby ResourceManager came first in the list. A
# standby keeps its client port closed, so each new client is refused there before it moves on. The
# operators shortened the failover sleeps: https://github.com/bloomberg/chef-bach/pull/340
#
# Hadoop 3.4.2 does not sleep before a call's first failover, so with two ResourceManagers the
# refusal costs only a round trip. The wait shows from the second standby on, as here.
name: standby-resourcemanager-first
duration: 3m

nodes:
  rm: {role: resourcemanager, count: 3, active: rm3}
  nm: {role: nodemanager}
  app:
    role: client
    workload:
      - {op: submitApplication, every: 1m, fresh: true}

expect:
  - ops.ok == 3
  - ops.p1 > 15s

variants:
  short-sleeps:
    set:
      yarn.client.failover-sleep-base-ms: 150
      yarn.client.failover-sleep-max-ms: 1500
    expect:
      - ops.ok == 3
      - ops.max < 1s
  one-standby:
    set: {nodes.rm.active: rm2}
    expect:
      - ops.ok == 3
      - marks.proxy_failover >= 3
      - ops.max < 1s
