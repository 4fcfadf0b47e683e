#include "rpc/proxy.h"

#include <assert.h>
#include <string.h>

#include "rpc/marks.h"

typedef struct invocation {
    rpc_outgoing outgoing;
    rpc_proxy *proxy;
    rpc_done *done;
    void *context;
    rpc_retry_counts counts;
    uint64_t proxy_failovers; /* as it stood when this try began */
    bool failing_over;
    rpc_timer sleep;
    LIST_ENTRY(invocation) link;
    uint8_t request[];
} invocation;

struct rpc_proxy {
    rpc_host *host;
    rpc_client *client;
    const rpc_binding *binding;
    uint64_t failovers;
    size_t current;
    LIST_HEAD(, invocation) invocations;
    rpc_proxy_options options;
    rpc_endpoint servers[];
};

static void attempt(invocation *call)
{
    rpc_proxy *proxy = call->proxy;
    if (!proxy->options.renumbers_retries)
        call->outgoing.retry_count = call->counts.retries;
    else if (call->counts.retries)
        call->outgoing.call_id = rpc_next_call_id(proxy->host);
    call->proxy_failovers = proxy->failovers;
    rpc_client_send(proxy->client, &proxy->servers[proxy->current], &proxy->options.connection,
                    &call->outgoing);
}

static void retry(void *context)
{
    invocation *call = context;
    rpc_proxy *proxy = call->proxy;
    call->counts.retries++;
    call->counts.failovers += call->failing_over;
    /* Of all the calls that saw one server fail, only the first moves the proxy on. */
    if (call->failing_over && call->proxy_failovers == proxy->failovers) {
        proxy->failovers++;
        proxy->current = (proxy->current + 1) % proxy->options.server_count;
        rpc_mark(proxy->host, RPC_MARK_PROXY_FAILOVER);
    }
    attempt(call);
}

static const rpc_retry_policy *policy_for(const rpc_proxy_options *options,
                                          const rpc_method *method)
{
    for (size_t i = 0; i < options->method_policy_count; i++)
        if (strcmp(options->method_policies[i].method, method->name) == 0)
            return &options->method_policies[i].policy;
    return &options->policy;
}

static void on_attempt_done(void *context, const void *response, const rpc_exception *error)
{
    invocation *call = context;
    rpc_proxy *proxy = call->proxy;
    if (error) {
        const rpc_method *method = call->outgoing.stub->method;
        rpc_retry_action action =
            rpc_retry_decide(policy_for(&proxy->options, method), error, call->counts,
                             method->marking, &proxy->host->random);
        if (action.decision != RPC_ACTION_FAIL) {
            call->failing_over = action.decision == RPC_ACTION_FAIL_OVER;
            rpc_log(proxy->host, RPC_LOG_INFO, "%s got %s; %s in %lld ms", method->name,
                    error->class_name, call->failing_over ? "failing over" : "retrying",
                    (long long)(action.delay_ns / RPC_MS));
            rpc_timer_start(proxy->host, &call->sleep, action.delay_ns, retry, call);
            return;
        }
    }
    rpc_done *done = call->done;
    context = call->context;
    LIST_REMOVE(call, link);
    rpc_free(call);
    done(context, response, error);
}

void rpc_call_for(rpc_op *op, rpc_proxy *proxy, const char *method, const void *request,
                  rpc_done *done, void *context)
{
    const rpc_stub *stub = rpc_binding_find(proxy->binding, method);
    assert(stub && stub->types->input == ((const ProtobufCMessage *)request)->descriptor);
    size_t size = protobuf_c_message_get_packed_size(request);
    invocation *call = rpc_resize(&proxy->host->heap, NULL, sizeof *call + size);
    *call = (invocation){
        .outgoing = {.stub = stub,
                     .request = {call->request, size},
                     .call_id = rpc_next_call_id(proxy->host),
                     .op = op,
                     .done = on_attempt_done,
                     .context = call},
        .proxy = proxy,
        .done = done,
        .context = context,
    };
    protobuf_c_message_pack(request, call->request);
    LIST_INSERT_HEAD(&proxy->invocations, call, link);
    attempt(call);
}

void rpc_call(rpc_proxy *proxy, const char *method, const void *request, rpc_done *done,
              void *context)
{
    rpc_call_for(NULL, proxy, method, request, done, context);
}

void rpc_ignore_reply(void *context, const void *response, const rpc_exception *error)
{
    (void)context, (void)response, (void)error;
}

rpc_proxy_options rpc_proxy_defaults(const rpc_protocol *protocol, const char *user)
{
    return (rpc_proxy_options){
        .protocol = protocol,
        .connection =
            {
                .user = user,
                .rpc_timeout_ns = 2 * RPC_MINUTE,
                .ping = true,
                .ping_interval_ns = RPC_MINUTE,
                .max_idle_ns = 10 * RPC_SECOND,
                .max_response_bytes = 128 << 20,
                .connect_timeout_ns = 20 * RPC_SECOND,
                .connect_timeout_retries = 45,
                .connect_policy = {.kind = RPC_RETRY_FIXED,
                                   .max_retries = 10,
                                   .sleep_ns = RPC_SECOND},
            },
    };
}

rpc_proxy *rpc_proxy_create(rpc_client *client, const rpc_proxy_options *options)
{
    assert(options->server_count > 0);
    rpc_host *host = rpc_client_host(client);
    rpc_proxy *proxy =
        rpc_alloc(&host->heap, sizeof *proxy + options->server_count * sizeof(rpc_endpoint));
    proxy->host = host;
    proxy->client = client;
    proxy->binding = rpc_bind(host->loop, options->protocol);
    proxy->options = *options;
    proxy->options.servers = proxy->servers;
    for (size_t i = 0; i < options->server_count; i++) {
        size_t place =
            options->shuffle ? (size_t)rpc_random_below(&host->random, (int64_t)i + 1) : i;
        proxy->servers[i] = proxy->servers[place];
        proxy->servers[place] = options->servers[i];
    }
    return proxy;
}

void rpc_proxy_cancel(rpc_proxy *proxy)
{
    for (invocation *call; (call = LIST_FIRST(&proxy->invocations));) {
        rpc_client_abandon(&call->outgoing);
        rpc_timer_stop(proxy->host, &call->sleep);
        LIST_REMOVE(call, link);
        rpc_free(call);
    }
}

void rpc_proxy_destroy(rpc_proxy *proxy)
{
    if (proxy)
        rpc_proxy_cancel(proxy);
    rpc_free(proxy);
}
