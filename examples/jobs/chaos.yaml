name: jobs
duration: 2m
nodes:
  boss: {role: scheduler, params: {dead_after: 5s}}
  run: {role: runner, count: 4}
  app:
    role: client
    count: 2
    workload: {op: submit, every: 3s, until: 1m}
chaos: {faults: 8, until: 1m}
expect:
  - workers.run.live == 4
