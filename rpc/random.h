/* Seeded random streams (SplitMix64). Each is keyed by seed, purpose and owner, so that drawing
 * from one never shifts another. */
#ifndef RPC_RANDOM_H
#define RPC_RANDOM_H

#include "rpc/base.h"

typedef struct rpc_random {
    uint64_t state;
} rpc_random;

rpc_random rpc_random_stream(uint64_t seed, const char *purpose, const char *owner);
uint64_t rpc_random_next(rpc_random *random);
/* Uniform in [0, bound); 0 if `bound` is not positive. */
int64_t rpc_random_below(rpc_random *random, int64_t bound);
/* A version 4 UUID. */
void rpc_random_uuid(rpc_random *random, uint8_t uuid[16]);

typedef struct rpc_uuid_text {
    char text[37];
} rpc_uuid_text;

rpc_uuid_text rpc_random_uuid_text(rpc_random *random);

#endif
