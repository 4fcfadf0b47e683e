# Two users bring 150% of what the server can do, most of it from one of them.
duration: 90s
conf:
  dfs.namenode.handler.count: 8
  ipc.server.handler.queue.size: 4
  ipc.8020.callqueue.impl: org.apache.hadoop.ipc.FairCallQueue
  ipc.8020.backoff.enable: true
nodes:
  nn: {role: namenode, service_time: 500ms}
  heavy: {role: client, count: 50, user: heavy, workload: [{op: getFileInfo, rate: 22/s}]}
  light: {role: client, count: 10, user: light, workload: [{op: getFileInfo, rate: 2/s}]}
