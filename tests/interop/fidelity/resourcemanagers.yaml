# The active ResourceManager crashes under four busy clients. The other waits out its session.
duration: 18s
conf:
  hadoop.zk.timeout-ms: 10000
  yarn.resourcemanager.connect.retry-interval.ms: 500
nodes:
  rm: {role: resourcemanager, count: 2}
  app: {role: client, count: 4, workload: [{op: getNewApplication, think: 200ms}]}
faults:
  - {at: 1s, do: crash, node: rm1}
