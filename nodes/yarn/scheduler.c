/* One queue, served in order as nodes send heartbeats. Like Hadoop's default calculator it counts
 * only memory. An application without a master is one container, held for the group's
 * `application_time`. */
#include "nodes/yarn/attempt.h"

/* How long a new active waits for its nodes before it lets their sizes limit a request. */
#define NODES_GATHER_NS (10 * RPC_SECOND)

const char *rm_queue_path(const char *name)
{
    return strcmp(name, LEAF_QUEUE_NAME) == 0 ? LEAF_QUEUE : name;
}

const cluster_capacity *rm_capacity(resourcemanager *rm)
{
    cluster_capacity *capacity = &rm->capacity;
    if (capacity->is_current)
        return capacity;
    *capacity = (cluster_capacity){.is_current = true};
    for (managed_node *nm = rpc_map_first(&rm->nodes.workers); nm; nm = rpc_map_next(nm)) {
        if (nm->state != NODE_STATE(RUNNING))
            continue;
        resources size = nm->capability;
        capacity->node_count++;
        capacity->total.memory_mb += size.memory_mb;
        capacity->total.cores += size.cores;
        capacity->largest.memory_mb = RPC_MAX(capacity->largest.memory_mb, size.memory_mb);
        capacity->largest.cores = RPC_MAX(capacity->largest.cores, size.cores);
    }
    return capacity;
}

resources rm_maximum_allocation(resourcemanager *rm)
{
    resources most = {node_conf(rm->self, CONF_YARN_MAX_ALLOCATION_MB),
                      node_conf(rm->self, CONF_YARN_MAX_ALLOCATION_CORES)};
    if (rpc_now_ns(rm_host(rm)) - rm->term_began_ns <= NODES_GATHER_NS)
        return most;
    resources largest = rm_capacity(rm)->largest;
    if (!largest.cores)
        return most;
    return (resources){RPC_MIN(most.memory_mb, largest.memory_mb),
                       RPC_MIN(most.cores, largest.cores)};
}

static bool check_amount(const char *type, int64_t amount, int64_t most, rpc_incoming *call)
{
    if (amount >= 0 && amount <= most)
        return true;
    rpc_throw(call, YARN_RESOURCE_EXCEPTION,
              "Invalid resource request: %s is %lld, and must be from 0 to the maximum allowed "
              "allocation of %lld",
              type, (long long)amount, (long long)most);
    return false;
}

bool rm_check_size(resourcemanager *rm, const Yarn__Resource *wanted, rpc_incoming *call)
{
    resources most = rm_maximum_allocation(rm);
    return check_amount("memory-mb", wanted->memory, most.memory_mb, call) &&
           check_amount("vcores", wanted->virtual_cores, most.cores, call);
}

/* Memory is granted in whole minimum allocations. */
int64_t rm_granted_mb(resourcemanager *rm, int64_t wanted_mb)
{
    int64_t step_mb = node_conf(rm->self, CONF_YARN_MIN_ALLOCATION_MB);
    int64_t steps = RPC_MAX((wanted_mb + step_mb - 1) / step_mb, 1);
    return RPC_MIN(steps * step_mb, rm_maximum_allocation(rm).memory_mb);
}

static void charge(const application *app, int64_t sign)
{
    resources_add(&app->node->used, app->record.memory_mb, sign);
    resources_add(&app->rm->used, app->record.memory_mb, sign);
    if (app->record.containers)
        app->rm->masters_mb += sign * app->record.memory_mb;
}

static void place(application *app, managed_node *nm)
{
    application_set_node(app, nm);
    TAILQ_INSERT_TAIL(&nm->applications, app, link);
    charge(app, 1);
}

static void unlist(application *app)
{
    if (app->is_waiting) {
        TAILQ_REMOVE(&app->rm->waiting, app, link);
    } else if (app->node) {
        TAILQ_REMOVE(&app->node->applications, app, link);
        charge(app, -1);
    }
    app->is_waiting = false;
    app->node = NULL;
}

/* A master that runs outside the cluster needs no node. */
void rm_retry(application *app)
{
    attempt_end(app);
    unlist(app);
    application_set_node(app, NULL);
    app->record.attempt++;
    application_set_state(app, APP_STATE(ACCEPTED));
    attempt_begin(app);
    app->is_waiting = !application_is_unmanaged(app);
    if (app->is_waiting)
        TAILQ_INSERT_TAIL(&app->rm->waiting, app, link);
}

