/* Other ways for a proxy to choose among its servers than trying them in turn. Give a proxy at most
 * one, before its first call; it is freed with the proxy. */
#ifndef RPC_PROVIDERS_H
#define RPC_PROVIDERS_H

#include "rpc/proxy.h"

/* Hadoop's RequestHedgingProxyProvider. The first call, and the first after each failover, goes to
 * all the servers at once, but for the one that has just failed. The first to succeed gets the
 * calls that follow. */
void rpc_proxy_hedge(rpc_proxy *proxy);

typedef struct rpc_observer_reads {
    bool (*is_read)(const rpc_method *method);
    /* Methods whose requests are empty: one that only the active answers, and one that asks a
     * server for its role. The names are borrowed. */
    const char *sync_method, *role_method;
    bool (*says_observer)(const void *role_response);
    int64_t sync_period_ns;   /* negative: sync only before the first read; 0: before each */
    int64_t probe_period_ns;  /* how long reads stay with the active after a search in vain */
    int64_t probe_timeout_ns; /* 0: none */
} rpc_observer_reads;

/* Hadoop's ObserverReadProxyProvider. Reads go to an observer if there is one, and all else to the
 * active. Calls carry the highest state id that the proxy has seen (rpc/alignment.h). */
void rpc_proxy_read_from_observers(rpc_proxy *proxy, const rpc_observer_reads *options);

#endif
