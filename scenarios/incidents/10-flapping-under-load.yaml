# An overloaded NameNode fails its health check, the load follows the failover, and the pair flaps.
#
# The check waits in the clients' queue for longer than its timeout. On a lifeline or service port
# it has a queue and handlers of its own.
name: flapping-under-load
duration: 10m
conf:
  dfs.client.failover.random.order: false
  ha.failover-controller.graceful-fence.rpc-timeout.ms: 90000 # so the old active steps down, unharmed

nodes:
  nn: {role: namenode, count: 2, service_time: {getListing: 2s}}
  job:
    role: client
    count: 10
    threads: 30
    workload:
      - {op: getListing, think: 0s, until: 8m}

expect:
  - failovers.nn >= 2

variants:
  lifeline-port:
    set:
      dfs.namenode.lifeline.rpc-address: namenode:8050
    expect:
      - failovers.nn == 0
      - ops.failed == 0
  service-port:
    set:
      dfs.namenode.servicerpc-address: namenode:8040
    expect:
      - failovers.nn == 0
      - ops.failed == 0
