# A NameNode that will not serve a client has several ways to say so, and clients have been written
# that know only some. Here the first four are down, silent, standby and still starting.
#
# Hadoop's client gets past them all. The one that is starting is asked again until it is standby.
name: ways-to-say-no
duration: 3m
conf:
  dfs.client.failover.random.order: false

nodes:
  nn: {role: namenode, count: 5, active: nn5, failover: manual}
  app:
    role: client
    workload:
      - {op: getFileInfo, at: 1s}

faults:
  - {at: 0s, do: crash, node: nn1}
  - {at: 0s, do: poweroff, node: nn2}
  - when: {method: getFileInfo, first: 1}
    node: nn4
    do: throw
    exception: org.apache.hadoop.ipc.RetriableException
    optional: true

expect:
  - ops.ok == 1
  - {sql: "SELECT count(DISTINCT error) FROM attempts", is: "== 4"}

variants:
  gives-up-early:
    set: {dfs.client.failover.max.attempts: 1}
    expect:
      - {sql: "SELECT count(*) FROM ops WHERE error LIKE '%.ConnectTimeoutException'", is: "== 1"}
