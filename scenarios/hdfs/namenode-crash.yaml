# The active NameNode's process dies, and is back a minute later as the standby.
#
# Its port refuses at once, so the standby is active within about 2 s. Clients sleep twice as long
# before each try, and can stall for several times that.
name: namenode-crash
duration: 2m

nodes:
  nn: {role: namenode, count: 2}
  dn: {role: datanode, count: 20}
  app:
    role: client
    count: 20
    workload:
      - {op: rename, every: 1s, until: 100s}

faults:
  - {at: 30500ms, do: crash, node: nn.active, for: 60s}

expect:
  - failovers.nn == 1
  - ops.ok == 2000
  - ops.max > 3s
  - ops.max < 25s
  - workers.dn.live == 20

variants:
  short-sleeps:
    set:
      dfs.client.failover.sleep.base.millis: 100
      dfs.client.failover.sleep.max.millis: 200
      dfs.client.failover.max.attempts: 1000
    expect:
      - ops.ok == 2000
      - ops.max < 3s
