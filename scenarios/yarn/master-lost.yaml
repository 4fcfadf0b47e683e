# The only node loses power under a running master, and comes back empty a minute later.
#
# Its registration tells the ResourceManager that the master is gone. A second attempt starts the
# job from the beginning, and the client sees only that it took longer.
name: master-lost
duration: 5m

nodes:
  rm: {role: resourcemanager}
  nm: {role: nodemanager}
  app:
    role: client
    workload:
      - {op: runApplication, containers: 3, container_time: 30s, at: 5s}

faults:
  - {at: 20s, do: poweroff, node: nm1, for: 60s}

expect:
  - ops.ok == 1
  - ops.max > 105s
  - marks.attempt_failed == 1
  - marks.master_started == 2
  - marks.container_started == 6
  - marks.container_finished == 3
