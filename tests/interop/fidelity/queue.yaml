# Poisson arrivals at a server that can do 16 calls a second.
duration: 90s
conf:
  dfs.namenode.handler.count: 8
nodes:
  nn: {role: namenode, service_time: 500ms}
  app: {role: client, count: 4, threads: 15, workload: [{op: getFileInfo, rate: 8/s}]}
