#include "scenarios/engine/recording.h"

#include "reports/report.h"
#include "scenarios/engine/census.h"
#include "scenarios/engine/op_tracker.h"

typedef struct event_count {
    rpc_map_entry entry;
    const char *kind;
    int64_t count;
} event_count;

struct recording {
    rpc_recorder recorder;
    node_observer observer;
    rpc_heap *heap;
    rpc_loop *loop;
    store *results;
    FILE *log;
    op_tracker ops;
    census *census;
    watchers watchers;
    outside *outside; /* NULL in simulation */
    rpc_map marks;
    event_count notes;
    uint64_t committed_txid;
    int64_t stale_reads;
};

static recording *of_recorder(rpc_recorder *recorder)
{
    return RPC_OWNER(recorder, recording, recorder);
}

static recording *of_observer(node_observer *observer)
{
    return RPC_OWNER(observer, recording, observer);
}

static void tell(recording *self, node_event event)
{
    watchers_tell(&self->watchers, &event, NULL);
}

static void tell_with_op(recording *self, node_event *event, const rpc_protocol *protocol)
{
    const rpc_op *op =
        event->call ? op_tracker_find(&self->ops, &event->node->host, event->call) : NULL;
    if (op) {
        node_event of_op = op_tracker_event(op, event->kind);
        event->op_id = of_op.op_id;
        event->op_call = of_op.op_call;
    }
    watchers_tell(&self->watchers, event, protocol);
}

static void told(node_observer *observer, node_event *event)
{
    tell_with_op(of_observer(observer), event, NULL);
}

static void call_answered(rpc_recorder *recorder, rpc_host *host, const rpc_answer *answer)
{
    recording *self = of_recorder(recorder);
    if (watchers_hear_answers_of(&self->watchers, answer->protocol))
        tell_with_op(self,
                     &(node_event){.kind = EVENT_CALL_ANSWERED,
                                   .node = RPC_OWNER(host, node, host),
                                   .name = answer->method->name,
                                   .call = answer->call,
                                   .method = answer->method,
                                   .request = answer->request,
                                   .response = answer->response},
                     answer->protocol);
}

static void attempt_began(rpc_recorder *recorder, rpc_op *op, const rpc_attempt *attempt)
{
    op_tracker_begin_attempt(&of_recorder(recorder)->ops, op, attempt);
}

static void attempt_sent(rpc_recorder *recorder, rpc_op *op)
{
    op_tracker_attempt_sent(&of_recorder(recorder)->ops, op);
}

static void attempt_ended(rpc_recorder *recorder, rpc_op *op, const rpc_exception *error)
{
    recording *self = of_recorder(recorder);
    if (op_tracker_is_hung(op))
        tell(self, op_tracker_event(op, EVENT_OP_UNHUNG));
    op_tracker_end_attempt(&self->ops, op, error);
}

static rpc_op *branch_began(rpc_recorder *recorder, rpc_op *op)
{
    return op_tracker_begin_branch(&of_recorder(recorder)->ops, op);
}

static void branch_ended(rpc_recorder *recorder, rpc_op *branch, bool was_awaited)
{
    op_tracker_end_branch(&of_recorder(recorder)->ops, branch, was_awaited);
}

static void server_step(rpc_recorder *recorder, rpc_host *host, const rpc_call_identity *call,
                        rpc_server_step step, rpc_server_load load)
{
    recording *self = of_recorder(recorder);
    const rpc_op *op = op_tracker_server_step(&self->ops, host, call, step);
    if (op && step == RPC_CALL_FORGOTTEN)
        tell(self, op_tracker_event(op, EVENT_OP_HUNG));
    census_server_step(self->census, RPC_OWNER(host, node, host), step, load);
    if (self->outside && step == RPC_CALL_TAKEN)
        outside_call_taken(self->outside, RPC_OWNER(host, node, host), call);
}

static void load_changed(rpc_recorder *recorder, rpc_host *host, rpc_server_load load)
{
    census_load_changed(of_recorder(recorder)->census, RPC_OWNER(host, node, host), load);
}

static void add_event(recording *self, event_count *events, const rpc_host *host, const char *text)
{
    if (events->count++ < STORE_EVENTS_PER_KIND)
        store_add_event(self->results, &(store_event){self->loop->now_ns / RPC_US, host->name,
                                                      events->kind, text});
}

