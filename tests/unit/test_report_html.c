#include <stdlib.h>

#include "reports/document/sheet.h"
#include "reports/report.h"
#include "reports/run/scatter.h"
#include "tests/support/results.h"
#include "tests/support/testing.h"

static rpc_heap heap;
static rpc_problem problem;
static store *results;

/* Each test is a command of its own, in the same file. */
static int open_store(void **state)
{
    (void)state;
    results = open_results(scratch_path("html.db"));
    return 0;
}

static int close_store(void **state)
{
    (void)state;
    store_close(results);
    rpc_heap_sweep(&heap);
    return 0;
}

static bool write_html(store *from, const int64_t *run_ids, size_t count, const char *path,
                       rpc_problem *why)
{
    return report_write(from, run_ids, count, (report_output){.path = path}, why);
}

static const char *page_of(const int64_t *run_ids, size_t count)
{
    const char *path = scratch_path("report.html");
    if (!write_html(results, run_ids, count, path, &problem))
        fail_msg("%s", problem.text);
    return read_text(&heap, path);
}

static void thinning_keeps_outliers(void **state)
{
    (void)state;
    const scatter_point lone[] = {{STORE_OK, SECONDS(7), SECONDS(50)},
                                  {STORE_OK, SECONDS(7) + 1, SECONDS(2)},
                                  {STORE_OK, SECONDS(9), 2},
                                  {STORE_FAILED, SECONDS(8), 5000},
                                  {STORE_PENDING, SECONDS(100), 1}};
    scatter *grid = scatter_create(&heap);
    unsigned seed = 1;
    for (int64_t i = 0; i < 500000; i++)
        scatter_add(grid, SECONDS(100),
                    (scatter_point){STORE_OK, i * 200, 200 + rand_r(&seed) % 50000});
    for (size_t i = 0; i < RPC_COUNT(lone); i++)
        scatter_add(grid, SECONDS(100), lone[i]);
    rpc_buffer chosen = {0};
    scatter_choose(grid, &heap, &chosen);
    assert_in_range(ARRAY_SIZE(chosen, scatter_point), 500, 3000);
    size_t found = 0;
    for (size_t i = 0; i < ARRAY_SIZE(chosen, scatter_point); i++) {
        const scatter_point *point = &ARRAY_ITEMS(chosen, scatter_point)[i];
        for (size_t j = 0; j < RPC_COUNT(lone); j++)
            found += point->outcome == lone[j].outcome && point->start_us == lone[j].start_us &&
                     point->latency_us == lone[j].latency_us;
    }
    assert_int_equal(found, RPC_COUNT(lone));
}

static void a_sweep_shows_its_failures_first(void **state)
{
    (void)state;
    for (int i = 0; i < 250; i++) {
        store_begin(results);
        stage_run(results, i == 240 ? "unlucky" : "fine", i != 240);
        publish_run(results);
    }
    const char *page = page_of(NULL, 0);
    assert_contains(page, "250 runs, 1 failed");
    assert_contains(page, "FAIL</span> unlucky");
    assert_int_equal(count_of(page, "<h1"), 2);
}

static void a_failure_keeps_the_earlier_file(void **state)
{
    (void)state;
    const char *path = scratch_file("kept.html", "earlier");
    stage_heartbeats(results);
    publish_run(results);

    assert_false(write_html(results, &(int64_t){9999}, 1, path, &problem));
    assert_int_equal(problem.status, RPC_EXIT_INPUT);
    assert_string_equal(read_text(&heap, path), "earlier");

    assert_false(write_html(results, NULL, 0, scratch_path("no/a.html"), &problem));
    assert_int_equal(problem.status, RPC_EXIT_MACHINE);
    assert_false(write_html(results, NULL, 0, scratch_path("./html.db"), &problem));
    assert_contains(problem.text, "is the database");

    store *empty = store_open(scratch_file("empty.db", ""), STORE_READ, &problem);
    assert_false(write_html(empty, NULL, 0, path, &problem));
    assert_contains(problem.text, "there are no runs");
    store_close(empty);
}

#define PAGE_TEST(test) cmocka_unit_test_setup_teardown(test, open_store, close_store)

int main(void)
{
    const struct CMUnitTest tests[] = {
        PAGE_TEST(thinning_keeps_outliers),
        PAGE_TEST(a_sweep_shows_its_failures_first),
        PAGE_TEST(a_failure_keeps_the_earlier_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
