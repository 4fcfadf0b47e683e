# A mix of operations arrives at random at a NameNode with one handler. The handler is busy half of
# the time, and how long calls queue depends on how much their service times vary.
name: poisson-mix
duration: 11s

conf: {dfs.namenode.handler.count: 1}
nodes:
  nn: {role: namenode, service_time: 2ms}
  app:
    role: client
    count: 2
    threads: 50
    workload:
      - {mix: {getFileInfo: 70, getListing: 20, mkdirs: 10}, rate: 250/s, until: 10s}

expect: [ops.failed == 0, ops.pending == 0, ops.p99 < 15ms]

variants:
  long-tail:   # the same mean
    set: {nodes.nn.service_time: p0=0.5ms p90=1ms p99=20ms p100=56ms}
    expect: [ops.failed == 0, ops.pending == 0, ops.p99 > 30ms]
