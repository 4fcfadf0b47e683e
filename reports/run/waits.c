/* Why ops waited, and the setting behind each kind of wait. An op's time is divided among causes,
 * and the causes of the longest waits are told. */
#include <stdlib.h>
#include <string.h>

#include "reports/run/story.h"

#define RPC_TIMEOUT_KEY "ipc.client.rpc-timeout.ms"
#define QUEUE_SIZE_KEY "ipc.server.handler.queue.size"

/* A wait is told if it is noticeable, and either long or a fair part of the longest. */
#define NOTICEABLE_US 10000
#define LONG_US 5000000
#define MAX_TOLD 4

typedef enum wait_cause {
    WAIT_RPC_TIMEOUT,
    WAIT_CONNECT_TIMEOUT,
    WAIT_NEVER_ANSWERED,
    WAIT_RETRY_SLEEP,
    WAIT_OTHER_SLEEP,
    WAIT_CONNECT,
    WAIT_QUEUE,
    WAIT_SERVICE,
    WAIT_SILENCE,
    WAIT_OBSERVER,
    WAIT_GAVE_UP, /* told however soon that was */
} wait_cause;

/* Waits are alike if the same settings apply. The texts are from story_word or a story_master. */
typedef struct wait_key {
    intptr_t cause;
    const char *client_group, *server_group;
} wait_key;

typedef struct wait {
    rpc_map_entry entry;
    wait_key key;
    int64_t op_count;
    int64_t longest_us;
    const char *op; /* these two are of the longest */
    story_attempt attempt;
} wait;

/* NULL if it is not a master. */
static const story_master *server_of(const story *run, const story_attempt *attempt)
{
    return rpc_map_find(&run->masters, attempt->server, strlen(attempt->server));
}

static void note(story *run, const story_op *op, wait_cause cause, const story_attempt *attempt,
                 int64_t wait_us)
{
    if (wait_us < NOTICEABLE_US && cause != WAIT_GAVE_UP)
        return;
    const story_master *master = server_of(run, attempt);
    wait_key key = {cause, op->client_group, master ? master->group : ""};
    wait *found = rpc_map_find(&run->waits, &key, sizeof key);
    if (!found) {
        found = RPC_NEW(&run->heap, wait);
        found->key = key;
        rpc_map_add(&run->waits, &run->heap, found, &found->key, sizeof key);
    }
    found->op_count++;
    if (!found->op || wait_us > found->longest_us) {
        found->longest_us = wait_us;
        found->op = op->op;
        found->attempt = *attempt;
    }
}

static int64_t length_us(const story_attempt *attempt)
{
    return attempt->end_us - attempt->start_us;
}

/* Notes the attempts that ended in `error`, or with NULL never ended, and takes their time out of
 * `*part_us`. That bounds it too, as hedged attempts overlap. */
static void take_attempts(story *run, const story_op *op, wait_cause cause, const char *error,
                          int64_t *part_us)
{
    const story_attempt *last = NULL;
    int64_t sum_us = 0;
    for (size_t i = 0; i < ARRAY_SIZE(op->attempts, story_attempt); i++) {
        const story_attempt *each = &ARRAY_ITEMS(op->attempts, story_attempt)[i];
        if (error ? strcmp(each->error, error) == 0 : each->outcome == STORE_PENDING) {
            sum_us += length_us(each);
            last = each;
        }
    }
    sum_us = RPC_MIN(sum_us, *part_us);
    *part_us -= sum_us;
    if (last)
        note(run, op, cause, last, sum_us);
}

/* The pauses that follow failed attempts. */
static void take_retry_sleeps(story *run, const story_op *op, int64_t *backoff_us)
{
    const story_attempt *attempts = ARRAY_ITEMS(op->attempts, story_attempt);
    const story_attempt *latest = attempts, *before_longest = attempts;
    size_t count = ARRAY_SIZE(op->attempts, story_attempt);
    int64_t sum_us = 0, longest_us = 0;
    for (size_t i = 1; i <= count; i++) {
        int64_t pause_us = (i < count ? attempts[i].start_us : op->end_us) - latest->end_us;
        if (latest->outcome == STORE_FAILED && pause_us > 0 &&
            (i < count ? attempts[i].is_repeat : op->outcome == STORE_PENDING)) {
            sum_us += pause_us;
            before_longest = pause_us > longest_us ? latest : before_longest;
            longest_us = RPC_MAX(longest_us, pause_us);
        }
        if (i < count && attempts[i].end_us >= latest->end_us &&
            strcmp(attempts[i].error, "InterruptedIOException") != 0)
            latest = &attempts[i];
    }
    sum_us = RPC_MIN(sum_us, *backoff_us);
    *backoff_us -= sum_us;
    note(run, op, WAIT_RETRY_SLEEP, before_longest, sum_us);
}

