# A failover in the middle of a submission can lose the application, or make two of it.
#
# The ResourceManager accepts an application, and crashes before it has stored it.
#
# The new active has never heard of it. The client learns that when it polls, and submits again.
name: failover-before-store
duration: 4m

nodes:
  rm: {role: resourcemanager, count: 2}
  nm: {role: nodemanager, count: 3}
  app:
    role: client
    workload:
      - {op: submitApplication, at: 10s}

faults:
  - {when: {method: submitApplication, nth: 1, stage: replied}, node: rm1, do: crash}

expect:
  - failovers.rm == 1
  - ops.ok == 1
  - marks.resubmit == 1
  - marks.application_recovered == 0
  - marks.application_finished == 1
