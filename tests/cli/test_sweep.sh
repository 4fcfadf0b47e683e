#!/usr/bin/env bash
# Sweeps, shards, merging, replay and the determinism check.
# shellcheck disable=SC2016 # a dollar sign that must reach the program
# shellcheck source=tests/cli/harness.sh
source "$(dirname -- "$0")/harness.sh"
unruly=$(dirname -- "$program")/tests/unruly_nodes

# Every third seed fails.
write_scenario() {
    cat >"${1:-s.yaml}" <<'END'
name: small
duration: 5s
nodes:
  nn: {role: namenode}
  app: {role: client, workload: [{op: mkdirs, every: 1s}]}
faults:
  - {name: unused, do: drop-reply, when: {method: rename}, optional: true}
expect:
  - {sql: "SELECT seed % 3 FROM runs", is: "> 0"}
END
}

rows() {
    sqlite3 -batch -init /dev/null "$1" "SELECT id, command_id, scenario, seed, passed, digest,
        detailed, resolved FROM runs; SELECT * FROM ops; SELECT * FROM attempts;
        SELECT * FROM checks; SELECT * FROM totals; SELECT * FROM settings"
}

test_results_do_not_depend_on_jobs() {
    write_scenario
    echo 'variants: {slow: {set: {network.latency: 5ms}}}' >>s.yaml
    rpcsim 1 run s.yaml --seeds 1..6 --jobs 1 --db one.db
    rpcsim 1 run s.yaml --seeds ' 1 .. 6' --jobs 3 --json
    json 'map(.run_id) == [range(1; 13)] and map(.seed) == [range(1; 7), range(1; 7)]'
    json '.[6].scenario == "small/slow"'
    rows one.db >one
    rows rpcsim.db >three
    same one three
    sql "SELECT group_concat(DISTINCT run_id) FROM ops" 3,6,9,12
    sql "SELECT count(DISTINCT run_id), min(value) FROM settings
         WHERE key = 'dfs.replication'" '12|3'
}

test_a_failing_seed_is_stored_as_if_run_alone() {
    write_scenario
    rpcsim 1 run s.yaml --seeds 3..3 --db swept.db
    rpcsim 1 run s.yaml --seed 3
    rows swept.db >swept
    rows rpcsim.db >alone
    same swept alone
}

test_the_summary_gives_coverage_and_a_command_that_works() {
    write_scenario "it's a.yaml"
    rpcsim 1 run "it's a.yaml" --seeds 1..7 --set 'name=a <&> "$b"' --junit out.xml
    has stdout '^      2 seeds: 3 6$'
    has stdout '^7 runs: 5 passed, 2 failed'
    has stdout 'recovers judged 0 of '
    lacks stdout 'ran-once judged'
    grep -A9 'Marks never reached' stdout >missed
    has missed retry_cache_hit
    has stdout 'any drop-reply, .unused. in a'
    has out.xml 'tests="7" failures="2" errors="0"'
    has out.xml 'classname="a &lt;&amp;&gt; &quot;.b&quot;" name="seed 3"'
    local again
    again=$(grep -e '--seed 3$' stdout)
    bash -c "$again --json" >stdout || true
    json '.[0].scenario == "a <&> \"$b\"" and .[0].run_id == 8'
    sql "SELECT count(*), count(DISTINCT digest) FROM runs WHERE seed = 3" '2|1'
}

test_a_crash_or_a_spin_fails_only_its_seed() {
    local program=$unruly
    echo '{duration: 5s, nodes: {f: {role: fragile}}}' >s.yaml
    rpcsim 1 run s.yaml --seeds 1..7 --jobs 2 --watchdog 1 --json
    json 'map(.passed) == [true, false, false, false, false, true, true]'
    json '.[1].failures == [{name: "process survives",
        measured: "died of signal 6 (Aborted) at or after 1.90 s"}]'
    json '.[2].failures[0].measured | startswith("exited with status 0")'
    json '.[3].failures == [{name: "time advances", measured: "stuck at 2.00 s"}]'
    json '.[4].failures[0] | .name == "time advances" and (.measured | startswith("stuck at 2.00 s"))'
    rpcsim 0 report
    has rpcsim-report.html 'Run 2 never reached its end'
    has rpcsim-report.html 'stuck at 2.00 s \(rpcsim replay 4\)'
    rpcsim 0 report --runs 7
    has rpcsim-report.html 'rpcsim replay 7'
}

test_endless_events_at_one_instant_fail_a_run_that_has_no_watchdog() {
    local program=$unruly
    echo '{duration: 5s, nodes: {f: {role: fragile}}}' >s.yaml
    rpcsim 1 run s.yaml --seed 5
    has stdout 'FAIL +time advances +stuck at 2.00 s: something repeats'
}

