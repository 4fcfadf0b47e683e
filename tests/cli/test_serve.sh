#!/usr/bin/env bash
# `rpcsim serve` and `rpcsim ctl`: the directory, the command, signals and requests.
# shellcheck disable=SC2016 # the commands that it serves expand their own variables
set -uo pipefail
# shellcheck source=tests/cli/harness.sh
source "$(dirname -- "$0")/harness.sh"
export TMPDIR=. program

# Waits up to 30 s for a command to succeed.
await() {
    local tries
    for ((tries = 0; tries < 600; tries++)); do
        "$@" && return
        sleep 0.05
    done
    fail "gave up waiting for: $*"
}

# Serves from ./cluster in the background until the test ends, and sets `server`.
start() {
    "$program" serve --dir cluster --json "$@" >ready 2>log &
    server=$!
    trap 'kill "$server" 2>/dev/null || true' EXIT
    export RPCSIM_DIR=cluster
    await test -S cluster/control.sock
}

exits_with() {
    local status=0
    wait "$server" || status=$?
    ((status == $1)) || fail "serve exited with $status, not $1"
}

state_is() {
    rpcsim 0 ctl status --json
    json ".[0].nodes.$1.state == \"$2\""
}

is_gone() {
    [[ ! -e /proc/$1 ]] || grep -q zombie "/proc/$1/status"
}

test_the_command_gets_a_fresh_directory_and_keeps_stdout_and_its_status() {
    rpcsim 7 serve -- sh -c 'test "$HADOOP_CONF_DIR" = "$RPCSIM_DIR" && echo "$RPCSIM_DIR"; exit 7'
    local directory
    directory=$(<stdout)
    has "$directory/core-site.xml" '<value>hdfs://rpcsim</value>'
    has "$directory/hdfs-site.xml" 'dfs.namenode.rpc-address.rpcsim.nn2'
    has "$directory/yarn-site.xml" 'yarn.resourcemanager.address.rm2'
    has stderr '^PASS +serve'
    absent "$directory/control.sock"
    sql "SELECT value FROM totals WHERE name LIKE 'workers.%.live'" $'3\n3' "$directory/rpcsim.db"
    rpcsim 0 serve -- sh -c 'echo "$RPCSIM_DIR"'
    lacks stdout "$directory"
    rpcsim 127 serve -- ./missing
}

test_a_failed_check_exits_with_1() {
    echo 'expect: [failovers.nn == 1]' >a.yaml
    rpcsim 1 serve a.yaml -- true
    rpcsim 0 serve a.yaml -- sh -c '"$program" ctl fault "do: failover, node: nn"'
}

test_the_ready_line_gives_every_address_with_masters_in_order() {
    start
    await test -s ready
    cp ready stdout
    json '.[0].nodes | (.nn1.address < .nn2.address) and (.rm2.addresses | length) == 4'
    json '[.[0].nodes[].address // empty | startswith("127.0.0.1:")] | all and length >= 10'
    rpcsim 0 ctl stop
    exits_with 0
    sql 'SELECT transport, passed FROM runs' 'tcp|1' cluster/rpcsim.db
}

test_duration_does_not_end_it_and_faults_count_from_ready() {
    printf '%s\n' 'duration: 1ms' 'faults: [{at: 100ms, do: crash, node: dn1}]' >a.yaml
    start a.yaml
    await sh -c '"$program" ctl status | grep -q "^dn1 .* down"'
    kill -TERM "$server"
    exits_with 0
}

test_ctl_returns_once_a_fault_has_taken_effect_and_heals() {
    start
    rpcsim 0 ctl fault '{do: failover, node: nn}'
    state_is nn2 active
    rpcsim 0 ctl fault '{do: crash, node: rm1}'
    state_is rm1 down
    rpcsim 0 ctl fault '{do: pause, node: dn1}'
    state_is dn1 paused
    json '.[0].faults | length == 2'
    rpcsim 1 ctl fault '{do: active, node: rm1, optional: true}'
    has stdout 'did not take effect'
    rpcsim 2 ctl fault '{do: crash, node: nn3}'
    has stderr 'nn3'
    rpcsim 0 ctl heal
    state_is dn1 up
    json '.[0] | .faults == [] and .nodes.rm1.state != "down"'
    rpcsim 0 ctl fault '{when: {method: rename}, do: drop-reply}'
    has stdout '^armed'
    rpcsim 1 ctl stop
    exits_with 1
    rpcsim 2 ctl status
    has stderr 'no cluster'
}

