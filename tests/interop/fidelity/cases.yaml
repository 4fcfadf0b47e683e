# The cases of the fidelity suite; see docs/fidelity.md.
#
#   file      the scenario, beside this file
#   set       changes to it, as for --set
#   draw      Hadoop keys whose values are drawn from [least, most]; `draws` makes that many cases
#   fault_at  each run's first fault comes at a time drawn from [least, most) milliseconds
#   rig       what stands for the masters: stubs (the default), pair or master
#   seeds     simulated runs (3); `trials` is how many of them are also played on Hadoop (1)
#   compare   the measures
#   plant     wrong settings that only Hadoop gets; then each measure must differ
#   quick     the measures that CI compares, which chance and a busy machine do not upset

retry-standby-first:
  file: hdfs-pair
  set: {nodes.nn.active: nn2}
  compare: attempts
  quick: attempts
retry-both-standby: &both-standby
  file: hdfs-pair
  set: {nodes.nn.active: none}
  compare: [attempts, stall]
  quick: attempts
retry-both-down:
  file: hdfs-pair
  set: {faults: "[{at: 0s, do: crash, node: nn}]"}
  compare: [attempts, stall]
retry-retriable:
  file: hdfs-pair
  set:
    duration: 12s
    dfs.client.failover.sleep.base.millis: 500
    dfs.client.failover.sleep.max.millis: 2400
    faults: >-
      [{when: {method: getFileInfo}, do: throw, node: nn1,
      exception: org.apache.hadoop.ipc.RetriableException}]
  compare: [attempts, stall]
  quick: attempts
retry-not-on-other-errors:
  file: hdfs-pair
  set:
    faults: >-
      [{when: {method: getFileInfo}, do: throw, node: nn1,
      exception: org.apache.hadoop.hdfs.server.namenode.SafeModeException}]
  compare: attempts
retry-dropped-rename:
  file: hdfs-pair
  set:
    nodes.app.workload.1.op: rename
    faults: "[{when: {method: rename}, do: drop-request, node: nn1}]"
  compare: [attempts, stall]
retry-until-one-is-active:
  file: hdfs-pair
  set:
    duration: 8s
    nodes.nn.active: none
    dfs.client.failover.max.attempts: 30
    faults: "[{at: 3s, do: active, node: nn2}]"
  compare: [route, tries, stall]
retry-lone-down:
  file: hdfs-lone
  set: {faults: "[{at: 0s, do: crash, node: nn}]"}
  compare: attempts
retry-lone-safe-mode:
  file: hdfs-lone
  set:
    duration: 8s
    dfs.client.retry.policy.enabled: true
    dfs.client.retry.policy.spec: "'400,2,1000,2'"
    faults: >-
      [{when: {method: getFileInfo}, do: throw, node: nn1,
      exception: org.apache.hadoop.hdfs.server.namenode.SafeModeException}]
  compare: [attempts, stall]
retry-lone-down-with-policy:
  file: hdfs-lone
  set:
    duration: 10s
    dfs.client.retry.policy.enabled: true
    dfs.client.retry.policy.spec: "'300,2'"
    faults: "[{at: 0s, do: crash, node: nn}]"
  compare: [attempts, stall]
retry-yarn-both-standby:
  file: yarn-pair
  set: {nodes.rm.active: none}
  compare: [attempts, stall]
  quick: attempts
retry-yarn-lone-down:
  file: yarn-lone
  set: {faults: "[{at: 0s, do: crash, node: rm}]"}
  compare: [attempts, stall]
retry-yarn-retriable:
  file: yarn-pair
  set:
    faults: >-
      [{when: {method: getNewApplication}, do: throw, node: rm1,
      exception: org.apache.hadoop.ipc.RetriableException}]
  compare: attempts
retry-drawn-hdfs:
  file: hdfs-pair
  set: {duration: 25s, nodes.nn.active: none}
  draws: 3
  draw:
    dfs.client.failover.max.attempts: [4, 9]
    dfs.client.failover.sleep.base.millis: [150, 600]
    dfs.client.failover.sleep.max.millis: [700, 2000]
  compare: [attempts, stall]
