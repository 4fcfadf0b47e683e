/* dfsadmin's refresh commands. Each sends an empty request to every NameNode in turn, once, and
 * fails with the first error, but only after all have been asked. */
#include "nodes/client/caller.h"
#include "nodes/client/ops.h"
#include "nodes/hdfs/namenode/security.h"
#include "rpc/message.h"

typedef struct admin_round {
    caller *caller;
    const node_group *masters;
    size_t port_index;
    const rpc_protocol *protocol;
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
    const char *method = self->step->op->name;
    const rpc_stub *stub = rpc_binding_find(rpc_bind(host->loop, round->protocol), method);
    rpc_call_for(self->op, round->proxy, method,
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

static void call_each(caller *self, size_t port_index, const rpc_protocol *protocol)
{
    admin_round *round = RPC_NEW(&self->self->host.heap, admin_round);
    *round = (admin_round){.caller = self,
                           .masters = node_find(self->self, &namenode_role)->group,
                           .port_index = port_index,
                           .protocol = protocol};
    self->task = round;
    self->release_task = release_round;
    ask_next(round);
}

static void refresh_security(caller *self, const workload_step *step)
{
    call_each(self, namenode_service_port(node_find(self->self, &namenode_role)),
              step->op == &op_refresh_service_acl ? &refresh_policy_protocol
                                                  : &refresh_user_mappings_protocol);
}

static void refresh_call_queue(caller *self, const workload_step *step)
{
    (void)step;
    call_each(self, NAMENODE_CLIENT_PORT, &refresh_call_queue_protocol);
}

const workload_op op_refresh_service_acl = {"refreshServiceAcl", 0, &namenode_role,
                                            refresh_security};
const workload_op op_refresh_groups = {"refreshUserToGroupsMappings", 0, &namenode_role,
                                       refresh_security};
const workload_op op_refresh_proxy_users = {"refreshSuperUserGroupsConfiguration", 0,
                                            &namenode_role, refresh_security};
const workload_op op_refresh_call_queue = {"refreshCallQueue", 0, &namenode_role,
                                           refresh_call_queue};