static void mark(rpc_recorder *recorder, rpc_host *host, const char *name)
{
    recording *self = of_recorder(recorder);
    event_count *events = RPC_MAP_NAMED(&self->marks, self->heap, event_count, name);
    events->kind = name;
    rpc_log(host, RPC_LOG_DEBUG, "mark %s", name);
    add_event(self, events, host, NULL);
    tell(self, (node_event){.kind = EVENT_MARK, .node = RPC_OWNER(host, node, host), .name = name});
}

static void write_log(rpc_recorder *recorder, rpc_host *host, rpc_log_level level, const char *text)
{
    static const char *const levels[] = {"", "ERROR", "WARN", "INFO", "DEBUG"};
    int64_t now_us = rpc_now_ns(host) / RPC_US;
    fprintf(of_recorder(recorder)->log, "%4lld.%06llds %-5s %-8s %s\n",
            (long long)(now_us / 1000000), (long long)(now_us % 1000000), levels[level], host->name,
            text);
}

static rpc_op *op_began(node_observer *observer, node *client, const char *user, const char *name,
                        int64_t due_ns)
{
    recording *self = of_observer(observer);
    rpc_op *op = op_tracker_begin(&self->ops, client, user, name, due_ns, self->committed_txid);
    tell(self, op_tracker_event(op, EVENT_OP_BEGAN));
    return op;
}

static void op_sleeps(node_observer *observer, rpc_op *op)
{
    op_tracker_sleep(&of_observer(observer)->ops, op);
}

static void op_waits(node_observer *observer, rpc_op *op)
{
    op_tracker_wait(&of_observer(observer)->ops, op);
}

static void op_ended(node_observer *observer, rpc_op *op, const rpc_exception *error)
{
    recording *self = of_observer(observer);
    node_event event = op_tracker_event(op, EVENT_OP_ENDED);
    event.succeeded = !error;
    tell(self, event);
    op_tracker_end(&self->ops, op, error);
}

static void op_never_began(node_observer *observer, node *client, const char *user,
                           const char *name, int64_t due_ns)
{
    op_tracker_leave_pending(&of_observer(observer)->ops,
                             op_began(observer, client, user, name, due_ns));
}

static void role_changed(node_observer *observer, node *master)
{
    recording *self = of_observer(observer);
    const char *state = master->state ? node_role_name(master) : "down";
    store_add_transition(self->results,
                         &(store_transition){self->loop->now_ns / RPC_US, master->host.name,
                                             master->group->name, state});
    census_role_changed(self->census, master);
    tell(self, (node_event){.kind = EVENT_ROLE_CHANGED, .node = master});
}

static void node_died(node_observer *observer, node *dead)
{
    static const rpc_exception died = {"rpcsim.ClientDied", "the client's process died", false};
    recording *self = of_observer(observer);
    for (rpc_op *op; (op = op_tracker_any_open(&self->ops, dead));)
        op_ended(observer, op, &died);
    tell(self, (node_event){.kind = EVENT_NODE_DIED, .node = dead});
}

static void workers_forgotten(node_observer *observer, node *master)
{
    census_forget_workers(of_observer(observer)->census, master);
    tell(of_observer(observer), (node_event){.kind = EVENT_WORKERS_FORGOTTEN, .node = master});
}

static void worker_changed(node_observer *observer, node *master, const char *worker,
                           worker_state from, worker_state to)
{
    recording *self = of_observer(observer);
    const node *member = census_worker_changed(self->census, master, worker, from, to);
    if (member)
        tell(self, (node_event){.kind = EVENT_WORKER_CHANGED,
                                .node = master,
                                .worker = member,
                                .succeeded = to == WORKER_LIVE});
}

static void heartbeat_answered(node_observer *observer, node *worker, int64_t latency_ns)
{
    census_heartbeat(of_observer(observer)->census, worker, latency_ns);
}

static void writes_committed(node_observer *observer, uint64_t txid)
{
    recording *self = of_observer(observer);
    self->committed_txid = RPC_MAX(self->committed_txid, txid);
}

/* A write that is acknowledged while an op is under way may come after it. Of an outside client's
 * op nothing is known but this call. */
static void read_served(node_observer *observer, node *server, const rpc_call_identity *call,
                        uint64_t txid)
{
    recording *self = of_observer(observer);
    if (txid >= self->committed_txid)
        return;
    const rpc_op *op = op_tracker_find(&self->ops, &server->host, call);
    self->stale_reads += !op || txid < op_tracker_committed_txid(op);
}

