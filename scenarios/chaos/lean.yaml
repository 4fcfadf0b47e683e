# The smallest cluster that fails over in both HDFS and YARN, for sweeping many seeds quickly.
name: lean
duration: 5m

conf:
  dfs.heartbeat.interval: 10
  yarn.resourcemanager.nodemanagers.heartbeat-interval-ms: 10000
  ha.health-monitor.check-interval.ms: 5000

nodes:
  nn: {role: namenode, count: 2}
  dn: {role: datanode}
  rm: {role: resourcemanager, count: 2}
  nm: {role: nodemanager}
  app:
    role: client
    workload:
      - {steps: [create, rename], every: 3s, until: 70s}
      - {op: submitApplication, every: 6s, until: 70s}

chaos:
  faults: 6
  until: 1m
