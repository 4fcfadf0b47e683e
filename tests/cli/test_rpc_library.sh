#!/usr/bin/env bash
# The program that opens docs/rpc.md, and the caller contexts of a scenario's clients.
# shellcheck disable=SC2016 # the commands that it serves expand their own variables
set -uo pipefail
# shellcheck source=tests/cli/harness.sh
source "$(dirname -- "$0")/harness.sh"
root=$(readlink -f -- "$(dirname -- "$0")/../..")
export TMPDIR=. program hdfs_stat=${program%/*}/examples/hdfs_stat/hdfs_stat

# stat_served STATUS USER PATH. The first NameNode is the standby.
stat_served() {
    cat >cluster.yaml <<END
duration: 5m
nodes: {nn: {role: namenode, count: 2, active: nn2, failover: manual}, dn: {role: datanode}}
files: [{path: /private/, owner: alice, mode: 700}, {path: /private/a, owner: alice, size: 12}]
END
    rpcsim "$1" serve cluster.yaml -- sh -c '"$hdfs_stat" \
        "$("$program" ctl status --json | jq -r ".nodes | .nn1.address + \",\" + .nn2.address")" "$@"' \
        sh "$2" "$3"
}

test_the_example_fails_over_and_prints_the_status() {
    stat_served 0 alice /private/a
    has stdout '^alice 12$'
}

test_the_example_reports_what_the_namenode_throws() {
    stat_served 1 bob /private/a
    has stderr '^org.apache.hadoop.security.AccessControlException: '
    stat_served 1 alice /private/b
    has stderr '^/private/b: no such file'
}

test_the_manual_shows_the_example() {
    sed -n '/^```c$/,/^```$/{/^```$/q;/^```c$/d;p}' "$root/docs/rpc.md" >shown.c
    same shown.c "$root/examples/hdfs_stat/hdfs_stat.c"
}

test_a_namenode_logs_caller_contexts_if_asked_to() {
    cat >labelled.yaml <<'END'
duration: 300ms
nodes:
  nn: {role: namenode}
  app: {role: client, user: al, caller_context: hive_query_42, workload: [{op: mkdirs, at: 0s}]}
END
    rpcsim 0 run labelled.yaml --log info
    lacks stderr callerContext
    rpcsim 0 run labelled.yaml --log info --set hadoop.caller.context.enabled=true \
        --set hadoop.caller.context.max.size=10
    has stderr 'ugi=al cmd=mkdirs callerContext=hive_query$'
}

run_tests
