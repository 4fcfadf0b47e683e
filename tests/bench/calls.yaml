# 100 clients that each ask for their own paths in turn, back to back. Every call is stored.
name: calls
duration: 5s

conf:
  dfs.namenode.handler.count: 100

nodes:
  nn: {role: namenode}
  app:
    role: client
    count: 100
    workload:
      - {op: getFileInfo, think: 0s}

expect:
  - ops.failed == 0
