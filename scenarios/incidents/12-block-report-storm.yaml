# A NameNode restarts under 800 DataNodes, and all of them owe it a full block report. In the public
# case, https://github.com/apache/hadoop/pull/5855, one report of 1.1 million blocks took 11.6 s,
# and a first try failed after 102 s. This cluster holds about a fiftieth as much.
#
# Each report holds the NameNode's lock, so safe mode lasts about as long as reading them all, plus
# its 30 s extension. With a lease for everyone, they all queue at once, and calls wait two minutes
# behind them; in most seeds some time out. Few leases keep the NameNode responsive, for up to 10 s
# more of safe mode. An initial delay does too, but safe mode then waits for the DataNodes that drew
# a late turn.
name: block-report-storm
duration: 5m

conf:
  dfs.namenode.max.full.block.report.leases: 800

data: {files: 5M, blocks: 6M}

nodes:
  nn: {role: namenode, startup: 5s}
  dn: {role: datanode, count: 800, racks: 20}
  admin:
    role: client
    workload:
      - {op: getFileInfo, every: 10s, from: 20s, until: 2m}

faults:
  - {at: 4s, do: crash, node: nn1, for: 1s}

expect:
  - safemode.max > 190s
  - safemode.max < 220s
  - marks.rpc_timeout > 50
  - ops.max > 100s

variants:
  six-leases:
    set:
      dfs.namenode.max.full.block.report.leases: 6
    expect:
      - safemode.max > 190s
      - safemode.max < 230s
      - marks.rpc_timeout == 0
      - ops.max < 10s
  initial-delay:
    set:
      dfs.blockreport.initialDelay: 240
    expect:
      - safemode.max > 240s
      - marks.rpc_timeout == 0
      - ops.max < 10s
