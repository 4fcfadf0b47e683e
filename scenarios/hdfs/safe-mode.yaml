# An administrator holds a lone NameNode in safe mode for 20 s.
#
# Reads go on, and writes fail at once. With the retry policy on, they wait instead.
name: safe-mode
duration: 1m

nodes:
  nn: {role: namenode}
  admin:
    role: client
    user: hdfs
    workload:
      - {op: setSafeMode, action: enter, at: 9500ms}
      - {op: setSafeMode, action: leave, at: 29500ms}
  app:
    role: client
    workload:
      - {op: mkdirs, every: 1s, until: 40s}
      - {op: getFileInfo, every: 1s, until: 40s}

expect:
  - ops.getFileInfo.ok == 40
  - ops.mkdirs.failed == 20
  - marks.safe_mode_refusal == 20

variants:
  retry-policy:
    set:
      dfs.client.retry.policy.enabled: true
    expect:
      - ops.mkdirs.ok == 40
      - ops.mkdirs.max > 19s
