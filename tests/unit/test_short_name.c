#include "nodes/security/short_name.h"
#include "tests/support/testing.h"

#define SITE_RULES                                                                                 \
    "\n  RULE:[1:$1@$0](ambari-qa@EX.COM)s/.*/smoke/\n"                                            \
    "  RULE:[2:$1@$0]([nd]n@EX.COM)s/.*/hdfs/ RULE:[1:$1@$0](.*@AD.COM)s/@.*///L\r\n"              \
    "  RULE:[2:$1;$2](.*;root)s/(.*);root/$1-admin/ RULE:[1:$1](a.b.c)s/\\./_/g\n"                 \
    "  RULE:[1:$1@$0](u\\d+@\\QQ.COM\\E$)s/@\\QQ.COM\\E$//\n"                                      \
    "  RULE:[1:$1@$0](.*@KEPT.COM) DEFAULT\n"

static void the_first_rule_that_applies_gives_the_name(void **state)
{
    (void)state;
    static const struct {
        const char *principal, *user;
    } cases[] = {
        {"alice", "alice"},
        {"alice@EX.COM", "alice"},
        {"rm/host@EX.COM", "rm"},
        {"ambari-qa@EX.COM", "smoke"},
        {"nn/host@EX.COM", "hdfs"},
        {"dn/host@EX.COM", "hdfs"},
        {"ann/host@EX.COM", "ann"},
        {"Bob@AD.COM", "bob"},
        {"joe/root@FAR.COM", "joe-admin"},
        {"a.b.c@FAR.COM", "a_b_c"},
        {"u12@Q.COM", "u12"},
        {"u12@QxCOM", "(refused)"},
        {"udd@Q.COM", "(refused)"},
        {"eve@FAR.COM", "(refused)"},
        {"eve@KEPT.COM", "(refused)"},
    };
    static rpc_arena arena;
    for (size_t i = 0; i < RPC_COUNT(cases); i++) {
        const char *user = short_name_of(&arena, SITE_RULES, "EX.COM", cases[i].principal);
        assert_string_equal(user ? user : "(refused)", cases[i].user);
        rpc_arena_reset(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_rule_that_applies_gives_the_name)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
