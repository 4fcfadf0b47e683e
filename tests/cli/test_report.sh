#!/usr/bin/env bash
# Reports of real runs: their sentences, their figures against SQL over the raw rows, their formats.
here=$(dirname -- "$(readlink -f -- "$0")")
# shellcheck source=tests/cli/harness.sh
source "$here/harness.sh"
scenarios=$here/../../scenarios

# says SCENARIO PATTERN... requires each pattern of both the summary and the Markdown report.
says() {
    rpcsim 0 run "$scenarios/$1.yaml"
    tr -s ' \n' ' ' <stdout >summary
    rpcsim 0 report --runs "$(sqlite3 rpcsim.db 'SELECT max(command_id) FROM runs')" -o report.md
    for pattern in "${@:2}"; do
        has summary "$pattern"
        has report.md "^- .*$pattern"
    done
}

test_sentences_name_the_setting_behind_each_wait() {
    says hdfs/namenode-crash 'nn1 crashed at 30.5 s; nn2 was active at 3[12]\.. s' \
        'slept up to .*dfs.client.failover.sleep.max.millis = 15000'
    lacks report.md '^- .*(zk session|rpc timeout)'
    says hdfs/namenode-freeze 'nn1 froze at 30.0 s; nn2 was active at 10.\.. s' \
        'timed out after 4[56].. s \(ha.health-monitor.rpc-timeout.ms = 45000\)' \
        'waited 20.0 s for a thread dump \(dfs.ha.zkfc.nn.http.timeout.ms = 20000\)' \
        '20 ops waited up to 120.0 s for the rpc timeout.*ipc.client.rpc-timeout.ms = 120000'
    says yarn/rm-failover 'zk session to expire \(hadoop.zk.timeout-ms = 10000\)' \
        'slept up to .*yarn.resourcemanager.connect.retry-interval.ms = 30000'
    says hdfs/hedged-requests 'connects to nn1 to time out \(ipc.client.connect.timeout = 20000\)'
    says hdfs/hung-call 'addBlock had waited 590.0 s for nn1: the rpc timeout never fires'
    says incidents/01-frozen-namenode 'waits for ever \(ipc.client.rpc-timeout.ms = 0\)'
    says incidents/09-full-queue 'call queue was full \(dfs.namenode.handler.count = 2, ipc.server'
    says incidents/04-no-active 'nn1 was told to stand by at 10.0 s'
    lacks report.md '^- .*zk session'
    has report.md '^- 1 op gave up .*StandbyException.*dfs.client.failover.max.attempts = 1\)'
    says incidents/13-stale-observer 'at the observer nn3.*\(dfs.ha.tail-edits.period = 5s\)'
    lacks report.md '^- .*handler'
    says incidents/16-unfenced-active 'fencing nn1 took about 40.0 s more' '20 reads missed a write'
    says incidents/10-flapping-under-load 'health check timed out \(ha.health-monitor.rpc-timeout.ms' \
        "At least 1,[0-9]+ ops waited up to .*, over several tries, in nn's call queue"
    has report.md "^- Time in call queues was $(sqlite3 rpcsim.db "SELECT printf('%.1f', 100.0 * sum(queue_us) /
        sum(end_us - start_us)) FROM ops WHERE run_id = (SELECT max(command_id) FROM runs)")%"
}

# tells FAULTS [OPTION...] runs two clients of an HA pair, and leaves the summary on one line.
tells() {
    cat >told.yaml <<END
duration: 150s
conf: {dfs.client.failover.random.order: false, dfs.ha.fencing.methods: sshfence}
nodes:
  nn: {role: namenode, count: 2, startup: 7s}
  dn: {role: datanode, count: 2}
  app: {role: client, count: 2, workload: [{op: mkdirs, at: 11s}]}
faults: [$1]
END
    rpcsim 0 run told.yaml "${@:2}"
    tr -s ' \n' ' ' <stdout >summary
}

