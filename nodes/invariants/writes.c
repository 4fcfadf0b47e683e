/* The three invariants about a master's writes. */
#include "nodes/hadoop.h"
#include "nodes/invariants/ledger.h"

typedef struct term {
    int64_t takeover_ns, active_ns;
    const node *deposed_by; /* since `deposed_ns` */
    int64_t deposed_ns;
} term;

typedef struct one_active {
    ledger late_writes; /* those that a deposed master ran */
    term terms[JUDGED_MASTERS];
} one_active;

/* Of two takeovers that overlap, either may have won, so neither deposes the other. */
static void follow_terms(one_active *self, const node_event *event, int64_t now_ns)
{
    const node *master = event->node;
    term *own = &self->terms[master->index];
    if (event->kind == EVENT_TAKEOVER_BEGAN) {
        *own = (term){.takeover_ns = now_ns, .active_ns = RPC_NEVER};
    } else if (master->active && own->active_ns == RPC_NEVER) {
        own->active_ns = now_ns;
        for (term *other = self->terms; other < self->terms + JUDGED_MASTERS; other++) {
            if (other == own || other->deposed_by || other->active_ns > own->takeover_ns)
                continue;
            other->deposed_by = master;
            other->deposed_ns = now_ns;
        }
    }
}

static void hear_one_active(invariant_watch *watch, const node_event *event)
{
    one_active *self = watch->state;
    ledger *writes = &self->late_writes;
    if (event->kind & (EVENT_TAKEOVER_BEGAN | EVENT_ROLE_CHANGED)) {
        if (event->node->group->role == &namenode_role && is_judged_master(event->node))
            follow_terms(self, event, watch->loop->now_ns);
        return;
    }
    if (!ledger_follow(writes, watch, event))
        return;
    const term *own = &self->terms[event->node->index];
    ledger_write *write;
    if (event->kind == EVENT_WRITE_RAN && own->deposed_by &&
        (write = ledger_add(writes, watch, event))) {
        write->noted = own->deposed_by;
        write->noted_ns = own->deposed_ns;
    } else if (event->kind == EVENT_CALL_ANSWERED &&
               (write = ledger_find_acknowledged(writes, event))) {
        invariant_violated(watch, "%s became active at %s, yet %s, was acknowledged at %s",
                           write->noted->host.name, invariant_time(watch, write->noted_ns),
                           ledger_describe(watch, write),
                           invariant_time(watch, watch->loop->now_ns));
        invariant_cite(watch, write->noted, write->noted_ns, "became active");
        ledger_cite(watch, write);
        invariant_cite(watch, event->node, watch->loop->now_ns, "acknowledged %s", write->method);
        ledger_remove(writes, write);
    }
}

const node_invariant one_active_invariant = {
    .name = "one-active",
    .state_size = sizeof(one_active),
    .hears = LEDGER_EVENTS | EVENT_CALL_ANSWERED | EVENT_TAKEOVER_BEGAN | EVENT_ROLE_CHANGED,
    .protocol = &hdfs_client_protocol,
    .hear = hear_one_active,
};

/* The ledger keeps the furthest write that was acknowledged, with who answered and when. To hold
 * that one is to hold them all. */
typedef struct no_lost_write {
    ledger writes;
    int64_t takeover_ns[JUDGED_MASTERS];
} no_lost_write;

static void cite_acknowledged(invariant_watch *watch, const ledger_write *write)
{
    ledger_cite(watch, write);
    invariant_cite(watch, write->noted, write->noted_ns, "acknowledged %s", write->method);
}

static void report_lost(invariant_watch *watch, const ledger_write *lost, const char *proof)
{
    invariant_violated(watch, "%s, was acknowledged at %s, but %s without it",
                       ledger_describe(watch, lost), invariant_time(watch, lost->noted_ns), proof);
    cite_acknowledged(watch, lost);
}

