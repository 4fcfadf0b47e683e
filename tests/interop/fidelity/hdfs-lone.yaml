# Five clients make one call each to a NameNode with no partner.
duration: 6s
nodes:
  nn: {role: namenode}
  app: {role: client, count: 5, workload: [{op: getFileInfo, at: 100ms}]}