test_sentences_say_what_ended_a_wait_or_prevented_a_takeover() {
    tells '{at: 10s, do: pause, node: nn1}'
    has summary 'At least 2 ops waited up to 69.. s to hear from nn1, during pause nn1, until the connection broke'
    tells '{at: 10s, do: pause, node: nn1}' --set dfs.ha.automatic-failover.enabled=false
    has summary 'No standby took over from nn1.*\(dfs.ha.automatic-failover.enabled = false\)'
    tells '{at: 10s, do: poweroff, node: nn1}'
    has summary 'Fencing nn1 failed 1 time, last at (8[7-9]|9[0-2])\.. s.*\(dfs.ha.fencing.methods = sshfence\)'
    lacks summary 'manual'
    tells '{at: 5s, do: crash, node: nn1, for: 1s}' --set nodes.nn.count=1 --set 'data={blocks: 100}'
    has summary 'nn1 took 7.00 s to start'
    has summary 'nn1 was in safe mode from 13.0 s to 4.\.. s, as it waited for block reports'
    has summary '2 ops gave up .*\(dfs.client.retry.policy.enabled = false\)'
    tells '{at: 1s, do: crash, node: dn1}' --set 'nodes.nn.service_time={mkdirs: 2s}'
    has summary 'took 4.0. s to serve at nn1'
    lacks summary 'during crash'
}

# Two users, one of whom hedges, meet a failover, errors, and a freeze that leaves ops pending.
write_troubled_scenario() {
    cat >troubled.yaml <<'END'
duration: 40s
conf: {ipc.client.rpc-timeout.ms: 3000, dfs.client.failover.random.order: false}
nodes:
  nn: {role: namenode, count: 3, observers: [nn3], service_time: {mkdirs: 7ms}}
  dn: {role: datanode, count: 3}
  plain:
    {role: client, count: 3, user: alice,
     workload: [{op: getFileInfo, every: 100ms}, {op: mkdirs, every: 700ms}]}
  hedging:
    {role: client, count: 2, user: bob, workload: [{op: getFileInfo, every: 300ms}],
     conf: {dfs.client.failover.proxy.provider: RequestHedgingProxyProvider}}
faults:
  - {at: 10s, do: crash, node: nn1, for: 10s}
  - {when: {method: mkdirs, first: 4}, do: throw, exception: java.io.FileNotFoundException}
  - {at: 30s, do: pause, node: nn2}
expect: [ops.failed == 0]
END
}

# agrees TABLE COLUMN QUERY: the CSV's cells are exactly the query's rows of a name and a value.
agrees() {
    local cells="SELECT name, CAST(value AS INTEGER) FROM csv WHERE \"table\" = '$1' AND \"column\" = '$2'"
    sql "SELECT (SELECT count(*) > 0 FROM ($cells)), (SELECT count(*) FROM ($cells EXCEPT $3)),
         (SELECT count(*) FROM ($3 EXCEPT $cells))" '1|0|0'
}

