# The NameNode reads a call, loses its role, and resets the connection. A client that takes only a
# refused connect or StandbyException as a reason to fail over reports an error.
#
# Nobody knows whether the call ran, but it is idempotent, so Hadoop's client sends it to the other.
name: reset-connection
duration: 10s
conf:
  dfs.client.failover.max.attempts: 0
  dfs.client.failover.random.order: false

nodes:
  nn: {role: namenode, count: 2, failover: manual}
  app:
    role: client
    workload:
      - {op: getFileInfo, at: 1s}

faults:
  - when: {method: getFileInfo, nth: 1}
    node: nn1
    do: [failover, reset]
    between: [app, nn1]

expect:
  - {sql: "SELECT count(*) FROM ops WHERE error = 'java.net.SocketException'", is: "== 1"}

variants:
  fails-over:
    set: {dfs.client.failover.max.attempts: 15}
    expect:
      - ops.ok == 1
      - {sql: "SELECT count(*) FROM attempts WHERE server = 'nn2' AND outcome = 'ok'", is: "== 1"}
