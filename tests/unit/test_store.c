/* The file: what is published, what is refused, and what survives. */
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include "reports/report.h"
#include "tests/support/results.h"
#include "tests/support/testing.h"

#define assert_rows(path, sql, rows) assert_string_equal(query_file(path, sql), rows)

static rpc_problem problem;

static void assert_no_litter(const char *path)
{
    char pattern[256];
    snprintf(pattern, sizeof pattern, "%s?*", path);
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), GLOB_NOMATCH);
    globfree(&found);
}

static void stage_ops(store *results, int64_t count)
{
    store_begin(results);
    for (int64_t i = 1; i <= count; i++)
        stage_op(results, i, "rename", i, 100, STORE_OK);
    stage_run(results, "ops", true);
}

static const char *file_with_runs(const char *name, int count)
{
    const char *path = scratch_path(name);
    store *results = open_results(path);
    for (int i = 0; i < count; i++) {
        stage_failover(results);
        publish_run(results);
    }
    store_close(results);
    return path;
}

static void every_column_holds_what_was_given(void **state)
{
    (void)state;
    const char *path = scratch_path("columns.db");
    store *results = open_results(path);
    store_add_op(results, &(store_op){9, "c1", "c", "o'hara", "", 1, 48, 3, 4, STORE_PENDING, "E",
                                      5, 6, 7, 8, 10, 11, false});
    store_add_attempt(results,
                      &(store_attempt){9, 2, 3, "nn1", "m", -4, 5, 6, 7, STORE_FAILED, NULL, 8});
    store_add_fault(results, &(store_fault){"f", "crash", "nn1", NULL, 1, -1, 3});
    store_add_fault(results, &(store_fault){"g", "delay", "nn2", "by 2s", 4, 5, 6});
    store_add_transition(results, &(store_transition){1, "nn1", "nn", "down"});
    store_add_event(results, &(store_event){1, "nn1", "note", "'); DROP TABLE ops; --"});
    store_add_sample(results, &(store_sample){1, "dn", "live", INT64_MAX});
    store_add_bucket(results, &(store_bucket){"dn", "b", 2, 3});
    store_add_total(results, &(store_total){"t", 2});
    store_add_setting(results, &(store_setting){NULL, "k", "010", true});
    store_add_check(results, &(store_check){"c", "3", false});
    store_add_varied(results, &(store_varied){"k", "1"});
    store_add_service_time(results, &(store_service_time){"nn", "m", "constant", 5, true});
    store_add_proof(results, &(store_proof){.check_name = "c", .op_id = 9});
    store_add_proof(results, &(store_proof){"c", 0, 4, "nn1", "ran m"});
    store_add_message(results,
                      &(store_message){1, 2, "a", "b", "reply", "m", true, 3, -1, "ok", 4});
    store_add_message(results, &(store_message){1, 2, "a", "b", "ping", .size = 4});
    stage_run(results, "replaced", false);
    store_set_run(results, &(store_run){"s", INT64_MAX, "tcp", true, "1e10", "y", "v", 2, 3, 4,
                                        NULL, "b", 0});
    assert_int_equal(access(path, F_OK), -1);
    assert_int_equal(publish_run(results), 1);
    store_close(results);

    assert_rows(path, "SELECT * FROM ops", "1|9|c1|c|o'hara||1|48|3|4|pending|E|5|6|7|8|10|11\n");
    assert_rows(path, "SELECT * FROM attempts", "1|9|2|3|nn1|m|-4|5|6|7|failed|NULL|8\n");
    assert_rows(path, "SELECT * FROM faults",
                "1|1|f|crash|nn1|NULL|1|NULL|3\n1|2|g|delay|nn2|by 2s|4|5|6\n");
    assert_rows(path, "SELECT * FROM transitions", "1|1|1|nn1|nn|down\n");
    assert_rows(path, "SELECT * FROM events", "1|1|1|nn1|note|'); DROP TABLE ops; --\n");
    assert_rows(path, "SELECT * FROM samples", "1|1|1|dn|live|9223372036854775807\n");
    assert_rows(path, "SELECT * FROM buckets", "1|1|dn|b|2|3\n");
    assert_rows(path, "SELECT * FROM totals", "1|1|t|2\n");
    assert_rows(path, "SELECT * FROM settings", "1|1|NULL|k|010|1\n");
    assert_rows(path, "SELECT * FROM checks", "1|1|c|3|0\n");
    assert_rows(path, "SELECT * FROM varied", "1|1|k|1\n");
    assert_rows(path, "SELECT * FROM service_times", "1|1|nn|m|constant|5|1\n");
    assert_rows(path, "SELECT * FROM proofs", "1|1|c|9|NULL|NULL|NULL\n1|2|c|NULL|4|nn1|ran m\n");
    assert_rows(path, "SELECT * FROM messages",
                "1|1|1|2|a|b|reply|m|3|-1|ok|4\n1|2|1|2|a|b|ping|NULL|NULL|NULL|NULL|4\n");
    assert_rows(path, "SELECT variant, format FROM runs", "b|2\n");
    assert_rows(path,
                "SELECT id, command_id, scenario, seed, transport, passed, digest, resolved, "
                "version, rpcs, duration_us, wall_us, ran_at LIKE '2___-__-__T__:__:__Z' FROM runs",
                "1|1|s|9223372036854775807|tcp|1|1e10|y|v|2|3|4|1\n");
    assert_no_litter(path);
}