test_figures_equal_sql_over_the_raw_rows() {
    write_troubled_scenario
    rpcsim 1 run troubled.yaml
    rpcsim 0 report -o report.csv
    sqlite3 -batch -init /dev/null rpcsim.db '.import --csv report.csv csv' \
        'CREATE TABLE raw AS SELECT *, end_us - start_us AS us FROM ops' \
        'CREATE TABLE tries AS SELECT * FROM attempts' 'CREATE INDEX by_op ON tries (op_id)' \
        "CREATE TABLE by_operation AS SELECT op AS class, * FROM raw UNION ALL SELECT '(all)', * FROM raw" \
        'CREATE TABLE by_user AS SELECT user AS class, * FROM raw'
    sql 'SELECT count(DISTINCT outcome), count(DISTINCT user) FROM raw' '3|2'
    local class rank part
    for class in operation user; do
        agrees "Latency by $class" count "SELECT class, count(*) FROM by_$class GROUP BY 1"
        agrees "Latency by $class" retries "SELECT class, sum(attempts - calls) FROM by_$class GROUP BY 1"
        for part in failed pending; do
            agrees "Latency by $class" $part "SELECT class, sum(outcome = '$part') FROM by_$class GROUP BY 1"
        done
        for rank in p50:500 p90:900 p99:990 p99.9:999 max:1000; do
            agrees "Latency by $class" "${rank%:*}" "SELECT class, us FROM (SELECT class, us,
                row_number() OVER (PARTITION BY class ORDER BY us) AS place,
                count(*) OVER (PARTITION BY class) AS n FROM by_$class)
                WHERE place = (n * ${rank#*:} + 999) / 1000"
        done
    done
    for part in turn:wait_us connect:connect_us backoff:backoff_us queue:queue_us \
        service:service_us network:network_us total:us; do
        agrees 'Where the time went' "${part%:*}" "SELECT class, sum(${part#*:}) FROM by_operation GROUP BY 1"
    done
    for part in '1 attempt:1 AND 1' '4-5:4 AND 5'; do
        agrees 'Ops by how many attempts they took' "${part%:*}" \
            "SELECT op, count(*) FROM raw WHERE attempts BETWEEN ${part#*:} GROUP BY 1"
    done
    agrees 'The load of retries' 'load added' \
        "SELECT '', (SELECT count(*) FROM tries) * 1000000 / count(*) - 1000000
         FROM tries AS t WHERE n = (SELECT min(n) FROM tries WHERE op_id = t.op_id AND call = t.call)
           OR EXISTS (SELECT 1 FROM tries WHERE op_id = t.op_id AND n < t.n AND end_us > t.start_us)"
    agrees Errors count "SELECT * FROM (
        SELECT op, count(*) FROM raw WHERE outcome = 'failed' GROUP BY op, error UNION ALL
        SELECT op, count(*) FROM tries AS t JOIN raw USING (op_id) WHERE t.outcome = 'failed' AND EXISTS
          (SELECT 1 FROM tries WHERE op_id = t.op_id AND call = t.call AND n > t.n AND start_us >= t.end_us)
        GROUP BY op, t.error)"
    agrees 'Service times that the run assumed' mean \
        'SELECT node_group, (mean_ns + 500) / 1000 FROM service_times'
}

# The first series of these charts is a rate, in steps. Its area is a count.
area_of() {
    awk '/^END/ { exit } NF == 2 && $1 + 0 == $1 { if (n++ % 2) sum += ($1 - x) * $2; x = $1 }
         END { printf "%.0f", sum }' "$1"
}

test_charts_hold_the_raw_rows_and_their_scripts_run() {
    write_troubled_scenario
    rpcsim 1 run troubled.yaml
    search_path=$PWD rpcsim 0 report -o report.md --scripts charts
    has report.md '^#### Why "ops.failed == 0" failed'
    has report.md '\| nn1 \| plain[0-9] \| FileNotFoundException \|'

    sql 'SELECT sum(attempts - calls) FROM ops' "$(area_of charts/run1-retries.gp)"
    has charts/run1-timeline.gp "^$(sqlite3 rpcsim.db "SELECT printf('%.6f %d', start_us / 1e6,
        end_us - start_us) FROM ops ORDER BY end_us - start_us DESC, op_id LIMIT 1")\$"

    (cd charts && gnuplot run1-timeline.gp run1-proof1.gp 2>../stderr)
    lacks stderr .
    has charts/run1-timeline.svg '>observer<'
    has charts/run1-timeline.svg '>[0-9]+ pending<'
    has charts/run1-proof1.svg '>mkdirs \(call [0-9]+\)<'
}

test_a_proof_shows_faults_silence_and_the_ends_of_a_long_op() {
    cat >lost.yaml <<'END'
duration: 200s
nodes:
  nn: {role: namenode, count: 2}
  app: {role: client, workload: {op: mkdirs, at: 2s}}
faults: [{at: 1s, do: crash, node: nn1}, {at: 1s, do: crash, node: nn2}]
expect: [ops.failed == 0]
END
    rpcsim 1 run lost.yaml --set dfs.client.failover.max.attempts=8
    rpcsim 0 report -o report.md
    has report.md '^\| 1\.000 s \| nn2 \|  \| fault: crash nn2 \|'
    has report.md '\| app1 \|  \| no answer: ConnectException \|'
    has report.md '\| 3 more attempts \|'
    has report.md 'mkdirs \(call [0-9]+, retry 8\)'
}

