# HDFS alone, under every kind of fault, forced transitions included.
name: hdfs
duration: 5m

nodes:
  nn: {role: namenode, count: 2}
  dn: {role: datanode, count: 3}
  app:
    role: client
    workload:
      - {steps: [create, complete, rename, delete], every: 2s, until: 70s}
      - {steps: [{op: write, size: 64kB}, {op: read, size: 64kB}], every: 20s, until: 70s}

chaos: {faults: 10, until: 1m}
