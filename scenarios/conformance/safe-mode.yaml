# nn2 is down. After the client's first write nn1 restarts, and is active but in safe mode until
# its DataNodes get through, some 3 s later.
#
# Meanwhile it answers writes with RetriableException. The client must wait and try again.
name: safe-mode
duration: 10s

conf:
  dfs.client.failover.random.order: false
  dfs.client.failover.max.attempts: 60
  dfs.client.failover.sleep.base.millis: 50
  dfs.client.failover.sleep.max.millis: 400
  dfs.client.retry.max.attempts: 60
  ipc.client.rpc-timeout.ms: 1500
  dfs.heartbeat.interval: 100ms
  dfs.namenode.safemode.min.datanodes: 1
  ha.health-monitor.check-interval.ms: 20
  ha.health-monitor.sleep-after-disconnect.ms: 20
  ipc.client.connect.retry.interval: 50

nodes:
  nn: {role: namenode, count: 2, failover: automatic}
  dn: {role: datanode, count: 3}

faults:
  - {at: 0s, do: crash, node: nn2}
  - when: {method: [mkdirs, create, rename, rename2, delete], nth: 1, stage: replied}
    node: nn1
    do: partition
    between: [nn1, dn]
    for: 2500ms
    optional: true
  - when: {method: [mkdirs, create, rename, rename2, delete], nth: 1, stage: replied}
    node: nn1
    do: crash
    for: 10ms
    optional: true
