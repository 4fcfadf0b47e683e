# shellcheck shell=bash
# The jobs that scaling.sh times. Each takes its size, prepares what it needs in the current folder,
# and ends with the one command that is measured. Expectations show that the work was done.

# each COUNT LINE prints the line COUNT times, with 1, 2, 3... in place of every #, and
# 0, 1, 2... in place of every @.
each() {
    seq "$1" | awk -v line="$2" '{
        text = line
        gsub(/#/, $1, text)
        gsub(/@/, $1 - 1, text)
        print text
    }'
}

start_up() {
    simulate <<END
duration: 4s
nodes: {nn: {role: namenode, count: 2}, dn: {role: datanode, count: $1}}
expect: [workers.dn.live == $1]
END
}

groups() {
    simulate <<END
duration: 2s
nodes:
  nn: {role: namenode}
$(each "$1" '  app#x: {role: client, user: user#, workload: {op: getFileInfo, at: 1s}}')
expect:
$(each "$1" '  - app#x.ops.ok == 1')
END
}

worker_groups() {
    simulate <<END
duration: 10s
data: {blocks: 1M}
nodes:
$(each "$1" '  dn#x: {role: datanode, count: 2, racks: 2}')
  nn: {role: namenode}
expect:
$(each "$1" '  - workers.dn#x.live == 2')
END
}

listed_files() {
    simulate <<END
duration: 1s
nodes: {nn: {role: namenode, count: 2}, dn: {role: datanode, count: $(($1 / 100))}}
files:
$(each "$1" '  - {path: /a/b/c/d/e/f/g/dir#/file, size: 1MiB}')
END
}

directory() {
    simulate <<END
duration: $((2 * $1))ms
conf: {dfs.namenode.checkpoint.txns: $1} # at both sizes, as by default at a million
nodes:
  nn: {role: namenode}
  app: {role: client, workload: {op: mkdirs, every: 2ms}}
expect: [ops.ok == $1]
END
}

leases() {
    simulate <<END
duration: 2h
nodes:
  nn: {role: namenode, count: 2}
  app: {role: client, count: $(($1 / 100)), workload: {op: create, every: 1s, until: 100s, fresh: true}}
expect: [ops.ok == $1]
END
}

small_files() {
    simulate <<END
duration: $(($1 / 100 + 900))s
nodes:
  nn: {role: namenode, count: 2}
  dn: {role: datanode, count: 20}
  app: {role: client, count: 10, workload: {op: write, size: 1kB, every: 100ms, until: $(($1 / 100))s}}
faults: [{at: $(($1 / 100 + 10))s, do: crash, node: dn1}, {at: $(($1 / 100 + 20))s, do: crash, node: nn1, for: 10s}]
expect: [ops.ok == $1]
END
}

report_storm() {
    simulate <<END
duration: 2m
conf: {dfs.namenode.max.full.block.report.leases: $1}
data: {blocks: 1M}
nodes: {nn: {role: namenode, startup: 5s}, dn: {role: datanode, count: $1, racks: 20}}
faults: [{at: 4s, do: crash, node: nn1, for: 1s}]
expect: [marks.safe_mode_left == 1]
END
}

faults() {
    simulate <<END
duration: 30s
nodes: {nn: {role: namenode}, dn: {role: datanode, count: $1}}
faults:
$(each $(($1 / 4)) '  - {at: #ms, do: crash, node: dn#, for: 5s}')
$(each $(($1 / 4)) '  - {at: 10s, do: slow, factor: 2, node: dn#, for: #ms}')
$(each $(($1 / 4)) '  - {at: 15s, do: reset, node: dn#}')
$(each $(($1 / 4)) '  - {at: 20s, do: pause, node: dn#, for: 5s}')
END
}

triggers() {
    simulate <<END
duration: 30s
nodes: {nn: {role: namenode}, dn: {role: datanode, count: $1}}
faults:
$(each "$1" '  - {when: {method: sendHeartbeat, nth: #}, do: drop-reply}')
END
}

partitions() {
    simulate <<END
duration: 1m
nodes: {nn: {role: namenode}, dn: {role: datanode, count: $((2 * $1))}}
faults:
$(each "$1" '  - {at: 5s, do: partition, node: dn#, for: 40s}')
END
}

