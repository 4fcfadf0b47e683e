/* Units and small helpers that every layer shares. Times are integer nanoseconds. */
#ifndef RPC_BASE_H
#define RPC_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RPC_US INT64_C(1000)
#define RPC_MS (1000 * RPC_US)
#define RPC_SECOND (1000 * RPC_MS)
#define RPC_MINUTE (60 * RPC_SECOND)
#define RPC_HOUR (60 * RPC_MINUTE)
/* Later than any run ends (about 73 years), and small enough that sums of two do not overflow. */
#define RPC_NEVER (INT64_MAX / 4)

/* Fractions are parts per million, so that runs need no floating point. */
#define RPC_PPM INT64_C(1000000)

#define RPC_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define RPC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define RPC_MAX(a, b) ((a) > (b) ? (a) : (b))
#define RPC_OWNER(pointer, type, member)                                                           \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define RPC_PRINTF(format_index, first_argument)                                                   \
    __attribute__((format(printf, format_index, first_argument)))

/* Starts to bring memory into the cache. Any address is safe. */
static inline void rpc_prefetch(const void *memory, size_t size)
{
    if (!memory)
        return;
#pragma GCC unroll 16
    for (size_t offset = 0; offset < size + 63; offset += 64)
        __builtin_prefetch((const char *)memory + offset);
}

/* `value` times a fraction in parts per million, at most RPC_NEVER. */
static inline int64_t rpc_scale(int64_t value, int64_t ppm)
{
    __extension__ __int128 scaled = (__int128)value * ppm / RPC_PPM;
    return scaled > RPC_NEVER ? RPC_NEVER : (int64_t)scaled;
}

#endif
