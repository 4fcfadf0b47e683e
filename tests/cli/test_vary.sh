#!/usr/bin/env bash
# --vary, the report of a sweep, and compare.
# shellcheck disable=SC2016 # a dollar sign that must reach the program
# shellcheck source=tests/cli/harness.sh
source "$(dirname -- "$0")/harness.sh"
timeout=ipc.client.rpc-timeout.ms

write_scenario() {
    cat >s.yaml <<'END'
name: small
duration: 12s
network: {latency: 1ms, jitter: 0.5ms}
nodes:
  nn: {role: namenode}
  app:
    role: client
    workload: [{op: mkdirs, every: 1s, until: 5s}, {op: getFileInfo, every: 700ms, until: 5s}]
faults:
  - {name: gc, at: 1900ms, do: pause, node: nn, for: 2s}
END
}

# Leaves stdout as one line, however it was wrapped.
unwrap() {
    tr -s ' \n' '  ' <stdout >flat
}

# Makes the table `report` from a CSV report.
import_report() {
    rpcsim 0 report -o report.csv "$@"
    sqlite3 -batch -init /dev/null report.db '.import --csv report.csv report'
}

test_every_setting_runs_on_the_same_seeds_and_replays() {
    write_scenario
    echo 'variants: {short: {set: {duration: 10s}}}' >>s.yaml
    local options=(--vary ' faults.gc.for = 1s , 3s' --vary 'faults.gc.node=[nn, app],"nn"'
        --seeds 1..2)
    rpcsim 0 run s.yaml "${options[@]}" --json --jobs 3 --junit out.xml
    json 'map([.scenario, .varied["faults.gc.for"], .varied["faults.gc.node"], .seed]) ==
        [("small", "small/short") as $name | ("1s", "3s") as $length |
         ("[nn, app]", "\"nn\"") as $node | (1, 2) as $seed | [$name, $length, $node, $seed]]'
    has out.xml 'name="seed 2 faults.gc.for=3s faults.gc.node=\[nn, app\]"'
    local digest
    digest=$(jq -r 'select(.run_id == 8).digest' stdout)
    rpcsim 0 run s.yaml --set faults.gc.for=3s --seed 2 --json --db alone.db
    json ".[0].digest == \"$digest\""

    rpcsim 0 report -o whole.md
    for shard in 1 2 3; do
        rpcsim 0 run s.yaml "${options[@]}" --shard $shard/3 --db shard$shard.db
    done
    rpcsim 0 merge merged.db shard?.db
    rpcsim 0 report --db merged.db -o merged.md
    local means='^\| *(1s|3s) /.*±'
    grep -E "$means" whole.md | cut -d'|' -f2-8 | sort >whole
    grep -E "$means" merged.md | cut -d'|' -f2-8 | sort >merged
    has whole '^ 3s'
    same whole merged

    rpcsim 0 replay 8
    has stdout 'digest matches'
    sql "SELECT value FROM varied WHERE run_id = 17" $'3s\n"nn"'
}

test_a_bad_value_stops_everything() {
    write_scenario
    refused() {
        rpcsim 2 run s.yaml "${@:2}"
        has stderr "$1"
        absent rpcsim.db
    }
    refused '^--vary faults.gc.for=soon' --vary faults.gc.for=1s,soon
    refused "not modelled.*did you mean .$timeout" --vary ipc.client.rpc-timeout.sm=1,2
    refused 'not modelled' --vary nodes.nn.conf.io.sort.mb=1,2
    refused 'no item is named' --vary faults.cg.for=1s,2s
    refused 'KEY=V1,V2' --vary duration
    refused 'two values' --vary duration=5s
    refused 'empty' --vary duration=5s,6s,
    refused 'twice' --vary duration=5s,5s
    refused '--seeds' --vary seed=1,2
    refused 'cannot vary' --vary variants.a.set.duration=1s,2s
    refused 'varied already' --vary $timeout=1,2 --vary conf.$timeout=3,4
    refused 'not both' --set $timeout=1 --vary $timeout=2,3
    refused 'at most 256' --vary "$timeout=$(seq -s, 16)" --vary "nodes.app.count=$(seq -s, 17)"
}