static void acknowledge(invariant_watch *watch, ledger *writes, ledger_write *write,
                        const node *master)
{
    write->noted = master;
    write->noted_ns = watch->loop->now_ns;
    bool is_furthest = write->position > writes->kept.position;
    const ledger_write *first = is_furthest ? &writes->kept : write;
    const ledger_write *second = is_furthest ? write : &writes->kept;
    if (first->position && first->history != second->history &&
        !(first->past_holders & master_bit(second->noted))) {
        report_lost(watch, first,
                    rpc_arena_format(&watch->loop->arena, "%s, was acknowledged at %s by a master",
                                     ledger_describe(watch, second),
                                     invariant_time(watch, second->noted_ns)));
        cite_acknowledged(watch, second);
    }
    if (is_furthest)
        writes->kept = *write;
    ledger_remove(writes, write);
}

/* A write acknowledged since the takeover began may come from a still newer master. */
static void check_takeover(invariant_watch *watch, no_lost_write *self, const node *master)
{
    ledger_write *furthest = &self->writes.kept;
    if (!furthest->position || (furthest->holders & master_bit(master)) ||
        furthest->noted_ns >= self->takeover_ns[master->index])
        return;
    report_lost(watch, furthest,
                rpc_arena_format(&watch->loop->arena, "%s became active at %s", master->host.name,
                                 invariant_time(watch, watch->loop->now_ns)));
    invariant_cite(watch, master, watch->loop->now_ns, "became active without it");
    *furthest = (ledger_write){0};
}

static void hear_no_lost_write(invariant_watch *watch, const node_event *event)
{
    no_lost_write *self = watch->state;
    ledger_write *write;
    if (!ledger_follow(&self->writes, watch, event))
        return;
    if (event->kind == EVENT_WRITE_RAN)
        ledger_add(&self->writes, watch, event);
    else if (event->kind == EVENT_TAKEOVER_BEGAN)
        self->takeover_ns[event->node->index] = watch->loop->now_ns;
    else if (event->kind == EVENT_ROLE_CHANGED && event->node->active)
        check_takeover(watch, self, event->node);
    else if (event->kind == EVENT_CALL_ANSWERED &&
             (write = ledger_find_acknowledged(&self->writes, event)))
        acknowledge(watch, &self->writes, write, event->node);
}

const node_invariant no_lost_write_invariant = {
    .name = "no-lost-write",
    .state_size = sizeof(no_lost_write),
    .hears = LEDGER_EVENTS | EVENT_CALL_ANSWERED | EVENT_TAKEOVER_BEGAN | EVENT_ROLE_CHANGED,
    .protocol = &hdfs_client_protocol,
    .hear = hear_no_lost_write,
};

/* A first run that was lost before it became durable is not in the second's history. */
static void hear_ran_once(invariant_watch *watch, const node_event *event)
{
    ledger *writes = watch->state;
    if (!ledger_follow(writes, watch, event) || event->kind != EVENT_WRITE_RAN || !event->method ||
        event->method->marking != RPC_AT_MOST_ONCE)
        return;
    const ledger_write *first = ledger_find(writes, event);
    /* A second run in the lost one's place makes the same history, and so seems to hold it. */
    if (first && first->position != event->number && (first->holders & master_bit(event->node))) {
        invariant_violated(watch, "%s, succeeded, and %s ran it again at %s (call id %d, retry %d)",
                           ledger_describe(watch, first), event->node->host.name,
                           invariant_time(watch, watch->loop->now_ns), event->call->call_id,
                           event->call->retry_count);
        ledger_cite(watch, first);
        invariant_cite(watch, event->node, watch->loop->now_ns, "ran %s again", first->method);
    }
    ledger_add(writes, watch, event);
}

const node_invariant ran_once_invariant = {
    .name = "ran-once",
    .state_size = sizeof(ledger),
    .hears = LEDGER_EVENTS,
    .hear = hear_ran_once,
};
