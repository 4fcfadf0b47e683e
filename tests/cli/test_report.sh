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

test_charts_hold_the_raw_rows_and_their_scripts_run() {
    write_troubled_scenario
    rpcsim 1 run troubled.yaml
    search_path=$PWD rpcsim 0 report -o report.md --scripts charts
    has report.md '^#### Why "ops.failed == 0" failed'
    has report.md '\| nn1 \| plain[0-9] \| FileNotFoundException \|'

    # The first series of this chart is retries per second, in steps. Its area is their number.
    local area
    area=$(awk '/^END/ { exit } NF == 2 && $1 + 0 == $1 { if (n++ % 2) sum += ($1 - x) * $2; x = $1 }
                END { printf "%.0f", sum }' charts/run1-retries.gp)
    sql 'SELECT sum(attempts - calls) FROM ops' "$area"
    has charts/run1-timeline.gp "^$(sqlite3 rpcsim.db "SELECT printf('%.6f %d', start_us / 1e6,
        end_us - start_us) FROM ops ORDER BY end_us - start_us DESC, op_id LIMIT 1")\$"

    (cd charts && gnuplot run1-timeline.gp run1-proof1.gp 2>../stderr)
    lacks stderr .
    has charts/run1-timeline.svg '>observer<'
    has charts/run1-timeline.svg '>[0-9]+ pending<'
    has charts/run1-proof1.svg '>mkdirs \(call [0-9]+\)<'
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