failover() {
    simulate <<END
duration: 30s
nodes:
  nn: {role: namenode, count: 2}
  app: {role: client, count: $1, workload: {op: rename, every: 5s, until: 20s}}
faults: [{at: 7s, do: crash, node: nn1}]
expect: [failovers.nn == 1, ops.failed == 0]
END
}

fair_queue() {
    simulate "${2:-measure}" <<END
duration: 30s
conf: {ipc.8020.callqueue.impl: org.apache.hadoop.ipc.FairCallQueue}
users:
$(each "$1" '  user#: [staff]')
nodes:
  nn: {role: namenode}
$(each "$1" '  app#x: {role: client, user: user#, workload: {op: getFileInfo, rate: 0.5/s}}')
expect: [ops.failed == 0]
END
}

applications() {
    simulate <<END
duration: 2m
nodes:
  rm: {role: resourcemanager, count: 2}
  nm: {role: nodemanager, count: $1}
  app: {role: client, count: $1, workload: {op: runApplication, containers: 10, container_time: 20s, at: 5s}}
faults: [{at: 20s, do: crash, node: rm1}]
expect: [failovers.rm == 1, ops.ok > $(($1 * 9 / 10))]
END
}

audit_replay() {
    seq "$1" | awk '{
        printf "2025-03-04 09:%02d:%02d,%03d INFO FSNamesystem.audit: allowed=true\t", $1 / 60000, $1 / 1000 % 60, $1 % 1000
        printf "ugi=user%d (auth:SIMPLE)\tip=/192.0.2.%d\t", $1 % 20, $1 % 50
        printf "cmd=%s\tsrc=/data/%d/part-%d\t", $1 % 4 ? "getfileinfo" : "mkdirs", $1 % 100, $1
        print "dst=null\tperm=null\tproto=rpc"
    }' >audit.log
    simulate <<END
duration: 1h
nodes: {nn: {role: namenode}, life: {role: client, workload: {audit_log: audit.log}}}
expect: [ops.ok == $1]
END
}

retries() {
    simulate <<END
duration: 1d
conf: {dfs.client.failover.max.attempts: $1, dfs.client.failover.sleep.max.millis: 10}
nodes:
  nn: {role: namenode, count: 2, active: none, failover: manual}
  app: {role: client, workload: {op: getFileInfo, at: 1s}}
expect: [ops.retries == $1]
END
}

hours() {
    simulate <<END
duration: $1h
conf: {hadoop.security.authentication: kerberos}
nodes:
  nn: {role: namenode, count: 2}
  dn: {role: datanode, count: 3}
  rm: {role: resourcemanager, count: 2}
  nm: {role: nodemanager, count: 2}
  app:
    role: client
    workload:
      - {steps: [{op: write, path: /file, size: 1kB}, {op: read, path: /file}, {op: delete, path: /file}], every: 1m}
      - {op: rename, every: 10s, fresh: true}
      - {steps: [getDelegationToken, renewDelegationToken], every: 1m}
      - {op: runApplication, containers: 2, every: 2m}
faults:
$(each "$1" '  - {at: @h30m30s, do: failover, node: nn}')
$(each "$1" '  - {at: @h40m10s, do: crash, node: rm.active, for: 1m}')
expect: [failovers.nn == $1, failovers.rm == $1, ops.failed == 0]
END
}

# Leaves that many short runs in runs.db.
sweep_into_database() {
    cat >short.yaml <<END
duration: 2s
nodes: {nn: {role: namenode}, app: {role: client, workload: {op: mkdirs, every: 100ms}}}
END
    "$1" run short.yaml --seeds "1..$2" --jobs 1 --db runs.db
}

sweep() {
    sweep_into_database measure "$1"
}

merge() {
    sweep_into_database prepare "$1"
    measure merge merged.db runs.db
}

report_of_runs() {
    sweep_into_database prepare "$1"
    measure report --db runs.db -o report.html
}

report_of_users() {
    fair_queue "$1" prepare
    measure report --db run.db -o report.html
}

# One fault among many makes the op slow.
shrink() {
    cat >failing.yaml <<END
duration: 1m
nodes:
  nn: {role: namenode}
  dn: {role: datanode, count: 10}
  app: {role: client, workload: {op: mkdirs, every: 1s}}
faults:
$(each "$1" '  - {at: #0ms, do: pause, node: dn1, for: 5ms}')
  - {at: 30s, do: pause, node: nn1, for: 10s}
expect: [ops.max < 5s]
END
    measure shrink failing.yaml --seed 1 -o small.yaml
}
