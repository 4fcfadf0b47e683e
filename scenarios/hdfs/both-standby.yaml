# Neither NameNode is active for 5 minutes.
#
# A call tries them in turn 16 times, which takes about 165 s, and then fails with
# StandbyException. With more attempts it outlasts the gap.
name: both-standby
duration: 6m

nodes:
  nn: {role: namenode, count: 2, failover: manual}
  app:
    role: client
    count: 10
    workload:
      - {op: mkdirs, at: 15s}

faults:
  - {at: 10s, do: standby, node: nn1, for: 5m}

expect:
  - ops.failed == 10
  - ops.retries == 150
  - ops.p50 > 2m
  - {sql: "SELECT count(*) FROM ops WHERE error LIKE '%.StandbyException'", is: "== 10"}

variants:
  more-attempts:
    set:
      dfs.client.failover.max.attempts: 60
    expect:
      - ops.ok == 10
      - ops.p50 > 295s
