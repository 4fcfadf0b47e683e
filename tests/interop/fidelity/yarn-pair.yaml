# Ten clients make one call each to two ResourceManagers that elect nobody.
duration: 6s
conf:
  yarn.resourcemanager.connect.max-wait.ms: 3000
  yarn.resourcemanager.client.thread-count: 4
  yarn.resourcemanager.connect.retry-interval.ms: 600
nodes:
  rm: {role: resourcemanager, count: 2, failover: manual}
  app: {role: client, count: 10, workload: [{op: getNewApplication, at: 100ms}]}
