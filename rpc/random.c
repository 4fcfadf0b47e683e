#include "rpc/random.h"

#include <string.h>
#include <uuid.h>
#include <xxhash.h>

rpc_random rpc_random_stream(uint64_t seed, const char *purpose, const char *owner)
{
    uint64_t keyed = XXH3_64bits_withSeed(purpose, strlen(purpose), seed);
    return (rpc_random){XXH3_64bits_withSeed(owner, strlen(owner), keyed)};
}

uint64_t rpc_random_next(rpc_random *random)
{
    uint64_t mixed = random->state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ (mixed >> 31);
}

int64_t rpc_random_below(rpc_random *random, int64_t bound)
{
    if (bound <= 0)
        return 0;
    __extension__ unsigned __int128 wide =
        (unsigned __int128)rpc_random_next(random) * (uint64_t)bound;
    return (int64_t)(wide >> 64);
}

void rpc_random_uuid(rpc_random *random, uint8_t uuid[16])
{
    for (size_t i = 0; i < 16; i++)
        uuid[i] = (uint8_t)rpc_random_next(random);
    uuid[6] = (uuid[6] & 0x0f) | 0x40;
    uuid[8] = (uuid[8] & 0x3f) | 0x80;
}

rpc_uuid_text rpc_random_uuid_text(rpc_random *random)
{
    uuid_t uuid;
    rpc_uuid_text shown;
    rpc_random_uuid(random, uuid);
    uuid_unparse_lower(uuid, shown.text);
    return shown;
}
