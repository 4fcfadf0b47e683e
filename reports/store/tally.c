#include "reports/store/tally.h"

#include <stdlib.h>
#include <string.h>

typedef struct latency {
    int64_t us;
    int64_t count;
    int64_t at_most; /* ops this fast or faster; valid while the series is settled */
} latency;

enum {
    HINTS = 4096,
    MAX_KEPT_SORTED = 512, /* among so few, making room costs less than sorting later */
};

struct tally_series {
    rpc_map_entry entry;
    const char *client_group;
    const char *op;
    tally_series *next_of_group;
    store_op_counts counts;
    latency *latencies; /* `sorted` distinct values in order, then newcomers */
    size_t sorted, size, capacity;
    bool settled;
    bool gave_up;
    uint32_t *hints; /* in a long series, where a latency with those low bits was last found */
};

typedef struct group_series {
    rpc_map_entry entry;
    tally_series *first;
} group_series;

static void add_to_group(tally *ops, tally_series *series)
{
    group_series *group =
        RPC_MAP_NAMED(&ops->groups, &ops->heap, group_series, series->client_group);
    series->next_of_group = group->first;
    group->first = series;
}

/* The series of a group, or of all if that is NULL: the first for a NULL `series`, else the next.
 */
static tally_series *next_series(const tally *ops, const char *client_group,
                                 const tally_series *series)
{
    if (!client_group)
        return series ? rpc_map_next(series) : rpc_map_first(&ops->series);
    if (series)
        return series->next_of_group;
    const group_series *group = rpc_map_find(&ops->groups, client_group, strlen(client_group));
    return group ? group->first : NULL;
}

static bool matches(const tally_series *series, const char *client_group, const char *op)
{
    return (!op || strcmp(series->op, op) == 0) &&
           (!client_group || strcmp(series->client_group, client_group) == 0);
}

tally_series *tally_find_series(tally *ops, const char *client_group, const char *op)
{
    client_group = client_group ? client_group : "";
    op = op ? op : "";
    if (ops->latest && matches(ops->latest, client_group, op))
        return ops->latest;
    size_t group_size = strlen(client_group) + 1;
    size_t key_size = group_size + strlen(op) + 1;
    char *key = rpc_alloc(&ops->heap, key_size);
    memcpy(key, client_group, group_size);
    memcpy(key + group_size, op, key_size - group_size);
    ops->latest = rpc_map_find(&ops->series, key, key_size);
    if (ops->latest) {
        rpc_free(key);
        return ops->latest;
    }
    ops->latest = RPC_NEW(&ops->heap, tally_series);
    ops->latest->client_group = key;
    ops->latest->op = key + group_size;
    rpc_map_add(&ops->series, &ops->heap, ops->latest, key, key_size);
    add_to_group(ops, ops->latest);
    return ops->latest;
}

static int by_latency(const void *left, const void *right)
{
    const latency *a = left, *b = right;
    return (a->us > b->us) - (a->us < b->us);
}

static void settle(tally_series *series)
{
    if (series->settled || series->size == 0)
        return;
    if (series->sorted < series->size)
        qsort(series->latencies, series->size, sizeof(latency), by_latency);
    size_t kept = 0;
    int64_t total = 0;
    for (size_t i = 0; i < series->size; i++) {
        latency next = series->latencies[i];
        if (kept > 0 && series->latencies[kept - 1].us == next.us)
            series->latencies[kept - 1].count += next.count;
        else
            series->latencies[kept++] = next;
        total += next.count;
        series->latencies[kept - 1].at_most = total;
    }
    series->sorted = series->size = kept;
    series->settled = true;
}

/* The slowest of the sorted latencies that is at most `us`, or NULL. */
static latency *floor_of(const tally_series *series, int64_t us)
{
    size_t low = 0, high = series->sorted;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (series->latencies[middle].us <= us)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &series->latencies[low - 1] : NULL;
}

