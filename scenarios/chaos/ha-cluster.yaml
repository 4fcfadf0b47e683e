# HDFS and YARN, both highly available, under faults drawn from the seed. The invariants judge it.
#
# The faults end after a minute, because `recovers` needs almost four under Hadoop's timeouts.
name: ha-cluster
duration: 5m

nodes:
  nn: {role: namenode, count: 2, startup: 2s}
  dn: {role: datanode, count: 5}
  rm: {role: resourcemanager, count: 2, startup: 2s}
  nm: {role: nodemanager, count: 4}
  app:
    role: client
    count: 2
    workload:
      - {steps: [mkdirs, create, complete, rename, getFileInfo, delete], every: 5s, until: 70s}
      - {steps: [{op: write, size: 64kB}, {op: read, size: 64kB}], every: 20s, until: 70s}
      - {op: submitApplication, every: 10s, until: 70s}

chaos:
  faults: 10
  until: 1m
