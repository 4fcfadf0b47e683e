# A burst of slow listings fills the NameNode's call queue.
#
# The reader blocks, so a quick call from another client waits behind the whole burst, as a
# heartbeat or a health check would. More handlers drain it sooner.
name: full-call-queue
duration: 40s
conf:
  ipc.server.handler.queue.size: 10

nodes:
  nn: {role: namenode, service_time: {getListing: 500ms}}
  burst:
    role: client
    count: 40
    threads: 10
    workload:
      - {op: getListing, at: 5s}
  app:
    role: client
    workload:
      - {op: getFileInfo, every: 1s, until: 30s}

expect:
  - ops.ok == 430
  - marks.reader_blocked > 0
  - app.ops.max > 15s
  - {sql: "SELECT max(value) FROM samples WHERE name = 'queue_depth'", is: "== 100"}

variants:
  more-handlers:
    set:
      dfs.namenode.handler.count: 100
    expect:
      - ops.ok == 430
      - marks.reader_blocked == 0
      - app.ops.max < 2s
