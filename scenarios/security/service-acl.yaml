# An operator blocks a noisy user in hadoop-policy.xml, and runs dfsadmin -refreshServiceAcl.
#
# ACLs are checked once for each connection. The user's new clients are refused, but the one that
# keeps its connection busy carries on.
name: service-acl
duration: 1m

conf:
  hadoop.security.authorization: true
  security.refresh.policy.protocol.acl: " operators"

users: {olga: [operators]}

nodes:
  nn: {role: namenode}
  dn: {role: datanode, count: 3}
  resident:
    role: client
    user: noisy
    workload: [{op: getFileInfo, every: 1s}]
  commands:
    role: client
    user: noisy
    workload: [{op: getFileInfo, every: 10s, from: 5s, fresh: true}]
  operator:
    role: client
    user: olga
    workload: [{op: refreshServiceAcl, at: 30s}]

faults:
  - {at: 10s, do: configure, node: nn, conf: {security.client.protocol.acl.blocked: noisy}}

expect:
  - resident.ops.failed == 0
  - commands.ops.ok == 3
  - commands.ops.failed == 3
  - workers.dn.live == 3

variants:
  not-an-operator:
    set:
      nodes.operator.user: oscar
    expect:
      - operator.ops.failed == 1
      - commands.ops.failed == 0
