# A failover in the middle of a submission can lose the application, or make two of it.
#
# The ResourceManager stores an application, and crashes before it has answered.
#
# The new active recovers the application, and takes the client's repeated call as a duplicate,
# so it runs once.
name: failover-after-store
duration: 4m

nodes:
  rm: {role: resourcemanager, count: 2}
  nm: {role: nodemanager, count: 3}
  app:
    role: client
    workload:
      - {op: submitApplication, at: 10s}

faults:
  - {when: {method: submitApplication, nth: 1, stage: committed}, node: rm1, do: crash}

expect:
  - failovers.rm == 1
  - ops.ok == 1
  - marks.resubmit == 0
  - marks.application_submitted == 1
  - marks.application_recovered == 1
  - marks.application_finished == 1
