/* What `rpcsim ctl` asks of a running cluster. */
#include <stdlib.h>

#include "cli/serve/serve.h"
#include "nodes/ha/haadmin.h"

#define POLL_NS RPC_MS
#define HEAL_PATIENCE_NS (30 * RPC_SECOND)

/* A request that is waiting for the cluster. */
typedef struct pending {
    serving *serving;
    control_request *request;
    const fault *fault;
    const fault_state *state;
    int64_t deadline_ns;
} pending;

static node *first_node(serving *self)
{
    return run_cluster(self->run)->nodes.nodes;
}

static void finish(pending *waiting, rpc_exit_status status, const char *text)
{
    control_answer(waiting->request, status, text);
    rpc_free(waiting);
}

static const char *take_admin_failure(serving *self)
{
    node *admin = node_find(first_node(self), &haadmin_role);
    return admin && admin->state ? haadmin_take_failure(admin) : NULL;
}

static void on_fault_done(void *context)
{
    pending *waiting = context;
    rpc_arena *arena = &waiting->serving->loop->arena;
    const fault *spec = waiting->fault;
    bool is_armed = spec->on_calls || spec->at_ns;
    const char *failure = is_armed ? NULL : take_admin_failure(waiting->serving);
    if (!is_armed && !failure)
        failure = sim_fault_why_unfired(waiting->state);
    if (failure)
        finish(waiting, RPC_EXIT_FAILED,
               rpc_arena_format(arena, "%s did not take effect: %s\n", spec->name, failure));
    else
        finish(waiting, RPC_EXIT_OK,
               rpc_arena_format(arena, "%s: %s\n", is_armed ? "armed" : "done", spec->name));
}

static void add_fault(serving *self, control_request *request, const char *text)
{
    rpc_problem problem;
    const fault *spec =
        scenario_load_fault(self->plan, self->plan->catalog, text, &self->heap, &problem);
    if (!spec) {
        control_answer(request, problem.status,
                       rpc_arena_format(&self->loop->arena, "%s\n", problem.text));
        return;
    }
    take_admin_failure(self);
    pending *waiting = RPC_NEW(&self->heap, pending);
    *waiting = (pending){.serving = self, .request = request, .fault = spec};
    waiting->state = sim_injector_add(run_injector(self->run), spec, on_fault_done, waiting);
}

static void await_healed(void *context)
{
    pending *waiting = context;
    serving *self = waiting->serving;
    sim_injector_revive(run_injector(self->run));
    const node *behind = NULL;
    for (node *member = first_node(self); member < first_node(self) + self->plan->layout.node_count;
         member++) {
        if (member->group->addresses)
            continue;
        if (!member->state ||
            (member->group->role->protocols && SLIST_EMPTY(&member->host.listeners)))
            behind = member;
    }
    if (!behind)
        finish(waiting, RPC_EXIT_OK, "healed\n");
    else if (self->loop->now_ns > waiting->deadline_ns + behind->group->startup_ns)
        finish(waiting, RPC_EXIT_FAILED,
               rpc_arena_format(&self->loop->arena, "%s has not come back\n", behind->host.name));
    else
        rpc_loop_at(self->loop, self->loop->now_ns + POLL_NS, await_healed, waiting);
}

static void heal(serving *self, control_request *request)
{
    pending *waiting = RPC_NEW(&self->heap, pending);
    *waiting = (pending){
        .serving = self, .request = request, .deadline_ns = self->loop->now_ns + HEAL_PATIENCE_NS};
    sim_injector_heal(run_injector(self->run));
    rpc_loop_at(self->loop, self->loop->now_ns, await_healed, waiting);
}

static void tell_status(serving *self, control_request *request, bool as_json)
{
    rpc_heap *scratch = &self->loop->arena.overflow;
    if (!as_json) {
        control_answer(request, RPC_EXIT_OK, status_as_text(self, scratch));
        return;
    }
    json_t *status = status_as_json(self);
    char *line = json_dumps(status, JSON_LINE);
    control_answer(request, RPC_EXIT_OK, rpc_format(scratch, "%s\n", line));
    free(line);
    json_decref(status);
}

static void tell_verdict(serving *self, control_request *request)
{
    verdict given = outside_verdict(run_outside(self->run));
    control_answer(request, verdict_has_failed(&given) ? RPC_EXIT_FAILED : RPC_EXIT_OK,
                   verdict_text(&given, &self->loop->arena.overflow));
}

void request_carry_out(serving *self, control_request *request, const char *verb,
                       const char *argument)
{
    if (strcmp(verb, "fault") == 0) {
        add_fault(self, request, argument);
    } else if (strcmp(verb, "heal") == 0) {
        heal(self, request);
    } else if (strcmp(verb, "status") == 0) {
        tell_status(self, request, strcmp(argument, "json") == 0);
    } else if (strcmp(verb, "verdict") == 0) {
        tell_verdict(self, request);
    } else if (strcmp(verb, "stop") == 0) {
        control_answer_at_exit(request);
        begin_stopping(self, SIGTERM);
    } else {
        control_answer(request, RPC_EXIT_INPUT, "the cluster does not know this request\n");
    }
}
