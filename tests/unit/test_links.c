/* Random network faults against a model that asks every rule about every packet. */
#include "sim/links.h"
#include "tests/support/testing.h"

enum {
    HOSTS = 6,
    RULES = 8,
    STEPS = 2000,
};

typedef struct modelled {
    sim_rule rule;
    uint32_t sides[HOSTS];
    bool is_in_force;
} modelled;

static void draw_rule(modelled *drawn, size_t index, rpc_heap *heap, rpc_random *random)
{
    rpc_free(drawn->rule.sides.named);
    *drawn = (modelled){.rule = {.kind = FAULT_DELAY,
                                 .oneway = rpc_random_below(random, 2),
                                 .amount = INT64_C(1) << index}};
    for (int round = 0; round < 2; round++) {
        rpc_buffer more = {0};
        for (int64_t left = rpc_random_below(random, 4); left; left--) {
            sim_named named = {(uint32_t)rpc_random_below(random, HOSTS),
                               rpc_random_below(random, 2) ? SIM_SIDE_A : SIM_SIDE_B};
            rpc_buffer_append(&more, heap, &named, sizeof named);
            drawn->sides[named.host] |= named.side;
        }
        sim_sides_add(&drawn->rule.sides, heap, more);
    }
    drawn->rule.sides.others = (uint32_t)rpc_random_below(random, 4);
    for (size_t host = 0; host < HOSTS; host++)
        if (!drawn->sides[host])
            drawn->sides[host] = drawn->rule.sides.others;
}

/* Each rule's delay is a bit of its own, so one that is missed or met twice shows in the sum. */
static int64_t modelled_delay_ns(const modelled *rules, uint32_t from, uint32_t to)
{
    int64_t delay_ns = 0;
    for (const modelled *each = rules; each < rules + RULES && from != to; each++) {
        bool forward = (each->sides[from] & SIM_SIDE_A) && (each->sides[to] & SIM_SIDE_B);
        bool back = (each->sides[to] & SIM_SIDE_A) && (each->sides[from] & SIM_SIDE_B);
        if (each->is_in_force && (forward || (back && !each->rule.oneway)))
            delay_ns += each->rule.amount;
    }
    return delay_ns;
}

static void a_packet_meets_each_rule_that_covers_it_once(void **state)
{
    (void)state;
    rpc_heap heap = {0};
    rpc_random random = rpc_random_stream(1, "links", "");
    sim_links links = {.host_count = HOSTS};
    modelled rules[RULES] = {0};
    for (int step = 0; step < STEPS; step++) {
        size_t index = (size_t)rpc_random_below(&random, RULES);
        bool was_in_force = rules[index].is_in_force;
        if (was_in_force) {
            sim_links_lift(&links, &rules[index].rule);
        } else {
            draw_rule(&rules[index], index, &heap, &random);
            sim_links_impose(&links, &heap, &rules[index].rule);
        }
        rules[index].is_in_force = !was_in_force;
        for (uint32_t pair = 0; pair < HOSTS * HOSTS; pair++) {
            rpc_host from = {.id = pair / HOSTS, .machine = pair / HOSTS};
            rpc_host to = {.id = pair % HOSTS, .machine = pair % HOSTS};
            int64_t delay_ns = modelled_delay_ns(rules, from.id, to.id);
            assert_int_equal(sim_links_transit_ns(&links, &from, &to, 1, 0, &random), delay_ns);
            assert_int_equal(sim_links_have(&links, FAULT_DELAY, &from, &to), delay_ns != 0);
        }
    }
    rpc_heap_sweep(&heap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_packet_meets_each_rule_that_covers_it_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
