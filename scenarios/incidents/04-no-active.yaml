# For 5 s in the middle of a failover both NameNodes are standby. A client that asks each of them
# once gives up; Hadoop's goes round again, and then stays with the one that answered.
name: no-active
duration: 1m
conf:
  dfs.client.failover.max.attempts: 1
  dfs.client.failover.random.order: false

nodes:
  nn: {role: namenode, count: 2, failover: manual}
  app:
    role: client
    workload:
      - {op: getFileInfo, at: 11s}
      - {op: getFileInfo, every: 1s, from: 40s, until: 50s}

faults:
  - {at: 10s, do: standby, node: nn1}
  - {at: 15s, do: active, node: nn2}

expect:
  - ops.failed == 1
  - {sql: "SELECT count(*) FROM ops WHERE error LIKE '%.StandbyException'", is: "== 1"}

variants:
  keeps-trying:
    set: {dfs.client.failover.max.attempts: 15}
    expect:
      - ops.ok == 11
      - {sql: "SELECT count(*) FROM attempts WHERE start_us >= 40e6 AND server != 'nn2'", is: "== 0"}
