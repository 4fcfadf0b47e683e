/* Audit logs as workloads: timing, users, the namespace that is fitted, and what is skipped. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "nodes/client/audit/commands.h"
#include "tests/support/running.h"

#define OPS "SELECT start_us / 1000, op FROM ops ORDER BY op_id"
#define OUTCOMES "SELECT outcome, count(*) FROM ops GROUP BY 1"

static char log_path[] = "/tmp/rpcsim-audit-XXXXXX";
static FILE *log_file;

static void log_as(int time_ms, const char *allowed, const char *ugi, const char *command,
                   const char *source, const char *destination)
{
    if (!log_file)
        log_file = fopen(log_path, "w");
    assert_non_null(log_file);
    fprintf(log_file,
            "2024-05-17 09:%02d:%02d,%03d INFO FSNamesystem.audit: allowed=%s\tugi=%s\t"
            "ip=/192.0.2.1\tcmd=%s\tsrc=%s\tdst=%s\tperm=null\tproto=rpc\n",
            time_ms / 60000, time_ms / 1000 % 60, time_ms % 1000, allowed, ugi, command, source,
            destination);
}

static void log_op(int time_ms, const char *command, const char *source, const char *destination)
{
    log_as(time_ms, "true", "al (auth:SIMPLE)", command, source, destination);
}

/* `line` adds to the workload's line, and `rest` to the scenario. */
static void replay(const char *line, const char *rest)
{
    if (log_file)
        assert_int_equal(fclose(log_file), 0);
    log_file = NULL;
    run_sim("duration: 1m\nnodes:\n  nn: {role: namenode, count: 2}\n"
            "  app: {role: client, workload: {audit_log: %s, %s}}\n%s",
            log_path, line, rest);
}

static void lines_fall_due_at_their_times_in_their_order(void **state)
{
    (void)state;
    log_op(600000, "getfileinfo", "/a", "null");
    log_op(604000, "open", "/a", "null");
    log_op(603990, "listStatus", "/", "null");
    log_op(0, "contentSummary", "/", "null");
    log_op(2000, "delete", "/a", "null");
    replay("", "");
    assert_rows(OPS, "0 getFileInfo, 4000 getBlockLocations, 4000 getListing, "
                     "4000 getContentSummary, 6000 delete");
    replay("speed: 4x, from: 1s, until: 2500ms", "expect: marks.audit_too_late == 1");
    assert_rows(
        OPS, "1000 getFileInfo, 2000 getBlockLocations, 2000 getListing, 2000 getContentSummary");
}

static void only_an_op_that_depends_on_another_waits_for_it(void **state)
{
    (void)state;
    log_op(0, "create", "/d/a", "null");
    log_op(1, "open", "/e/b", "null");
    log_op(2, "rename", "/d/a", "/d/c");
    replay("", "faults: {when: {method: create}, node: nn, do: delay-reply, by: 5s}");
    assert_rows("SELECT op, outcome, end_us / 1000000, wait_us > 4e6 FROM ops ORDER BY op_id",
                "create ok 5 0, getBlockLocations ok 0 0, rename ok 5 1");
}

static void each_user_calls_as_itself_with_or_without_security(void **state)
{
    (void)state;
    log_as(0, "true", "bo (auth:PROXY) via hue (auth:SIMPLE)", "mkdirs", "/x", "null");
    log_as(1, "true", "nn/host@EXAMPLE (auth:KERBEROS)", "setOwner", "/x", "null");
    replay("", "conf: {hadoop.security.authentication: kerberos}");
    assert_rows("SELECT user, outcome FROM ops ORDER BY op_id", "bo ok, nn ok");
    replay("", "conf: {hadoop.security.authorization: true, security.client.protocol.acl: bo}");
    assert_rows("SELECT user, outcome FROM ops ORDER BY op_id", "bo ok, nn failed");
}

static void every_command_succeeds_on_a_file_or_directory_that_the_log_never_made(void **state)
{
    (void)state;
    int count = 0;
    for (const audit_command *each = audit_commands; each->logged_as; each++, count++) {
        char source[32], destination[32];
        snprintf(source, sizeof source, "/old %d/\\u00E9", count);
        snprintf(destination, sizeof destination, "/new/%d", count);
        bool is_rename2 = each->effect == AUDIT_RENAMES && each[-1].effect == AUDIT_RENAMES;
        log_op(count, is_rename2 ? "rename (options=[NONE])" : each->logged_as, source,
               destination);
    }
    replay("", "expect: [ops.failed == 0, ops.rename2.ok == 1, ops.setOwner.ok == 1]");
    assert_int_equal(query_number("SELECT count(DISTINCT op) FROM ops WHERE outcome = 'ok'"),
                     count);
}

