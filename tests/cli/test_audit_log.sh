#!/usr/bin/env bash
# Audit logs as files: how they may be saved, how they may be broken, and replay and shrink.
set -uo pipefail
sample=$(readlink -f -- "$(dirname -- "$0")/../../scenarios/workloads/hdfs-audit.log")
# shellcheck source=tests/cli/harness.sh
source "$(dirname -- "$0")/harness.sh"

# Writes site/s.yaml, which replays site/audit.log.
scenario() {
    mkdir site
    cp "$sample" site/audit.log
    printf '%s\n' 'duration: 30s' 'nodes:' '  nn: {role: namenode}' \
        '  app: {role: client, workload: [{audit_log: audit.log, speed: 10}]}' "$@" >site/s.yaml
}

digest_of_input() {
    cat >site/audit.log
    rpcsim 0 run site/s.yaml --json
    jq .digest stdout >"$1"
}

test_a_log_gives_the_same_run_however_it_is_saved() {
    scenario 'expect: [ops.ok == 64, marks.audit_malformed == 0]'
    digest_of_input clean <"$sample"
    digest_of_input gzipped < <(head -n 9 "$sample" | gzip && tail -n +10 "$sample" | gzip)
    digest_of_input windows < <(printf '\xef\xbb\xbf' && sed 's/$/\r\n\r/' "$sample")
    digest_of_input spaced < <(expand "$sample" | head -c -1)
    digest_of_input unescaped < <(sed 's/\\u00FC/\xc3\xbc/' "$sample")
    local each
    for each in gzipped windows spaced unescaped; do
        same clean $each
    done
}

test_the_summary_says_what_was_skipped() {
    scenario
    rpcsim 0 run site/s.yaml
    has stdout 'replays 64 of the 70 lines of audit.log, as 3 users'
    has stdout 'skips 2 lines \(allowed=false'
    has stdout 'getDelegationToken 4'
    sql 'SELECT DISTINCT user FROM ops ORDER BY 1' $'analyst\netl\nflume'
}

test_a_broken_log_is_refused_with_its_line() {
    scenario
    { head -n 2 "$sample" && head -c 200000 /dev/zero | tr '\0' x; } >site/audit.log
    rpcsim 2 check site/s.yaml
    has stderr 'site/s.yaml:4:.*site/audit.log:3: this line is longer than'
    gzip <"$sample" | head -c -8 >site/audit.log
    rpcsim 2 run site/s.yaml
    has stderr 'audit.log:71: the gzip file is cut short'
    printf '\n%s\n' '2024-05-17 09:30:00,125 INFO namenode.NameNode: started' >site/audit.log
    rpcsim 2 run site/s.yaml
    has stderr 'audit.log:2: no line is an audit record'
    rm site/audit.log
    rpcsim 2 run site/s.yaml
    has stderr 'audit.log: cannot read: No such file'
}

test_replay_works_until_the_log_changes() {
    scenario
    rpcsim 0 run site/s.yaml
    mkdir elsewhere && cd elsewhere || return
    rpcsim 0 replay 1 --db ../rpcsim.db
    has stdout 'The digest matches'
    sed -i 3d ../site/audit.log
    rpcsim 2 replay 1 --db ../rpcsim.db
    has stderr 'audit.log has changed'
}

test_a_shrunk_scenario_finds_its_log() {
    scenario 'faults: [{at: 1s, do: slow, node: nn, factor: 2}, {at: 5s, do: crash, node: nn}]' \
        'expect: ops.failed == 0'
    rpcsim 0 shrink site/s.yaml --seed 1 -o small.yaml
    lacks small.yaml slow
    rpcsim 1 run small.yaml
}

run_tests