test_differences_are_told_from_noise() {
    write_scenario
    rpcsim 0 run s.yaml --vary faults.gc.for=4s,2s,1s --seeds 1..6
    unwrap
    has flat 'value stall p50 p99 ops failed attempts retries failovers 4s 3\.9. s'
    has flat '2s against 4s, beyond noise: stall 2\.00 s shorter'
    has flat '1s has the shortest stall'
    rpcsim 0 run s.yaml --vary network.jitter=0.5ms,0.501ms --seeds 1..6
    has stdout 'no difference beyond noise'
    rpcsim 0 run s.yaml --vary faults.gc.for=4s,2s --seeds 1..4
    has stdout 'too few seeds'
    rpcsim 0 run s.yaml --vary \
        ipc.callqueue.impl=java.util.concurrent.LinkedBlockingQueue,org.apache.hadoop.ipc.FairCallQueue
    has stdout '^  FairCallQueue +1\.90 s'
    rpcsim 0 run s.yaml --vary dfs.heartbeat.interval=1,2
    has stdout 'No difference: every value gives the very same traffic'
}

test_a_misleading_stall_is_called_out() {
    write_scenario
    rpcsim 0 run s.yaml --set faults.gc.for=4s --vary $timeout=60000,500,400 --seeds 1..5
    unwrap
    has flat 'Take care with 500 \(5 of 5 seeds\), 400 \(5 of 5 seeds\): ops failed'
    has flat 'Take care with 60000 \(5 of 5 seeds\): the stall was about as long as the longest'
    lacks flat 'has the shortest'
    rpcsim 0 run s.yaml --vary faults.gc.for=2s,1m
    unwrap
    has flat '1m >=10\.. s'
    has flat 'Take care with 1m \(1 of 1 seeds\): ops were pending'
}

test_figures_equal_sql_over_the_raw_rows() {
    write_scenario
    local options=(--set faults.gc.for=4s --vary "$timeout=60000,500" --seeds 1..5)
    rpcsim 0 run s.yaml "${options[@]}"
    import_report
    # The same runs again, keeping their rows because they fail.
    rpcsim 1 run s.yaml "${options[@]}" --set 'expect=[ops.count == 0]' --db raw.db
    sql "ATTACH 'report.db' AS r;
        CREATE TEMP VIEW ranked AS SELECT run_id, outcome, calls, end_us - start_us AS us,
            row_number() OVER (PARTITION BY run_id ORDER BY end_us - start_us) AS place,
            count(*) OVER (PARTITION BY run_id) AS n FROM ops;
        CREATE TEMP VIEW by_run AS SELECT run_id, max(us) AS stall, n AS ops,
            max(iif(place = (n + 1) / 2, us, 0)) AS p50, sum(outcome = 'failed') AS failed,
            max(iif(place = (99 * n + 99) / 100, us, 0)) AS p99,
            (SELECT count(*) FROM attempts AS a WHERE a.run_id = ranked.run_id) AS attempts
            FROM ranked GROUP BY run_id;
        CREATE TEMP VIEW figures AS SELECT v.value AS name, f.key AS figure, f.value AS x,
            row_number() OVER (PARTITION BY v.value, f.key ORDER BY f.value) AS place
            FROM by_run JOIN varied AS v USING (run_id), json_each(json_object('stall', stall,
            'p50', p50, 'p99', p99, 'ops', ops, 'failed', failed, 'attempts', attempts)) AS f;
        SELECT count(*), sum(abs(report.value - mean) <= 0.5) FROM report JOIN
            (SELECT name, figure, avg(x) AS mean FROM figures GROUP BY 1, 2) USING (name)
            WHERE \"column\" = figure AND \"table\" LIKE '%over 5 seeds';
        SELECT count(*), sum(report.value + 0 = x) FROM report JOIN figures USING (name)
            WHERE \"table\" LIKE '%: ' || figure || ' by seed' AND \"column\" = json_array('',
            'least', 'lower quartile', 'median', 'upper quartile', 'most') ->> place" \
        $'12|12\n60|60' raw.db

    # Coverage is the same whether or not the runs kept their rows.
    local fired="SELECT group_concat(value) FROM report WHERE \"table\" = 'Faults fired'"
    sql "$fired" pause,10,10,1000000 report.db
    rm report.db
    import_report --db raw.db
    sql "$fired" pause,10,10,1000000 report.db
}

