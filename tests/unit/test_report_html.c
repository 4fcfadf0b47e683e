#include <stdlib.h>
#include <string.h>

#include "reports/charts.h"
#include "reports/report.h"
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

static const char *page_of(const int64_t *run_ids, size_t count)
{
    const char *path = scratch_path("report.html");
    if (!report_write_html(results, run_ids, count, path, &problem))
        fail_msg("%s", problem.text);
    return read_text(&heap, path);
}

static int count_of(const char *text, const char *part)
{
    int count = 0;
    for (size_t size = strlen(part); *text; text++)
        count += *text == *part && strncmp(text, part, size) == 0;
    return count;
}

static void a_failover_has_its_tables_and_charts(void **state)
{
    (void)state;
    stage_failover(results);
    publish_run(results);
    const char *page = page_of(NULL, 0);
    const char *parts[] = {"FAIL</span> nn-failover",
                           "ops.rename.p99 &#60; 45s",
                           "nn2 takes over from nn1, 11.2 s after crash nn1",
                           ">crash nn1<",
                           ">nn2 active<",
                           ">pending (10)<",
                           ">failed (1)<",
                           ">99%<",
                           ">latency (log scale)<",
                           ">attempts that the op took<",
                           "</html>"};
    for (size_t i = 0; i < RPC_COUNT(parts); i++)
        assert_contains(page, parts[i]);
    assert_int_equal(count_of(page, "<svg"), 4);
    assert_int_equal(count_of(page, "<script") + count_of(page, "src=") + count_of(page, "<?xml"),
                     0);
    assert_int_equal(count_of(page, "href="), count_of(page, "href='#"));
}

static void a_run_without_ops_charts_its_heartbeats(void **state)
{
    (void)state;
    stage_heartbeats(results);
    int64_t run_id = publish_run(results);
    const char *page = page_of(NULL, 0);
    assert_int_equal(count_of(page, "<svg"), 1);
    assert_contains(page, ">heartbeats per second<");
    assert_null(strstr(page, "nn-failover"));

    story run = {0};
    plot chart = {.heap = &heap};
    locale_t previous = text_enter_locale();
    assert_true(story_read(&run, results, run_id, &problem) && chart_heartbeats(&run, &chart));
    text_leave_locale(previous);
    story_free(&run);
    rpc_buffer_append(&chart.script, &heap, "", 1);
    /* 100 in each two seconds, then intervals with no row. */
    assert_contains((char *)chart.script.bytes, "\n60.000000 50.000000\n60.000000 0.000000\n");
}

static void ids_are_unique_and_references_resolve(void **state)
{
    (void)state;
    int64_t run_ids[3];
    for (int i = 0; i < 2; i++) {
        stage_failover(results);
        run_ids[i] = publish_run(results);
    }
    run_ids[2] = run_ids[0];
    char *page = rpc_copy_text(&heap, page_of(run_ids, 3));
    assert_int_equal(count_of(page, "<section"), 2);
    for (char *quote = page; *quote; quote++)
        if (*quote == '"')
            *quote = '\'';

    rpc_map ids = {0};
    for (const char *at = page; *at; at++) {
        if (*at != ' ' || strncmp(at, " id='", 5) != 0)
            continue;
        assert_null(rpc_map_find(&ids, at + 5, strcspn(at + 5, "'")));
        rpc_map_add(&ids, &heap, RPC_NEW(&heap, rpc_map_entry), at + 5, strcspn(at + 5, "'"));
    }
    assert_true(count_of(page, "href='#") > 100);
    for (const char *at = page; *at; at++)
        if (*at == 'h' && strncmp(at, "href='#", 7) == 0)
            assert_non_null(rpc_map_find(&ids, at + 7, strcspn(at + 7, "'")));
}

static void odd_names_stay_text(void **state)
{
    (void)state;
    const char *odd = "<script>'\"`a`_@b\n~0\\%s&";
    stage_run(results, odd, true);
    stage_op(results, 1, odd, 0, 0, STORE_OK);
    store_add_fault(results, &(store_fault){odd, "crash", odd, odd, 0, 0, 1});
    store_add_sample(results, &(store_sample){0, odd, "heartbeats", 1});
    store_add_check(results, &(store_check){odd, odd, true});
    publish_run(results);
    const char *page = page_of(NULL, 0);
    const char *shown = "&#60;script&#62;&#39;&#34;`a`_@b ~0\\%s&#38;";
    assert_null(strstr(page, "<script"));
    /* A label on two charts, and a key on three. */
    const char *charts = strstr(page, "<svg");
    assert_int_equal(count_of(charts, shown) - count_of(strstr(charts, "<h3>Operations"), shown),
                     5);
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
    assert_int_equal(count_of(page, "<section"), 12);
}

static void a_failure_keeps_the_earlier_file(void **state)
{
    (void)state;
    const char *path = scratch_file("kept.html", "earlier");
    stage_heartbeats(results);
    publish_run(results);

    const char *search_path = rpc_format(&heap, "%s", getenv("PATH"));
    setenv("PATH", scratch_path("nothing"), 1);
    bool written = report_write_html(results, NULL, 0, path, &problem);
    setenv("PATH", search_path, 1);
    assert_false(written);
    assert_int_equal(problem.status, RPC_EXIT_MACHINE);
    assert_contains(problem.text, "apt-get install gnuplot");

    assert_false(report_write_html(results, &(int64_t){9999}, 1, path, &problem));
    assert_int_equal(problem.status, RPC_EXIT_INPUT);
    assert_string_equal(read_text(&heap, path), "earlier");

    assert_false(report_write_html(results, NULL, 0, scratch_path("no/a.html"), &problem));
    assert_int_equal(problem.status, RPC_EXIT_MACHINE);
    assert_false(report_write_html(results, NULL, 0, scratch_path("./html.db"), &problem));
    assert_contains(problem.text, "is the database");

    store *empty = store_open(scratch_file("empty.db", ""), STORE_READ, &problem);
    assert_false(report_write_html(empty, NULL, 0, path, &problem));
    assert_contains(problem.text, "there are no runs");
    store_close(empty);
}

#define PAGE_TEST(test) cmocka_unit_test_setup_teardown(test, open_store, close_store)

int main(void)
{
    const struct CMUnitTest tests[] = {
        PAGE_TEST(a_failover_has_its_tables_and_charts),
        PAGE_TEST(a_run_without_ops_charts_its_heartbeats),
        PAGE_TEST(ids_are_unique_and_references_resolve),
        PAGE_TEST(odd_names_stay_text),
        PAGE_TEST(thinning_keeps_outliers),
        PAGE_TEST(a_sweep_shows_its_failures_first),
        PAGE_TEST(a_failure_keeps_the_earlier_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
