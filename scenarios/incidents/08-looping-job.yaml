# One job calls the NameNode in a tight loop, and every other user waits behind it.
#
# With one first-in, first-out queue, a light user's call sits behind all 500 of the job's.
# FairCallQueue moves the job to the last level, and the light user goes almost straight through.
name: looping-job
duration: 15s

nodes:
  nn: {role: namenode, service_time: {getListing: 20ms}}
  job:
    role: client
    count: 10
    threads: 50
    user: looper
    workload:
      - {op: getListing, think: 0s, until: 12s}
  light:
    role: client
    user: alice
    workload:
      - {op: getFileInfo, think: 100ms, from: 2s, until: 11s}

expect:
  - ops.failed == 0
  - light.ops.p99 > 800ms

variants:
  fair:
    set:
      ipc.8020.callqueue.impl: org.apache.hadoop.ipc.FairCallQueue
      ipc.server.handler.queue.size: 200 # each level has a quarter, and the job must fit in one
    expect:
      - ops.failed == 0
      - light.ops.p99 < 25ms
      - job.ops.ok > 5000
