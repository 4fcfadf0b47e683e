# A query service logs in as hive and acts for its users. A new user, bob, is not in the group
# that hive may impersonate.
#
# He is added at 20 s, but is still refused until the NameNodes are told to read the groups again
# at 40 s. A second server, on a machine that the rules do not name, is always refused.
name: proxy-user
duration: 1m

conf:
  hadoop.proxyuser.hive.groups: analysts
  hadoop.proxyuser.hive.hosts: known,joiner

users: {alice: [analysts]}

nodes:
  nn: {role: namenode, count: 2}
  known:
    role: client
    user: alice
    real_user: hive
    workload: [{op: getFileInfo, every: 10s, from: 5s}]
  joiner:
    role: client
    user: bob
    real_user: hive
    workload: [{op: getFileInfo, every: 10s, from: 5s}]
  elsewhere:
    role: client
    user: alice
    real_user: hive
    workload: [{op: getFileInfo, at: 5s}]
  operator:
    role: client
    workload: [{op: refreshUserToGroupsMappings, at: 40s}]

faults:
  - {at: 20s, do: configure, node: nn, users: {bob: [analysts]}}

expect:
  - known.ops.ok == 6
  - joiner.ops.failed == 4
  - joiner.ops.ok == 2
  - elsewhere.ops.failed == 1
  - {sql: "SELECT count(*) FROM ops WHERE error LIKE '%.AuthorizationException'", is: "== 5"}
