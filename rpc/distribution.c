#include "rpc/distribution.h"

__extension__ typedef unsigned __int128 wide;

/* Von Neumann's method, which needs no logarithm: a fraction x begins a falling run of odd length
 * with probability e^-x. If it does, it is the draw's fraction; if not, the draw is 1 longer. */
int64_t rpc_exponential_ns(rpc_random *random, int64_t mean_ns)
{
    for (wide whole_ns = 0;; whole_ns += (uint64_t)mean_ns) {
        uint64_t fraction = rpc_random_next(random);
        bool is_odd = true;
        for (uint64_t last = fraction, next; (next = rpc_random_next(random)) < last; last = next)
            is_odd = !is_odd;
        if (is_odd) {
            wide drawn_ns =
                whole_ns + (((wide)fraction * (uint64_t)mean_ns + UINT64_MAX / 2) >> 64);
            return (int64_t)RPC_MIN(drawn_ns, (wide)RPC_NEVER);
        }
    }
}

rpc_distribution rpc_distribution_of(const rpc_percentile *percentiles, size_t count)
{
    wide sum = 0;
    for (const rpc_percentile *low = percentiles; low + 1 < percentiles + count; low++)
        sum += (wide)(low[1].share_ppm - low->share_ppm) * (wide)(low[1].time_ns + low->time_ns);
    return (rpc_distribution){(int64_t)(sum / (wide)RPC_PPM / 2), percentiles, count};
}

int64_t rpc_distribution_draw_ns(const rpc_distribution *self, rpc_random *random)
{
    const rpc_percentile *low = self->percentiles;
    if (!low)
        return rpc_exponential_ns(random, self->mean_ns);
    for (int64_t share_ppm = rpc_random_below(random, RPC_PPM); low[1].share_ppm <= share_ppm;)
        low++;
    return low->time_ns + rpc_random_below(random, low[1].time_ns - low->time_ns + 1);
}
