# Clients that are connected to a frozen NameNode ping it for ever, long after the standby has
# taken over. The rpc timeout was 0 by default until https://github.com/apache/hadoop/pull/2727.
#
# The clock is read only at each ping, every 60 s, so a timeout of 90 s fires after 120 s.
name: frozen-namenode
duration: 10m
conf:
  ipc.client.rpc-timeout.ms: 0
  dfs.client.failover.random.order: false

nodes:
  nn: {role: namenode, count: 2, active: nn1}
  old:
    role: client
    workload:
      - {op: getFileInfo, at: 5s}
      - {op: getFileInfo, at: 11s}
  # The kernel of a frozen NameNode still accepts connections, so a client that tries it first is
  # stuck too. This one asks both.
  new:
    role: client
    conf: {dfs.client.failover.proxy.provider: RequestHedgingProxyProvider}
    workload:
      - {op: getFileInfo, at: 2m}

faults:
  - {at: 10s, do: pause, node: nn1}

expect:
  - failovers.nn == 1
  - old.ops.pending == 1
  - marks.ping >= 9
  - new.ops.ok == 1

variants:
  rpc-timeout:
    set: {ipc.client.rpc-timeout.ms: 90000}
    expect:
      - ops.ok == 3
      - old.ops.max >= 120s
      - old.ops.max < 121s
