#include <string.h>

#include "reports/report.h"
#include "tests/support/results.h"
#include "tests/support/testing.h"

static rpc_heap heap;
static rpc_problem problem;
static store *results;

/* Publishes the staged run and gives its summary. */
static const char *summarise(bool colour)
{
    const char *path = scratch_path("summary.txt");
    FILE *out = fopen(path, "w");
    assert_true(report_print_summary(results, publish_run(results), out, colour, &problem));
    fclose(out);
    return read_text(&heap, path);
}

/* For ASCII text. Checks the width of each line too. */
static int count_lines(const char *text)
{
    int count = 0;
    for (; *text; count++) {
        size_t width = strcspn(text, "\n");
        assert_in_range(width, 0, 100);
        text += width + 1;
    }
    return count;
}

static void begin_run(void)
{
    store_begin(results);
    stage_run(results, "story", true);
    store_add_transition(results, &(store_transition){0, "nn1", "nn", "active"});
}

static void add_fault(const char *action, const char *target, int64_t start_s, int64_t end_s)
{
    store_add_fault(results,
                    &(store_fault){"", action, target, NULL, SECONDS(start_s), SECONDS(end_s), 1});
}

static void add_active(const char *node, int64_t at_s)
{
    store_add_transition(results, &(store_transition){SECONDS(at_s), node, "nn", "active"});
}

static void a_failover_reads_as_expected(void **state)
{
    (void)state;
    stage_failover(results);
    assert_string_equal(summarise(false),
                        read_text(&heap, SOURCE_DIR "/tests/support/results_summary.txt"));
}

static void a_run_without_ops_has_no_empty_tables(void **state)
{
    (void)state;
    stage_heartbeats(results);
    const char *text = summarise(false);
    assert_contains(text, "PASS  heartbeats");
    assert_contains(text, "5,000  <=640 us  <=2.56 ms  <=81.9 ms");
    assert_null(strstr(text, "Operations"));
    assert_null(strstr(text, "Slowest"));
    begin_run();
    assert_contains(summarise(false), "no fault and no change of role");
}

static bool blames_manual_failover(const char *resolved)
{
    begin_run();
    store_set_run(results, &(store_run){.scenario = "story",
                                        .transport = "sim",
                                        .duration_us = SECONDS(9),
                                        .resolved = resolved});
    store_add_transition(results, &(store_transition){0, "nn2", "nn", "standby"});
    add_fault("crash", "nn1", 5, 8);
    return strstr(summarise(false), "as failover is manual") != NULL;
}

static void groups_are_read_from_the_stored_scenario(void **state)
{
    (void)state;
    assert_true(blames_manual_failover(
        "name: nodes\nconf: {nodes: [a, {b: c}]}\nnodes:\n  odd:\n  list: [{role: x}]\n"
        "  nn: {conf: {role: client}, failover: Manual, x: [], role: namenode, user: role}"));
    static const char *const others[] = {
        "nodes: {nn: {role: namenode, conf: {failover: manual}}, rm: {failover: manual}}",
        "nodes: {nn: {role: namenode, conf: [[{",
        "nodes: nn",
        "[nodes]",
        "",
        NULL};
    for (size_t i = 0; i < RPC_COUNT(others); i++)
        assert_false(blames_manual_failover(others[i]));
}

static void a_takeover_is_timed_from_the_likely_fault(void **state)
{
    (void)state;
    begin_run();
    add_fault("pause", "nn1", 1, 2);
    add_fault("pause", "nn1", 20, 50);
    add_fault("crash", "nn10", 25, 28);
    add_active("nn2", 30);
    add_fault("pause", "nn2", 40, 41);
    add_fault("partition", "rack2 | rest", 60, 75);
    add_active("nn1", 70);
    add_fault("crash", "dn1", 80, 95);
    add_fault("crash", "zk1", 81, 95);
    add_active("nn1", 90);
    const char *text = summarise(false);
    assert_contains(text, "nn2 takes over from nn1, 10.0 s after pause nn1\n");
    assert_contains(text, "nn1 takes over from nn2, 10.0 s after partition rack2 | rest\n");
    assert_contains(text, "nn1 is active again\n");
}

static void a_name_inside_another_is_not_that_node(void **state)
{
    (void)state;
    begin_run();
    add_fault("pause", "nn1", 20, 50);
    add_fault("crash", "nn-users", 25, 50);
    add_fault("crash", "on_nn1", 26, 50);
    add_active("nn2", 30);
    assert_contains(summarise(false), "nn2 takes over from nn1, 10.0 s after pause nn1\n");
}

static void the_commonest_failure_is_counted_over_all_ops(void **state)
{
    (void)state;
    begin_run();
    const char *ops[] = {"rename", "rename", "rename", "delete", "delete", "mkdirs", "mkdirs"};
    for (int i = 0; i < (int)RPC_COUNT(ops); i++)
        store_add_op(results, &(store_op){.op_id = i + 1,
                                          .op = ops[i],
                                          .outcome = STORE_FAILED,
                                          .error = i < 3 ? "a.NotFound" : "a.Standby"});
    assert_contains(summarise(false), "7 failed (most often Standby)");
}

