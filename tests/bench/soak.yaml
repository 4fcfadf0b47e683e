# For soak.sh. What Hadoop keeps for a time is kept briefly, so that any growth is a leak.
conf:
  dfs.namenode.retrycache.expirytime.millis: 20000
  dfs.namenode.checkpoint.period: 20
  dfs.namenode.safemode.extension: 0
  yarn.resourcemanager.max-completed-applications: 5

files:
  - {path: /tmp/, mode: 1777}
  - {path: /data, size: 100kB}

nodes:
  nn: {role: namenode, count: 2}
  dn: {role: datanode, count: 3}
  rm: {role: resourcemanager, count: 2}
  nm: {role: nodemanager, count: 3}
  app:
    role: client
    workload:
      - {op: rename, every: 200ms, fresh: true}
      - {op: read, path: /data, every: 500ms}
      - {steps: [{op: write, path: /tmp/f, size: 100kB}, {op: delete, path: /tmp/f}], every: 2s}
      - {op: runApplication, containers: 2, container_time: 1s, every: 10s}
