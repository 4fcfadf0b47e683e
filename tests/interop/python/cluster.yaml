# What test_hdfs_native.py expects to find.
conf: {dfs.ls.limit: 3}
nodes:
  nn: {role: namenode, count: 2, active: nn2}
  dn: {role: datanode, count: 3}
files:
  - {path: /given/greeting, content: "hello\n", owner: alice, group: staff, mode: 640}
