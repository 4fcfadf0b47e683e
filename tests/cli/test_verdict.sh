#!/usr/bin/env bash
# Outside clients: their rows, the verdict on them, faults on their connections, and the suite.
# shellcheck source=tests/cli/harness.sh
# shellcheck disable=SC2016 # the served commands expand their own variables
source "$(dirname "$0")/harness.sh"
cases=$(readlink -f "$(dirname "$0")/../../scenarios/conformance")
CLIENT_USER=$(id -un)
export CLIENT_USER RPCSIM=$program CLIENT=${program%/*}/tests/flawed_client

# For the served commands.
client() {
    "$RPCSIM" ctl status --json | "$CLIENT" "$1"
}
nn1_port() {
    "$RPCSIM" ctl status --json | jq -r '.nodes.nn1.address | split(":")[1]'
}
export -f client nn1_port

# serve STATUS CASE SCRIPT [OPTIONS...]
serve() {
    rpcsim "$1" serve "$cases/$2.yaml" --dir . "${@:4}" -- bash -c "$3"
}

# The rules that failed, with spaces between.
broke() {
    sql "SELECT group_concat(substr(name, 10), ' ') FROM checks
         WHERE name LIKE 'verdict:%' AND NOT passed AND run_id = (SELECT max(id) FROM runs)" "$1"
}

test_a_correct_client_passes_every_case() {
    rpcsim 0 conform --dir . --json -- bash -c 'client none'
    json "length == $(find "$cases" -name '*.yaml' | wc -l) and all(.result == \"passed\")"
    json 'INDEX(.case) | [.["lost-reply"].verdict.replay, .refused.verdict.failover,
          .retriable.verdict.backoff, .frozen.verdict.timeout] | all(.result == "passed")'
    sql "SELECT value > 0 FROM totals WHERE name = 'marks.safe_mode_refusal'" 1 safe-mode/rpcsim.db
}

test_retries_are_attempts_of_one_op() {
    serve 0 lost-reply 'client none' --set 'expect=[outside.ops.ok == 4, outside.ops.retries == 1]'
    sql "SELECT n, server, retry_count, a.outcome, a.error FROM attempts a JOIN ops USING (op_id)
         WHERE attempts > 1 AND op = 'rename' AND client_group = 'outside' ORDER BY n" \
        $'1|nn1|0|failed|java.io.EOFException\n2|nn2|1|ok|'
}

test_new_ids_after_a_lost_reply_are_a_replay() {
    serve 1 lost-reply 'client renumbers; true' --json
    json '.[0].failures | length == 1 and .[0].name == "verdict: replay"'
    has stdout 'rename ran and its reply was lost.*nn1.*call 1.*nn2.*call 2'
    sql "SELECT check_name, op FROM proofs JOIN ops USING (run_id, op_id)" 'verdict: replay|rename'
}

test_new_ids_after_a_standby_are_only_a_retry() {
    serve 0 standby-first 'client renumbers'
    sql "SELECT count(*), sum(attempts) FROM ops" '4|5'
}

test_a_caller_of_a_lone_namenode_may_ask_again() {
    cat >lone.yaml <<<'{nodes: {nn: {role: namenode}},
        faults: [{when: {method: rename, nth: 1}, do: drop-reply}]}'
    rpcsim 0 serve lone.yaml --dir . -- bash -c 'client renumbers; true'
    sql "SELECT attempts FROM ops WHERE op = 'rename'" 2
}

test_giving_up_is_no_failover() {
    for case in standby-first reset; do
        serve 1 $case 'client gives-up'
        broke failover
        has stderr 'never tried nn2'
    done
}

test_leaving_a_server_that_turned_standby_is_no_failover_whatever_the_status() {
    serve 1 healthy '"$RPCSIM" ctl fault "{when: {method: rename, nth: 1}, node: nn1, do: failover}"
                     client gives-up; true'
    broke failover
}

# The client is rpcsim's model of Hadoop's, in a process of its own.
test_yarn_retries_are_found_by_their_request() {
    cat >cluster.yaml <<<'{nodes: {rm: {role: resourcemanager, count: 2, failover: manual}},
        faults: [{when: {method: submitApplication, nth: 1}, node: rm, do: [failover, drop-reply]}]}'
    cat >client.jq <<<'{duration: "2s",
        conf: {"yarn.resourcemanager.connect.retry-interval.ms": 100}, nodes: {
        rm: {role: "resourcemanager", count: 2, address: [.nodes.rm1.address, .nodes.rm2.address]},
        app: {role: "client", workload: [{op: "submitApplication", at: "0s"}]}}}'
    rpcsim 0 serve cluster.yaml --dir . -- bash -c '
        "$RPCSIM" ctl status --json | jq -f client.jq >client.yaml
        "$RPCSIM" run client.yaml --transport tcp --db client.db'
    sql "SELECT server, retry_count FROM attempts JOIN ops USING (op_id)
         WHERE op = 'submitApplication' AND attempts = 2 ORDER BY n" $'rm1|0\nrm2|0'
    has stderr 'failover +passed'
}

test_hedged_tries_are_not_hasty_retries() {
    cat >cluster.yaml <<<'{conf: {dfs.client.failover.sleep.base.millis: 20},
        nodes: {nn: {role: namenode, count: 8, active: none, failover: manual}}}'
    cat >client.jq <<<'{duration: "700ms", conf: {"dfs.client.failover.sleep.base.millis": 20,
        "dfs.client.failover.proxy.provider": "RequestHedgingProxyProvider"}, nodes: {
        nn: {role: "namenode", count: 8, address: [.nodes["nn\(range(1; 9))"].address]},
        app: {role: "client", workload: [{op: "getFileInfo", path: "/", at: "0s"}]}}}'
    rpcsim 0 serve cluster.yaml --dir . -- bash -c '
        "$RPCSIM" ctl status --json | jq -f client.jq >client.yaml
        "$RPCSIM" run client.yaml --transport tcp --db client.db'
    broke ''
    sql "SELECT max(attempts) >= 15 FROM ops" 1
}

test_ctl_tells_of_a_client_that_is_stuck_on_the_standby() {
    serve 1 standby-first '"$RPCSIM" ctl verdict >before; echo $? >>before
                           client stays; "$RPCSIM" ctl verdict >after; echo $? >>after'
    has before '^0$'
    has after '^1$'
    has after 'failover +failed.*try 13 .*nn1.*StandbyException'
}

test_a_standby_may_be_asked_on_purpose() {
    serve 0 standby-first 'client gives-up; true'
    has stderr 'failover +inconclusive'
    serve 3 standby-first 'client gives-up; client none; exit 3'
    broke ''
}

test_a_refusal_counts_only_against_a_command_that_is_known_to_work() {
    serve 1 refused 'client gives-up'
    broke ''
    has stderr 'inconclusive: nn1 refused'
    rpcsim 1 conform --only refused --dir suite -- bash -c 'client gives-up'
    has stdout '^refused +failed +exit 1 +failover '
}

test_a_client_that_knows_only_some_refusals_fails_their_cases() {
    for case in both-standby retriable; do
        rpcsim 1 conform --only $case --dir suite -- bash -c 'client gives-up'
        has stdout "^$case +failed +exit 1"
    done
}

test_retrying_at_once_is_no_backoff() {
    serve 1 both-standby 'client hurries'
    broke backoff
}

test_many_threads_with_one_request_are_not_retries() {
    serve 0 standby-first 'client crowd'
    sql "SELECT count(*) FROM ops WHERE outcome != 'ok'" 0
}

test_waiting_out_a_frozen_namenode_is_no_timeout() {
    serve 1 frozen 'client waits'
    broke timeout
}

test_a_call_does_not_cross_a_partition() {
    serve 0 healthy '"$RPCSIM" ctl fault "{do: partition, between: [outside, nn1], oneway: true}"
                     client gives-up; true'
    sql "SELECT op, outcome, error FROM ops" 'mkdirs|failed|rpcsim.ClientHungUp'
}

test_a_call_gets_through_once_a_partition_heals() {
    serve 0 healthy '"$RPCSIM" ctl fault "{do: partition, between: [nn1, rest], for: 1s}"
                     client waits'
    sql "SELECT count(*), sum(attempts) FROM ops WHERE outcome = 'ok'" '4|4'
    sql "SELECT (SELECT min(end_us) FROM ops) >= end_us FROM faults" 1
}

test_a_client_is_not_blamed_for_missing_an_active_that_resets_it() {
    serve 1 standby-first '"$RPCSIM" ctl fault "{do: reset, between: [outside, nn2], for: 1m}"
                           client gives-up'
    broke ''
}

test_a_delay_applies_both_ways() {
    serve 0 healthy '"$RPCSIM" ctl fault "{do: delay, by: 100ms, between: [outside, nn1]}"
                     client none'
    sql "SELECT min(end_us - start_us) >= 200000 FROM ops" 1
}

test_a_port_is_silent_without_power_and_refuses_after_a_crash() {
    serve 0 healthy 'port=$(nn1_port)
        "$RPCSIM" ctl fault "{do: poweroff, node: nn1}"
        exec 3<>/dev/tcp/127.0.0.1/$port
        echo "GET / HTTP/1.0" >&3
        read -rt 0.3 <&3
        (($? > 128)) && echo silent
        "$RPCSIM" ctl heal
        "$RPCSIM" ctl fault "{do: crash, node: nn1}"
        (exec 4<>/dev/tcp/127.0.0.1/$port) || echo refused'
    has stdout '^silent$'
    has stdout '^refused$'
}

test_the_suite_tells_hung_and_unreached_from_passed() {
    rpcsim 1 conform --timeout 200ms --dir . -- sleep 60
    has stdout '^healthy +failed +hung'
    lacks stdout '^refused'
    rpcsim 1 conform --dir . -- true
    rpcsim 0 conform --only Lost-Reply --dir . -- bash -c '"$RPCSIM" ctl heal; client none'
    has stdout '^lost-reply +not reached +ok'
    has lost-reply/output.log '^healed$'
    rpcsim 2 conform --only nothing -- true
    rpcsim 2 conform --timeout 5 -- true
}

run_tests
