#include "nodes/client/admin_ops.h"

#include "rpc/message.h"

typedef struct admin_round {
    caller *caller;
    const node_group *masters;
    size_t port_index;
    const rpc_protocol *protocol;
    const char *method;
    uint32_t next;
    rpc_proxy *proxy;
    rpc_exception first_error; /* its texts are owned */
} admin_round;

static void release_round(void *context)
{
    admin_round *round = context;
    rpc_proxy_destroy(round->proxy);
    rpc_free((char *)round->first_error.class_name);
    rpc_free((char *)round->first_error.message);
    rpc_free(round);
}

static rpc_done on_answer;

static void ask_next(void *context)
{
    admin_round *round = context;
    caller *self = round->caller;
    rpc_host *host = &self->self->host;
    if (round->next == round->masters->count) {
        caller_finish(self, round->first_error.class_name ? &round->first_error : NULL);
        return;
    }
    rpc_proxy_destroy(round->proxy);
    round->proxy =
        node_proxy_to(caller_client(self), node_proxy_options(self->self, round->protocol),
                      node_at(self->self, round->masters, round->next++), round->port_index);
    const rpc_stub *stub = rpc_binding_find(rpc_bind(host->loop, round->protocol), round->method);
    rpc_call_for(self->op, round->proxy, round->method,
                 rpc_message_new(rpc_scratch(host), stub->types->input), on_answer, round);
}

static void on_answer(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    admin_round *round = context;
    rpc_host *host = &round->caller->self->host;
    if (error && !round->first_error.class_name) {
        round->first_error = *error;
        round->first_error.class_name = rpc_copy_text(&host->heap, error->class_name);
        round->first_error.message = rpc_copy_text(&host->heap, error->message);
    }
    /* A proxy cannot be destroyed from inside its own callback. */
    rpc_timer_start(host, &round->caller->timer, 0, ask_next, round);
}

void admin_call_each(caller *self, const node_role *role, size_t port_index,
                     const rpc_protocol *protocol, const char *method)
{
    admin_round *round = RPC_NEW(&self->self->host.heap, admin_round);
    *round = (admin_round){.caller = self,
                           .masters = node_find(self->self, role)->group,
                           .port_index = port_index,
                           .protocol = protocol,
                           .method = method};
    self->task = round;
    self->release_task = release_round;
    ask_next(round);
}
