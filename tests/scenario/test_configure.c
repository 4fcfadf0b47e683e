/* The fault `configure`. Its refreshes are in test_security.c. */
#include "tests/support/running.h"

static void an_edit_waits_for_a_restart(void **state)
{
    (void)state;
    run_sim("duration: 60s\n"
            "nodes:\n"
            "  nn: {role: namenode, conf: {dfs.permissions.enabled: false}}\n"
            "  app: {role: client, workload: [{op: mkdirs, path: /longish, at: 5s},\n"
            "                                 {op: mkdirs, path: /longest, at: 55s}]}\n"
            "faults:\n"
            "- {at: 1s, do: configure, node: nn, conf: "
            "{dfs.namenode.fs-limits.max-component-length: 6}}\n"
            "- {at: 2s, do: configure, node: nn, users: {alice: ops}}\n"
            "- {at: 10s, do: crash, node: nn, for: 1s}\n");
    assert_rows("select short(error) from ops order by start_us",
                "-, FSLimitException$PathComponentTooLongException");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_edit_waits_for_a_restart)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