test_an_interrupt_keeps_finished_runs() {
    write_scenario
    mkfifo lines
    "$program" run s.yaml --seeds 1..1000000 --json --junit out.xml >lines 2>stderr &
    local sweep=$! status=0 first
    { read -r first && echo "$first" && kill -INT $sweep && cat; } <lines >stdout
    wait $sweep || status=$?
    ((status == 130)) || fail "exited with $status"
    has stderr "^Interrupted. $(wc -l <stdout) of 1000000"
    sql "SELECT count(*) FROM runs" "$(wc -l <stdout)"
    has out.xml 'errors="1"'
}

test_shards_merge_into_the_whole_sweep_once() {
    write_scenario
    rpcsim 0 run s.yaml --seeds 1..7 --shard 1/3 --db 1.db
    rpcsim 0 run s.yaml --seeds 1..7 --shard 2/3 --db 2.db
    rpcsim 1 run s.yaml --seeds 1..7 --shard 3/3 --db 3.db
    cp 3.db before
    rpcsim 2 merge rpcsim.db 1.db missing.db
    rpcsim 2 merge rpcsim.db 1.db s.yaml
    absent rpcsim.db
    rpcsim 0 merge rpcsim.db 1.db 2.db 3.db
    sql "SELECT group_concat(seed), max(command_id) FROM runs" '1,4,7,2,5,3,6|1'
    sql "SELECT group_concat(DISTINCT run_id) FROM ops" 6,7
    sql "SELECT count(DISTINCT run_id) FROM settings" 7
    rows rpcsim.db >once
    rpcsim 0 merge rpcsim.db ./*.db
    has stdout 'Added 0 runs.*had 7 already'
    rows rpcsim.db >twice
    same once twice
    same 3.db before
}

test_replay_regenerates_and_verifies() {
    mkdir folder
    write_scenario folder/s.yaml
    echo 'files: [{path: /a, from: a.txt}]' >>folder/s.yaml
    sed -i 's/^nodes:/&\n  dn: {role: datanode}/' folder/s.yaml
    echo text >folder/a.txt
    (cd folder && "$program" run s.yaml --seeds 1..2 --db ../rpcsim.db >/dev/null)
    rm folder/s.yaml
    rpcsim 0 replay 2 --break-at 1234ms
    has stdout 'The digest matches run 2'
    sql "SELECT DISTINCT run_id, seed FROM ops JOIN runs ON id = run_id" '3|2'
    sql "UPDATE runs SET digest = 'other', version = '0.0.1' WHERE id = 1" ''
    rpcsim 1 replay 1
    has stdout 'differs from run 1'
    has stdout 'made by rpcsim 0.0.1'
    has stdout 'preloads with'
    rm folder/a.txt
    rpcsim 2 replay 2
    has stderr 'needs its .from:. files'
    rpcsim 2 replay 99
    has stderr 'there is no run 99'
}

test_the_determinism_check_names_the_first_difference() {
    local program=$unruly
    write_scenario
    rpcsim 0 run s.yaml --check-determinism
    has stdout 'pass +deterministic'
    sed -i 's/^  app:/  g: {role: global}\n&/' s.yaml
    rpcsim 1 run s.yaml --check-determinism --json
    json '.[0].failures[] | select(.name == "deterministic") | .measured |
        test("^event [0-9]+ was .* at 2[.][0-9]+s, and the second time .* at 2[.]")'
}

test_bad_options_are_refused() {
    write_scenario
    local options
    for options in '--seeds 5' '--seeds 5..4' '--seeds -1..4' '--seeds 0..9223372036854775808' \
        '--seeds 1..2 --seed 1' '--jobs 0' '--shard 0/2' '--shard 3/2' '--junit s.yaml' \
        '--watchdog x' '--break-at soon' '--break-at 6s' '--break-at 1s --seeds 1..2' \
        '--check-determinism --transport tcp' '--junit out.xml --db ./out.xml'; do
        # shellcheck disable=SC2086
        rpcsim 2 run s.yaml $options
        has stderr "${options%% *}"
    done
    rpcsim 3 run s.yaml --junit missing/out.xml
    absent rpcsim.db
}

test_a_replayed_seed_counts_once_in_a_report() {
    cat >poisson.yaml <<<'{duration: 2s, nodes: {nn: {role: namenode},
        app: {role: client, workload: {op: getFileInfo, rate: 100/s}}}}'
    rpcsim 0 run poisson.yaml --seeds 1..3
    rpcsim 0 report -o before.csv
    rpcsim 0 replay 1
    rpcsim 0 merge merged.db rpcsim.db
    sql 'SELECT count(*) FROM runs' 4 merged.db
    rpcsim 0 report --db merged.db -o after.csv
    grep -o '"Means over.*,"ops",.*' before.csv >ops-before
    grep -o '"Means over.*,"ops",.*' after.csv >ops-after
    same ops-before ops-after
}

run_tests
