#include "reports/run/profile.h"

#include <stdlib.h>
#include <string.h>

const int64_t attempt_bin_limits[ATTEMPT_BINS] = {1, 2, 3, 5, 10, 20, 50, INT64_MAX};

/* The ops of one name and one user. */
typedef struct pairing {
    rpc_map_entry entry;
    profile_class *user;
    tally_series *series;
} pairing;

static profile_class *find_class(rpc_heap *heap, rpc_map *classes, const char *key)
{
    profile_class *found = RPC_MAP_NAMED(classes, heap, profile_class, key);
    found->key = rpc_map_name(found);
    return found;
}

static pairing *find_pairing(profile *self, profile_class *op, const char *user)
{
    rpc_heap *heap = &self->run.heap;
    pairing *found = rpc_map_find(&op->series, user, strlen(user));
    if (!found) {
        found = RPC_NEW(heap, pairing);
        found->user = find_class(heap, &self->users, user);
        found->series = tally_find_series(&self->latencies, user, op->key);
        rpc_map_add(&op->series, heap, found, found->user->key, strlen(user));
    }
    return found;
}

static void count_in(profile_class *class, int64_t latency_us)
{
    class->count++;
    class->max_us = RPC_MAX(class->max_us, latency_us);
}

static void keep_if_slow(profile *self, slow_op op)
{
    if (self->slow_count == SLOW_OPS && op.busy_us <= self->slowest[SLOW_OPS - 1].busy_us)
        return;
    size_t i = self->slow_count < SLOW_OPS ? self->slow_count++ : SLOW_OPS - 1;
    for (; i > 0 && self->slowest[i - 1].busy_us < op.busy_us; i--)
        self->slowest[i] = self->slowest[i - 1];
    self->slowest[i] = op;
}

static void visit(void *context, const store_op *op)
{
    profile *self = context;
    story *run = &self->run;
    int64_t latency_us = op->end_us - op->start_us;
    profile_class *named = find_class(&run->heap, &self->ops, op->op ? op->op : "");
    pairing *pair = find_pairing(self, named, op->user ? op->user : "");
    tally_add_to(&self->latencies, pair->series, op->outcome, op->attempts - op->calls, latency_us);
    if (!named->pooled)
        named->pooled = tally_find_series(&self->pooled, NULL, named->key);
    tally_add_to(&self->pooled, named->pooled, op->outcome, 0, latency_us);
    count_in(named, latency_us);
    count_in(pair->user, latency_us);
    size_t bin = 0;
    while (op->attempts > attempt_bin_limits[bin])
        bin++;
    named->by_attempts[bin] += op->attempts > 0;

    scatter_add(self->points, run->shown_us,
                (scatter_point){op->outcome, op->start_us, latency_us});
    self->due[story_column_at(run, op->start_us)]++;
    self->calls[story_column_at(run, op->start_us + op->wait_us)] += op->calls;
    if (op->outcome != STORE_PENDING)
        self->ended[op->outcome][story_column_at(run, op->end_us)]++;
    if (op->attempts > 0)
        keep_if_slow(self, (slow_op){op->op_id, latency_us - op->wait_us});
}

bool profile_read(profile *self, store *results, int64_t run_id, rpc_problem *problem)
{
    if (!story_read(&self->run, results, run_id, problem))
        return false;
    if (!self->run.is_summary && self->run.all.counts.count > 0) {
        self->points = scatter_create(&self->run.heap);
        store_each_op(results, run_id, visit, self);
    }
    return store_status(results, problem);
}

void profile_free(profile *self)
{
    tally_clear(&self->latencies);
    tally_clear(&self->pooled);
    story_free(&self->run);
}

static int by_longest_wait(const void *left, const void *right)
{
    const profile_class *a = left, *b = right;
    return a->max_us != b->max_us ? (a->max_us < b->max_us ? 1 : -1) : strcmp(a->key, b->key);
}

size_t profile_worst(profile *self, const rpc_map *classes, profile_class *worst, size_t limit)
{
    size_t count = 0;
    profile_class *sorted = rpc_alloc(&self->run.heap, rpc_map_count(classes) * sizeof *sorted);
    for (const profile_class *each = rpc_map_first(classes); each; each = rpc_map_next(each))
        sorted[count++] = *each;
    qsort(sorted, count, sizeof *sorted, by_longest_wait);
    count = RPC_MIN(count, limit);
    memcpy(worst, sorted, count * sizeof *sorted);
    rpc_free(sorted);
    return count;
}
