# After a ResourceManager restarted, a master was given a container for a task that already had one,
# and failed: https://github.com/tony-framework/TonY/issues/361
#
# A master that registers again repeats every request that it has not removed from its AMRMClient,
# so those that were met are met again. This one gives the surplus back.
#
# What must hold: the nodes' containers are taken over as they are, and each task starts once.
# Without recovery the job is lost with the ResourceManager's memory.
name: container-announced-twice
duration: 3m
conf:
  yarn.resourcemanager.recovery.enabled: true
  rpcsim.master.removes-requests: false

nodes:
  rm: {role: resourcemanager}
  nm: {role: nodemanager, count: 2}
  app:
    role: client
    workload:
      - {op: runApplication, containers: 10, container_time: 1m, at: 5s}

faults:
  - {at: 20s, do: crash, node: rm1, for: 5s}

expect:
  - ops.ok == 1
  - marks.master_started == 1
  - marks.master_resync == 1
  - marks.container_recovered == 10
  - marks.container_surplus > 0
  - marks.container_started == 10
  - marks.container_finished == 10

variants:
  cured:
    set: {rpcsim.master.removes-requests: true}
    expect:
      - ops.ok == 1
      - marks.container_surplus == 0
      - marks.container_allocated == 10
      - marks.container_finished == 10
  no-recovery:
    set: {yarn.resourcemanager.recovery.enabled: false}
    expect:
      - ops.failed == 1
      - marks.container_finished == 0
      - violations.one-application == 1
