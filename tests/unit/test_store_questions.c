/* Counts, percentiles and users' SQL, asked of the staged run. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/results.h"
#include "tests/support/testing.h"

static rpc_problem problem;

/* Each test has a published run that it must not see, and an empty stage. */
static int open_store(void **state)
{
    store *results = open_results(scratch_path("questions.db"));
    stage_failover(results);
    publish_run(results);
    store_begin(results);
    *state = results;
    return 0;
}

static int close_store(void **state)
{
    store_close(*state);
    return 0;
}

static int64_t number(store *results, const char *sql)
{
    double value = -1;
    if (!store_query_number(results, sql, &value, &problem))
        fail_msg("%s: %s", sql, problem.text);
    return (int64_t)value;
}

static void counts_and_totals(void **state)
{
    int64_t latency_us;
    assert_int_equal(store_count_ops(*state, NULL, NULL).count, 0);
    assert_false(store_latency(*state, NULL, NULL, 500000, &latency_us));
    assert_int_equal(store_get_total(*state, "failovers.nn"), 0);

    stage_failover(*state);
    store_op_counts counts = store_count_ops(*state, "app", "rename");
    assert_memory_equal(&counts, (&(store_op_counts){400, 396, 1, 3, 154}), sizeof counts);
    assert_int_equal(store_count_ops(*state, NULL, NULL).count, 1200);
    assert_int_equal(store_count_ops(*state, "other", NULL).count, 0);
    assert_false(store_latency(*state, "app", "mkdirs", 500000, &latency_us));
    assert_int_equal(store_get_total(*state, "marks.proxy_failover"), 109);
}

static void percentiles_agree_with_sorting(void **state)
{
    const char *groups[] = {"a", "ab", NULL}, *ops[] = {"bc", "c", NULL};
    const int64_t ranks_ppm[] = {0, 1, 250000, 500000, 500001, 990000, 999999, RPC_PPM};
    unsigned seed = 1;
    int64_t id = 0;
    /* Asking between rounds shows that later ops are still counted. */
    for (int64_t round = 0, spread_us = 3; round < 4; round++, spread_us *= 100) {
        for (int i = 0; i < 8 << 2 * round; i++)
            store_add_op(*state, &(store_op){.op_id = ++id,
                                             .client_group = groups[i % 2],
                                             .op = ops[i / 2 % 2],
                                             .end_us = rand_r(&seed) % spread_us});
        for (size_t i = 0; i < 9 * RPC_COUNT(ranks_ppm); i++) {
            const char *group = groups[i % 3], *op = ops[i / 3 % 3];
            char sql[400];
            snprintf(sql, sizeof sql,
                     "WITH t AS (SELECT end_us FROM ops WHERE client_group GLOB '%s' AND "
                     "op GLOB '%s') SELECT * FROM t ORDER BY 1 LIMIT 1 "
                     "OFFSET (SELECT max(0, (count(*) * %d + 999999) / 1000000 - 1) FROM t)",
                     group ? group : "*", op ? op : "*", (int)ranks_ppm[i / 9]);
            int64_t latency_us = -1;
            assert_true(store_latency(*state, group, op, ranks_ppm[i / 9], &latency_us));
            assert_int_equal(latency_us, number(*state, sql));
        }
    }
}

static void percentiles_stay_exact_when_latencies_are_too_many_to_keep(void **state)
{
    const int64_t count = 100003, step_us = 70001; /* so the slowest needs three passes */
    for (int64_t id = 1; id <= count; id++) {
        stage_op(*state, 2 * id, "rename", 0, (id * 7919 % count + 1) * step_us, STORE_OK);
        if (id <= 10)
            stage_op(*state, 2 * id + 1, "delete", 0, 0, STORE_OK);
    }
    int64_t latency_us;
    assert_true(store_latency(*state, "app", "rename", 0, &latency_us));
    assert_int_equal(latency_us, step_us);
    assert_true(store_latency(*state, NULL, NULL, RPC_PPM, &latency_us));
    assert_int_equal(latency_us, count * step_us);
    assert_int_equal(number(*state, "SELECT p99_us FROM op_stats WHERE op = 'rename'"),
                     99003 * step_us);
    assert_int_equal(number(*state, "SELECT p50_us FROM op_stats WHERE op IS NULL"),
                     (50007 - 10) * step_us);
}