/* `before` is the sorted latency that it follows, or NULL. */
static void add_new(tally *ops, tally_series *series, const latency *before, int64_t latency_us)
{
    size_t place = series->size;
    if (series->size < MAX_KEPT_SORTED) {
        place = before ? (size_t)(before + 1 - series->latencies) : 0;
        series->sorted++;
    } else if (series->size == series->capacity) {
        settle(series);
        place = series->size;
        series->capacity = 0;
        series->gave_up = ops->max_distinct && series->size > ops->max_distinct;
    }
    if (series->size >= series->capacity) {
        series->capacity = 2 * series->size + 4;
        series->latencies =
            rpc_resize(&ops->heap, series->latencies, series->capacity * sizeof(latency));
    }
    memmove(series->latencies + place + 1, series->latencies + place,
            (series->size++ - place) * sizeof(latency));
    series->latencies[place] = (latency){.us = latency_us, .count = 1};
}

void tally_add_to(tally *ops, tally_series *series, store_outcome outcome, int64_t retries,
                  int64_t latency_us)
{
    series->counts.count++;
    series->counts.ok += outcome == STORE_OK;
    series->counts.failed += outcome == STORE_FAILED;
    series->counts.pending += outcome == STORE_PENDING;
    series->counts.retries += RPC_MAX(retries, 0);
    if (series->gave_up)
        return;
    if (series->counts.count == HINTS)
        series->hints = rpc_alloc(&ops->heap, HINTS * sizeof *series->hints);

    latency_us = RPC_MAX(latency_us, 0);
    uint32_t *hint = series->hints ? &series->hints[latency_us % HINTS] : NULL;
    latency *known = hint && *hint < series->size && series->latencies[*hint].us == latency_us
                         ? &series->latencies[*hint]
                         : floor_of(series, latency_us);
    if (known && known->us == latency_us) {
        known->count++;
        if (hint)
            *hint = (uint32_t)(known - series->latencies);
    } else {
        add_new(ops, series, known, latency_us);
    }
    series->settled = false;
}

store_op_counts tally_counts(const tally *ops, const char *client_group, const char *op)
{
    store_op_counts sum = {0};
    for (tally_series *each = NULL; (each = next_series(ops, client_group, each));) {
        if (!matches(each, client_group, op))
            continue;
        sum.count += each->counts.count;
        sum.ok += each->counts.ok;
        sum.failed += each->counts.failed;
        sum.pending += each->counts.pending;
        sum.retries += each->counts.retries;
    }
    return sum;
}

int64_t tally_rank(int64_t count, int64_t rank_ppm)
{
    int64_t above = rpc_scale(count, RPC_PPM - RPC_MIN(rank_ppm, RPC_PPM));
    return RPC_MAX(count - above, 1);
}

int64_t tally_latency_us(tally *ops, const char *client_group, const char *op, int64_t rank_ppm)
{
    tally_series **chosen =
        rpc_resize(&ops->heap, NULL, rpc_map_count(&ops->series) * sizeof *chosen);
    size_t chosen_count = 0;
    int64_t count = 0, low_us = 0, high_us = -1;
    for (tally_series *each = NULL; (each = next_series(ops, client_group, each));) {
        if (!matches(each, client_group, op))
            continue;
        if (each->gave_up) {
            rpc_free(chosen);
            return TALLY_GAVE_UP;
        }
        settle(each);
        chosen[chosen_count++] = each;
        count += each->counts.count;
        high_us = RPC_MAX(high_us, each->latencies[each->size - 1].us);
    }
    /* Bisecting on the value spares merging the series. */
    int64_t rank = tally_rank(count, rank_ppm);
    while (low_us < high_us) {
        int64_t middle_us = low_us + (high_us - low_us) / 2;
        int64_t at_most = 0;
        for (size_t i = 0; i < chosen_count; i++) {
            const latency *found = floor_of(chosen[i], middle_us);
            at_most += found ? found->at_most : 0;
        }
        if (at_most >= rank)
            high_us = middle_us;
        else
            low_us = middle_us + 1;
    }
    rpc_free(chosen);
    return high_us;
}

void tally_clear(tally *ops)
{
    rpc_heap_sweep(&ops->heap);
    *ops = (tally){0};
}
