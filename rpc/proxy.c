#include <assert.h>
#include <string.h>

#include "rpc/engine.h"
#include "rpc/marks.h"
#include "rpc/proxy_internal.h"
#include "rpc/shared.h"

const rpc_stub *rpc_proxy_stub(const rpc_proxy *proxy, const char *method)
{
    rpc_loop *loop = proxy->host->loop;
    const rpc_protocol *protocol = proxy->options->protocol;
    const rpc_stub *last = loop->last_stub;
    if (!last || last->protocol != protocol || strcmp(last->method->name, method) != 0)
        loop->last_stub = rpc_binding_find(rpc_bind(loop, protocol), method);
    return loop->last_stub;
}

void rpc_proxy_send(rpc_proxy *proxy, size_t server, rpc_outgoing *outgoing)
{
    rpc_client_send(proxy->client, &proxy->servers[server], &proxy->options->connection, outgoing);
}

void rpc_proxy_interrupt(rpc_proxy *proxy, rpc_outgoing *outgoing)
{
    static const rpc_exception interrupted = {"java.io.InterruptedIOException",
                                              "the caller stopped waiting", false};
    rpc_recorder *recorder = proxy->host->loop->recorder;
    if (outgoing->op && outgoing->attempting)
        recorder->attempt_ended(recorder, outgoing->op, &interrupted);
    rpc_client_abandon(outgoing);
}

static void attempt(invocation *call)
{
    rpc_proxy *proxy = call->proxy;
    if (!proxy->options->renumbers_retries)
        call->outgoing.retry_count = call->counts.retries;
    else if (call->counts.retries)
        call->outgoing.call_id = rpc_next_call_id(proxy->host);
    call->proxy_failovers = proxy->failovers;
    if (proxy->provider)
        proxy->provider->route(proxy->provider, call);
    else
        rpc_proxy_send(proxy, proxy->current, &call->outgoing);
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
        proxy->current = (uint32_t)((proxy->current + 1) % proxy->options->server_count);
        if (proxy->provider && proxy->provider->fail_over)
            proxy->provider->fail_over(proxy->provider);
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

void rpc_proxy_judge(invocation *call, const rpc_exception *error, retry_verdict *verdict)
{
    const rpc_method *method = call->outgoing.stub->method;
    rpc_retry_action action =
        rpc_retry_decide(policy_for(call->proxy->options, method), error, call->counts,
                         method->marking, &call->proxy->host->random);
    verdict->decision = RPC_MAX(verdict->decision, action.decision);
    verdict->delay_ns = RPC_MAX(verdict->delay_ns, action.delay_ns);
}

void rpc_proxy_conclude(invocation *call, const void *response, const rpc_exception *error,
                        retry_verdict verdict)
{
    rpc_host *host = call->proxy->host;
    if (error && verdict.decision != RPC_ACTION_FAIL) {
        call->failing_over = verdict.decision == RPC_ACTION_FAIL_OVER;
        rpc_log(host, RPC_LOG_INFO, "%s got %s; %s in %lld ms", call->outgoing.stub->method->name,
                error->class_name, call->failing_over ? "failing over" : "retrying",
                (long long)(verdict.delay_ns / RPC_MS));
        rpc_timer_start(host, &call->sleep, verdict.delay_ns, retry, call);
        return;
    }
    rpc_done *done = call->done;
    void *context = call->context;
    LIST_REMOVE(call, link);
    rpc_free(call);
    done(context, response, error);
}

void rpc_proxy_end_try(void *context, const void *response, const rpc_exception *error)
{
    retry_verdict verdict = {0};
    if (error)
        rpc_proxy_judge(context, error, &verdict);
    rpc_proxy_conclude(context, response, error, verdict);
}

static void refuse_request(void *call)
{
    static const rpc_exception error = {
        RPC_IO_EXCEPTION, "the request cannot be written as its declared types", false};
    rpc_proxy_conclude(call, NULL, &error, (retry_verdict){0});
}

void rpc_call_for(rpc_op *op, rpc_proxy *proxy, const char *method, const void *request,
                  rpc_done *done, void *context)
{
    const rpc_stub *stub = rpc_proxy_stub(proxy, method);
    assert(stub && "the protocol's table has no such method");
    size_t size = stub->engine->pack_request(stub, request, NULL);
    bool encodable = size != RPC_UNENCODABLE;
    size = encodable ? size : 0;
    invocation *call = rpc_resize(&proxy->host->heap, NULL, sizeof *call + size);
    *call = (invocation){
        .outgoing = {.stub = stub,
                     .request = {call->request, size},
                     .call_id = rpc_next_call_id(proxy->host),
                     .op = op,
                     .caller = proxy->caller_context,
                     .done = rpc_proxy_end_try,
                     .context = call},
        .proxy = proxy,
        .done = done,
        .context = context,
    };
    LIST_INSERT_HEAD(&proxy->invocations, call, link);
    if (!encodable) {
        rpc_timer_start(proxy->host, &call->sleep, 0, refuse_request, call);
        return;
    }
    stub->engine->pack_request(stub, request, call->request);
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
    proxy->caller_context = options->caller_context;
    rpc_proxy_options common = *options;
    common.servers = NULL;
    common.caller_context = NULL;
    proxy->options = rpc_share(host->loop, &common, sizeof common);
    for (size_t i = 0; i < options->server_count; i++) {
        size_t place =
            options->shuffle ? (size_t)rpc_random_below(&host->random, (int64_t)i + 1) : i;
        proxy->servers[i] = proxy->servers[place];
        proxy->servers[place] = options->servers[i];
    }
    return proxy;
}

void rpc_proxy_set_caller_context(rpc_proxy *proxy, const rpc_caller_context *caller)
{
    proxy->caller_context = caller;
}

void rpc_proxy_cancel(rpc_proxy *proxy)
{
    if (proxy->provider)
        proxy->provider->cancel(proxy->provider);
    for (invocation *call; (call = LIST_FIRST(&proxy->invocations));) {
        rpc_client_abandon(&call->outgoing);
        rpc_timer_stop(proxy->host, &call->sleep);
        LIST_REMOVE(call, link);
        rpc_free(call);
    }
}

void rpc_proxy_destroy(rpc_proxy *proxy)
{
    if (!proxy)
        return;
    rpc_proxy_cancel(proxy);
    rpc_free(proxy->provider);
    rpc_unshare(proxy->host->loop, proxy->options);
    rpc_free(proxy);
}
