# 100 clients that each ask for 10 paths of their own in turn, with about 100 calls in flight in
# all. Every call is stored.
name: calls
duration: 5s

conf:
  dfs.namenode.handler.count: 100

nodes:
  nn: {role: namenode}
  app:
    role: client
    count: 100
    threads: 10
    workload:
      - {op: getFileInfo, rate: 200000/s}

expect:
  - ops.failed == 0
  - marks.not_found == 0
