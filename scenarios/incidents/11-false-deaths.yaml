# A busy NameNode declares living DataNodes dead.
#
# A huge delete holds the namesystem's lock for longer than the dead interval, here 90 s. Heartbeats
# need that lock, so a service port does not help them. Lifelines take no lock.
name: false-deaths
duration: 4m
conf:
  dfs.namenode.heartbeat.recheck-interval: 30000

nodes:
  nn: {role: namenode, service_time: {delete: 150s}}
  dn: {role: datanode, count: 20}
  app:
    role: client
    conf: {ipc.client.rpc-timeout.ms: 0}
    workload:
      - {op: delete, at: 10s}

expect:
  - workers.dn.false_deaths == 20
  - workers.dn.live == 20

variants:
  service-port:
    set:
      dfs.namenode.servicerpc-address: namenode:8040
  lifeline:
    set:
      dfs.namenode.lifeline.rpc-address: namenode:8050
    expect:
      - workers.dn.false_deaths == 0
      - workers.dn.live == 20
      - marks.reregister == 0