test_the_worst_seed_is_drawn_though_it_passed() {
    write_scenario
    rpcsim 0 run s.yaml --seeds 3..8
    cp rpcsim.db before.db
    mkdir scratch
    TMPDIR=$PWD/scratch rpcsim 0 report
    rmdir scratch
    same rpcsim.db before.db
    local worst
    worst=$(sqlite3 rpcsim.db "SELECT format('Seed %d .run %d. had the longest', seed, id) FROM runs
        JOIN op_stats ON run_id = id AND op IS NULL ORDER BY max_us DESC, seed LIMIT 1")
    has rpcsim-report.html "$worst"
    has rpcsim-report.html 'pause nn1'
    has rpcsim-report.html 'Marks never reached'
    sqlite3 rpcsim.db "UPDATE runs SET digest = 'other'"
    rpcsim 0 report
    has rpcsim-report.html 'no timeline.*does not repeat it'
    lacks rpcsim-report.html 'pause nn1'
}

test_causes_of_one_check_are_told_apart() {
    cat >s.yaml <<'END'
duration: 2s
network: {latency: 1ms, jitter: 1ms}
nodes:
  nn: {role: namenode}
  a: {role: client, workload: [{op: mkdirs, at: 1s}]}
  b: {role: client, workload: [{op: mkdirs, at: 1s}]}
faults:
  - {when: {method: mkdirs, nth: 1}, node: nn, do: throw, exception: x.FirstException}
  - {when: {method: mkdirs, nth: 2}, node: nn, do: throw, exception: x.SecondException}
expect: [a.ops.failed == 0]
END
    rpcsim 1 run s.yaml --seeds 1..12
    unwrap
    local error count
    for error in First Second; do
        count=$(sqlite3 rpcsim.db "SELECT count(*) FROM ops
            WHERE client = 'a1' AND error = 'x.${error}Exception'")
        has flat "Cause: an op failed with ${error}Exception $count seeds?:"
    done
}

test_hostile_names_stay_text() {
    write_scenario
    local name='=<script>`touch owned`|"$(touch owned)'
    rpcsim 1 run s.yaml --set "name='$name'" --set 'expect=[ops.max < 1s]' --seeds 1..2 \
        --vary "faults.gc.name='$name',\"a,'b%n\"" --vary faults.1.for=2s,3s --junit out.xml
    has out.xml 'name="seed 1 faults.gc.name=.=&lt;script'
    rpcsim 0 report
    has rpcsim-report.html '<text>.*=&(lt|#60);script'
    lacks rpcsim-report.html '<script'
    rpcsim 0 report -o report.md
    lacks report.md '[^\\]<script|[^\\]`touch'
    import_report
    sql "SELECT count(*) FROM report WHERE '=' IN (substr(part, 1, 1), substr(\"table\", 1, 1),
        substr(name, 1, 1), substr(value, 1, 1))" 0 report.db
    absent owned
}

test_compare_fails_past_the_threshold() {
    write_scenario
    rpcsim 0 run s.yaml --seeds 1..5 --db base.db
    rpcsim 0 run s.yaml --seeds 1..6 --set faults.gc.for=2400ms --db slow.db
    rpcsim 1 compare base.db slow.db -o out.md
    has stdout '^FAIL'
    has stdout 'small +\(all\) +stall +5 +1\.90 s +2\.30 s +21\..% up +beyond'
    has stdout 'In slow.db, but not compared: small \(1 of 6 seeds\)'
    has out.md Regressions
    rpcsim 0 compare base.db slow.db --threshold ' 100000 % '
    rpcsim 0 compare slow.db base.db --threshold 10%
    # The latest run of a seed is the one that counts.
    rpcsim 0 run s.yaml --seeds 1..5 --db slow.db
    rpcsim 0 compare base.db slow.db --threshold 0%

    rpcsim 0 run s.yaml --seeds 1..5 --set $timeout=300 --db failing.db
    rpcsim 1 compare base.db failing.db --threshold 100000%
    has stdout 'failed +5 +0 .* new'
    rpcsim 0 run s.yaml --seeds 1..5 --set nodes.app=null --db idle.db
    rpcsim 1 compare base.db idle.db
    has stdout 'had no ops in 5'
}

test_compare_never_passes_for_want_of_runs() {
    write_scenario
    rpcsim 0 run s.yaml --db base.db
    rpcsim 0 run s.yaml --seed 2 --db seed.db
    rpcsim 0 run s.yaml --set name=other --db name.db
    : >empty.db
    for other in seed name empty; do
        rpcsim 2 compare base.db $other.db
        has stderr 'nothing to compare'
    done
    rpcsim 2 compare base.db missing.db
    rpcsim 2 compare base.db ./base.db
    cp base.db copy.db
    for threshold in 0.1 -5% nan% 1e3% %; do
        rpcsim 2 compare base.db copy.db --threshold $threshold
        has stderr 'takes a percentage'
    done
}

run_tests
