# A DataNode loses power.
#
# It is stale after 30 s, and due to be dead after 630 s. But the NameNode looks only every 5
# minutes, so here it takes 14 minutes to say so.
name: dead-datanode
duration: 16m

nodes:
  nn: {role: namenode}
  dn: {role: datanode, count: 10}

faults:
  - {at: 1m, do: poweroff, node: dn3}

expect:
  - workers.dn.dead == 1
  - workers.dn.live == 9
  - workers.dn.false_deaths == 0
  - {sql: "SELECT at_us / 1e6 FROM events WHERE text = 'declared dn3 dead'", is: "== 900"}

variants:
  frequent-scans:
    set:
      dfs.namenode.heartbeat.recheck-interval: 15000
    expect:
      - workers.dn.dead == 1
      - workers.dn.false_deaths == 0
      - {sql: "SELECT at_us / 1e6 FROM events WHERE text = 'declared dn3 dead'", is: "<= 135"}
