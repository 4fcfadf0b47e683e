/* Listening on one of several ports, as Hadoop's Server.bind does with a port range key. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "rpc/server.h"

#define SPACE " \t\r\n"

typedef struct port_range {
    unsigned long first, last;
} port_range;

static bool take_port(const char **text, unsigned long *port)
{
    char *end;
    *text += strspn(*text, SPACE);
    if (!isdigit((unsigned char)**text))
        return false;
    *port = strtoul(*text, &end, 10);
    *text = end + strspn(end, SPACE);
    return *port > 0 && *port <= UINT16_MAX;
}

static const char *skip_commas(const char *text)
{
    return text + strspn(text, SPACE ",");
}

static bool take_range(const char **text, port_range *range)
{
    if (!take_port(text, &range->first))
        return false;
    range->last = range->first;
    if (**text == '-') {
        ++*text;
        if (!take_port(text, &range->last))
            return false;
    }
    bool ends = **text == ',' || !**text;
    *text = skip_commas(*text);
    return ends && range->first <= range->last;
}

bool rpc_server_listen_within(rpc_server *server, rpc_address *address, const char *ranges,
                              rpc_problem *problem)
{
    const char *first = skip_commas(ranges ? ranges : "");
    port_range range;
    for (const char *next = first; *next;)
        if (!take_range(&next, &range))
            return rpc_fail(problem, RPC_EXIT_INPUT,
                            "'%s' is not a list of port ranges such as 50000-50050,50100", ranges);
    if (address->port || !*first)
        return rpc_server_listen(server, address, problem);
    rpc_problem last = {0};
    for (const char *next = first; *next && take_range(&next, &range);) {
        for (unsigned long port = range.first; port <= range.last; port++) {
            rpc_address tried = {address->ip, (uint16_t)port};
            if (rpc_server_listen(server, &tried, &last)) {
                *address = tried;
                return true;
            }
        }
    }
    return rpc_fail(problem, RPC_EXIT_MACHINE, "no port of %s is free: %s", ranges, last.text);
}
