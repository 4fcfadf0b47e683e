# The DataNodes restart a rack at a time while clients read.
#
# Every block has a replica on another rack, so no read fails. No DataNode is away for long enough
# to be declared dead, so nothing is copied.
name: rolling-restart
duration: 4m

nodes:
  nn: {role: namenode}
  dn: {role: datanode, count: 20, racks: 4}
  app:
    role: client
    count: 20
    workload:
      - {op: read, size: 1kB, every: 5s}

faults:
  - {name: restart, at: 10s, do: crash, node: dn, for: 20s, rolling: {batch: 5, gap: 30s}}

expect:
  - ops.failed == 0
  - ops.max < 1s
  - marks.replica_failed > 0
  - marks.block_copy == 0

variants:
  two-racks-at-once:
    set:
      faults.restart.rolling.batch: 10
    expect:
      - ops.max > 1s
