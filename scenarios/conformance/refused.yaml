# nn1 is down, so its port refuses. The client must go on to nn2.
name: refused
duration: 10s

conf:
  dfs.client.failover.random.order: false
  dfs.client.failover.max.attempts: 60
  dfs.client.failover.sleep.base.millis: 50
  dfs.client.failover.sleep.max.millis: 400
  dfs.client.retry.max.attempts: 60
  ipc.client.rpc-timeout.ms: 1500

nodes:
  nn: {role: namenode, count: 2, failover: manual, active: nn2}
  dn: {role: datanode, count: 3}

faults:
  - {at: 0s, do: crash, node: nn1}
