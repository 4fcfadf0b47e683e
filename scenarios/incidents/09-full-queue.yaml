# More callers than the NameNode has handlers and queue slots.
#
# By default the reader blocks: each call is tried once, and all of them wait. Backoff sheds the
# load instead, by closing connections, so a success takes several attempts. FairCallQueue keeps
# the connection open, except for users on its last level. Hadoop counts those disconnections
# since https://github.com/apache/hadoop/pull/6359
name: full-queue
duration: 2m
conf:
  dfs.namenode.handler.count: 2
  ipc.server.handler.queue.size: 2
  dfs.client.failover.random.order: false

nodes:
  nn: {role: namenode, count: 2, failover: manual, service_time: {getFileInfo: 100ms}}
  app:
    role: client
    count: 50
    workload:
      - {op: getFileInfo, at: 1s}

expect:
  - ops.ok == 50
  - ops.retries == 0
  - marks.reader_blocked > 0
  - ops.max >= 2500ms

variants:
  backoff:
    set:
      ipc.8020.backoff.enable: true
    expect:
      - ops.ok == 50
      - marks.reader_blocked == 0
      - {sql: "SELECT avg(attempts) FROM ops", is: "> 3"}
  more-room:
    set:
      ipc.8020.backoff.enable: true
      ipc.server.handler.queue.size: 100
    expect:
      - ops.ok == 50
      - ops.retries == 0
      - marks.backoff == 0
