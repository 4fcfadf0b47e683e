# At the client's first call nn2 takes over, and nn1 loses power for 8 s.
#
# No reply, close or reset comes. The client must time out and go on to nn2.
name: silent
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
    do: failover
    optional: true
  - when: {method: [getFileInfo, getListing, mkdirs, create, rename, rename2, delete], nth: 1}
    node: nn1
    do: poweroff
    for: 8s
    optional: true
