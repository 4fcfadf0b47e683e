# The NameNode never answers one call, and the client waits for ever despite its rpc timeout.
#
# In Hadoop that timeout is on reading the connection, not on a call. The client has a file open, so
# it renews its lease every 30 s on the same connection, and each answer starts the timeout afresh.
name: hung-call
duration: 10m

nodes:
  nn: {role: namenode}
  dn: {role: datanode, count: 3}
  app:
    role: client
    workload:
      - {op: write, size: 64kB, at: 10s}

faults:
  - {when: {method: addBlock, nth: 1}, do: hang}

expect:
  - ops.pending == 1
  - ops.retries == 0