static bool was_held_by_observer(story *run, const story_attempt *attempt)
{
    const story_master *master = server_of(run, attempt);
    return master && strcmp(story_role_at(master, attempt->start_us), "observer") == 0 &&
           story_total(run, "marks.requeued") > 0;
}

/* Only after errors that any method may be retried on, so that the limit is what ended it. */
static void note_giving_up(story *run, const story_op *op)
{
    const story_attempt *last =
        &ARRAY_ITEMS(op->attempts, story_attempt)[ARRAY_SIZE(op->attempts, story_attempt) - 1];
    if (op->outcome == STORE_FAILED && server_of(run, last) &&
        strcmp(op->error, last->error) == 0 &&
        (strcmp(op->error, "StandbyException") == 0 || strcmp(op->error, "ConnectException") == 0 ||
         strcmp(op->error, "ConnectTimeoutException") == 0))
        note(run, op, WAIT_GAVE_UP, last, op->end_us - op->start_us - op->parts_us[PART_TURN]);
}

void story_weigh_waits(story *run, const story_op *op)
{
    if (op->attempts.size == 0)
        return;
    int64_t parts_us[PART_COUNT];
    memcpy(parts_us, op->parts_us, sizeof parts_us);
    take_attempts(run, op, WAIT_RPC_TIMEOUT, "SocketTimeoutException", &parts_us[PART_NETWORK]);
    take_attempts(run, op, WAIT_CONNECT_TIMEOUT, "ConnectTimeoutException",
                  &parts_us[PART_CONNECT]);
    take_attempts(run, op, WAIT_NEVER_ANSWERED, NULL, &parts_us[PART_NETWORK]);
    take_retry_sleeps(run, op, &parts_us[PART_BACKOFF]);

    const story_attempt *longest = ARRAY_ITEMS(op->attempts, story_attempt);
    for (size_t i = 1; i < ARRAY_SIZE(op->attempts, story_attempt); i++)
        if (length_us(&ARRAY_ITEMS(op->attempts, story_attempt)[i]) > length_us(longest))
            longest = &ARRAY_ITEMS(op->attempts, story_attempt)[i];
    note(run, op, WAIT_OTHER_SLEEP, longest, parts_us[PART_BACKOFF]);
    note(run, op, WAIT_CONNECT, longest, parts_us[PART_CONNECT]);
    note(run, op,
         parts_us[PART_QUEUE] >= NOTICEABLE_US && was_held_by_observer(run, longest) ? WAIT_OBSERVER
                                                                                     : WAIT_QUEUE,
         longest, parts_us[PART_QUEUE]);
    note(run, op, WAIT_SERVICE, longest, parts_us[PART_SERVICE]);
    note(run, op, WAIT_SILENCE, longest, parts_us[PART_NETWORK]);
    note_giving_up(run, op);
}

static bool server_is(story *run, const wait *told, const char *role)
{
    return strcmp(story_role_of(run, told->key.server_group), role) == 0;
}

static const char *cite(story *run, const wait *told, const char *key, const char *other_key)
{
    return story_cite(run, told->key.client_group, key, other_key);
}

static int64_t rpc_timeout_us(story *run, const wait *told)
{
    return story_setting_us(run, told->key.client_group, RPC_TIMEOUT_KEY);
}

static const char *cite_limit(story *run, const wait *told)
{
    if (server_is(run, told, "resourcemanager")) {
        const char *key = "yarn.client.failover-max-attempts";
        const char *own = story_setting(run, told->key.client_group, key);
        bool has_own = own && *own != '-' && story_master_count(run, told->key.server_group) > 1;
        return cite(run, told, has_own ? key : "yarn.resourcemanager.connect.max-wait.ms", NULL);
    }
    if (!server_is(run, told, "namenode"))
        return "";
    return cite(run, told,
                story_master_count(run, told->key.server_group) > 1
                    ? "dfs.client.failover.max.attempts"
                    : "dfs.client.retry.policy.enabled",
                NULL);
}

