#!/usr/bin/env bash
# The command line's contract: exit statuses, options, output streams and the database file.
set -uo pipefail
# shellcheck source=tests/cli/harness.sh
source "$(dirname -- "$0")/harness.sh"

# scenario FILE [LINE...]: two clients that each make five calls.
scenario() {
    mkdir -p "$(dirname -- "$1")"
    printf '%s\n' 'duration: 10s' 'nodes:' '  nn: {role: namenode}' \
        '  app: {role: client, count: 2, workload: [{op: getFileInfo, every: 1s, until: 5s}]}' \
        "${@:2}" >"$1"
}

test_a_passing_run_exits_with_0() {
    scenario good.yaml 'expect: [ops.ok == 10]'
    rpcsim 0 run good.yaml
    has stdout '^PASS +good, seed 1, sim'
    lacks stderr .
    sql 'SELECT scenario, seed, transport, passed FROM runs' 'good|1|sim|1'
}

test_a_failed_expectation_exits_with_1_and_is_stored() {
    scenario bad.yaml 'expect: [ops.ok == 11]'
    rpcsim 1 run bad.yaml
    has stdout 'FAIL +ops.ok == 11 +10$'
    sql 'SELECT passed FROM runs' 0
}

test_bad_usage_exits_with_2() {
    scenario a.yaml
    local arguments
    for arguments in '' nope run check 'run a.yaml --nope' 'run a.yaml --seed' 'run a.yaml --js' \
        'run a.yaml --seed x' 'run a.yaml --transport udp' 'run a.yaml --log loud' \
        'run a.yaml --set nodes.nope.count=1' 'run missing.yaml' report 'report --runs x'; do
        # shellcheck disable=SC2086 # split into words
        rpcsim 2 $arguments
        lacks stdout .
        has stderr .
        absent rpcsim.db
    done
}

test_an_unknown_option_is_named() {
    local option before
    for option in -x -seed --nope --js --json=1; do
        for before in '' a.yaml --json '--db x.db' '--json a.yaml'; do
            # shellcheck disable=SC2086 # split into words
            rpcsim 2 run $before $option 3
            has stderr "unknown option $option\$"
        done
    done
}

test_a_failing_machine_exits_with_3() {
    scenario a.yaml
    output=/dev/full rpcsim 3 run a.yaml
    has stderr 'cannot write'
    search_path=$PWD rpcsim 3 report
    has stderr gnuplot
    absent rpcsim-report.html
}

test_help_and_version_go_to_stdout() {
    local command
    for command in run check report; do
        rpcsim 0 --help
        has stdout "^  $command "
        rpcsim 0 $command --help
        has stdout "^Usage: rpcsim $command "
    done
    rpcsim 0 --version
    has stdout '^rpcsim [0-9]+\.[0-9]+\.[0-9]+$'
}

test_json_is_one_line_for_each_run() {
    scenario a.yaml 'variants: {strict: {set: {seed: 2}, expect: [ops.ok == 11]}}'
    rpcsim 1 run a.yaml --json
    (($(wc -l <stdout) == 2)) || fail "not two lines"
    json '.[0] | .scenario == "a" and .seed == 1 and .transport == "sim" and .passed == true
        and .failures == [] and (.digest | test("^[0-9a-f]{16}$")) and .rpcs >= 10
        and .simulated_s == 10 and (.wall_s | type) == "number"'
    json '.[1] | .passed == false and [.failures[].name] == ["ops.ok == 11"]'
    sql 'SELECT digest FROM runs ORDER BY id' "$(jq -r .digest stdout)"
}

test_set_takes_paths_and_hadoop_keys() {
    scenario a.yaml
    rpcsim 0 run a.yaml --set nodes.app.count=3 --set ipc.ping.interval=1234
    sql 'SELECT count(*) FROM ops' 15
    sql "SELECT DISTINCT value FROM settings WHERE key = 'ipc.ping.interval'" 1234
}

