# The NameNodes close a connection that has been idle for 200 ms.
#
# The client must open another for its next call.
name: idle-close
duration: 10s

conf:
  dfs.client.failover.random.order: false
  dfs.client.failover.max.attempts: 60
  dfs.client.failover.sleep.base.millis: 50
  dfs.client.failover.sleep.max.millis: 400
  dfs.client.retry.max.attempts: 60
  ipc.client.rpc-timeout.ms: 1500

nodes:
  nn:
    role: namenode
    count: 2
    failover: manual
    conf:
      ipc.client.idlethreshold: 0
      ipc.client.connection.maxidletime: 100
      ipc.client.connection.idle-scan-interval.ms: 20
  dn: {role: datanode, count: 3}
