# One NameNode, and 10,000 DataNodes that each send it a heartbeat every 3 s.
name: heartbeats
duration: 5m

nodes:
  nn: {role: namenode}
  dn: {role: datanode, count: 10000}

expect:
  - workers.dn.stale == 0
  - workers.dn.dead == 0
