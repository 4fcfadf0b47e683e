/* What the indexes that keep large scenarios quick must still find, and a clock that stands still.
 */
#include "sim/network.h"
#include "tests/support/running.h"

static void users_are_found_in_whatever_order_they_are_listed(void **state)
{
    (void)state;
    run_sim("duration: 2s\n"
            "users: {zed: [staff], yan: [guests], mia: [staff], amy: [staff]}\n"
            "files: [{path: /team/, group: staff, mode: 770}]\n"
            "nodes:\n"
            "  nn: {role: namenode}\n"
            "  z: {role: client, user: zed, workload: &work {op: mkdirs, path: /team/x, at: 1s}}\n"
            "  y: {role: client, user: yan, workload: *work}\n"
            "  a: {role: client, user: amy, workload: *work}\n"
            "expect: [z.ops.ok == 1, y.ops.failed == 1, A.ops.mkdirs.ok == 1]");
}

typedef struct ticker {
    rpc_loop *loop;
    int64_t ticks, ticks_per_ns;
} ticker;

static void tick(void *context)
{
    ticker *self = context;
    rpc_loop_at(self->loop, ++self->ticks / self->ticks_per_ns, tick, self);
}

static bool stalls_within_3_ns(int64_t ticks_per_ns)
{
    rpc_heap heap = {0};
    ticker clock = {rpc_loop_create(&heap, 1), 0, ticks_per_ns};
    sim_network *network = sim_network_simulated(clock.loop, 0);
    tick(&clock);
    sim_network_run(network, 2);
    bool stood_still = network->stood_still;
    sim_network_destroy(network);
    rpc_loop_destroy(clock.loop);
    return stood_still;
}

static void only_a_clock_that_stands_still_is_stopped(void **state)
{
    (void)state;
    assert_true(stalls_within_3_ns(INT64_MAX));
    assert_false(stalls_within_3_ns(700000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(users_are_found_in_whatever_order_they_are_listed),
        cmocka_unit_test(only_a_clock_that_stands_still_is_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
