/* The parts of audit replay that need no file: the parser of lines, and the fitting of paths. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nodes/client/audit/fit.h"
#include "nodes/client/audit/line.h"
#include "rpc/random.h"
#include "tests/support/testing.h"

#define STAMP "2024-02-29 23:59:58,125 INFO FSNamesystem.audit: "
#define RECORD(ugi, cmd, src, dst, perm)                                                           \
    "allowed=true\tugi=" ugi "\tip=/192.0.2.7\tcmd=" cmd "\tsrc=" src "\tdst=" dst "\tperm=" perm
#define OPEN(ugi, src) STAMP RECORD(ugi, "open", src, "null", "null")
#define RENAME                                                                                     \
    STAMP RECORD("al (auth:SIMPLE)", "rename (options=[OVERWRITE])", "/a b/c", "/d \\u00E9",       \
                 "al:domain users:rwxr-x--T") "\tproto=rpc\tcallerContext=job:1"

static char line[512];

static bool parse(const char *text, audit_record *record)
{
    snprintf(line, sizeof line, "%s", text);
    return audit_parse_line(line, record);
}

static audit_record parsed(const char *text)
{
    audit_record record;
    assert_true(parse(text, &record));
    return record;
}

static void every_field_is_read_with_tabs_or_spaces(void **state)
{
    (void)state;
    char text[] = RENAME;
    for (int pass = 0; pass < 2; pass++) {
        audit_record record = parsed(text);
        assert_int_equal(record.time_ms, INT64_C(1709251198125));
        assert_true(record.allowed && record.has_options && record.overwrites && !record.to_trash);
        assert_string_equal(record.user, "al");
        assert_string_equal(record.address, "/192.0.2.7");
        assert_string_equal(record.command, "rename");
        assert_string_equal(record.source, "/a b/c");
        assert_string_equal(record.destination, "/d \xc3\xa9");
        assert_string_equal(record.group, "domain users");
        assert_int_equal(record.mode, 01750);
        for (char *tab; (tab = strchr(text, '\t'));)
            *tab = ' ';
    }
}

static void the_user_is_the_effective_one_without_host_or_realm(void **state)
{
    (void)state;
    assert_string_equal(parsed(OPEN("nn/h.example@EXAMPLE (auth:KERBEROS)", "/")).user, "nn");
    assert_string_equal(parsed(OPEN("bo@EXAMPLE (auth:KERBEROS)", "/")).user, "bo");
    assert_string_equal(parsed(OPEN("bo (auth:PROXY) via hue/h@X (auth:TOKEN)", "/")).user, "bo");
}

static void paths_are_unescaped(void **state)
{
    (void)state;
    assert_string_equal(parsed(OPEN("a", "/\\u65E5\\uD83D\\uDE00\\\\u0041\\t\\\"")).source,
                        "/\xe6\x97\xa5\xf0\x9f\x98\x80\\u0041\t\"");
    assert_string_equal(parsed(OPEN("a", "/\xd0\xb6\\q\\u0000\\")).source, "/\xd0\xb6\\q\\u0000\\");
    assert_string_equal(parsed(OPEN("a", "/x dst=y")).source, "/x dst=y");
}

static void other_layouts_of_time_are_read(void **state)
{
    (void)state;
    assert_int_equal(parsed("[2024-03-01T00:00:00.007Z] " RECORD("a", "x", "/", "", "")).time_ms,
                     INT64_C(1709251200007));
    assert_int_equal(parsed("nn1 1970/01/02 00:00:01 " RECORD("a", "x", "/", "", "")).time_ms,
                     86401000);
}

static void what_is_not_a_whole_record_is_refused(void **state)
{
    (void)state;
    static const char *const refused[] = {
        "",
        STAMP "Roll Edit Log from 192.0.2.7",
        RECORD("a", "open", "/a", "null", "null"),
        "2024-13-01 00:00:00 " RECORD("a", "open", "/a", "null", "null"),
        STAMP "allowed=true\tugi=a\tip=/192.0.2.7\tcmd=delete\tsrc=/user/al",
        STAMP "allowed=maybe\tugi=a\tip=x\tcmd=open\tsrc=/a\tdst=null\tperm=null",
        OPEN("", "/a"),
        STAMP RECORD("a", "<b>", "/a", "null", "null"),
    };
    audit_record record;
    for (size_t i = 0; i < RPC_COUNT(refused); i++)
        assert_false(parse(refused[i], &record));
}

/* Each text has memory of just its size, so that a sanitizer sees any step beyond it. */
static void damaged_lines_give_fields_within_the_line(void **state)
{
    (void)state;
    static const char bytes[] = "\t \\u0D8:/.(=@\xff";
    rpc_random random = rpc_random_stream(1, "test", "");
    size_t accepted = 0;
    for (int round = 0; round < 20000; round++) {
        size_t length = sizeof RENAME - 1 - (size_t)rpc_random_below(&random, 90);
        char *text = strndup(RENAME, length);
        for (int i = 0; i < 3; i++)
            text[rpc_random_below(&random, (int64_t)length)] =
                bytes[rpc_random_below(&random, sizeof bytes - 1)];
        audit_record record;
        if (audit_parse_line(text, &record)) {
            accepted++;
            assert_true(*record.user && *record.command && record.mode <= 01777);
            assert_in_range(record.destination + strlen(record.destination) - text, 0, length);
            if (fit_tidy_path(record.source, false))
                assert_null(strstr(record.source, "//"));
        }
        free(text);
    }
    assert_in_range(accepted, 1000, 19000);
}

static size_t blocks_held_after(int names)
{
    rpc_heap heap = {0};
    audit_fit *fit = fit_create(&heap, NULL);
    for (int i = 0; i < names; i++) {
        size_t made_bytes;
        snprintf(line, sizeof line, "/tmp/%d", i);
        assert_true(fit_make(fit, line, FIT_FILE, &made_bytes) && fit_delete(fit, line));
    }
    assert_false(fit_need(fit, line, FIT_FILE));
    return rpc_heap_sweep(&heap);
}

static void names_that_come_and_go_take_bounded_memory(void **state)
{
    (void)state;
    assert_int_equal(blocks_held_after(60000), blocks_held_after(90000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_is_read_with_tabs_or_spaces),
        cmocka_unit_test(the_user_is_the_effective_one_without_host_or_realm),
        cmocka_unit_test(paths_are_unescaped),
        cmocka_unit_test(other_layouts_of_time_are_read),
        cmocka_unit_test(what_is_not_a_whole_record_is_refused),
        cmocka_unit_test(damaged_lines_give_fields_within_the_line),
        cmocka_unit_test(names_that_come_and_go_take_bounded_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
