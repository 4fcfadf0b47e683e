# After a ResourceManager restarted, a master was told of a container that it already had, and
# failed when it tried to launch it again: https://github.com/tony-framework/TonY/issues/361
#
# What must hold: the master registers again, the nodes' containers are taken over as they are, and
# each container starts once. Without recovery the job is lost with the ResourceManager's memory.
name: container-announced-twice
duration: 3m
conf:
  yarn.resourcemanager.recovery.enabled: true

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
  - marks.container_started == 10
  - marks.container_finished == 10

variants:
  no-recovery:
    set: {yarn.resourcemanager.recovery.enabled: false}
    expect:
      - ops.failed == 1
      - marks.container_finished == 0
      - violations.one-application == 1