static void commands_append_and_share_settings(void **state)
{
    (void)state;
    const char *path = file_with_runs("append.db", 3);
    store *results = open_results(path);
    stage_failover(results); /* forgotten */
    stage_ops(results, 51);
    publish_run(results);
    stage_failover(results);
    store_add_setting(results, &(store_setting){NULL, "extra", "1", false});
    publish_run(results);
    store_close(results);

    assert_rows(path,
                "SELECT id, command_id, (SELECT count(*) FROM ops WHERE run_id = id), "
                "(SELECT count(*) FROM settings WHERE run_id = id) FROM runs",
                "1|1|1200|2\n2|1|1200|2\n3|1|1200|2\n4|4|51|0\n5|4|1200|3\n");
    assert_rows(path, "SELECT count(*) FROM setting_sets", "5\n");
    assert_rows(path, "PRAGMA journal_mode", "delete\n");
    assert_no_litter(path);
}

static void reading_one_run_scans_no_other(void **state)
{
    (void)state;
    const char *path = file_with_runs("plans.db", 1);
    const char *tables[] = {"ops",      "attempts", "faults",        "transitions",
                            "events",   "samples",  "buckets",       "totals",
                            "settings", "checks",   "op_stats",      "failed_attempts",
                            "proofs",   "varied",   "service_times", "messages"};
    for (size_t i = 0; i < RPC_COUNT(tables); i++) {
        char sql[100];
        snprintf(sql, sizeof sql, "EXPLAIN QUERY PLAN SELECT * FROM %s WHERE run_id = 1",
                 tables[i]);
        const char *plan = query_file(path, sql);
        assert_contains(plan, "SEARCH");
        assert_null(strstr(plan, "SCAN"));
    }
    const char *plan = query_file(path, "EXPLAIN QUERY PLAN SELECT count(*) FROM ops JOIN attempts "
                                        "USING (run_id, op_id) WHERE run_id = 1 AND op_id = 5");
    assert_null(strstr(plan, "SCAN"));
    assert_null(strstr(plan, "(run_id=?)"));
}

static XXH64_hash_t hash_file(const char *path)
{
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    XXH64_hash_t hash = 0;
    char chunk[4096];
    for (size_t size = sizeof chunk; size == sizeof chunk;) {
        size = fread(chunk, 1, sizeof chunk, file);
        hash = XXH64(chunk, size, hash);
    }
    fclose(file);
    return hash;
}

static void assert_refused(const char *path, const char *cause)
{
    XXH64_hash_t before = hash_file(path);
    for (store_access access = STORE_READ; access <= STORE_APPEND; access++) {
        assert_null(store_open(path, access, &problem));
        assert_int_equal(problem.status, RPC_EXIT_INPUT);
        assert_contains(problem.text, path);
        assert_contains(problem.text, cause);
    }
    assert_int_equal(hash_file(path), before);
    assert_no_litter(path);
}

static void other_files_are_refused_untouched(void **state)
{
    (void)state;
    assert_refused(scratch_file("text.db", "name: a scenario\n"), "not an rpcsim");
    assert_refused(scratch_file("byte.db", "\n"), "not an rpcsim");

    const char *path = scratch_path("foreign.db");
    query_file(path, "PRAGMA journal_mode = WAL; CREATE TABLE runs (id)");
    assert_refused(path, "not an rpcsim");

    path = file_with_runs("newer.db", 1);
    query_file(path, "PRAGMA user_version = 3");
    assert_refused(path, "newer rpcsim");

    path = file_with_runs("cut.db", 1);
    assert_int_equal(truncate(path, 20000), 0);
    assert_refused(path, "damaged");

    path = file_with_runs("dropped.db", 1);
    query_file(path, "DROP TABLE packed_attempts");
    assert_refused(path, "damaged");
}

