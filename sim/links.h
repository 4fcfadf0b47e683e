/* When bytes that one host sends reach another: base latency, and the network faults in force.
 * There is no state for a pair of hosts; each fault is one rule over two sets. */
#ifndef SIM_LINKS_H
#define SIM_LINKS_H

#include "rpc/host.h"
#include "sim/fault.h"
#include "sim/sides.h"

/* Linux's retransmission timers. */
#define SIM_RTO_MIN_NS (200 * RPC_MS)
#define SIM_RTO_SYN_NS RPC_SECOND
#define SIM_RTO_MAX_NS (120 * RPC_SECOND)

typedef struct sim_rule {
    fault_kind kind; /* partition, delay, loss, throttle or reset */
    sim_sides sides;
    bool oneway;    /* only from A to B */
    int64_t amount; /* delay in ns, loss in ppm, or bytes per second */
    rpc_random random;
    int64_t busy_until_ns[2]; /* a throttle is one bottleneck each way */
    uint32_t filed_side;      /* the links know it by the hosts on this side; 0: it is general */
} sim_rule;

typedef struct sim_links {
    int64_t latency_ns; /* one way */
    int64_t jitter_ns;  /* added or taken away, uniformly */
    size_t host_count;  /* with the outside */
    size_t rule_count;
    /* Lists of sim_rule *, so that a packet meets only the rules that concern its two ends. */
    rpc_buffer general;
    rpc_buffer *by_host; /* NULL until the first rule */
} sim_links;

/* `rule` is borrowed until it is lifted, and its sides must not change meanwhile. The lists
 * stay on `heap` until that is swept. */
void sim_links_impose(sim_links *links, rpc_heap *heap, sim_rule *rule);
void sim_links_lift(sim_links *links, const sim_rule *rule);

bool sim_rule_covers(const sim_rule *rule, const rpc_host *from, const rpc_host *to);
/* Whether a rule of `kind` covers this direction. */
bool sim_links_have(const sim_links *links, fault_kind kind, const rpc_host *from,
                    const rpc_host *to);

/* How long `size` bytes that leave now are under way. A lost packet is sent again after `rto_ns`,
 * then twice that, and so on. */
int64_t sim_links_transit_ns(sim_links *links, const rpc_host *from, const rpc_host *to,
                             size_t size, int64_t rto_ns, rpc_random *jitter);

#endif
