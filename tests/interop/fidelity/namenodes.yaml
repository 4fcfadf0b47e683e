# The active NameNode fails under four busy clients. Failover controllers elect the other.
duration: 13s
conf:
  dfs.client.failover.random.order: false
  dfs.client.failover.sleep.base.millis: 100
  dfs.client.failover.sleep.max.millis: 1000
  dfs.client.failover.max.attempts: 40
  ipc.client.rpc-timeout.ms: 4000
  ipc.client.connect.retry.interval: 3000
  ha.health-monitor.check-interval.ms: 2000
  ha.health-monitor.rpc-timeout.ms: 3000
  dfs.ha.zkfc.nn.http.timeout.ms: 3000
  ha.failover-controller.graceful-fence.rpc-timeout.ms: 2000
  ha.zookeeper.session-timeout.ms: 5000
nodes:
  nn: {role: namenode, count: 2}
  app: {role: client, count: 4, workload: [{op: getFileInfo, think: 200ms}]}
faults:
  - {at: 1s, do: crash, node: nn1}
