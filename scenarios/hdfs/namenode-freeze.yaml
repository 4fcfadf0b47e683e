# The active NameNode freezes, as in a long garbage collection.
#
# Its failover controller gives up on it after the 45 s health check timeout and 20 s of
# waiting for a thread dump, and the standby is active 5 s later. But clients that were connected
# hear nothing, and wait for their own 120 s rpc timeout.
name: namenode-freeze
duration: 5m
conf:
  dfs.client.failover.random.order: false

nodes:
  nn: {role: namenode, count: 2}
  dn: {role: datanode, count: 20}
  app:
    role: client
    count: 10
    workload:
      - {op: rename, every: 1s, until: 4m}
      - {op: getFileInfo, think: 100ms, until: 4m}

faults:
  - {name: gc, at: 30s, do: pause, node: nn.active, for: 150s}

expect:
  - failovers.nn == 1
  - ops.failed == 0
  - ops.pending == 0
  - ops.max >= 119s
  - ops.max < 122s
  - reads.stale == 0 # when it wakes, those who asked it have gone

variants:
  short-timeouts:
    set:
      ha.health-monitor.rpc-timeout.ms: 5000
      dfs.ha.zkfc.nn.http.timeout.ms: 0
      nodes.app.conf.ipc.client.rpc-timeout.ms: 12000
    expect:
      - failovers.nn == 1
      - ops.failed == 0
      - ops.max < 15s
