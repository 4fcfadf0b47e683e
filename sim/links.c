#include "sim/links.h"

#include "sim/pointers.h"

static bool goes_forward(uint32_t from_side, uint32_t to_side)
{
    return (from_side & SIM_SIDE_A) && (to_side & SIM_SIDE_B);
}

bool sim_rule_covers(const sim_rule *rule, const rpc_host *from, const rpc_host *to)
{
    uint32_t from_side = sim_side_of(&rule->sides, from->id),
             to_side = sim_side_of(&rule->sides, to->id);
    if (from->machine == to->machine && from_side == to_side)
        return false;
    return goes_forward(from_side, to_side) || (!rule->oneway && goes_forward(to_side, from_side));
}

/* Every link that a rule covers has an end on each side, so either side will do if all its hosts
 * are named. The better one keeps the lists short: in "master | worker", the worker. */
static uint32_t side_to_file_by(const sim_links *links, const sim_sides *sides)
{
    if (sides->others)
        return (SIM_SIDE_A | SIM_SIDE_B) & ~sides->others;
    size_t load[(SIM_SIDE_A | SIM_SIDE_B) + 1] = {0};
    for (size_t i = 0; i < sides->count; i++)
        load[sides->named[i].side] +=
            sizeof(sim_rule *) + links->by_host[sides->named[i].host].size;
    return load[SIM_SIDE_A] <= load[SIM_SIDE_B] ? SIM_SIDE_A : SIM_SIDE_B;
}

void sim_links_impose(sim_links *links, rpc_heap *heap, sim_rule *rule)
{
    if (!links->by_host)
        links->by_host = rpc_alloc(heap, links->host_count * sizeof *links->by_host);
    links->rule_count++;
    rule->filed_side = side_to_file_by(links, &rule->sides);
    if (!rule->filed_side)
        sim_pointers_add(&links->general, heap, rule);
    for (size_t i = 0; i < rule->sides.count; i++)
        if (rule->sides.named[i].side & rule->filed_side)
            sim_pointers_add(&links->by_host[rule->sides.named[i].host], heap, rule);
}

void sim_links_lift(sim_links *links, const sim_rule *rule)
{
    links->rule_count--;
    if (!rule->filed_side)
        sim_pointers_remove(&links->general, rule);
    for (size_t i = 0; i < rule->sides.count; i++)
        if (rule->sides.named[i].side & rule->filed_side)
            sim_pointers_remove(&links->by_host[rule->sides.named[i].host], rule);
}

typedef struct rule_search {
    const rpc_host *from, *to;
    const rpc_buffer *lists[3]; /* general, the sender's and the receiver's */
    size_t list, position;
} rule_search;

static rule_search search_rules(const sim_links *links, const rpc_host *from, const rpc_host *to)
{
    return (rule_search){
        from, to, {&links->general, &links->by_host[from->id], &links->by_host[to->id]}, 0, 0};
}

/* Gives each rule that covers the link once, and then NULL. */
static sim_rule *next_rule(rule_search *search)
{
    for (; search->list < RPC_COUNT(search->lists); search->list++, search->position = 0) {
        const rpc_buffer *list = search->lists[search->list];
        bool is_receivers = search->list == RPC_COUNT(search->lists) - 1;
        while (search->position < sim_pointers_count(list)) {
            sim_rule *rule = sim_pointers_at(list, search->position++);
            bool was_met =
                is_receivers && sim_side_of(&rule->sides, search->from->id) & rule->filed_side;
            if (!was_met && sim_rule_covers(rule, search->from, search->to))
                return rule;
        }
    }
    return NULL;
}

bool sim_links_have(const sim_links *links, fault_kind kind, const rpc_host *from,
                    const rpc_host *to)
{
    if (!links->rule_count)
        return false;
    rule_search search = search_rules(links, from, to);
    for (const sim_rule *rule; (rule = next_rule(&search));)
        if (rule->kind == kind)
            return true;
    return false;
}

static int64_t retransmission_ns(sim_rule *rule, int64_t rto_ns)
{
    int64_t total_ns = 0;
    for (; rpc_random_below(&rule->random, RPC_PPM) < rule->amount && total_ns < RPC_HOUR;
         rto_ns = RPC_MIN(2 * rto_ns, SIM_RTO_MAX_NS))
        total_ns += rto_ns;
    return total_ns;
}

static int64_t queueing_ns(sim_rule *rule, const rpc_host *from, const rpc_host *to, size_t size)
{
    bool is_forward =
        goes_forward(sim_side_of(&rule->sides, from->id), sim_side_of(&rule->sides, to->id));
    int64_t *busy_until_ns = &rule->busy_until_ns[is_forward];
    int64_t now_ns = rpc_now_ns(from);
    int64_t sending_ns = RPC_MIN((int64_t)size * RPC_SECOND / rule->amount, RPC_NEVER);
    *busy_until_ns = RPC_MIN(RPC_MAX(*busy_until_ns, now_ns) + sending_ns, RPC_NEVER);
    return *busy_until_ns - now_ns;
}

int64_t sim_links_transit_ns(sim_links *links, const rpc_host *from, const rpc_host *to,
                             size_t size, int64_t rto_ns, rpc_random *jitter)
{
    int64_t transit_ns = 0;
    if (from->machine != to->machine) {
        transit_ns = links->latency_ns - links->jitter_ns +
                     rpc_random_below(jitter, 2 * links->jitter_ns + 1);
        transit_ns = RPC_MAX(transit_ns, 0);
    }
    if (!links->rule_count)
        return transit_ns;
    rule_search search = search_rules(links, from, to);
    for (sim_rule *rule; (rule = next_rule(&search));) {
        if (rule->kind == FAULT_DELAY)
            transit_ns += rule->amount;
        else if (rule->kind == FAULT_LOSS)
            transit_ns += retransmission_ns(rule, rto_ns);
        else if (rule->kind == FAULT_THROTTLE)
            transit_ns += queueing_ns(rule, from, to, size);
        transit_ns = RPC_MIN(transit_ns, RPC_NEVER);
    }
    return transit_ns;
}
