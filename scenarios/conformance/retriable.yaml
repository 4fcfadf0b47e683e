# For 1.5 s from the client's first call, nn1 answers with RetriableException.
#
# The client must try again, with pauses between.
name: retriable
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
  - when: {method: [getFileInfo, getListing, mkdirs, create, rename, rename2, delete]}
    node: nn1
    do: throw
    exception: org.apache.hadoop.ipc.RetriableException
    for: 1500ms
    optional: true