/* NULL if the queue takes it. The phrases are those that people search Hadoop's logs for. */
static const char *why_rejected(const application *app, bool is_recovered)
{
    const resourcemanager *rm = app->rm;
    const queue_counts *counts = &rm->counts;
    const Yarn__StoredApplication *record = &app->record;
    rpc_arena *scratch = rpc_scratch(rm_host(rm));
    int64_t active = counts->submitted - counts->completed - counts->killed - counts->failed;
    if (!is_recovered && active >= node_conf(rm->self, CONF_YARN_MAX_APPLICATIONS))
        return rpc_arena_format(scratch,
                                "Maximum system application limit reached: %lld are active",
                                (long long)active);
    if (strcmp(record->queue, LEAF_QUEUE) == 0)
        return NULL;
    return rpc_arena_format(
        scratch, "Application " APP_ID_FORMAT " submitted by user %s to %s queue: %s",
        APP_ID_PARTS(record), record->user,
        strcmp(record->queue, ROOT_QUEUE) == 0 ? "non-leaf" : "unknown", record->queue);
}

void rm_admit(application *app, bool is_recovered)
{
    const char *rejection = why_rejected(app, is_recovered);
    if (rejection) {
        application_end(app, APP_STATE(FAILED), rejection);
        return;
    }
    app->is_admitted = true;
    app->rm->counts.submitted++;
    if (!app->record.node_host) {
        rm_retry(app);
        return;
    }
    /* It was running. It stays ACCEPTED until its master, or else its node, is heard from. */
    application_set_state(app, APP_STATE(ACCEPTED));
    place(app, rm_expect_node(app->rm, app->record.node_host, app->record.node_port));
    attempt_begin(app);
}

void rm_withdraw(application *app)
{
    attempt_end(app);
    unlist(app);
    queue_counts *counts = &app->rm->counts;
    if (app->is_admitted)
        ++*(app->ending == APP_STATE(KILLED)   ? &counts->killed
            : app->ending == APP_STATE(FAILED) ? &counts->failed
                                               : &counts->completed);
    app->is_admitted = false;
}

static void finish_due(resourcemanager *rm, managed_node *nm)
{
    int64_t due_launch_ms = rpc_wall_ms(rm_host(rm)) - rm->self->group->application_ns / RPC_MS;
    for (application *app = TAILQ_FIRST(&nm->applications), *next; app; app = next) {
        next = TAILQ_NEXT(app, link);
        if (app->attempt)
            continue;
        if (app->record.state != APP_STATE(RUNNING))
            application_set_state(app, APP_STATE(RUNNING));
        if (app->record.launch_ms <= due_launch_ms)
            application_end(app, APP_STATE(FINISHED), NULL);
    }
}

/* Masters that filled the cluster would wait for ever for containers. One may always run. */
static bool has_room_for_master(resourcemanager *rm, const application *app)
{
    int64_t share_mb =
        rpc_scale(rm_capacity(rm)->total.memory_mb, node_conf(rm->self, CONF_YARN_MASTER_SHARE));
    return !rm->masters_mb || rm->masters_mb + app->record.memory_mb <= share_mb;
}

void rm_schedule_on(resourcemanager *rm, managed_node *nm)
{
    finish_due(rm, nm);
    if (!TAILQ_EMPTY(&rm->asking))
        rm_allocate_on(rm, nm);
    for (application *app = TAILQ_FIRST(&rm->waiting), *next; app; app = next) {
        next = TAILQ_NEXT(app, link);
        /* The node keeps its room for the first application that it could ever hold. */
        if (app->record.memory_mb > nm->capability.memory_mb || (app->attempt && !nm->own))
            continue;
        if (app->record.memory_mb > rm_free_mb(nm) ||
            (app->attempt && !has_room_for_master(rm, app)))
            return;
        unlist(app);
        place(app, nm);
        app->record.launch_ms = rpc_wall_ms(rm_host(rm));
        if (app->attempt) {
            attempt_launch(app->attempt);
        } else {
            application_set_state(app, APP_STATE(RUNNING));
            application_save(app, NULL);
        }
    }
}

void rm_vacate(managed_node *nm, bool spares_masterless)
{
    rm_abort_containers(nm);
    for (application *app = TAILQ_FIRST(&nm->applications), *next; app; app = next) {
        next = TAILQ_NEXT(app, link);
        if (app->is_listed)
            app->is_listed = false;
        else if (app->attempt)
            attempt_fail(app->attempt, EXIT_ABORTED, "its AM Container was lost with its node");
        else if (!spares_masterless)
            rm_retry(app);
    }
}
