# Three minutes of a NameNode's audit log, replayed at twice the speed, with a crash of the active
# NameNode on the way. Every operation still succeeds, and some stall for the failover.
name: audit-replay
duration: 2m

nodes:
  nn: {role: namenode, count: 2}
  life:
    role: client
    workload:
      - {audit_log: hdfs-audit.log, speed: 2, from: 1s}

faults:
  - {at: 23s, do: crash, node: nn.active, for: 30s}

expect:
  - ops.ok == 64
  - ops.getBlockLocations.ok == 12
  - ops.max > 1s
  - failovers.nn == 1
  - marks.audit_denied == 2
  - marks.audit_unsupported == 4
