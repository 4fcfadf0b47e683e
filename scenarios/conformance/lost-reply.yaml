# The client's first create, rename or delete commits, nn2 takes over, and the reply is lost.
#
# The client must send it to nn2 with the same client id and call id, so that the retry cache
# answers and the write does not run twice.
name: lost-reply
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
  - when: {method: [create, rename, rename2, delete], nth: 1, stage: committed}
    node: nn1
    do: [failover, drop-reply]
    optional: true
