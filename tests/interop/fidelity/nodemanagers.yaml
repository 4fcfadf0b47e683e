# NodeManagers crash one by one, at every point of their heartbeats and of the master's scan.
duration: 45s
conf:
  yarn.nm.liveness-monitor.expiry-interval-ms: 6000
nodes:
  rm: {role: resourcemanager}
  nm: {role: nodemanager, count: 30}
faults:
  - {at: 3s, do: crash, node: nm, rolling: {gap: 670ms}}
