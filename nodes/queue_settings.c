/* Follows the constructors of ipc.Server, CallQueueManager and DecayRpcScheduler. */
#include "nodes/queue_settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

static const conf_value *value_of(const queue_source *source, conf_key key)
{
    return conf_at_port(source->settings, key, source->port);
}

static bool is_set_for_port(const queue_source *source, conf_key key)
{
    return value_of(source, key) != conf_at(source->settings, key, NULL);
}

static int64_t number_of(const queue_source *source, conf_key key)
{
    return value_of(source, key)->number;
}

/* Four keys have an older name, which wins unless it is 0 or empty. */
static conf_key older_or(const queue_source *source, conf_key older, conf_key key)
{
    const conf_value *value = value_of(source, older);
    return value && (value->number || value->count) ? older : key;
}

RPC_PRINTF(3, 4) static bool refuse(queue_source *source, conf_key key, const char *format, ...)
{
    const char *name = conf_key_name(key);
    if (conf_key_scope(key) == CONF_PORT_ONLY || is_set_for_port(source, key))
        snprintf(source->refused_key, sizeof source->refused_key, "ipc.%u%s", source->port,
                 strchr(name, '.'));
    else
        snprintf(source->refused_key, sizeof source->refused_key, "%s", name);
    char why[sizeof source->problem->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    return rpc_fail(source->problem, RPC_EXIT_INPUT, "%s %s", source->refused_key, why);
}

/* Both kinds of class begin with their name. */
static const void *find_class(queue_source *source, conf_key key, const void *classes)
{
    const char *name = value_of(source, key)->text;
    char known[512] = "";
    for (const char *const *const *each = classes; *each; each++) {
        if (strcasecmp(**each, name) == 0)
            return *each;
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", **each);
    }
    refuse(source, key, "names the unknown class `%.200s`; there are %s", name, known);
    return NULL;
}

/* FairCallQueue brings the decay scheduler with it only when it is chosen for the port itself. */
static bool read_classes(queue_source *source, rpc_queueing *chosen)
{
    chosen->queue = find_class(source, CONF_IPC_QUEUE_CLASS, source->catalog->queues);
    if (!chosen->queue)
        return false;
    bool implies_decay = chosen->queue == &rpc_fair_queue &&
                         is_set_for_port(source, CONF_IPC_QUEUE_CLASS) &&
                         !is_set_for_port(source, CONF_IPC_SCHEDULER_CLASS);
    chosen->scheduler =
        implies_decay ? &rpc_decay_scheduler
                      : find_class(source, CONF_IPC_SCHEDULER_CLASS, source->catalog->schedulers);
    return chosen->scheduler != NULL;
}

static bool has_items(const queue_source *source, conf_key key)
{
    return value_of(source, key) && value_of(source, key)->count;
}

static bool read_list(queue_source *source, conf_key key, uint32_t count, int64_t *numbers)
{
    if (!has_items(source, key))
        return true;
    const conf_value *list = value_of(source, key);
    if (list->count != count)
        return refuse(source, key, "must list %u values for the port's priority levels, not %zu",
                      count, list->count);
    memcpy(numbers, list->numbers, count * sizeof *numbers);
    return true;
}

static bool read_shares(queue_source *source, rpc_queueing *chosen)
{
    rpc_queue_settings *settings = &chosen->settings;
    if (!read_list(source, CONF_IPC_CAPACITY_WEIGHTS, settings->levels,
                   settings->capacity_weights) ||
        !read_list(source, CONF_IPC_SERVICE_WEIGHTS, settings->levels, settings->service_weights))
        return false;
    uint64_t shares = 0;
    for (uint32_t i = 0; i < settings->levels; i++)
        shares += (uint64_t)settings->capacity_weights[i];
    return chosen->queue != &rpc_fair_queue || shares <= settings->capacity ||
           refuse(source, CONF_IPC_QUEUE_CLASS,
                  "needs room for %" PRIu64 " calls, the sum of its capacity weights, but the "
                  "handlers times ipc.server.handler.queue.size give %" PRIu64,
                  shares, settings->capacity);
}

static bool read_service_users(queue_source *source, rpc_queue_settings *settings)
{
    if (!has_items(source, CONF_IPC_SERVICE_USERS))
        return true;
    const conf_value *users = value_of(source, CONF_IPC_SERVICE_USERS);
    settings->service_users = users->names;
    settings->service_user_count = users->count;
    return !strpbrk(users->text, " \t\r\n") ||
           refuse(source, CONF_IPC_SERVICE_USERS,
                  "must have no spaces, which Hadoop takes as part of a user's name");
}

static bool read_decay(queue_source *source, rpc_queue_settings *settings)
{
    conf_key factor = older_or(source, CONF_IPC_OLD_DECAY_FACTOR, CONF_IPC_DECAY_FACTOR);
    conf_key thresholds = older_or(source, CONF_IPC_OLD_THRESHOLDS, CONF_IPC_THRESHOLDS);
    settings->decay_period_ns =
        number_of(source, older_or(source, CONF_IPC_OLD_DECAY_PERIOD, CONF_IPC_DECAY_PERIOD));
    settings->decay_ppm = number_of(source, factor);
    if (settings->decay_ppm <= 0 || settings->decay_ppm >= RPC_PPM)
        return refuse(source, factor, "must be above 0 and below 1");
    if (has_items(source, thresholds))
        settings->threshold_whole = 100;
    settings->backs_off_by_response_time = number_of(source, CONF_IPC_RESPONSE_BACKOFF);
    settings->costs_by_time = number_of(source, CONF_IPC_COST_PROVIDER);
    settings->time_weights[RPC_LOCK_NONE] = number_of(source, CONF_IPC_UNLOCKED_COST);
    settings->time_weights[RPC_LOCK_READ] = number_of(source, CONF_IPC_READ_COST);
    settings->time_weights[RPC_LOCK_WRITE] = number_of(source, CONF_IPC_WRITE_COST);
    return read_list(source, thresholds, settings->levels - 1, settings->thresholds) &&
           read_list(source, CONF_IPC_RESPONSE_LIMITS, settings->levels,
                     settings->response_limits_ns) &&
           read_service_users(source, settings);
}

bool queue_settings_read(queue_source *source, rpc_queueing *chosen)
{
    conf_key levels = older_or(source, CONF_IPC_OLD_LEVELS, CONF_IPC_LEVELS);
    if (number_of(source, levels) > RPC_MAX_LEVELS)
        return refuse(source, levels, "must be at most %d", RPC_MAX_LEVELS);
    int64_t capacity = source->handlers * conf_get(source->settings, CONF_IPC_QUEUE_PER_HANDLER);
    *chosen = (rpc_queueing){
        .settings = rpc_queue_defaults((uint64_t)capacity, (uint32_t)number_of(source, levels)),
        /* One port's `false` does not undo a `true` for all ports. */
        .backoff =
            number_of(source, CONF_IPC_BACKOFF) || conf_get(source->settings, CONF_IPC_BACKOFF),
        .backoff_fails_over = number_of(source, CONF_IPC_OVERFLOW_FAILOVER),
    };
    return read_classes(source, chosen) &&
           (chosen->queue == &rpc_fifo_queue || read_shares(source, chosen)) &&
           (chosen->scheduler == &rpc_default_scheduler || read_decay(source, &chosen->settings));
}

bool node_read_queueing(const node *self, const conf *settings, size_t port_index, int64_t handlers,
                        rpc_queueing *chosen, rpc_problem *problem)
{
    queue_source source = {.settings = settings,
                           .catalog = self->cluster->layout->catalog,
                           .port = node_port(self, port_index),
                           .handlers = handlers,
                           .problem = problem};
    return queue_settings_read(&source, chosen);
}
