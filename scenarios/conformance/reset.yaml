# At the client's first call nn2 takes over, and the connection to nn1 is reset.
#
# The client must send the call again, to nn2.
name: reset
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
    do: [failover, reset]
    between: [nn1, outside]
    optional: true
