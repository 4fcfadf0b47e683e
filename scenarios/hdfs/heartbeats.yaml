# A healthy cluster. Each DataNode sends a heartbeat to both NameNodes every 3 s, the standby
# included, and a full block report to each after it registers.
name: heartbeats
duration: 1m

nodes:
  nn: {role: namenode, count: 2}
  dn: {role: datanode, count: 100}

expect:
  - workers.dn.live == 100
  - workers.dn.stale == 0
  - marks.block_report >= 200
  - failovers.nn == 0
  - {sql: "SELECT value FROM totals WHERE name = 'heartbeats.dn'", is: ">= 4000"}
  - {sql: "SELECT value FROM totals WHERE name = 'heartbeats.dn'", is: "<= 4400"}
