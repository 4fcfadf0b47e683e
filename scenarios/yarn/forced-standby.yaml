# An administrator forces rm2 active for a while, and no ResourceManager is ever active again.
#
# rm2 takes the state store, so rm1 gives up its role and its lock, and rm2 wins the election. When
# rm2 is forced back to standby it still holds the lock. Hadoop's elector in a ResourceManager never
# checks the role that it gave, as a NameNode's failover controller does, so nobody is elected.
name: forced-standby
duration: 5m

nodes:
  rm: {role: resourcemanager, count: 2}
  nm: {role: nodemanager}
  app:
    role: client
    workload:
      - {op: submitApplication, at: 12s}

faults:
  - {name: forced, at: 10s, do: active, node: rm2, for: 10s}

expect:
  - violations.recovers == 1
