# The active NameNode and its readers are cut off from the rest of the cluster.
#
# The standby takes over once its attempt to reach the old active has timed out. The fencing
# method does nothing, and only a write would tell the old active that it is deposed, so it goes on
# answering reads from an old namespace until the partition heals.
name: namenode-partition
duration: 3m
conf:
  dfs.client.failover.random.order: false

nodes:
  nn: {role: namenode, count: 2, fencing: shell}
  dn: {role: datanode, count: 10}
  reader:
    role: client
    workload:
      - {op: getFileInfo, every: 1s, until: 150s}
  writer:
    role: client
    conf: {ipc.client.rpc-timeout.ms: 10000}
    workload:
      - {op: mkdirs, every: 1s, from: 90s, until: 150s}

faults:
  - {at: 30500ms, do: partition, between: [[nn1, reader], rest], for: 110s}

expect:
  - failovers.nn == 1
  - ops.failed == 0
  - ops.pending == 0
  - reads.stale >= 25

variants:
  # sshfence cannot succeed across the partition, so nobody takes over: reads stay right, and
  # writes wait.
  real-fencing:
    set:
      nodes.nn.fencing: sshfence
    expect:
      - reads.stale == 0
      - writer.ops.max > 50s
