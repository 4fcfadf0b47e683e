# Played before the cases and never judged, so that no case pays for loading classes.
hdfs:
  file: hdfs-pair
  seeds: 1
  set:
    duration: 1s
    dfs.client.failover.sleep.max.millis: 20
    ipc.client.rpc-timeout.ms: 100
    faults: "[{at: 0s, do: hang, node: nn1, for: 500ms}]"
yarn:
  file: yarn-pair
  seeds: 1
  set: {duration: 500ms, nodes.rm.active: rm2}
