# A lone ResourceManager restarts while an application runs.
#
# Recovery is off by default, so the application is gone although its client saw it accepted.
name: no-recovery
duration: 2m

nodes:
  rm: {role: resourcemanager}
  nm: {role: nodemanager, count: 2}
  app:
    role: client
    workload:
      - {op: submitApplication, at: 5s}

faults:
  - {at: 10s, do: crash, node: rm1, for: 5s}

expect:
  - ops.ok == 1
  - violations.one-application == 1
  - marks.application_finished == 0

variants:
  recovery:
    set: {yarn.resourcemanager.recovery.enabled: true}
    expect: [marks.application_recovered == 1, marks.application_finished == 1]
