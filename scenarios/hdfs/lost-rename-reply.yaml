# A rename commits, the NameNodes swap roles, and the reply is lost.
#
# The client sends the same call to the new active, which has rebuilt the retry cache from the
# journal and answers that it worked. Without the cache it runs again, and reports a failure.
name: lost-rename-reply
duration: 30s

nodes:
  nn: {role: namenode, count: 2}
  app:
    role: client
    workload:
      - {op: rename, every: 1s, until: 10s}

faults:
  - {when: {method: rename, nth: 5, stage: committed}, node: nn, do: [failover, drop-reply]}

expect:
  - failovers.nn == 1
  - ops.ok == 10
  - marks.retry_cache_hit == 1

variants:
  no-retry-cache:
    set:
      dfs.namenode.enable.retrycache: false
    expect:
      - ops.failed == 1
      - marks.retry_cache_hit == 0
      - violations.ran-once == 1
