#include "sim/links.h"

static bool goes_forward(const sim_rule *rule, const rpc_host *from, const rpc_host *to)
{
    return (rule->sides[from->id] & SIM_SIDE_A) && (rule->sides[to->id] & SIM_SIDE_B);
}

bool sim_rule_covers(const sim_rule *rule, const rpc_host *from, const rpc_host *to)
{
    if (from->machine == to->machine && rule->sides[from->id] == rule->sides[to->id])
        return false;
    return goes_forward(rule, from, to) || (!rule->oneway && goes_forward(rule, to, from));
}

bool sim_links_have(const sim_links *links, fault_kind kind, const rpc_host *from,
                    const rpc_host *to)
{
    const sim_rule *rule;
    TAILQ_FOREACH(rule, &links->rules, link)
        if (rule->kind == kind && sim_rule_covers(rule, from, to))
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
    int64_t *busy_until_ns = &rule->busy_until_ns[goes_forward(rule, from, to)];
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
    sim_rule *rule;
    TAILQ_FOREACH(rule, &links->rules, link) {
        if (!sim_rule_covers(rule, from, to))
            continue;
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