static const char *cite_sleeps(story *run, const wait *told)
{
    size_t servers = story_master_count(run, told->key.server_group);
    const char *yarn_interval = "yarn.resourcemanager.connect.retry-interval.ms";
    const char *connect_interval = strcmp(told->attempt.error, "ConnectException") == 0
                                       ? "ipc.client.connect.retry.interval"
                                       : NULL;
    if (server_is(run, told, "namenode"))
        return servers > 1 ? cite(run, told, "dfs.client.failover.sleep.base.millis",
                                  "dfs.client.failover.sleep.max.millis")
                           : cite(run, told, "dfs.client.retry.policy.spec", connect_interval);
    if (!server_is(run, told, "resourcemanager"))
        return "";
    if (servers == 1)
        return cite(run, told, yarn_interval, connect_interval);
    const char *own =
        cite(run, told, "yarn.client.failover-sleep-base-ms", "yarn.client.failover-sleep-max-ms");
    return *own ? own : cite(run, told, yarn_interval, NULL);
}

static const char *cite_queue(story *run, const wait *told)
{
    const char *handlers = server_is(run, told, "namenode") ? "dfs.namenode.handler.count"
                           : server_is(run, told, "resourcemanager")
                               ? "yarn.resourcemanager.client.thread-count"
                               : NULL;
    return story_cite(run, told->key.server_group, handlers, QUEUE_SIZE_KEY);
}

/* The fault that was aimed at the server during the attempt. A wait on the way there may also be
 * due to one aimed elsewhere, so for that it is else the only one in force. */
static const story_fault *fault_during(const story *run, const wait *told)
{
    const story_attempt *attempt = &told->attempt;
    bool is_inside = told->key.cause == WAIT_QUEUE || told->key.cause == WAIT_SERVICE;
    const story_fault *found = NULL;
    size_t in_force = 0;
    for (size_t i = 0; i < ARRAY_SIZE(run->faults, story_fault); i++) {
        const story_fault *fault = &ARRAY_ITEMS(run->faults, story_fault)[i];
        if (fault->start_us > attempt->end_us || fault->end_us < attempt->start_us)
            continue;
        if (story_mentions(fault->target, attempt->server) ||
            story_mentions(fault->target, told->key.server_group))
            return fault;
        found = fault;
        in_force++;
    }
    return in_force == 1 && !is_inside ? found : NULL;
}

static const char *why_never_answered(story *run, const wait *told)
{
    int64_t timeout_us = rpc_timeout_us(run, told);
    const char *why =
        timeout_us == 0  ? ": with no rpc timeout, a call waits for ever"
        : timeout_us < 0 ? ""
        : length_us(&told->attempt) > 2 * timeout_us
            ? ": the rpc timeout never fires while the connection carries other answers"
            : ", and the rpc timeout had not fired";
    return rpc_format(&run->heap, "%s%s", why, cite(run, told, RPC_TIMEOUT_KEY, NULL));
}

static const char *why_silence_ended(story *run, const wait *told)
{
    const char *error = told->attempt.error;
    bool broke = strcmp(error, "SocketException") == 0 || strcmp(error, "EOFException") == 0;
    return rpc_format(&run->heap, "%s; %s%s", broke ? ", until the connection broke" : "",
                      rpc_timeout_us(run, told) == 0 ? "there is no rpc timeout"
                                                     : "the rpc timeout did not fire",
                      cite(run, told, RPC_TIMEOUT_KEY, NULL));
}

