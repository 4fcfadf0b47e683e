/* The client role: when each caller's ops fall due. An op that falls due while the last is still
 * under way waits its turn, and its latency counts from when it was due. */
#include "nodes/client/audit/replay.h"
#include "nodes/client/caller.h"

typedef struct client {
    client_session session;
    size_t caller_count;
    caller callers[];
} client;

typedef struct kept_state {
    const client_state *kind;
    void *state;
} kept_state;

static void close_session(client_session *session)
{
    const kept_state *kept = (const void *)session->states.bytes;
    for (size_t i = session->states.size / sizeof *kept; i-- > 0;)
        kept[i].kind->destroy(kept[i].state);
    rpc_buffer_free(&session->states);
    if (session->client)
        rpc_client_destroy(session->client);
    *session = (client_session){0};
}

rpc_client *caller_client(caller *self)
{
    if (!self->session->client)
        self->session->client = rpc_client_create(&self->self->host);
    return self->session->client;
}

void *caller_state(caller *self, const client_state *kind)
{
    rpc_buffer *states = &self->session->states;
    const kept_state *kept = (const void *)states->bytes;
    for (size_t i = 0; i < states->size / sizeof *kept; i++)
        if (kept[i].kind == kind)
            return kept[i].state;
    kept_state made = {kind, kind->create(self)};
    rpc_buffer_append(states, &self->self->host.heap, &made, sizeof made);
    return made.state;
}

void caller_destroy_proxy(void *proxy)
{
    rpc_proxy_destroy(proxy);
}

/* A workload's times count from the cluster's origin. */
static int64_t script_ns(const node *self)
{
    return rpc_now_ns(&self->host) - self->cluster->origin_ns;
}

static void begin_op(caller *self, int64_t due_ns)
{
    node_observer *observer = self->self->cluster->observer;
    self->op = observer->op_began(observer, self->self, self->self->group->user,
                                  self->step->op->name, self->self->cluster->origin_ns + due_ns);
    self->step->op->start(self, self->step);
}

static int64_t take_arrival_ns(const caller *self)
{
    line_draws *draws = self->draws;
    int64_t taken_ns = draws->arrival_ns;
    int64_t gap_ns = rpc_exponential_ns(&draws->arrivals, self->line->interval_ns);
    draws->arrival_ns = RPC_MIN(taken_ns + gap_ns, RPC_NEVER);
    return taken_ns;
}

static const workload_step *choose_first_step(const caller *self)
{
    const workload_step *step = self->line->steps;
    if (self->line->mix_weight)
        for (int64_t left = rpc_random_below(&self->draws->mix, self->line->mix_weight);
             left >= step->weight; step++)
            left -= step->weight;
    return step;
}

static void begin_round(void *context)
{
    caller *self = context;
    int64_t due_ns = self->due_ns;
    self->due_ns = self->line->pace == PACE_EVERY ? due_ns + self->line->interval_ns : RPC_NEVER;
    self->round_began_ns = script_ns(self->self);
    self->step = choose_first_step(self);
    begin_op(self, due_ns);
}

static void await_round(void *context)
{
    caller *self = context;
    rpc_host *host = &self->self->host;
    close_session(&self->fresh_session);
    if (self->line->pace == PACE_POISSON)
        self->due_ns = take_arrival_ns(self);
    if (self->due_ns < self->line->until_ns)
        rpc_timer_start(host, &self->timer, self->due_ns - script_ns(self->self), begin_round,
                        self);
}

static void release_task(caller *self)
{
    if (self->task)
        self->release_task(self->task);
    self->task = NULL;
}

void caller_finish(caller *self, const rpc_exception *error)
{
    const workload_line *line = self->line;
    rpc_host *host = &self->self->host;
    node_observer *observer = self->self->cluster->observer;
    if (error)
        rpc_log(host, RPC_LOG_WARN, "%s failed with %s: %s", self->step->op->name,
                error->class_name, error->message);
    observer->op_ended(observer, self->op, error);
    release_task(self);
    if (!error && !line->mix_weight && ++self->step < line->steps + line->step_count) {
        begin_op(self, script_ns(self->self));
        return;
    }
    self->step = NULL;
    /* A round takes at least a microsecond, or with no latency at all, time would stand still. */
    if (line->pace == PACE_THINK)
        self->due_ns =
            RPC_MAX(script_ns(self->self) + line->interval_ns, self->round_began_ns + RPC_US);
    /* A client cannot be destroyed from inside its own callback. */
    if (line->fresh)
        rpc_timer_start(host, &self->timer, 0, await_round, self);
    else
        await_round(self);
}

void caller_sleep(caller *self, int64_t sleep_ns, rpc_callback *next, void *context)
{
    node_observer *observer = self->self->cluster->observer;
    observer->op_sleeps(observer, self->op);
    rpc_timer_start(&self->self->host, &self->timer, sleep_ns, next, context);
}

void caller_on_reply(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    caller_finish(context, error);
}

uint64_t workload_rounds(const workload_line *line, uint32_t threads)
{
    if (line->from_ns >= line->until_ns)
        return 0;
    if (line->pace == PACE_EVERY)
        return (uint64_t)((line->until_ns - line->from_ns - 1) / line->interval_ns + 1);
    if (line->pace == PACE_POISSON)
        return (uint64_t)((line->until_ns - line->from_ns) / line->interval_ns) * 2 / threads + 16;
    return line->pace == PACE_ONCE ? 1 : UINT64_MAX;
}