static void a_query_sees_the_staged_run_alone(void **state)
{
    stage_op(*state, 1, "rename", 0, 5, STORE_OK);
    store_add_setting(*state, &(store_setting){NULL, "k", "60000", true});
    stage_run(*state, "staged", true);
    assert_int_equal(number(*state, "SELECT count(*) FROM runs"), 1);
    assert_int_equal(number(*state, "select count(*) from ops join runs on id = run_id; -- x"), 1);
    assert_int_equal(number(*state, "SELECT count(*) FROM faults"), 0);
    assert_int_equal(number(*state, "SELECT value FROM settings WHERE key = 'k'"), 60000);
    assert_int_equal(number(*state, "WITH t AS (SELECT 1 FROM ops) SELECT count(*) FROM t"), 1);
    double value;
    assert_true(store_query_number(*state, "SELECT end_us / 2.0 FROM ops", &value, &problem));
    assert_true(value == 2.5);
}

static void only_one_select_is_accepted(void **state)
{
    const char *refused[] = {"",
                             "-- nothing",
                             "DELETE FROM ops",
                             "DELETE FROM ops RETURNING 1",
                             "SELECT 1; DELETE FROM ops",
                             "SELECT 1; SELECT 2",
                             "PRAGMA user_version",
                             "ATTACH ':memory:' AS other",
                             "VACUUM",
                             "BEGIN",
                             "EXPLAIN SELECT 1",
                             "SELECT ?",
                             "SELECT nope FROM ops",
                             "SELECT count(*) FROM FILE.ops",
                             "SELECT max(op_id) FROM file.ops",
                             "SELECT count(*) FROM file.settings",
                             "SELECT count(*) FROM setting_sets"};
    stage_op(*state, 1, "rename", 0, 5, STORE_OK);
    for (size_t i = 0; i < RPC_COUNT(refused); i++) {
        double value;
        if (store_query_number(*state, refused[i], &value, &problem) ||
            problem.status != RPC_EXIT_INPUT || store_validate_query(refused[i], &problem))
            fail_msg("not refused: %s", refused[i]);
    }
    assert_int_equal(number(*state, "SELECT count(*) FROM ops"), 1);
    assert_true(store_validate_query("SELECT max(n) FROM attempts, runs, settings", &problem));
}

static void a_bad_answer_is_explained_and_harms_nothing(void **state)
{
    const char *cases[][2] = {
        {"SELECT 1 FROM ops", "no rows"},
        {"SELECT max(end_us) FROM ops", "NULL"},
        {"SELECT '10s'", "the text '10s'"},
        {"VALUES (1), (2)", "more than one row"},
        {"SELECT length(zeroblob(5000000))", "too big"},
        {"WITH t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t) SELECT max(n) FROM t",
         "limit of 20000000 steps"}};
    stage_run(*state, "staged", true);
    for (size_t i = 0; i < RPC_COUNT(cases); i++) {
        double value;
        assert_false(store_query_number(*state, cases[i][0], &value, &problem));
        assert_contains(problem.text, cases[i][1]);
    }
    assert_true(publish_run(*state) > 1);
}

#define STORE_TEST(test) cmocka_unit_test_setup_teardown(test, open_store, close_store)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(counts_and_totals),
        STORE_TEST(percentiles_agree_with_sorting),
        STORE_TEST(percentiles_stay_exact_when_latencies_are_too_many_to_keep),
        STORE_TEST(a_query_sees_the_staged_run_alone),
        STORE_TEST(only_one_select_is_accepted),
        STORE_TEST(a_bad_answer_is_explained_and_harms_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