static void note(node_observer *observer, node *subject, const char *text)
{
    recording *self = of_observer(observer);
    add_event(self, &self->notes, &subject->host, text);
}

recording *recording_start(rpc_heap *heap, rpc_loop *loop, node_cluster *cluster, store *results,
                           FILE *log)
{
    recording *self = RPC_NEW(heap, recording);
    *self = (recording){
        .recorder = {attempt_began, attempt_sent, attempt_ended, server_step, mark, write_log,
                     call_answered, branch_began, branch_ended, load_changed},
        .observer = {op_began, op_sleeps, op_waits, op_ended, op_never_began, role_changed,
                     node_died, workers_forgotten, worker_changed, heartbeat_answered,
                     writes_committed, read_served, note, told},
        .heap = heap,
        .loop = loop,
        .results = results,
        .log = log,
        .census = census_create(heap, cluster, results),
        .notes.kind = "note",
    };
    op_tracker_init(&self->ops, loop, results, cluster->layout->node_count);
    loop->recorder = &self->recorder;
    cluster->observer = &self->observer;
    return self;
}

outside *recording_watch_outside(recording *self, sim_network *network, const node_cluster *cluster)
{
    self->outside =
        outside_watch(self->heap, network, cluster, self->results, &self->ops.last_op_id);
    return self->outside;
}

watchers *recording_watchers(recording *self)
{
    return &self->watchers;
}

const census *recording_census(const recording *self)
{
    return self->census;
}

static const char *describe_amount(rpc_arena *arena, const sim_strike *strike)
{
    const fault *spec = strike->fault;
    switch (strike->kind) {
    case FAULT_SKEW:
    case FAULT_DELAY:
    case FAULT_DELAY_REPLY:
        return rpc_arena_format(arena, "by %s%s", spec->by_ns < 0 ? "-" : "",
                                report_duration(RPC_MAX(spec->by_ns, -spec->by_ns) / RPC_US).text);
    case FAULT_SLOW:
        return rpc_arena_format(arena, "%gx", (double)spec->factor_ppm / RPC_PPM);
    case FAULT_LOSS:
        return rpc_arena_format(arena, "%g%%", (double)spec->rate_ppm * 100 / RPC_PPM);
    case FAULT_THROTTLE:
        return rpc_arena_format(arena, "to %lld B/s", (long long)spec->bytes_per_s);
    case FAULT_THROW:
        return rpc_short_class_name(spec->exception);
    default:
        return NULL;
    }
}

void recording_add_strike(recording *self, const sim_strike *strike)
{
    rpc_arena *arena = &self->loop->arena;
    const char *detail = describe_amount(arena, strike);
    if (strike->trigger)
        detail = rpc_arena_format(arena, "%s%s%s %s", detail ? detail : "", detail ? ", " : "",
                                  strike->hits > 1 ? "from" : "at", strike->trigger);
    store_fault row = {
        .name = strike->fault->name,
        .action = fault_kind_name(strike->kind),
        .target = strike->target,
        .detail = detail,
        .start_us = strike->start_ns / RPC_US,
        .end_us = strike->end_ns == RPC_NEVER ? -1 : strike->end_ns / RPC_US,
        .hits = strike->hits,
    };
    store_add_fault(self->results, &row);
    /* A forced transition has no length, but without `for` nobody undoes it. */
    bool is_forced = fault_is_transition(strike->kind) && strike->kind != FAULT_FAILOVER;
    tell(self,
         (node_event){.kind = EVENT_FAULT_ENDED,
                      .name = row.name,
                      .number = is_forced && strike->fault->for_ns == RPC_NEVER ? RPC_NEVER
                                                                                : strike->end_ns});
}

void recording_sample(recording *self, int64_t began_ns)
{
    census_sample(self->census, began_ns);
}

void recording_write_totals(recording *self)
{
    census_write_totals(self->census);
    store_add_total(self->results, &(store_total){"reads.stale", self->stale_reads});
    for (const event_count *events = rpc_map_first(&self->marks); events;
         events = rpc_map_next(events))
        store_add_total(
            self->results,
            &(store_total){rpc_format(self->heap, "marks.%s", events->kind), events->count});
}

void recording_finish(recording *self)
{
    op_tracker_finish(&self->ops);
}