static const char *explain(story *run, const wait *told, bool names_clients)
{
    rpc_heap *heap = &run->heap;
    const char *server = told->attempt.server, *longest = text_duration(heap, told->longest_us);
    const char *whose = names_clients ? rpc_format(heap, " of %s", told->key.client_group) : "";
    const char *ops = rpc_format(heap, "%s%s", text_amount(heap, told->op_count, "op"), whose);
    const char *up_to = rpc_format(heap, "%s%s", told->op_count > 1 ? "up to " : "", longest);
    const char *span = told->longest_us > length_us(&told->attempt) * 3 / 2
                           ? rpc_format(heap, "%s, over several tries,", up_to)
                           : up_to;
    /* Of the ops that met no error, only the slowest were looked at. */
    const char *some = told->op_count > 1 ? rpc_format(heap, "At least %s", ops)
                                          : rpc_format(heap, "At least one %s%s", told->op, whose);
    const story_fault *fault = fault_during(run, told);
    const char *during = fault ? rpc_format(heap, ", during %s", fault->label) : "";
    switch ((wait_cause)told->key.cause) {
    case WAIT_RPC_TIMEOUT:
        /* A client looks at its timeout only when a ping is due. */
        return rpc_format(heap, "%s waited %s for the rpc timeout, as %s did not answer%s", ops,
                          span, server,
                          cite(run, told, RPC_TIMEOUT_KEY,
                               length_us(&told->attempt) > rpc_timeout_us(run, told) * 21 / 20
                                   ? "ipc.ping.interval"
                                   : NULL));
    case WAIT_CONNECT_TIMEOUT:
        return rpc_format(heap, "%s waited %s for connects to %s to time out%s", ops, span, server,
                          cite(run, told, "ipc.client.connect.timeout", NULL));
    case WAIT_NEVER_ANSWERED:
        return rpc_format(heap,
                          "%s still had no answer at the end. A call of %s had waited %s for %s%s",
                          ops, told->attempt.method, text_duration(heap, length_us(&told->attempt)),
                          server, why_never_answered(run, told));
    case WAIT_RETRY_SLEEP:
        return rpc_format(heap, "%s slept %s between retries, after errors such as %s at %s%s", ops,
                          up_to, told->attempt.error, server, cite_sleeps(run, told));
    case WAIT_OTHER_SLEEP:
        return rpc_format(heap, "%s slept %s between calls%s", some, up_to,
                          cite(run, told,
                               strcmp(told->op, "submitApplication") == 0
                                   ? "yarn.client.application-client-protocol.poll-interval-ms"
                               : strcmp(told->op, "read") == 0 ? "dfs.client.retry.window.base"
                                                               : NULL,
                               NULL));
    case WAIT_CONNECT:
        return rpc_format(heap, "%s spent %s connecting to %s%s%s", some, span, server, during,
                          cite(run, told, "ipc.client.connect.timeout", NULL));
    case WAIT_QUEUE:
        return rpc_format(heap, "%s waited %s in %s's call queue for a handler%s%s", some, span,
                          span == up_to || !*told->key.server_group ? server
                                                                    : told->key.server_group,
                          during, cite_queue(run, told));
    case WAIT_OBSERVER:
        return rpc_format(
            heap, "%s waited %s at the observer %s, which holds a read until it has caught up%s",
            some, span, server,
            story_cite(run, told->key.server_group, "dfs.ha.tail-edits.period", NULL));
    case WAIT_SERVICE:
        return rpc_format(heap,
                          "%s took %s to serve at %s, counting any wait for a lock or a journal%s",
                          some, span, server, during);
    case WAIT_GAVE_UP:
        return rpc_format(heap, "%s gave up within %s, on errors such as %s at %s%s", ops, longest,
                          told->attempt.error, server, cite_limit(run, told));
    case WAIT_SILENCE:
        break;
    }
    if (story_total(run, "marks.reader_blocked") > 0 &&
        !(fault && story_mentions(fault->target, server) && strcmp(fault->action, "slow") != 0))
        return rpc_format(heap, "%s lay unread for %s, as %s's call queue was full%s", some, up_to,
                          server, cite_queue(run, told));
    if (length_us(&told->attempt) < told->longest_us / 2)
        return rpc_format(heap, "%s spent %s on the network or moving data", some, up_to);
    return rpc_format(heap, "%s waited %s to hear from %s%s%s", some, span, server, during,
                      why_silence_ended(run, told));
}

static int by_length(const void *left, const void *right)
{
    const wait *a = left, *b = right;
    if (a->longest_us != b->longest_us)
        return a->longest_us < b->longest_us ? 1 : -1;
    return (int)(a->key.cause - b->key.cause);
}

/* Whether two groups of clients waited for the same thing, with the same settings. */
static bool are_alike(story *run, const wait *a, wait b)
{
    if (a->key.cause != b.key.cause || a->key.server_group != b.key.server_group)
        return false;
    wait as_other = *a;
    as_other.key = b.key;
    return strcmp(explain(run, a, false), explain(run, &as_other, false)) == 0;
}

void story_tell_waits(story *run)
{
    size_t count = 0, told = 0;
    wait *sorted = rpc_alloc(&run->heap, rpc_map_count(&run->waits) * sizeof *sorted);
    for (const wait *each = rpc_map_first(&run->waits); each; each = rpc_map_next(each))
        sorted[count++] = *each;
    qsort(sorted, count, sizeof *sorted, by_length);
    for (size_t i = 0; i < count && told < MAX_TOLD; i++) {
        wait *each = &sorted[i];
        if (each->op_count == 0 || (each->key.cause != WAIT_GAVE_UP &&
                                    each->longest_us < RPC_MIN(sorted[0].longest_us / 10, LONG_US)))
            continue;
        bool others_differ = false;
        for (wait *other = sorted; other < sorted + count; other++) {
            if (other > each && are_alike(run, each, *other)) {
                each->op_count += other->op_count;
                other->op_count = 0;
            } else {
                others_differ |= other != each && other->key.cause == each->key.cause &&
                                 other->key.server_group == each->key.server_group;
            }
        }
        story_say(run, TONE_PLAIN, "%s.", explain(run, each, others_differ));
        told++;
    }
}
