/* Shared by proxy.c, which retries, and the providers, which decide where each try goes. */
#ifndef RPC_PROXY_INTERNAL_H
#define RPC_PROXY_INTERNAL_H

#include "rpc/proxy.h"

typedef struct proxy_provider proxy_provider;

typedef struct invocation {
    rpc_outgoing outgoing;
    rpc_proxy *proxy;
    rpc_done *done;
    void *context;
    rpc_retry_counts counts;
    uint32_t proxy_failovers; /* as it stood when this try began */
    bool failing_over;
    rpc_timer sleep;
    LIST_ENTRY(invocation) link;
    uint8_t request[];
} invocation;

struct rpc_proxy {
    rpc_host *host;
    rpc_client *client;
    uint32_t failovers;
    uint32_t current;
    proxy_provider *provider; /* NULL: every try goes to `current` */
    LIST_HEAD(, invocation) invocations;
    const rpc_proxy_options *options; /* shared, and so without the next two */
    const rpc_caller_context *caller_context;
    rpc_endpoint servers[];
};

/* Begins a block of the host's heap, which the proxy frees. */
struct proxy_provider {
    /* Makes one try, which leads later to rpc_proxy_end_try or rpc_proxy_conclude. */
    void (*route)(proxy_provider *self, invocation *call);
    /* Optional. The proxy has moved on from a server that failed. */
    void (*fail_over)(proxy_provider *self);
    /* Forgets every try. */
    void (*cancel)(proxy_provider *self);
};

/* What follows the failures of one try. Zeroed, it ends the call. */
typedef rpc_retry_action retry_verdict;

/* NULL if its protocol has no such method. */
const rpc_stub *rpc_proxy_stub(const rpc_proxy *proxy, const char *method);
void rpc_proxy_send(rpc_proxy *proxy, size_t server, rpc_outgoing *outgoing);
/* Stops waiting for it, and records that its attempt was interrupted. */
void rpc_proxy_interrupt(rpc_proxy *proxy, rpc_outgoing *outgoing);
/* Adds a failure to the verdict, which keeps the most hopeful decision and the longest delay. */
void rpc_proxy_judge(invocation *call, const rpc_exception *error, retry_verdict *verdict);
/* Ends the call, or tries again, as the verdict says. */
void rpc_proxy_conclude(invocation *call, const void *response, const rpc_exception *error,
                        retry_verdict verdict);
/* Judges and concludes a try that had one outcome. Its context is the invocation. */
rpc_done rpc_proxy_end_try;

#endif
