/* An IPv4 address, or a range of them in CIDR notation. */
#ifndef NODES_SECURITY_IP_RANGE_H
#define NODES_SECURITY_IP_RANGE_H

#include "rpc/base.h"

typedef struct ip_range {
    uint32_t ip;
    unsigned prefix_bits;
} ip_range;

bool ip_range_parse(const char *text, ip_range *range);
bool ip_range_includes(ip_range range, uint32_t ip);

#endif
