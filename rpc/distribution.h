/* Random lengths of time, drawn with integers alone so that every machine draws the same. */
#ifndef RPC_DISTRIBUTION_H
#define RPC_DISTRIBUTION_H

#include "rpc/random.h"

typedef struct rpc_percentile {
    int64_t share_ppm; /* of draws that are no longer than `time_ns` */
    int64_t time_ns;
} rpc_percentile;

/* Exponential, unless it has percentiles. Those rise from a share of 0 to one of RPC_PPM, and
 * draws are spread evenly between each two. */
typedef struct rpc_distribution {
    int64_t mean_ns;
    const rpc_percentile *percentiles; /* borrowed */
    size_t percentile_count;
} rpc_distribution;

rpc_distribution rpc_distribution_of(const rpc_percentile *percentiles, size_t count);
int64_t rpc_distribution_draw_ns(const rpc_distribution *self, rpc_random *random);
/* At most RPC_NEVER. */
int64_t rpc_exponential_ns(rpc_random *random, int64_t mean_ns);

#endif
