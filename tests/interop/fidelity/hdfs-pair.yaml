# Ten clients make one call each to two NameNodes that elect nobody.
duration: 6s
conf:
  dfs.client.failover.random.order: false
  dfs.client.failover.max.attempts: 5
  dfs.client.failover.sleep.base.millis: 200
  dfs.client.failover.sleep.max.millis: 800
  dfs.client.retry.max.attempts: 3
nodes:
  nn: {role: namenode, count: 2, failover: manual}
  app: {role: client, count: 10, workload: [{op: getFileInfo, at: 100ms}]}