static void a_setting_with_a_leading_zero_is_decimal(void **state)
{
    (void)state;
    begin_run();
    store_add_setting(results,
                      &(store_setting){NULL, "ipc.client.rpc-timeout.ms", "090000", false});
    store_add_attempt(results, &(store_attempt){.op_id = 1,
                                                .n = 1,
                                                .call = 1,
                                                .server = "nn1",
                                                .method = "m",
                                                .end_us = SECONDS(9),
                                                .outcome = STORE_PENDING});
    store_add_op(results, &(store_op){.op_id = 1,
                                      .op = "m",
                                      .end_us = SECONDS(9),
                                      .calls = 1,
                                      .attempts = 1,
                                      .outcome = STORE_PENDING});
    assert_contains(summarise(false), "for nn1, and the rpc");
}

static void a_poll_is_not_a_cause_of_retries(void **state)
{
    (void)state;
    begin_run();
    store_add_op(results, &(store_op){.op_id = 1, .op = "submit", .calls = 3, .attempts = 4});
    const int64_t calls[] = {1, 2, 2, 3};
    const char *errors[] = {"a.NotFound", "a.Standby", NULL, NULL};
    for (int i = 0; i < 4; i++)
        store_add_attempt(results, &(store_attempt){.op_id = 1,
                                                    .n = i + 1,
                                                    .call = calls[i],
                                                    .outcome = errors[i] ? STORE_FAILED : STORE_OK,
                                                    .error = errors[i]});
    assert_contains(summarise(false), "Errors\n  submit  retried  1  Standby\n\n");
}

static void a_thousand_faults_stay_short(void **state)
{
    (void)state;
    begin_run();
    for (int i = 0; i < 1000; i++) {
        add_fault(i % 2 ? "pause" : "crash", rpc_format(&heap, "dn%d", i), i / 10, i / 10 + 5);
        store_add_check(results,
                        &(store_check){rpc_format(&heap, "fault fired: f%d", i), "1", i != 900});
        store_add_event(results, &(store_event){SECONDS(i / 10), "nn1", "note",
                                                rpc_format(&heap, "declared dn%d dead", i)});
    }
    add_active("nn2", 110);
    const char *text = summarise(false);
    assert_in_range(count_lines(text), 10, 30);
    assert_contains(text, "crash dn0 (and 499 more like it by 99.000 s)");
    assert_contains(text, "nn1 declared dn0 dead (and 999 more");
    assert_contains(text, "nn2 takes over");
    assert_contains(text, "FAIL  fault fired: f900");
    assert_contains(text, "pass  fault fired: 991 more");
}

static void unlike_notes_give_way_to_a_takeover(void **state)
{
    (void)state;
    begin_run();
    for (int i = 0; i < 500; i++)
        store_add_event(results,
                        &(store_event){i, "nn1", "note",
                                       rpc_format(&heap, "%c%c", 'a' + i / 26, 'a' + i % 26)});
    add_active("nn2", 110);
    const char *text = summarise(false);
    assert_in_range(count_lines(text), 30, 40);
    assert_contains(text, "nn2 takes over");
    assert_contains(text, "(471 more are in the tables");
}

static void users_text_is_tamed_and_wrapped(void **state)
{
    (void)state;
    const char *odd = rpc_format(&heap, "a\033[2Jb\r\n\tc\xc2\x9b\xff\x7f\u202e%0300d", 0);
    begin_run();
    stage_run(results, odd, false);
    stage_op(results, 1, odd, 0, 5, STORE_FAILED);
    store_add_fault(results, &(store_fault){odd, odd, odd, odd, 1, 2, 3});
    store_add_event(results, &(store_event){1, odd, "note", odd});
    store_add_total(results, &(store_total){odd, 1});
    store_add_total(results, &(store_total){rpc_format(&heap, "heartbeats.%s", odd), 1});
    store_add_check(results, &(store_check){odd, odd, false});
    const char *text = summarise(false);
    assert_contains(text, "a?[2Jb");
    assert_true(count_lines(text) > 20);
    for (; *text; text++)
        assert_true(*text == '\n' || (*text >= ' ' && *text <= '~'));
}

static void wide_characters_line_up(void **state)
{
    (void)state;
    begin_run();
    store_add_check(results, &(store_check){"日本é", "1", true});
    store_add_check(results, &(store_check){"abcdef", "2", true});
    assert_contains(summarise(false), "  pass  日本é   1\n  pass  abcdef  2\n");
}

static void colour_and_errors(void **state)
{
    (void)state;
    stage_failover(results);
    assert_contains(summarise(true), "\033[31mFAIL\033[0m  nn-failover");
    assert_false(report_print_summary(results, 999, stdout, false, &problem));
    assert_int_equal(problem.status, RPC_EXIT_INPUT);
    assert_contains(problem.text, "there is no run 999");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failover_reads_as_expected),
        cmocka_unit_test(a_run_without_ops_has_no_empty_tables),
        cmocka_unit_test(a_takeover_is_timed_from_the_likely_fault),
        cmocka_unit_test(groups_are_read_from_the_stored_scenario),
        cmocka_unit_test(a_name_inside_another_is_not_that_node),
        cmocka_unit_test(the_commonest_failure_is_counted_over_all_ops),
        cmocka_unit_test(a_setting_with_a_leading_zero_is_decimal),
        cmocka_unit_test(a_poll_is_not_a_cause_of_retries),
        cmocka_unit_test(a_thousand_faults_stay_short),
        cmocka_unit_test(unlike_notes_give_way_to_a_takeover),
        cmocka_unit_test(users_text_is_tamed_and_wrapped),
        cmocka_unit_test(wide_characters_line_up),
        cmocka_unit_test(colour_and_errors),
    };
    results = open_results(scratch_path("summary.db"));
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    store_close(results);
    rpc_heap_sweep(&heap);
    return failures;
}
