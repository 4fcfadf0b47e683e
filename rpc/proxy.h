/* Calls by method name, with retries and failover: Hadoop's RetryInvocationHandler over a
 * DefaultFailoverProxyProvider (one server) or a ConfiguredFailoverProxyProvider (several). */
#ifndef RPC_PROXY_H
#define RPC_PROXY_H

#include "rpc/client.h"

typedef struct rpc_proxy rpc_proxy;

typedef struct rpc_method_policy {
    const char *method;
    rpc_retry_policy policy;
} rpc_method_policy;

typedef struct rpc_proxy_options {
    const rpc_protocol *protocol;
    const rpc_endpoint *servers; /* copied; tried in turn, staying with the one that works */
    size_t server_count;
    bool shuffle;
    /* HDFS keeps a call's id and raises its retry count. YARN takes a new id for every try. */
    bool renumbers_retries;
    rpc_connection_options connection;
    rpc_retry_policy policy;
    const rpc_method_policy *method_policies; /* borrowed; these win over `policy` */
    size_t method_policy_count;
    /* NULL, or borrowed until the calls that carry it end. */
    const rpc_caller_context *caller_context;
} rpc_proxy_options;

/* Hadoop's defaults for a connection, with no retry of calls. */
rpc_proxy_options rpc_proxy_defaults(const rpc_protocol *protocol, const char *user);

rpc_proxy *rpc_proxy_create(rpc_client *client, const rpc_proxy_options *options);
/* For the calls that are made from now on. */
void rpc_proxy_set_caller_context(rpc_proxy *proxy, const rpc_caller_context *caller);
/* Forgets the calls that are under way; no callback follows. */
void rpc_proxy_cancel(rpc_proxy *proxy);
/* Cancels and frees. NULL is allowed. */
void rpc_proxy_destroy(rpc_proxy *proxy);

/* `request` is encoded at once, so it can live on the stack. `done` runs later, exactly once. */
void rpc_call(rpc_proxy *proxy, const char *method, const void *request, rpc_done *done,
              void *context);
/* The same, with the attempts recorded under `op`. */
void rpc_call_for(rpc_op *op, rpc_proxy *proxy, const char *method, const void *request,
                  rpc_done *done, void *context);

/* For a call whose outcome does not matter. */
rpc_done rpc_ignore_reply;

#endif
