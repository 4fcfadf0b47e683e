#include "reports/many/causes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "reports/document/text.h"

typedef struct finder {
    store *results;
    rpc_heap *heap;
    rpc_heap scratch; /* for one run */
    rpc_map causes;
} finder;

/* Evidence is alike if it differs only in nodes' numbers, times, ids and paths. */
static const char *shape_of(rpc_heap *heap, const char *measured)
{
    if (isdigit((unsigned char)*measured) || *measured == '-') {
        const char *evidence = strstr(measured, ": ");
        measured = evidence ? evidence + 2 : "";
    }
    rpc_buffer shape = {0};
    while (*measured) {
        size_t length = RPC_MAX(strcspn(measured, " ,()"), 1);
        bool varies = strcspn(measured, "0123456789/") < length;
        rpc_buffer_append(&shape, heap, varies ? "#" : measured, varies ? 1 : length);
        measured += length;
    }
    rpc_buffer_append(&shape, heap, "", 1);
    return (const char *)shape.bytes;
}

static const char *short_name(rpc_heap *heap, const unsigned char *class_name)
{
    return text_short_class(text_clean(heap, (const char *)class_name));
}

/* What became of the first op that proves a check of ops: how it ended, or what it waited for. */
static const char *fate_of_op(finder *self, int64_t run_id, const char *check)
{
    static const char *const parts[] = {"waiting for its caller", "connecting",   "backing off",
                                        "in the server's queue",  "being served", "unanswered"};
    sqlite3_stmt *row = store_statement(
        self->results,
        "SELECT wait_us, connect_us, backoff_us, queue_us, service_us, network_us, outcome, error, "
        "(SELECT error FROM file.failed_attempts AS a WHERE a.run_id = ?1 AND a.op_id = o.op_id "
        "AND error IS NOT NULL ORDER BY a.end_us - a.start_us DESC, n LIMIT 1) "
        "FROM file.ops AS o WHERE run_id = ?1 AND op_id = (SELECT op_id FROM file.proofs "
        "WHERE run_id = ?1 AND check_name = ?2 AND op_id IS NOT NULL ORDER BY seq LIMIT 1)");
    sqlite3_bind_int64(row, 1, run_id);
    sqlite3_bind_text(row, 2, check, -1, SQLITE_TRANSIENT);
    rpc_heap *heap = &self->scratch;
    const char *fate = "";
    while (store_step(self->results, row)) {
        int longest = 0;
        for (int i = 1; i < (int)RPC_COUNT(parts); i++)
            if (sqlite3_column_int64(row, i) > sqlite3_column_int64(row, longest))
                longest = i;
        store_outcome outcome = store_read_outcome(row, 6);
        const char *error = short_name(heap, sqlite3_column_text(row, 7));
        const char *met = short_name(heap, sqlite3_column_text(row, 8));
        if (outcome == STORE_FAILED)
            fate = rpc_format(heap, "an op failed with %s", error);
        else
            fate = rpc_format(heap, "an op %s most of its time %s%s%s",
                              outcome == STORE_PENDING ? "never ended, and spent" : "spent",
                              parts[longest], *met ? ", and met " : "", met);
    }
    return fate;
}

static void add_run(finder *self, const cohort *owner, const trial *run)
{
    rpc_heap *scratch = &self->scratch, *heap = self->heap;
    sqlite3_stmt *row = store_statement(
        self->results, "SELECT ifnull(name, 'an unknown check'), measured, min(seq) FROM file.runs "
                       "LEFT JOIN file.checks ON run_id = id AND NOT checks.passed WHERE id = ? "
                       "GROUP BY name ORDER BY 3");
    sqlite3_bind_int64(row, 1, run->run_id);
    while (store_step(self->results, row)) {
        const char *check = (const char *)sqlite3_column_text(row, 0);
        const char *measured = text_clean(scratch, (const char *)sqlite3_column_text(row, 1));
        const char *shape = shape_of(scratch, measured);
        const char *why = *shape ? "" : fate_of_op(self, run->run_id, check);
        check = text_clean(scratch, check);
        const char *key = rpc_format(scratch, "%s\n%s\n%s%s", owner->key, check, shape, why);
        cause *found = RPC_MAP_NAMED(&self->causes, heap, cause, key);
        if (!found->title) {
            found->title = cohort_title(owner, heap);
            found->check = rpc_copy_text(heap, check);
            found->why = rpc_copy_text(heap, why);
            found->run_id = run->run_id;
            found->measured = rpc_copy_text(heap, measured);
        }
        if (found->count < CAUSE_SEEDS_KEPT)
            found->seeds[found->count] = run->seed;
        found->count++;
    }
    rpc_heap_sweep(scratch);
}

static int commonest_first(const void *left, const void *right)
{
    const cause *a = *(const cause *const *)left, *b = *(const cause *const *)right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    if (a->run_id != b->run_id)
        return a->run_id < b->run_id ? -1 : 1;
    return strcmp(a->check, b->check);
}

const cause **causes_find(const rpc_map *cohorts, store *results, size_t *count, rpc_heap *heap)
{
    finder self = {.results = results, .heap = heap};
    for (const cohort *each = rpc_map_first(cohorts); each; each = rpc_map_next(each))
        for (size_t i = 0; i < each->count; i++)
            if (!each->trials[i].passed)
                add_run(&self, each, &each->trials[i]);
    const cause **found = rpc_alloc(heap, rpc_map_count(&self.causes) * sizeof(cause *));
    *count = 0;
    for (const cause *each = rpc_map_first(&self.causes); each; each = rpc_map_next(each))
        found[(*count)++] = each;
    qsort((void *)found, *count, sizeof(cause *), commonest_first);
    return found;
}

const char *cause_seeds(const cause *self, rpc_heap *heap)
{
    const char *seeds = "";
    for (int64_t i = 0; i < RPC_MIN(self->count, CAUSE_SEEDS_KEPT); i++)
        seeds = rpc_format(heap, "%s%s%lld", seeds, i ? " " : "", (long long)self->seeds[i]);
    return self->count > CAUSE_SEEDS_KEPT ? rpc_format(heap, "%s ...", seeds) : seeds;
}