static void an_empty_file_is_new(void **state)
{
    (void)state;
    scratch_file("empty.db", "");
    assert_rows(file_with_runs("empty.db", 1), "SELECT count(*) FROM runs", "1\n");
}

static void bad_places_are_found_at_once(void **state)
{
    (void)state;
    assert_null(store_open(scratch_path("missing/a.db"), STORE_APPEND, &problem));
    assert_int_equal(problem.status, RPC_EXIT_MACHINE);
    assert_contains(problem.text, "No such file or directory");
    assert_null(store_open(scratch_path("missing.db"), STORE_READ, &problem));
    assert_int_equal(problem.status, RPC_EXIT_INPUT);
    assert_null(store_open(scratch_path("."), STORE_APPEND, &problem));
    assert_int_equal(problem.status, RPC_EXIT_INPUT);
    assert_null(store_open("", STORE_APPEND, &problem));
    assert_int_equal(problem.status, RPC_EXIT_INPUT);
}

static void names_special_to_sqlite_are_plain_files(void **state)
{
    (void)state;
    const char *names[] = {":memory:", "file:a.db?mode=memory"};
    assert_int_equal(chdir(scratch_path(".")), 0);
    for (size_t i = 0; i < RPC_COUNT(names); i++) {
        store *results = open_results(names[i]);
        stage_ops(results, 1);
        publish_run(results);
        store_close(results);
        assert_rows(scratch_path(names[i]), "SELECT count(*) FROM ops", "1\n");
    }
}

static void a_staging_error_stops_that_run_alone(void **state)
{
    (void)state;
    store *results = open_results(scratch_path("twice.db"));
    int64_t run_id;
    assert_false(store_publish(results, &run_id, &problem));
    assert_contains(problem.text, "no run is staged");
    stage_ops(results, 3);
    stage_op(results, 2, "rename", 0, 1, STORE_OK);
    assert_false(store_publish(results, &run_id, &problem));
    assert_contains(problem.text, "ops.op_id");
    stage_ops(results, 3);
    assert_int_equal(publish_run(results), 1);
    store_close(results);
}

/* Publishes runs in a new process that can write no file past `size_limit`, and then is killed or
 * sees an error. It exits with the status of its problem. */
static pid_t start_writer(const char *path, int runs, int64_t ops, rlim_t size_limit, bool killed)
{
    pid_t child = fork();
    assert_true(child >= 0);
    if (child > 0)
        return child;
    signal(SIGXFSZ, killed ? SIG_DFL : SIG_IGN);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (size_limit)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){size_limit, size_limit});
    store *results = store_open(path, STORE_APPEND, &problem);
    bool good = results;
    for (int64_t i = 0, run_id; good && i < runs; i++) {
        stage_ops(results, ops);
        good = store_publish(results, &run_id, &problem);
    }
    store_close(results);
    _exit(good ? 0 : (int)problem.status);
}