static void paths_are_traced_back_through_renames(void **state)
{
    (void)state;
    log_op(0, "mkdirs", "/was/there", "null");
    log_op(0, "rename", "/was/there", "/now/here");
    log_op(0, "setTimes", "/now/here/either", "null");
    log_op(0, "open", "/now/here/either", "null");
    log_op(0, "rename", "/now/here/other", "/now");
    log_op(0, "append", "//now/other/", "null");
    log_op(0, "rename (options=[OVERWRITE])", "/now/other", "/now/here/either");
    replay("", "");
    assert_rows(OUTCOMES, "ok 7");
}

static void skipped_lines_are_counted_by_reason(void **state)
{
    (void)state;
    log_op(0, "delete", "/a", "null");
    log_op(1, "open", "/a", "null");
    log_as(2, "false", "al", "open", "/b", "null");
    log_op(3, "createSnapshot", "/b", "null");
    log_op(4, "getDelegationToken", "null", "null");
    log_op(5, "open", "/b/.snapshot/s/c", "null");
    log_op(6, "getfileinfo", "/.snapshot", "null");
    log_op(7, "listStatus", "/b/.snapshot/s", "null");
    fputs("\n \n\tat org.example.Trace\n", log_file);
    replay("", "expect: [ops.ok == 3, marks.audit_contradictory == 1, marks.audit_denied == 1,\n"
               "  marks.audit_unsupported == 2, marks.audit_odd_path == 1,\n"
               "  marks.audit_malformed == 1]");
}

static void a_crashed_client_fails_its_ops_and_resumes_at_the_present(void **state)
{
    (void)state;
    for (int second = 0; second < 6; second++)
        log_op(second * 1000, "mkdirs", "/a", "null");
    replay("", "faults: [{at: 500ms, do: pause, node: app, for: 2s},\n"
               "  {at: 2400ms, do: crash, node: app, for: 1s}]");
    assert_rows("SELECT start_us / 1000000, outcome FROM ops ORDER BY 1",
                "0 ok, 1 failed, 2 failed, 4 ok, 5 ok");
}

static void draw_path(rpc_random *random, char *path)
{
    for (int64_t names = 2 + rpc_random_below(random, 3); names > 0; names--) {
        *path++ = '/';
        *path++ = (char)('a' + rpc_random_below(random, 4));
    }
    *path = '\0';
}

/* Random lines contradict each other often. All the others must succeed, however they overlap. */
static void whatever_is_replayed_succeeds_even_through_a_failover(void **state)
{
    (void)state;
    static const char *const commands[] = {
        "open",   "create",   "mkdirs",         "delete", "rename", "rename (options=[NONE])",
        "append", "setTimes", "contentSummary", "create", "mkdirs", "rename (options=[OVERWRITE])"};
    uint64_t seed = 1, last = 20;
    choose_seeds(&seed, &last);
    for (; seed <= last; seed++) {
        rpc_random random = rpc_random_stream(seed, "test", "");
        for (int i = 0; i < 300; i++) {
            char source[16], destination[16];
            draw_path(&random, source);
            draw_path(&random, destination);
            log_as(i / 10, "true", i % 2 ? "al" : "bo",
                   commands[rpc_random_below(&random, RPC_COUNT(commands))], source, destination);
        }
        replay("", seed % 2 ? "" : "faults: {at: 10ms, do: crash, node: nn1}");
        assert_rows("SELECT op_id, op, outcome, error FROM ops WHERE outcome != 'ok'", "");
        assert_between("SELECT count(*) FROM ops", 40, 290);
    }
}

static int make_log(void **state)
{
    (void)state;
    return close(mkstemp(log_path));
}

static int remove_log(void **state)
{
    (void)state;
    return unlink(log_path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_fall_due_at_their_times_in_their_order),
        cmocka_unit_test(only_an_op_that_depends_on_another_waits_for_it),
        cmocka_unit_test(each_user_calls_as_itself_with_or_without_security),
        cmocka_unit_test(every_command_succeeds_on_a_file_or_directory_that_the_log_never_made),
        cmocka_unit_test(paths_are_traced_back_through_renames),
        cmocka_unit_test(skipped_lines_are_counted_by_reason),
        cmocka_unit_test(a_crashed_client_fails_its_ops_and_resumes_at_the_present),
        cmocka_unit_test(whatever_is_replayed_succeeds_even_through_a_failover),
    };
    return cmocka_run_group_tests(tests, make_log, remove_log);
}