test_a_signal_ends_all_that_the_command_started() {
    start -- sh -c 'sleep 600 & echo $! >pid; wait'
    await test -s pid
    kill -TERM "$server"
    exits_with 143
    await is_gone "$(<pid)"
    sql 'SELECT count(*) FROM runs' 1 cluster/rpcsim.db
}

test_what_the_command_leaves_behind_is_ended() {
    rpcsim 0 serve -- sh -c 'sleep 600 & echo $!'
    await is_gone "$(<stdout)"
}

test_a_daemon_is_ended_too_even_if_serve_is_killed() {
    local daemon='setsid sh -c "sleep 60 & echo \$! >pid; wait" & until test -s pid; do sleep 0.01; done'
    rpcsim 0 serve -- sh -c "$daemon"
    absent "/proc/$(<pid)"
    rm pid
    start -- sh -c "$daemon; wait"
    await test -s pid
    kill -KILL "$server"
    await is_gone "$(<pid)"
}

test_a_hang_up_that_was_ignored_stays_ignored() {
    trap '' HUP
    start
    kill -HUP "$server"
    state_is nn1 active
    state_is nn2 standby
}

test_it_can_stop_when_its_input_closes() {
    echo | rpcsim 0 serve --exit-on-stdin-close
    has stdout '^ready: HADOOP_CONF_DIR=/'
}

test_only_its_owner_can_control_it() {
    start
    [[ $(stat -c %a cluster/control.sock) == 600 ]] || fail 'others may open the socket'
}

test_it_takes_no_directory_that_is_in_use_or_holds_other_site_files() {
    start
    rpcsim 2 serve --dir cluster -- true
    has stderr 'another cluster'
    mkdir conf
    echo '<configuration/>' | tee original >conf/hdfs-site.xml
    rpcsim 2 serve --dir conf -- true
    same original conf/hdfs-site.xml
    absent conf/core-site.xml
}

test_a_directory_is_made_with_its_parents_and_can_be_used_again() {
    rpcsim 0 serve --dir a/b/c/ -- true
    rpcsim 0 serve --dir a/b/c -- test ! -e a/b/c/outcome.json
    sql 'SELECT count(*) FROM runs' 2 a/b/c/rpcsim.db
}

test_standard_streams_may_be_closed() {
    "$program" serve -- echo <&- >&- 2>&- || fail "serve exited with $?"
}

test_conf_reaches_the_site_files_as_text() {
    printf '%s\n' 'conf: {dfs.replication: 2, io.note: "a<b&c"}' >a.yaml
    rpcsim 0 serve a.yaml --dir cluster -- true
    has cluster/hdfs-site.xml '<name>dfs.replication</name>'
    has cluster/core-site.xml 'a&lt;b&amp;c'
}

test_a_fixed_port_is_used_and_a_taken_one_exits_with_3() {
    start
    rpcsim 0 ctl status --json
    local port
    port=$(jq -r '.nodes.nn1.address | split(":")[1]' stdout)
    echo "nodes: {nn: {role: namenode, port: $port}}" >a.yaml
    rpcsim 3 serve a.yaml -- true
    has stderr "port $port"
    rpcsim 0 ctl stop
    rpcsim 0 serve a.yaml --dir fixed -- true
    has fixed/core-site.xml "hdfs://127.0.0.1:$port"
}

test_a_fault_at_time_0_strikes_before_the_ready_line() {
    echo '{nodes: {nn: {role: namenode}}, faults: [{at: 0s, do: crash, node: nn1}]}' >s.yaml
    rpcsim 0 serve s.yaml --dir . --json --exit-on-stdin-close </dev/null
    json '.[0].nodes.nn1.state == "down"'
}

run_tests
