# DataNodes crash one by one, at every point of their heartbeats and of the NameNode's scan.
duration: 50s
conf:
  dfs.heartbeat.interval: 1
  dfs.namenode.heartbeat.recheck-interval: 2000
nodes:
  nn: {role: namenode}
  dn: {role: datanode, count: 30}
faults:
  - {at: 3s, do: crash, node: dn, rolling: {gap: 670ms}}
