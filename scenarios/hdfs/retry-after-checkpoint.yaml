# A rename commits, its reply is held up, and both NameNodes restart from a checkpoint.
#
# A checkpoint holds the namespace but not the retry cache, so the client's retry runs the rename
# again and is told that it failed. With checkpoints at their usual rarity, the edit is replayed
# from the journal and fills the cache.
name: retry-after-checkpoint
duration: 2m
conf:
  dfs.namenode.checkpoint.txns: 1
  dfs.ha.tail-edits.period: 1

nodes:
  nn: {role: namenode, count: 2}
  app:
    role: client
    workload:
      - {op: rename, at: 1s}

faults:
  - {when: {method: rename, nth: 1}, node: nn1, do: delay-reply, by: 30s}
  - {at: 5s, do: crash, node: nn, for: 1s}

expect:
  - violations.ran-once == 1
  - ops.failed == 1

variants:
  rare-checkpoints:
    set: {dfs.namenode.checkpoint.txns: 1000000}
    expect: [ops.ok == 1, marks.retry_cache_hit == 1]
