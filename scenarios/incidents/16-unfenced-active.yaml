# The active NameNode loses zk and its peer, but not its clients or the journal. Fencing does
# nothing, so it carries on after the standby has taken over.
#
# It serves stale reads until a write reaches it. The journal refuses that write, so the old active
# aborts without acknowledging it, and the client takes it to the new one.
name: unfenced-active
duration: 150s
conf:
  dfs.client.failover.random.order: false

nodes:
  nn: {role: namenode, count: 2, fencing: shell}
  old:
    role: client
    workload:
      - {op: getFileInfo, every: 1s, until: 130s}
      - {op: mkdirs, at: 110s}
  new:
    role: client
    conf: {dfs.client.failover.proxy.provider: RequestHedgingProxyProvider}
    workload:
      - {op: mkdirs, at: 90s}

faults:
  - {at: 10s, do: partition, between: [nn1, [zk1, nn2, new]], for: 130s}

expect:
  - failovers.nn == 1
  - ops.failed == 0
  - reads.stale >= 19
  - marks.journal_abort == 1
  - {sql: "SELECT count(*) FROM attempts WHERE method = 'mkdirs' AND server = 'nn1' AND start_us >= 110e6", is: ">= 1"}
  - {sql: "SELECT count(*) FROM attempts WHERE method = 'mkdirs' AND server = 'nn1' AND outcome = 'ok'", is: "== 0"}

variants:
  # Only the link to zk is lost, so the old active can be told to stand by.
  reachable:
    set: {faults.1.between: [nn1, zk1]}
    expect:
      - failovers.nn == 1
      - ops.failed == 0
      - reads.stale == 0
      - marks.journal_abort == 0
