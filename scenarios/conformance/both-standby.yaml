# From the client's first call, neither NameNode is active for 2 s.
#
# The client must keep trying both, with pauses between.
name: both-standby
duration: 10s

conf:
  dfs.client.failover.random.order: false
  dfs.client.failover.max.attempts: 60
  dfs.client.failover.sleep.base.millis: 50
  dfs.client.failover.sleep.max.millis: 400
  dfs.client.retry.max.attempts: 60
  ipc.client.rpc-timeout.ms: 1500

nodes:
  nn: {role: namenode, count: 2, failover: manual}
  dn: {role: datanode, count: 3}

faults:
  - when: {method: [getFileInfo, getListing, mkdirs, create, rename, rename2, delete], nth: 1}
    node: nn1
    do: standby
    for: 2s
    optional: true