/* What fell due while the process was down is never asked for. */
static int64_t first_due_ns(const workload_line *line, int64_t now_ns)
{
    int64_t missed_ns = now_ns - line->from_ns;
    if (missed_ns <= 0)
        return line->from_ns;
    if (line->pace == PACE_EVERY)
        return line->from_ns +
               (missed_ns + line->interval_ns - 1) / line->interval_ns * line->interval_ns;
    return line->pace == PACE_THINK ? now_ns : RPC_NEVER;
}

static char *home_of(rpc_heap *heap, const node *self, size_t caller_index)
{
    return rpc_format(heap, "/rpcsim/%s/%zu", self->host.name, caller_index + 1);
}

static void list_paths(const node *self, node_path_visitor *visit, void *context)
{
    const node_group *group = self->group;
    rpc_heap heap = {0};
    for (size_t i = 0; i < group->workload_count * group->threads; i++) {
        const workload_line *line = &group->workload[i / group->threads];
        if (line->log)
            audit_list_paths(line->log, visit, context);
        else
            hdfs_ops_list_paths(self, line, home_of(&heap, self, i), visit, context);
        rpc_heap_sweep(&heap);
    }
}

static line_draws *create_draws(node *self, const workload_line *line)
{
    if (line->pace != PACE_POISSON && !line->mix_weight)
        return NULL;
    const char *owner = rpc_arena_format(rpc_scratch(&self->host), "%s/%td/%u", self->host.name,
                                         line - self->group->workload, self->boots);
    line_draws *draws = RPC_NEW(&self->host.heap, line_draws);
    draws->arrivals = rpc_random_stream(self->host.loop->seed, "arrivals", owner);
    draws->mix = rpc_random_stream(self->host.loop->seed, "mix", owner);
    draws->arrival_ns = RPC_MAX(line->from_ns, script_ns(self)) +
                        rpc_exponential_ns(&draws->arrivals, line->interval_ns);
    return draws;
}

static void *start(node *self)
{
    const node_group *group = self->group;
    size_t count = group->workload_count * group->threads;
    if (!self->durable)
        self->durable = rpc_alloc(&self->disk, count * sizeof(caller_progress));
    client *process = rpc_alloc(&self->host.heap, sizeof *process + count * sizeof(caller));
    process->caller_count = count;
    for (size_t i = 0; i < count; i++) {
        caller *thread = &process->callers[i];
        const workload_line *line = &group->workload[i / group->threads];
        *thread = (caller){
            .self = self,
            .line = line,
            .draws = i % group->threads ? thread[-1].draws : create_draws(self, line),
            .session = line->fresh ? &thread->fresh_session : &process->session,
            .progress = (caller_progress *)self->durable + i,
            .home = home_of(&self->host.heap, self, i),
            .due_ns = first_due_ns(line, script_ns(self)),
        };
        if (line->log) {
            thread->task = audit_replay_start(self, line);
            thread->release_task = audit_replay_destroy;
        } else {
            await_round(thread);
        }
    }
    return process;
}

/* A crash fails every op that has begun. */
void client_report_missed(node *self, const char *user, const char *op, int64_t due_ns,
                          bool is_crashing)
{
    node_observer *observer = self->cluster->observer;
    if (is_crashing)
        observer->op_began(observer, self, user, op, due_ns);
    else
        observer->op_never_began(observer, self, user, op, due_ns);
}

/* The rounds that fell due and never got their turn. */
static void report_backlog(const caller *self, bool is_crashing)
{
    const workload_line *line = self->line;
    if (line->log) {
        audit_replay_end(self->task, is_crashing);
        return;
    }
    int64_t end_ns = RPC_MIN(line->until_ns, script_ns(self->self));
    int64_t due_ns = self->due_ns;
    if (line->pace == PACE_POISSON && due_ns == RPC_NEVER)
        due_ns = take_arrival_ns(self);
    while (due_ns < end_ns) {
        client_report_missed(self->self, self->self->group->user, choose_first_step(self)->op->name,
                             self->self->cluster->origin_ns + due_ns, is_crashing);
        due_ns = line->pace == PACE_POISSON ? take_arrival_ns(self)
                 : line->pace == PACE_EVERY ? due_ns + line->interval_ns
                                            : RPC_NEVER;
    }
}

static void fail_backlog(void *state)
{
    const client *process = state;
    for (size_t i = 0; i < process->caller_count; i++)
        report_backlog(&process->callers[i], true);
}

static void stop(void *state)
{
    client *process = state;
    for (caller *thread = process->callers; thread < process->callers + process->caller_count;
         thread++) {
        report_backlog(thread, false);
        rpc_timer_stop(&thread->self->host, &thread->timer);
        release_task(thread);
        close_session(&thread->fresh_session);
        rpc_free(thread->home);
    }
    for (size_t i = 0; i < process->caller_count; i += process->callers->self->group->threads)
        rpc_free(process->callers[i].draws);
    close_session(&process->session);
    rpc_free(process);
}

const node_role client_role = {.name = "client",
                               .traits = ROLE_CLIENT,
                               .start = start,
                               .stop = stop,
                               .before_crash = fail_backlog,
                               .list_paths = list_paths};