retry-drawn-yarn:
  file: yarn-lone
  set: {duration: 40s, faults: "[{at: 0s, do: crash, node: rm}]"}
  draws: 2
  draw:
    yarn.resourcemanager.connect.max-wait.ms: [2000, 5000]
    yarn.resourcemanager.connect.retry-interval.ms: [700, 2000]
    ipc.client.connect.max.retries: [1, 4]
    ipc.client.connect.retry.interval: [400, 900]
  compare: [attempts, stall]

timeout-frozen:
  file: hdfs-pair
  set:
    nodes.nn.active: nn2
    duration: 15s
    ipc.client.rpc-timeout.ms: 13000
    faults: "[{at: 0s, do: pause, node: nn1}]"
  compare: [attempts, stall]
  quick: [attempts, stall]
timeout-rounds-up-to-a-ping:
  file: hdfs-lone
  set:
    ipc.client.rpc-timeout.ms: 3500
    ipc.ping.interval: 1500
    faults: "[{when: {method: getFileInfo}, do: hang, node: nn}]"
  compare: [attempts, stall]
timeout-none:
  file: hdfs-lone
  set:
    ipc.client.rpc-timeout.ms: 0
    ipc.ping.interval: 1000
    faults: "[{at: 0s, do: pause, node: nn}]"
  compare: attempts
timeout-without-pings:
  file: hdfs-lone
  set:
    ipc.client.rpc-timeout.ms: 0
    ipc.client.ping: false
    ipc.ping.interval: 4000
    faults: "[{at: 0s, do: pause, node: nn}]"
  compare: [attempts, stall]
timeout-outlasts-a-pause:
  file: hdfs-lone
  set:
    ipc.ping.interval: 1000
    faults: "[{at: 0s, do: pause, node: nn, for: 4s}]"
  compare: [attempts, stall]
timeout-shared-connection:
  file: hdfs-lone
  set:
    ipc.client.rpc-timeout.ms: 4000
    nodes.app.workload: "[{op: getFileInfo, at: 100ms}, {op: getFileInfo, at: 3s}]"
    faults: "[{when: {method: getFileInfo}, do: hang, node: nn}]"
  compare: [attempts, stall]
timeout-connect:
  file: hdfs-pair
  set:
    nodes.nn.active: nn2
    duration: 18s
    ipc.client.connect.timeout: 5000
    dfs.client.failover.connection.retries.on.timeouts: 2
    faults: "[{at: 0s, do: poweroff, node: nn1}]"
  compare: [attempts, stall]
timeout-yarn-connect:
  file: yarn-lone
  set:
    duration: 10s
    ipc.client.connect.timeout: 1000
    ipc.client.connect.max.retries.on.timeouts: 1
    faults: "[{at: 0s, do: poweroff, node: rm}]"
  compare: [attempts, stall]
timeout-yarn-frozen:
  file: yarn-lone
  set:
    duration: 10s
    ipc.client.rpc-timeout.ms: 2000
    faults: "[{at: 0s, do: pause, node: rm}]"
  compare: [attempts, stall]
timeout-drawn:
  file: hdfs-pair
  set: {duration: 40s, dfs.client.failover.max.attempts: 3, faults: "[{at: 0s, do: pause, node: nn}]"}
  draws: 3
  draw:
    ipc.client.rpc-timeout.ms: [1000, 4000]
    ipc.ping.interval: [500, 4000]
  compare: [attempts, stall]

queue-50:
  file: queue
  seeds: 1
  compare: [mean, p99]
queue-90:
  file: queue
  seeds: 1
  set: {nodes.app.workload.1.rate: 14.4/s}
  compare: [mean, p99]
queue-50-exponential:
  file: queue
  seeds: 1
  set: {nodes.nn.service_time: exponential 500ms}
  compare: [mean, p99]
queue-90-exponential:
  file: queue
  seeds: 1
  set: {nodes.nn.service_time: exponential 500ms, nodes.app.workload.1.rate: 14.4/s}
  compare: [mean, p99]
