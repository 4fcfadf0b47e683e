# The first of three NameNodes has lost power. A new client waits 20 s for its connect to time out
# before it tries the next, unless it asks all three at once.
name: hedged-requests
duration: 3m
conf:
  dfs.client.failover.random.order: false

nodes:
  nn: {role: namenode, count: 3, active: nn3}
  app:
    role: client
    workload:
      - {op: rename, every: 30s, from: 10s, until: 2m, fresh: true}

faults:
  - {at: 5s, do: poweroff, node: nn1}

expect:
  - ops.ok == 4
  - ops.p50 > 20s

variants:
  hedging:
    set:
      dfs.client.failover.proxy.provider: org.apache.hadoop.hdfs.server.namenode.ha.RequestHedgingProxyProvider
    expect:
      - ops.ok == 4
      - ops.max < 10ms
      - marks.hedged == 4
