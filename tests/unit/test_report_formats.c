/* A run's page in each format, and users' text in them. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reports/report.h"
#include "rpc/map.h"
#include "tests/support/results.h"
#include "tests/support/testing.h"

/* Markup of HTML, Markdown, spreadsheets and gnuplot, and our own placeholder. */
#define ODD "=<script>'\"`pwd`\n@a^{b}_\\%s~0~|"

static rpc_heap heap;
static store *results;

static int open_store(void **state)
{
    (void)state;
    results = open_results(scratch_path("formats.db"));
    return 0;
}

static int close_store(void **state)
{
    (void)state;
    store_close(results);
    rpc_heap_sweep(&heap);
    return 0;
}

static char *report_of(int64_t run_id, report_format format, const char *scripts)
{
    rpc_problem problem;
    report_output output = {
        .path = rpc_copy_text(&heap, scratch_path("report")), .format = format, .scripts = scripts};
    if (!report_write(results, &run_id, 1, output, &problem))
        fail_msg("%s", problem.text);
    return rpc_copy_text(&heap, read_text(&heap, output.path));
}

static void a_failover_is_one_page_that_needs_nothing_else(void **state)
{
    (void)state;
    stage_failover(results);
    char *page = report_of(publish_run(results), REPORT_HTML, NULL);
    const char *parts[] = {"FAIL</span> nn-failover",
                           "ops.rename.p99 &#60; 45s",
                           "nn1 crashed at 30.0 s; nn2 was active at 41.2 s, 11.2 s later.",
                           ">crash<",
                           ">standby<",
                           ">10 pending<",
                           ">1 failed<",
                           ">percentile<",
                           ">failed attempt<",
                           ">Heartbeats per second<",
                           "</html>"};
    for (size_t i = 0; i < RPC_COUNT(parts); i++)
        assert_contains(page, parts[i]);
    assert_int_equal(count_of(page, "<svg"), 2 * count_of(page, "<figure"));
    assert_int_equal(count_of(page, "<script") + count_of(page, "src=") + count_of(page, "<?xml"),
                     0);
    assert_int_equal(count_of(page, "href="), count_of(page, "href='#"));

    rpc_map ids = {0};
    for (const char *at = page; *at; at++) {
        if (*at != ' ' || strncmp(at, " id=", 4) != 0)
            continue;
        size_t size = strcspn(at + 5, "'\"");
        assert_null(rpc_map_find(&ids, at + 5, size));
        rpc_map_add(&ids, &heap, RPC_NEW(&heap, rpc_map_entry), at + 5, size);
    }
    assert_true(count_of(page, "href='#") > 100);
    for (const char *at = page; *at; at++)
        if (*at == 'h' && strncmp(at, "href='#", 7) == 0)
            assert_non_null(rpc_map_find(&ids, at + 7, strcspn(at + 7, "'")));
}

static void a_run_without_ops_has_no_empty_part(void **state)
{
    (void)state;
    stage_heartbeats(results);
    const char *scripts = rpc_copy_text(&heap, scratch_path("quiet"));
    const char *page = report_of(publish_run(results), REPORT_HTML, scripts);
    assert_contains(page, "No op was recorded");
    assert_null(strstr(page, "<h2>Latency"));
    assert_null(strstr(page, "<h2>Retries"));
    /* 100 in each two seconds, then intervals with no row. */
    assert_contains(read_text(&heap, rpc_format(&heap, "%s/run2-heartbeats.gp", scripts)),
                    "\n60.000000 50\n60.000000 0\n");
}

