#include "nodes/security/ip_range.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "rpc/address.h"

enum {
    IP_BITS = 32
};

bool ip_range_parse(const char *text, ip_range *range)
{
    char address[INET_ADDRSTRLEN] = "";
    size_t size = strcspn(text, "/");
    uint32_t base;
    if (size >= sizeof address || !rpc_ip_parse(memcpy(address, text, size), &base))
        return false;
    *range = (ip_range){base, IP_BITS};
    if (!text[size])
        return true;
    char *end;
    unsigned long bits = strtoul(text + size + 1, &end, 10);
    range->prefix_bits = (unsigned)bits;
    return isdigit((unsigned char)text[size + 1]) && !*end && bits <= IP_BITS;
}

bool ip_range_includes(ip_range range, uint32_t ip)
{
    return (uint64_t)(range.ip ^ ip) >> (IP_BITS - range.prefix_bits) == 0;
}
