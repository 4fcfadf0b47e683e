# Nothing goes wrong. A command that fails here cannot be judged by the other cases.
name: healthy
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