test_the_seed_decides_the_digest() {
    scenario a.yaml 'seed: 7'
    rpcsim 0 run a.yaml
    rpcsim 0 run a.yaml --seed 7
    rpcsim 0 run a.yaml --seed=8
    sql 'SELECT seed, count(*), count(DISTINCT digest) FROM runs GROUP BY seed' $'7|2|1\n8|1|1'
    sql 'SELECT count(DISTINCT digest) FROM runs' 2
}

test_log_lines_carry_time_level_and_node() {
    scenario a.yaml 'faults: [{at: 2500ms, do: crash, node: nn1, for: 1s}]'
    rpcsim 0 run a.yaml --json --log info
    has stderr '^ +2\.500000s WARN +nn1 +died'
    grep -Ev '^ *[0-9]+\.[0-9]{6}s (ERROR|WARN|INFO) +[a-z]' stderr >unstamped || true
    lacks unstamped .
    rpcsim 0 run a.yaml --json --log off
    lacks stderr .
    sql 'SELECT count(DISTINCT digest) FROM runs' 1
}

test_a_folder_runs_its_scenarios_in_order() {
    scenario 'my set/b.yaml'
    scenario 'my set/a/one.YML' 'expect: [ops.ok == 11]'
    scenario 'my set/.hidden/c.yaml'
    echo notes >'my set/notes.txt'
    rpcsim 1 run 'my set' --json
    json 'map([.scenario, .passed]) == [["one", false], ["b", true]]'
    rpcsim 1 run 'my set'
    has stdout '^2 runs: 1 passed, 1 failed$'
    mkdir empty
    rpcsim 2 run empty
    has stderr '^empty: no '
}

test_check_validates_without_running() {
    scenario good.yaml 'expect: [ops.ok == 11]'
    scenario typo.yaml 'fautls: []'
    rpcsim 0 check good.yaml
    has stdout '^ok +good'
    rpcsim 2 check .
    has stderr 'typo\.yaml:5:.*fautls'
    absent rpcsim.db
}

test_report_tells_the_latest_command_or_the_chosen_runs() {
    scenario earlier.yaml
    scenario later.yaml
    rpcsim 0 run earlier.yaml --db my.db
    rpcsim 0 run later.yaml --db my.db
    absent rpcsim.db
    rpcsim 0 report --db my.db
    has rpcsim-report.html '<svg'
    has rpcsim-report.html 'later'
    lacks rpcsim-report.html 'earlier'
    rpcsim 0 report --db my.db --runs 1 -o first.html
    has first.html 'earlier'
    rpcsim 2 report --db my.db --runs 3 -o none.html
    absent none.html
}

test_bad_input_leaves_the_database_alone() {
    scenario good.yaml
    scenario typo.yaml 'fautls: []'
    rpcsim 2 run good.yaml typo.yaml
    absent rpcsim.db
    rpcsim 0 run good.yaml
    cp rpcsim.db before
    rpcsim 2 run good.yaml typo.yaml
    same rpcsim.db before
}

test_another_programs_file_is_refused_untouched() {
    scenario a.yaml
    sqlite3 other.db 'CREATE TABLE mine (x)'
    local file
    for file in other.db a.yaml; do
        cp $file before
        rpcsim 2 run a.yaml --db $file
        has stderr $file
        same $file before
    done
}

test_ignored_hadoop_keys_are_listed() {
    scenario a.yaml 'conf: {dfs.webhdfs.enabled: true, ipc.ping.interval: 1000}'
    rpcsim 0 run a.yaml --json
    has stderr '^a\.yaml:5:.*dfs\.webhdfs\.enabled.*ignored'
    lacks stderr 'ipc\.ping\.interval'
    json 'length == 1'
}

# Over TCP, so that the run lasts long enough for a terminal to get progress.
test_a_pipe_gets_no_progress_or_colour() {
    scenario a.yaml
    rpcsim 0 run a.yaml --transport tcp --set duration=2100ms \
        --set nodes.app.workload='[{op: getFileInfo, at: 0s}]'
    has stdout '^PASS +a, seed 1, tcp'
    lacks stdout $'[\033\r]'
    lacks stderr .
}

run_tests
