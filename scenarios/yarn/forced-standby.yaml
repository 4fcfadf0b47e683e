# An administrator forces the elected ResourceManager to stand by, and none is ever active again.
#
# rm2 is forced active while rm1 is down, and then wins the election too. When it is forced back to
# standby it still holds the lock. Hadoop's elector in a ResourceManager never checks the role that
# it gave, as a NameNode's failover controller does, so nobody else is elected.
name: forced-standby
duration: 5m

nodes:
  rm: {role: resourcemanager, count: 2}
  nm: {role: nodemanager}

faults:
  - {at: 10s, do: crash, node: rm1, for: 20s}
  - {at: 11s, do: active, node: rm2, for: 30s}

expect:
  - violations.recovers == 1
