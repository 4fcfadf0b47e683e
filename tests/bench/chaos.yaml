# A short chaos run on 20 nodes, which bring their journal, `zk` and failover controllers.
# tests/bench/rust/src/cluster.rs has the same shape.
name: short-chaos
duration: 1m

nodes:
  nn: {role: namenode, count: 2}
  dn: {role: datanode, count: 14}
  app:
    role: client
    count: 4
    workload:
      - {op: getFileInfo, every: 1s}

chaos: {faults: 6, kinds: [crash, partition], until: 30s}