static int64_t publish_odd_run(void)
{
    store_begin(results);
    stage_run(results, ODD, false);
    const char *users[] = {"+1", "-1", "@SUM(A1)", " =1", ODD};
    for (int64_t id = 1; id <= (int64_t)RPC_COUNT(users); id++) {
        store_add_attempt(results, &(store_attempt){id, 1, 1, ODD, ODD, 0, 0, 0, SECONDS(id),
                                                    STORE_FAILED, ODD, 0});
        store_add_op(results, &(store_op){id, ODD, ODD, users[id - 1], ODD, 0, SECONDS(id), 1, 1,
                                          STORE_FAILED, ODD, .network_us = SECONDS(id)});
    }
    store_add_fault(results, &(store_fault){ODD, ODD, ODD, ODD, 0, SECONDS(1), 1});
    store_add_transition(results, &(store_transition){0, ODD, ODD, "active"});
    store_add_sample(results, &(store_sample){0, ODD, "heartbeats", 1});
    store_add_setting(results, &(store_setting){ODD, ODD, ODD, false});
    store_add_check(results, &(store_check){ODD, ODD, false});
    store_add_proof(results, &(store_proof){.check_name = ODD, .op_id = 1});
    store_add_proof(results, &(store_proof){ODD, 0, 5, ODD, ODD});
    return publish_run(results);
}

static void odd_names_stay_text_in_html_and_gnuplot(void **state)
{
    (void)state;
    const char *scripts = rpc_copy_text(&heap, scratch_path("odd"));
    int64_t run_id = publish_odd_run();
    const char *page = report_of(run_id, REPORT_HTML, scripts);
    assert_null(strstr(page, "<script"));
    assert_true(count_of(page, "<text>=&#60;script&#62;&#39;&#34;`pwd` @a^{b}_\\%s~0~|</text>") >
                5);

    /* A row's name is a tic's label, which gnuplot takes for a format; a key's is not. */
    assert_int_equal(chdir(scripts), 0);
    assert_int_equal(system("gnuplot *.gp"), 0); /* NOLINT(cert-env33-c) */
    const char *charts[] = {"split", "users", "timeline", "proof1"};
    for (size_t i = 0; i < RPC_COUNT(charts); i++)
        assert_contains(
            read_text(&heap, rpc_format(&heap, "run%lld-%s.svg", (long long)run_id, charts[i])),
            ">=&lt;script>'\"`pwd` @a^{b}_\\%s~0~|<");
}

static void odd_names_stay_text_in_markdown(void **state)
{
    (void)state;
    const char *text = report_of(publish_odd_run(), REPORT_MARKDOWN, NULL);
    assert_contains(text, "| \\=\\<script\\>'\"\\`pwd\\` \\@a^{b}\\_\\\\%s\\~0\\~\\| |");
    for (const char *mark = "<`@~"; *mark; mark++)
        assert_int_equal(count_of(text, (char[]){*mark, 0}),
                         count_of(text, (char[]){'\\', *mark, 0}));
}

static void odd_names_stay_text_in_csv(void **state)
{
    (void)state;
    const char *text = report_of(publish_odd_run(), REPORT_CSV, NULL);
    assert_contains(text, ",\"'=<script>'\"\"`pwd` @a^{b}_\\%s~0~|\",\"max\",5000000,us\r\n");
    const char *users[] = {"\"'+1\"", "\"'-1\"", "\"'@SUM(A1)\"", "\"' =1\""};
    for (size_t i = 0; i < RPC_COUNT(users); i++)
        assert_contains(text, users[i]);
    int commas = 0;
    bool quoted = false;
    for (const char *at = text; *at; at++) {
        if (!quoted && at > text && strchr(",\n", at[-1]))
            assert_null(strchr("=+-@", at[*at == '"']));
        quoted ^= *at == '"';
        commas += !quoted && *at == ',';
        if (*at == '\n')
            assert_int_equal(commas, 6);
        commas = *at == '\n' ? 0 : commas;
    }
}

#define FORMAT_TEST(test) cmocka_unit_test_setup_teardown(test, open_store, close_store)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FORMAT_TEST(a_failover_is_one_page_that_needs_nothing_else),
        FORMAT_TEST(a_run_without_ops_has_no_empty_part),
        FORMAT_TEST(odd_names_stay_text_in_html_and_gnuplot),
        FORMAT_TEST(odd_names_stay_text_in_markdown),
        FORMAT_TEST(odd_names_stay_text_in_csv),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
