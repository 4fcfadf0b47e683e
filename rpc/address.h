#ifndef RPC_ADDRESS_H
#define RPC_ADDRESS_H

#include <arpa/inet.h>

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

typedef struct rpc_dotted_ip {
    char text[INET_ADDRSTRLEN];
} rpc_dotted_ip;

static inline rpc_dotted_ip rpc_ip_text(uint32_t ip)
{
    rpc_dotted_ip shown;
    inet_ntop(AF_INET, &(struct in_addr){htonl(ip)}, shown.text, sizeof shown.text);
    return shown;
}

/* Takes four decimal numbers between dots. Otherwise it is false, and leaves `ip` alone. */
static inline bool rpc_ip_parse(const char *text, uint32_t *ip)
{
    struct in_addr parsed;
    if (inet_pton(AF_INET, text, &parsed) != 1)
        return false;
    *ip = ntohl(parsed.s_addr);
    return true;
}

/* A server's address, and the name that messages and results give it. */
typedef struct rpc_endpoint {
    rpc_address address;
    const char *name;
} rpc_endpoint;

#endif