test_heartbeat_figures_are_within_their_bound_of_the_traced_messages() {
    cat >beats.yaml <<'END'
duration: 60s
network: {latency: 1ms}
nodes:
  nn: {role: namenode, service_time: {sendHeartbeat: exponential 20ms}}
  dn: {role: datanode, count: 10}
faults: [{at: 20s, do: pause, node: nn1, for: 7s}]
END
    rpcsim 0 run beats.yaml --trace
    rpcsim 0 report -o report.csv --scripts charts
    sqlite3 -batch -init /dev/null rpcsim.db '.import --csv report.csv csv' "CREATE TABLE beats AS
        SELECT r.at_us, r.at_us - c.at_us + 1000 AS latency,
               r.at_us - lag(r.at_us) OVER (PARTITION BY r.receiver ORDER BY r.at_us) AS gap
        FROM messages AS c JOIN messages AS r USING (connection, call_id)
        WHERE c.kind = 'call' AND r.kind = 'reply' AND c.method = 'sendHeartbeat'"
    local figure rank
    for figure in latency:Workers gap:Gaps; do
        for rank in p50:50 p99:99 max:100; do
            sql "SELECT CAST(value AS INTEGER) BETWEEN us - 1 AND us * 17 / 16 + 1 FROM csv, (SELECT us FROM
                 (SELECT ${figure%:*} AS us, row_number() OVER (ORDER BY ${figure%:*}) AS place, count(*) OVER () AS n
                  FROM beats WHERE us NOT NULL) WHERE place = (n * ${rank#*:} + 99) / 100)
                 WHERE \"table\" LIKE '${figure#*:}%' AND \"column\" = '${rank%:*}'" 1
        done
    done
    sql 'SELECT count(*) FROM beats' "$(area_of charts/run1-heartbeats.gp)"
}

# A chart thins its points, so the page stops growing long before millions of ops.
test_a_page_does_not_grow_with_its_ops() {
    local count
    for count in 1 8; do
        rpcsim 0 run "$scenarios/workloads/poisson-mix.yaml" --db $count.db --set variants=null --set expect=null \
            --set nodes.nn.service_time=null --set nodes.app.workload.1.rate=$((count * 1000))/s
        rpcsim 0 report --db $count.db -o $count.html
    done
    sql 'SELECT count(*) > 30000 FROM ops' 1 8.db
    (($(wc -c <8.html) < 1500000 && $(wc -c <8.html) < $(wc -c <1.html) * 3 / 2)) || fail "$(wc -c ./*.html)"
}

test_only_html_needs_gnuplot() {
    rpcsim 0 run "$scenarios/hdfs/hung-call.yaml"
    search_path=$PWD rpcsim 3 report -o page.html
    has stderr 'apt-get install gnuplot-nox'
    absent page.html
    search_path=$PWD rpcsim 0 report -o page.MD
    has page.MD '^## PASS: hung-call'
    search_path=$PWD rpcsim 0 report -o page.csv
    has page.csv '^part,table,row,name,column,value,unit'
    rpcsim 2 report -o page.txt
    has stderr '\.html, \.md or \.csv'
    rpcsim 3 report -o page.md --scripts page.csv/charts
}

test_a_version_1_file_and_a_summary_have_reports() {
    sqlite3 -batch -init /dev/null old.db <"$here/../support/results_v1.sql"
    cp old.db before.db
    rpcsim 0 report --db old.db --runs 1 -o old.html
    has old.html 'Latency by operation'
    has old.html '<svg'
    has old.html 'No service times were recorded'
    same old.db before.db

    rpcsim 0 run "$scenarios/hdfs/lost-rename-reply.yaml" --seeds 1..3
    rpcsim 0 report --runs "$(sqlite3 rpcsim.db 'SELECT min(id) FROM runs WHERE NOT detailed')" -o kept.md
    has kept.md '^- Of 10 ops'
    has kept.md 'rpcsim replay'
    lacks kept.md 'No fault struck'
}

test_odd_names_stay_text_in_junit() {
    cat >odd.yaml <<'END'
name: "=\"'`<script>&x"
duration: 1s
nodes: {nn: {role: namenode}}
expect: [{sql: "SELECT 1\n/* <script>]]> */", is: "== 0"}]
END
    rpcsim 1 run odd.yaml --junit odd.xml
    lacks odd.xml '<script|]]>'
    has odd.xml "name=\"=&[#a-z0-9]+;[^\"<]*script[^\"<]*x[^\"<]*\""
}

run_tests
