# A job's tasks use a delegation token on a cluster with Kerberos and encrypted RPC. The token
# outlives a NameNode failover, because it is in the journal.
#
# Nobody renews it, so after 2 minutes every task that starts is refused. Renewing cures that.
name: token-expiry
duration: 4m

conf:
  hadoop.security.authentication: kerberos
  hadoop.rpc.protection: privacy
  dfs.namenode.delegation.token.renew-interval: 120000

nodes:
  nn: {role: namenode, count: 2}
  submitter:
    role: client
    user: alice
    workload: [{op: getDelegationToken, at: 1s}]
  tasks:
    role: client
    user: alice
    token: true
    workload: [{op: mkdirs, every: 20s, from: 10s, fresh: true}]

faults:
  - {at: 35s, do: crash, node: nn1, for: 20s}

expect:
  - failovers.nn == 1
  - tasks.ops.ok == 6
  - {sql: "SELECT count(*) FROM ops WHERE error LIKE '%$InvalidToken'", is: "== 6"}

variants:
  renewed:
    set:
      nodes.submitter.workload:
        - {op: getDelegationToken, at: 1s}
        - {op: renewDelegationToken, every: 90s, from: 90s}
    expect:
      - ops.failed == 0
      - tasks.ops.ok == 12
