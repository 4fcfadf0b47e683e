#ifndef RPC_ADDRESS_H
#define RPC_ADDRESS_H

#include "rpc/base.h"

#define RPC_LOOPBACK UINT32_C(0x7f000001)

/* IPv4, in host byte order. */
typedef struct rpc_address {
    uint32_t ip;
    uint16_t port;
} rpc_address;

/* One number per address, for comparing and as a map key. */
static inline uint64_t rpc_address_key(rpc_address address)
{
    return (uint64_t)address.ip << 16 | address.port;
}

/* A server's address, and the name that messages and results give it. */
typedef struct rpc_endpoint {
    rpc_address address;
    const char *name;
} rpc_endpoint;

#endif
