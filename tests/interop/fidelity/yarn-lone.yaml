# Five clients make one call each to a ResourceManager with no partner.
duration: 8s
conf:
  yarn.resourcemanager.connect.max-wait.ms: 2000
  yarn.resourcemanager.client.thread-count: 4
  yarn.resourcemanager.connect.retry-interval.ms: 1000
  ipc.client.connect.max.retries: 2
  ipc.client.connect.retry.interval: 500
nodes:
  rm: {role: resourcemanager}
  app: {role: client, count: 5, workload: [{op: getNewApplication, at: 100ms}]}
