# Jobs with masters, on a cluster that is too small to hold all their containers at once.
#
# Each master is launched on a NodeManager, asks for containers, runs them and unregisters, while its
# client polls. A second client asks one master for a report, and then has it kill its job.
name: distributed-shell
duration: 3m

nodes:
  rm: {role: resourcemanager}
  nm: {role: nodemanager, count: 3}
  app:
    role: client
    count: 2
    workload:
      - {op: runApplication, containers: 30, container_time: 20s, at: 5s}
  impatient:
    role: client
    workload:
      - {steps: [{op: submitApplication, containers: 2, container_time: 1h}, getJobReport, killJob], at: 2m}

expect:
  - ops.ok == 5
  - app.ops.max > 60s
  - marks.master_started == 3
  - marks.container_finished == 60
  - marks.container_lost == 0
