# A DataNode loses power.
#
# It is stale after 30 s, and due to be dead after 630 s. But the NameNode looks only every 5
# minutes, so it may take over 15 minutes to say so. The seed decides where in that cycle it is.
name: dead-datanode
duration: 17m

nodes:
  nn: {role: namenode}
  dn: {role: datanode, count: 10}

faults:
  - {at: 1m, do: poweroff, node: dn3}

expect:
  - workers.dn.dead == 1
  - workers.dn.live == 9
  - workers.dn.false_deaths == 0
  - {sql: "SELECT at_us / 1e6 FROM events WHERE text = 'declared dn3 dead'", is: ">= 687"}
  - {sql: "SELECT at_us / 1e6 FROM events WHERE text = 'declared dn3 dead'", is: "<= 990"}

variants:
  frequent-scans:
    set:
      dfs.namenode.heartbeat.recheck-interval: 15000
    expect:
      - workers.dn.dead == 1
      - workers.dn.false_deaths == 0
      - {sql: "SELECT at_us / 1e6 FROM events WHERE text = 'declared dn3 dead'", is: "<= 135"}