queue-150-blocks:
  file: queue
  seeds: 1
  set:
    <<: &one-each {nodes.app.count: 60, nodes.app.threads: 1}
    nodes.app.workload.1.rate: 24/s
    ipc.server.handler.queue.size: 4
  compare: [throughput, refusals]
queue-150-times-out:
  file: queue
  seeds: 1
  set: {nodes.app.workload.1.rate: 24/s, ipc.client.rpc-timeout.ms: 3000, <<: *one-each}
  compare: [throughput, refusals]

backoff-fifo-150:
  file: queue
  seeds: 1
  set: &backing-off
    <<: *one-each
    nodes.app.workload.1.rate: 24/s
    ipc.server.handler.queue.size: 4
    ipc.8020.backoff.enable: true
  compare: [throughput, refusals, mean, p99]
backoff-fifo-150-retried:
  file: queue
  seeds: 1
  set:
    <<: *backing-off
    dfs.client.retry.policy.enabled: true
    dfs.client.retry.policy.spec: "'500,2'"
  compare: [throughput, refusals]
backoff-fifo-drawn:
  file: queue
  seeds: 1
  set: {nodes.app.workload.1.rate: 24/s, ipc.8020.backoff.enable: true, <<: *one-each}
  draws: 1
  draw: {dfs.namenode.handler.count: [4, 9], ipc.server.handler.queue.size: [1, 6]}
  compare: [throughput, refusals, mean]
backoff-fair-150:
  file: fair-queue
  seeds: 1
  compare: [throughput, refusals, mean light, mean heavy]
backoff-fair-response-time:
  file: fair-queue
  seeds: 1
  set:
    ipc.server.handler.queue.size: 100
    ipc.8020.decay-scheduler.period-ms: 1000
    ipc.8020.decay-scheduler.backoff.responsetime.enable: true
    ipc.8020.decay-scheduler.backoff.responsetime.thresholds: "'3s,3s,3s,3s'"
  compare: [throughput, refusals]

failover-crash: &failover
  file: namenodes
  rig: pair
  fault_at: [1000, 3000]
  seeds: 20
  trials: 9
  compare: [route, failover, stall]
failover-freeze:
  <<: *failover
  set: {duration: 19s, faults.1.do: pause} # long enough for a third timeout and the sleep after it
  trials: 8
failover-controller-crash:
  <<: *failover
  set: {faults.1.node: nn1.zkfc}
  compare: failover
failover-manual-after-crash:
  file: namenodes
  rig: pair
  set:
    nodes.nn.failover: manual
    ipc.client.connect.retry.interval: 8000
    duration: 14s
    faults: "[{at: 1s, do: crash, node: nn1}, {at: 2s, do: failover, node: nn2}]"
  seeds: 20
  trials: 8
  compare: [route, failover, stall]
failover-resourcemanager:
  <<: *failover
  file: resourcemanagers
  fault_at: [1000, 4333]
  trials: 7

dead-datanodes: &datanodes
  file: datanodes
  rig: master
  seeds: 1
  compare: detection
dead-datanodes-drawn:
  <<: *datanodes
  set: {duration: 100s}
  draws: 1
  draw: {dfs.heartbeat.interval: [1, 3], dfs.namenode.heartbeat.recheck-interval: [1000, 9000]}
dead-nodemanagers: &nodemanagers
  <<: *datanodes
  file: nodemanagers
dead-nodemanagers-drawn:
  <<: *nodemanagers
  draws: 1
  draw:
    yarn.nm.liveness-monitor.expiry-interval-ms: [4000, 12000]
    yarn.resourcemanager.nodemanagers.heartbeat-interval-ms: [300, 2000]

planted-attempts:
  <<: *both-standby
  plant: {dfs.client.failover.max.attempts: 3}
planted-handlers:
  file: queue
  seeds: 1
  set: *backing-off
  plant: {dfs.namenode.handler.count: 6}
  compare: [throughput, refusals]
planted-expiry:
  <<: *nodemanagers
  plant: {yarn.nm.liveness-monitor.expiry-interval-ms: 7500}
