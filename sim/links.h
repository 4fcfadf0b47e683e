/* When bytes that one host sends reach another: base latency, and the network faults in force.
 * There is no state for a pair of hosts; each fault is one rule over two sets. */
#ifndef SIM_LINKS_H
#define SIM_LINKS_H

#include "rpc/host.h"
#include "sim/fault.h"

enum {
    SIM_SIDE_A = 1,
    SIM_SIDE_B = 2
};

/* Linux's retransmission timers. */
#define SIM_RTO_MIN_NS (200 * RPC_MS)
#define SIM_RTO_SYN_NS RPC_SECOND
#define SIM_RTO_MAX_NS (120 * RPC_SECOND)

typedef struct sim_rule {
    fault_kind kind; /* partition, delay, loss, throttle or reset */
    uint8_t *sides;  /* by host id: SIM_SIDE_A, SIM_SIDE_B, both or neither */
    bool oneway;     /* only from A to B */
    int64_t amount;  /* delay in ns, loss in ppm, or bytes per second */
    rpc_random random;
    int64_t busy_until_ns[2]; /* a throttle is one bottleneck each way */
    TAILQ_ENTRY(sim_rule) link;
} sim_rule;

typedef struct sim_links {
    int64_t latency_ns; /* one way */
    int64_t jitter_ns;  /* added or taken away, uniformly */
    TAILQ_HEAD(, sim_rule) rules;
} sim_links;

bool sim_rule_covers(const sim_rule *rule, const rpc_host *from, const rpc_host *to);
/* Whether a rule of `kind` covers this direction. */
bool sim_links_have(const sim_links *links, fault_kind kind, const rpc_host *from,
                    const rpc_host *to);

/* How long `size` bytes that leave now are under way. A lost packet is sent again after `rto_ns`,
 * then twice that, and so on. */
int64_t sim_links_transit_ns(sim_links *links, const rpc_host *from, const rpc_host *to,
                             size_t size, int64_t rto_ns, rpc_random *jitter);

#endif
