/* One call at a time is hedged. Those that come meanwhile wait to learn which server has won. */
#include "rpc/marks.h"
#include "rpc/providers.h"
#include "rpc/proxy_internal.h"

#define NO_SERVER SIZE_MAX

typedef struct leg {
    rpc_outgoing outgoing;
    struct hedger *hedger;
} leg;

typedef struct hedger {
    proxy_provider provider;
    rpc_proxy *proxy;
    size_t chosen, shunned;
    invocation *hedged; /* or NULL */
    size_t open_legs;
    retry_verdict verdict; /* on the legs that have failed */
    rpc_buffer waiting;    /* of invocation pointers */
    leg legs[];            /* by server */
} hedger;

static void end_branch(const hedger *self, const leg *ended, bool was_awaited)
{
    rpc_recorder *recorder = self->proxy->host->loop->recorder;
    if (ended->outgoing.op)
        recorder->branch_ended(recorder, ended->outgoing.op, was_awaited);
}

static void choose(hedger *self, size_t server)
{
    self->chosen = server;
    self->hedged = NULL;
    invocation **waiting = (void *)self->waiting.bytes;
    for (size_t i = 0; i < self->waiting.size / sizeof *waiting; i++)
        rpc_proxy_send(self->proxy, server, &waiting[i]->outgoing);
    self->waiting.size = 0;
}

/* If all fail, Hadoop is left holding the last, and that is the one that a failover shuns. */
static void on_leg_done(void *context, const void *response, const rpc_exception *error)
{
    leg *ended = context;
    hedger *self = ended->hedger;
    invocation *call = self->hedged;
    bool is_decisive = --self->open_legs == 0 || !error;
    end_branch(self, ended, is_decisive);
    if (error)
        rpc_proxy_judge(call, error, &self->verdict);
    if (!is_decisive)
        return;
    for (leg *other = self->legs; other < self->legs + self->proxy->options->server_count;
         other++) {
        if (!other->outgoing.connection)
            continue;
        rpc_proxy_interrupt(self->proxy, &other->outgoing);
        end_branch(self, other, false);
    }
    choose(self, (size_t)(ended - self->legs));
    rpc_proxy_conclude(call, response, error, error ? self->verdict : (retry_verdict){0});
}

static void hedge(hedger *self, invocation *call)
{
    rpc_proxy *proxy = self->proxy;
    rpc_recorder *recorder = proxy->host->loop->recorder;
    rpc_mark(proxy->host, RPC_MARK_HEDGED);
    self->hedged = call;
    self->verdict = (retry_verdict){0};
    self->open_legs = 0;
    for (size_t i = 0; i < proxy->options->server_count; i++) {
        if (i == self->shunned)
            continue;
        leg *each = &self->legs[i];
        *each = (leg){call->outgoing, self};
        each->outgoing.done = on_leg_done;
        each->outgoing.context = each;
        if (call->outgoing.op)
            each->outgoing.op = recorder->branch_began(recorder, call->outgoing.op);
        self->open_legs++;
        rpc_proxy_send(proxy, i, &each->outgoing);
    }
    call->outgoing.is_retry = true;
}

static void route(proxy_provider *provider, invocation *call)
{
    hedger *self = (hedger *)provider;
    if (self->hedged)
        rpc_buffer_append(&self->waiting, &self->proxy->host->heap, &call, sizeof call);
    else if (self->chosen == NO_SERVER)
        hedge(self, call);
    else
        rpc_proxy_send(self->proxy, self->chosen, &call->outgoing);
}

static void fail_over(proxy_provider *provider)
{
    hedger *self = (hedger *)provider;
    self->shunned = self->chosen;
    self->chosen = self->proxy->options->server_count == 2 ? 1 - self->shunned : NO_SERVER;
}

static void cancel(proxy_provider *provider)
{
    hedger *self = (hedger *)provider;
    for (size_t i = 0; i < self->proxy->options->server_count; i++)
        rpc_client_abandon(&self->legs[i].outgoing);
    self->hedged = NULL;
    rpc_buffer_free(&self->waiting);
}

void rpc_proxy_hedge(rpc_proxy *proxy)
{
    size_t count = proxy->options->server_count;
    if (count == 1)
        return;
    hedger *self = rpc_alloc(&proxy->host->heap, sizeof *self + count * sizeof(leg));
    self->provider = (proxy_provider){route, fail_over, cancel};
    self->proxy = proxy;
    self->chosen = self->shunned = NO_SERVER;
    proxy->provider = &self->provider;
}
