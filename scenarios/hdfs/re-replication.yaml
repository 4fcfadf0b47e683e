# A DataNode that holds 60 replicas is off for long enough to be declared dead.
#
# The others copy its blocks, each sending two at a time. When it is back, those blocks have a
# replica too many, and the NameNode has one of each deleted.
name: re-replication
duration: 5m

conf:
  dfs.namenode.heartbeat.recheck-interval: 15000

files:
  - {path: /data, size: 200KiB, block_size: 1KiB}

nodes:
  nn: {role: namenode}
  dn: {role: datanode, count: 10}

faults:
  - {at: 10s, do: poweroff, node: dn3, for: 3m}

expect:
  - marks.block_copy == 60
  - marks.copy_timed_out == 0
  - marks.excess_replica == 60

variants:
  back-in-time:
    set:
      faults.1.for: 40s
    expect:
      - marks.block_copy == 0
      - marks.excess_replica == 0
