/* Over seeds, a fault at one time must meet every point of the cycles that detect it. */
#include "tests/support/running.h"

enum {
    SEEDS = 24
};

typedef struct spread {
    int64_t least_ms, mean_ms, most_ms;
} spread;

static spread over_seeds(const char *yaml, const char *delay_us_sql)
{
    spread seen = {.least_ms = INT64_MAX};
    int64_t total_ms = 0;
    for (int seed = 1; seed <= SEEDS; seed++) {
        run_sim("seed: %d\n%s", seed, yaml);
        int64_t delay_ms = query_number(delay_us_sql) / 1000;
        seen.least_ms = RPC_MIN(seen.least_ms, delay_ms);
        seen.most_ms = RPC_MAX(seen.most_ms, delay_ms);
        total_ms += delay_ms;
    }
    seen.mean_ms = total_ms / SEEDS;
    return seen;
}

/* The bounds of each mean are three standard errors from its true value. */
#define FAILOVER "SELECT max(at_us) - 4000000 FROM transitions WHERE state = 'active'"

/* Silent for 630 s, less part of a heartbeat's 3 s, and then up to 300 s until a scan. */
static void a_dead_datanode_waits_for_any_part_of_a_scan(void **state)
{
    (void)state;
    spread seen = over_seeds("duration: 16m\n"
                             "nodes: {nn: {role: namenode}, dn: {role: datanode}}\n"
                             "faults: [{at: 4s, do: crash, node: dn}]\n",
                             "SELECT at_us - 4000000 FROM events WHERE text = 'declared dn1 dead'");
    assert_in_range(seen.least_ms, 627000, 690000);
    assert_in_range(seen.most_ms, 870000, 930000);
    assert_in_range(seen.mean_ms, 778500 - 53000, 778500 + 53000);
}

/* Up to 1 s until a health check, and 1 s for the fencer's second connect. */
static void a_crashed_namenode_waits_for_any_part_of_a_health_check(void **state)
{
    (void)state;
    spread seen = over_seeds("duration: 8s\n"
                             "nodes: {nn: {role: namenode, count: 2}}\n"
                             "faults: [{at: 4s, do: crash, node: nn1}]\n",
                             FAILOVER);
    assert_in_range(seen.least_ms, 1000, 1250);
    assert_in_range(seen.most_ms, 1800, 2050);
    assert_in_range(seen.mean_ms, 1520 - 180, 1520 + 180);
}

/* The session's 10 s run from its last ping, up to 3.33 s ago, and end on a tick, up to 2 s on. */
static void a_session_ends_at_any_part_of_a_ping_and_a_tick(void **state)
{
    (void)state;
    spread seen = over_seeds("duration: 18s\n"
                             "nodes: {rm: {role: resourcemanager, count: 2}}\n"
                             "faults: [{at: 4s, do: crash, node: rm1}]\n",
                             FAILOVER);
    assert_in_range(seen.least_ms, 6660, 8300);
    assert_in_range(seen.most_ms, 10400, 12050);
    assert_in_range(seen.mean_ms, 9350 - 690, 9350 + 690);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dead_datanode_waits_for_any_part_of_a_scan),
        cmocka_unit_test(a_crashed_namenode_waits_for_any_part_of_a_health_check),
        cmocka_unit_test(a_session_ends_at_any_part_of_a_ping_and_a_tick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