static int wait_for(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

static void a_death_or_a_full_disk_leaves_no_part_of_a_run(void **state)
{
    (void)state;
    const char *path = file_with_runs("killed.db", 1);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    for (int killed = 0; killed <= 1; killed++) {
        assert_int_equal(wait_for(start_writer(path, 1, 5000, status.st_size + 50000, killed)),
                         killed ? -SIGXFSZ : RPC_EXIT_MACHINE);
        store_close(open_results(path));
        assert_no_litter(path);
        assert_rows(path, "SELECT count(*), max(run_id) FROM ops; PRAGMA integrity_check",
                    "1200|1\nok\n");
    }
}

static void a_full_disk_while_staging_publishes_nothing(void **state)
{
    (void)state;
    const char *path = scratch_path("unstaged.db");
    assert_int_equal(wait_for(start_writer(path, 1, 200000, 100000, false)), RPC_EXIT_MACHINE);
    assert_int_equal(access(path, F_OK), -1);
}

static void a_death_in_a_sweep_keeps_its_earlier_runs(void **state)
{
    (void)state;
    const char *path = scratch_path("sweep.db");
    assert_int_equal(wait_for(start_writer(path, 1000, 100, 500000, true)), -SIGXFSZ);
    store_close(open_results(path));
    assert_no_litter(path);
    assert_rows(path,
                "SELECT count(*) > 2, 100 * count(*) = (SELECT count(*) FROM attempts) FROM runs",
                "1|1\n");
}

static void processes_append_together(void **state)
{
    (void)state;
    const char *path = scratch_path("shared.db");
    pid_t writers[4];
    for (size_t i = 0; i < RPC_COUNT(writers); i++)
        writers[i] = start_writer(path, 25, 60, 0, false);
    for (size_t i = 0; i < RPC_COUNT(writers); i++)
        assert_int_equal(wait_for(writers[i]), 0);
    assert_rows(path, "SELECT count(*) FROM runs GROUP BY command_id", "25\n25\n25\n25\n");
    assert_rows(path, "SELECT count(*), count(DISTINCT run_id) FROM ops", "6000|100\n");
}

static const char *load_sample(rpc_heap *heap, const char *name, int version)
{
    const char *path = scratch_path(name);
    query_file(path, read_text(heap, rpc_format(heap, SOURCE_DIR "/tests/support/results_v%d.sql",
                                                version)));
    return path;
}

static void each_version_stays_readable(void **state)
{
    (void)state;
    rpc_heap heap = {0};
    const char *schema =
        "SELECT name, (SELECT group_concat(name || type) FROM pragma_table_info(m.name)) "
        "FROM sqlite_master AS m ORDER BY 1; PRAGMA user_version";
    const char *fresh = rpc_copy_text(&heap, query_file(file_with_runs("fresh.db", 1), schema));
    for (int version = 1; version <= STORE_VERSION; version++) {
        const char *path = load_sample(&heap, rpc_format(&heap, "v%d.db", version), version);
        store *results = open_results(path);
        FILE *out = fopen(scratch_path("sample.txt"), "w");
        assert_true(report_print_summary(results, 1, out, false, &problem));
        fclose(out);
        const char *summary = read_text(&heap, scratch_path("sample.txt"));
        assert_contains(summary, "nn2 takes over from nn1, 11.2 s after crash nn1");
        assert_contains(summary, "retried  1  ConnectException");

        stage_failover(results);
        publish_run(results);
        store_close(results);
        assert_rows(path, "SELECT count(*) FROM ops WHERE run_id = (SELECT max(id) FROM runs)",
                    "1200\n");
        assert_rows(path, schema, fresh);
    }
    rpc_heap_sweep(&heap);
}

static void an_upgrade_is_whole_or_not_at_all(void **state)
{
    (void)state;
    rpc_heap heap = {0};
    const char *path = load_sample(&heap, "upgraded.db", 1);
    const char *rows = "SELECT * FROM ops; SELECT run_id, op_id, n, call, server, method, call_id, "
                       "retry_count, start_us, end_us, outcome, error FROM attempts";
    const char *before = rpc_copy_text(&heap, query_file(path, rows));
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    for (int killed = 0; killed <= 1; killed++) {
        assert_int_equal(wait_for(start_writer(path, 0, 0, status.st_size + 8192, killed)),
                         killed ? -SIGXFSZ : RPC_EXIT_MACHINE);
        assert_rows(path, "PRAGMA user_version; PRAGMA integrity_check", "1\nok\n");
        assert_rows(path, rows, before);
    }
    pid_t writers[] = {start_writer(path, 0, 0, 0, false), start_writer(path, 0, 0, 0, false)};
    assert_int_equal(wait_for(writers[0]) | wait_for(writers[1]), 0);
    assert_rows(path, rows, before);
    assert_rows(
        path,
        "SELECT format, count, retries, p50_us, slowest_op_id FROM runs, op_stats WHERE op IS NULL",
        "1|4|2|2600|410\n");
    rpc_heap_sweep(&heap);
}

static void a_file_that_a_newer_version_takes_over_is_left_alone(void **state)
{
    (void)state;
    const char *path = file_with_runs("taken.db", 1);
    store *results = open_results(path);
    stage_ops(results, 1);
    query_file(path, "PRAGMA user_version = 3");
    assert_false(store_publish(results, NULL, &problem));
    assert_contains(problem.text, "newer rpcsim");
    store_close(results);
    assert_rows(path, "SELECT count(*) FROM runs", "1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_column_holds_what_was_given),
        cmocka_unit_test(commands_append_and_share_settings),
        cmocka_unit_test(reading_one_run_scans_no_other),
        cmocka_unit_test(other_files_are_refused_untouched),
        cmocka_unit_test(an_empty_file_is_new),
        cmocka_unit_test(bad_places_are_found_at_once),
        cmocka_unit_test(names_special_to_sqlite_are_plain_files),
        cmocka_unit_test(a_staging_error_stops_that_run_alone),
        cmocka_unit_test(a_death_or_a_full_disk_leaves_no_part_of_a_run),
        cmocka_unit_test(a_death_in_a_sweep_keeps_its_earlier_runs),
        cmocka_unit_test(processes_append_together),
        cmocka_unit_test(each_version_stays_readable),
        cmocka_unit_test(an_upgrade_is_whole_or_not_at_all),
        cmocka_unit_test(a_file_that_a_newer_version_takes_over_is_left_alone),
        cmocka_unit_test(a_full_disk_while_staging_publishes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
