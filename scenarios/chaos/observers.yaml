# Three NameNodes that elect and one that observes, with a client of each kind, under random faults.
name: chaos-observers
duration: 12m
conf:
  dfs.ha.tail-edits.period: 500ms
  dfs.ha.tail-edits.period.backoff-max: 10s

nodes:
  nn: {role: namenode, count: 4, observers: [nn4]}
  dn: {role: datanode, count: 3}
  plain:
    role: client
    workload:
      - {op: rename, every: 2s, until: 150s}
  hedging:
    role: client
    conf: {dfs.client.failover.proxy.provider: RequestHedgingProxyProvider}
    threads: 2
    workload:
      - {op: rename, every: 2s, until: 150s}
      - {op: create, every: 5s, until: 150s, fresh: true}
  observing:
    role: client
    conf:
      dfs.client.failover.proxy.provider: ObserverReadProxyProvider
      dfs.client.failover.observer.auto-msync-period: 3s
      dfs.client.failover.observer.probe.retry.period: 10s
      dfs.client.failover.namenode.ha-state.probe.timeout: 5s
    threads: 2
    workload:
      - {steps: [rename, getFileInfo], every: 2s, until: 150s}

chaos: {faults: 12, until: 2m}

expect:
  - sql: >-
      SELECT count(*) FROM ops
      WHERE wait_us + connect_us + backoff_us + queue_us + service_us + network_us != end_us - start_us
    is: "== 0"
