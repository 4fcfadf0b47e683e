#!/usr/bin/env bash
# The results file as users meet it: old versions, ready queries, traces, captures and kills.
root=$(readlink -f -- "$(dirname "$0")/../..")
# shellcheck source=tests/cli/harness.sh
source "$root/tests/cli/harness.sh"

write_scenario() {
    cat >s.yaml <<'YAML'
duration: 20s
conf: {dfs.namenode.handler.count: 5}
nodes:
  nn: {role: namenode, count: 2}
  dn: {role: datanode}
  app: {role: client, workload: [{op: getFileInfo, every: 1s, until: 15s}]}
faults: [{when: {method: getFileInfo, nth: 3}, node: nn1, do: crash}]
YAML
}

sample() {
    sqlite3 -batch -init /dev/null "$2" <"$root/tests/support/results_v$1.sql"
}

test_every_version_is_read_untouched() {
    local version
    for version in 1 2; do
        mkdir "$version"
        sample "$version" "$version/old.db"
        cp "$version/old.db" before.db
        chmod -R a-w "$version"
        rpcsim 0 report --db "$version/old.db" --runs 1 -o "$version.md"
        rpcsim 0 merge "merged$version.db" "$version/old.db"
        chmod -R u+w "$version"
        has "$version.md" 'ConnectException'
        same before.db "$version/old.db"
        sql "SELECT format, count(*) FROM runs JOIN attempts ON id = run_id WHERE id = 1" \
            '1|6' "merged$version.db"
    done
}

test_version_1_takes_runs_merges_and_replays() {
    write_scenario
    sample 1 rpcsim.db
    rpcsim 0 run s.yaml
    sql "SELECT format, count(*) FROM runs JOIN ops ON id = run_id GROUP BY id" $'1|4\n2|15'
    sample 1 into.db
    rpcsim 0 merge into.db rpcsim.db
    sql "SELECT format, count(*) FROM runs JOIN ops ON id = run_id GROUP BY id" $'1|4\n2|15' into.db

    sample 1 replayed.db
    sql "UPDATE runs SET resolved = readfile('s.yaml') || ''" '' replayed.db
    rpcsim 1 replay 1 --db replayed.db
    has stdout 'made by rpcsim 0.1.0 \(results format 1\), and this is .* \(format 2\)'
    sql "SELECT digest FROM runs WHERE id = 1" 00c0ffee00c0ffee replayed.db
}

test_every_ready_query_gives_rows() {
    write_scenario
    echo 'expect: [ops.retries == 0]' >>s.yaml
    rpcsim 1 run s.yaml --trace
    rpcsim 1 run s.yaml --vary ipc.ping.interval=1000,2000
    awk '/^```$/ {file = ""} file {print >file} /^```sql$/ {file = "query" ++n ".sql"}' \
        "$root/docs/queries.md"
    local query
    for query in query*.sql; do
        sqlite3 -batch -bail -init /dev/null rpcsim.db <"$query" >"$query.rows"
        has "$query.rows" '^[^|]*\|[^|]'
    done
    grep -qx '2\.000[0-9]*|app1|nn1|getFileInfo|2' query*.rows || fail "no call went unanswered"
    sql "SELECT 'hdfs|' || (p99_us / 1e3) FROM op_stats WHERE run_id = 1 AND op IS NULL" \
        "$(sed 's/^[^|]*/hdfs/' "$(grep -l cume_dist query*.sql).rows")"
}

test_a_trace_and_a_capture_leave_the_digest_alone() {
    write_scenario
    rpcsim 0 run s.yaml
    rpcsim 0 run s.yaml --trace --pcap a.pcap --check-determinism
    rpcsim 0 replay 1 --pcap b.pcap
    same a.pcap b.pcap
    sql "SELECT count(DISTINCT digest), (SELECT group_concat(DISTINCT run_id) FROM messages)
         FROM runs" '1|2'
    sql "SELECT count(*) = (SELECT rpcs FROM runs WHERE id = 2) FROM messages
         WHERE kind = 'reply'" 1
    # Each answer that a client got is a message, at the same time and with the same facts.
    sql "SELECT count(*) FROM (
           SELECT end_us, server, method, call_id, retry_count, ifnull(error, 'ok') FROM attempts
           WHERE run_id = 2 AND (error IS NULL OR error LIKE '%Standby%')
           EXCEPT SELECT at_us, sender, method, call_id, retry_count, status FROM messages)" 0
}

test_a_trace_follows_tcp_and_outside_clients() {
    cat >s.yaml <<'YAML'
nodes: {nn: {role: namenode}}
YAML
    cat >client.sh <<'SCRIPT'
port=$(grep -A1 fs.defaultFS "$HADOOP_CONF_DIR/core-site.xml" | grep -o '127.0.0.1:[0-9]*')
echo "{duration: 500ms, expect: [ops.ok == 1], nodes: {nn: {role: namenode, address: '$port'},
  app: {role: client, workload: [{op: getFileInfo, at: 0s}]}}}" >client.yaml
"$1" run client.yaml --transport tcp --trace
SCRIPT
    rpcsim 0 serve s.yaml --dir served --trace -- bash client.sh "$program"
    local query="SELECT kind, method, status FROM messages
        WHERE 'outside' IN (sender, receiver) OR 'app1' IN (sender, receiver)"
    local rows=$'hello||\ncontext||\ncall|getFileInfo|\nreply|getFileInfo|ok'
    sql "$query" "$rows"
    sql "$query" "$rows" served/*.db
}

test_a_capture_is_of_one_simulated_run() {
    write_scenario
    rpcsim 2 run --pcap s.yaml s.yaml
    has stderr 'ends in .pcap'
    rpcsim 2 run s.yaml --pcap a.pcap --seeds 1..2
    has stderr 'holds one run'
    rpcsim 2 run s.yaml --pcap a.pcap --transport tcp
    rpcsim 2 run s.yaml --pcap a.pcap --db a.pcap
    rpcsim 3 run s.yaml --pcap missing/a.pcap
    has stderr 'missing/a.pcap: cannot write: No such file'
    ln -s /dev/full full.pcap
    rpcsim 3 run s.yaml --pcap full.pcap
    has stderr 'full.pcap: cannot write: No space'
    absent a.pcap
    absent rpcsim.db
}

# Two commands write at once and are killed, each time a little later. A run that either has
# printed is finished.
test_kills_lose_no_finished_run() {
    write_scenario
    local i name pids
    mkdir many
    for i in {1..100}; do cp s.yaml "many/$i.yaml"; done
    for i in 1 2 3 4 5 6; do
        pids=()
        for name in a b; do
            "$program" run many --json --seed "$i" >>"$name.json" &
            pids+=($!)
        done
        sleep "0.$((i * 4 + 10))"
        kill -KILL "${pids[@]}" 2>/dev/null || true
        wait "${pids[@]}" 2>/dev/null || true
    done
    rpcsim 0 run s.yaml --json
    local printed
    printed=$(grep -ho '"run_id":[0-9]*}' a.json b.json stdout | tr -cd '0-9\n' | paste -sd,)
    sql "PRAGMA integrity_check; SELECT count(*) FROM json_each('[$printed]')
         WHERE value NOT IN (SELECT id FROM runs)" $'ok\n0'
    sql "SELECT DISTINCT (SELECT count(*) FROM ops WHERE run_id = id),
         (SELECT count(*) FROM checks WHERE run_id = id) FROM runs" '15|1'
    absent rpcsim.db-wal
}

run_tests
