# A NameNode failover that loses a reply, short enough to run in real time on real sockets:
#
#     rpcsim run scenarios/rpc/quick-failover.yaml --transport tcp
name: quick-failover
duration: 2s
conf:
  dfs.client.failover.random.order: false

nodes:
  nn: {role: namenode, count: 2}
  dn: {role: datanode, count: 3}
  app:
    role: client
    workload:
      - {op: rename, every: 20ms, until: 1s}

faults:
  - {when: {method: rename, nth: 20}, node: nn1, do: [failover, drop-reply]}

expect:
  - failovers.nn == 1
  - ops.ok == 50
  - marks.retry_cache_hit == 1
  - workers.dn.live == 3
