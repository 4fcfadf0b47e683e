# One client writes, and another then fails to find what it wrote, because the second reads from an
# observer and has not heard that there is anything newer to wait for.
# See https://github.com/delta-io/delta/pull/769.
#
# An msync before the read makes the observer, which is up to 5 s behind, hold it until it has
# caught up. The writer needs none.
name: stale-observer
duration: 30s
conf:
  dfs.client.failover.proxy.provider: org.apache.hadoop.hdfs.server.namenode.ha.ObserverReadProxyProvider
  dfs.ha.tail-edits.period: 5s
  dfs.client.failover.random.order: false

files:
  - {path: /table, directory: true, mode: "777"}

nodes:
  nn: {role: namenode, count: 3, observers: [nn3]}
  writer:
    role: client
    workload:
      - {steps: [{op: mkdirs, path: /table/v1}, {op: getFileInfo, path: /table/v1}], at: 11s}
  reader:
    role: client
    workload:
      - {op: getFileInfo, path: /table, at: 1s}
      - {op: getFileInfo, path: /table/v1, at: 12s}

expect:
  - marks.not_found == 1
  - reads.stale == 1
  - reader.ops.max < 100ms
  - writer.ops.getFileInfo.max > 3s

variants:
  msync:
    set: {dfs.client.failover.observer.auto-msync-period: 0}
    expect:
      - marks.not_found == 0
      - reads.stale == 0
      - reader.ops.max > 2s
      - {sql: "SELECT count(*) FROM attempts WHERE method = 'getFileInfo' AND server = 'nn3'", is: "== 3"}
