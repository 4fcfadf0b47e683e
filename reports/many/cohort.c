#include "reports/many/cohort.h"

#include <stdlib.h>
#include <string.h>

#include "reports/document/text.h"

typedef struct reader {
    rpc_map *cohorts;
    store *results;
    cohorts_purpose purpose;
    rpc_heap *heap;
    rpc_heap scratch; /* for one run */
} reader;

const char *figure_name(figure which)
{
    static const char *const names[FIGURE_COUNT] = {
        "stall", "p50", "p99", "ops", "failed", "pending", "attempts", "retries", "failovers"};
    return names[which];
}

bool figure_is_time(figure which)
{
    return which <= FIGURE_P99;
}

static sqlite3_stmt *ask(reader *self, const char *sql, int64_t run_id)
{
    sqlite3_stmt *row = store_statement(self->results, "%s", sql);
    sqlite3_bind_int64(row, 1, run_id);
    return row;
}

static cohort *cohort_in(rpc_map *cohorts, const char *key, rpc_heap *heap)
{
    cohort *found = RPC_MAP_NAMED(cohorts, heap, cohort, key);
    found->key = rpc_map_name(found);
    return found;
}

static cohort *cohort_like(reader *self, const cohort *kind)
{
    rpc_heap *heap = self->heap;
    cohort *found = cohort_in(
        self->cohorts, rpc_format(&self->scratch, "%s\x1f%s", kind->family, kind->setting), heap);
    if (!found->family) {
        found->family = rpc_copy_text(heap, kind->family);
        found->scenario = rpc_copy_text(heap, kind->scenario);
        found->transport = rpc_copy_text(heap, kind->transport);
        found->keys = rpc_copy_text(heap, kind->keys);
        found->values = rpc_copy_text(heap, kind->values);
        found->setting = rpc_copy_text(heap, kind->setting);
    }
    return found;
}

static void add_trial(cohort *self, const trial *run, rpc_heap *heap)
{
    bool is_full = (self->count & (self->count - 1)) == 0;
    if (is_full)
        self->trials = rpc_resize(heap, self->trials, RPC_MAX(2 * self->count, 1) * sizeof *run);
    self->trials[self->count++] = *run;
}

static void read_figures(reader *self, cohort *owner, trial run)
{
    for (figure which = 0; which < FIGURE_COUNT; which++)
        run.figures[which] = run.digest && !figure_is_time(which) ? 0 : FIGURE_NONE;
    sqlite3_stmt *row = ask(self,
                            "SELECT sum(iif(name GLOB 'failovers.*', value, 0)), "
                            "coalesce(max(iif(name = 'faults.longest_ms', value * 1000, NULL)), "
                            "(SELECT max(end_us - start_us) FROM file.faults WHERE run_id = ?1)) "
                            "FROM file.totals WHERE run_id = ?1",
                            run.run_id);
    while (run.digest && store_step(self->results, row)) {
        run.figures[FIGURE_FAILOVERS] = sqlite3_column_int64(row, 0);
        run.longest_fault_us = sqlite3_column_int64(row, 1);
    }
    trial whole = run;
    row = ask(self,
              "SELECT max_us, p50_us, p99_us, count, failed, pending, attempts, retries, op "
              "FROM file.op_stats WHERE run_id = ?1 AND (op IS NULL OR ?2) ORDER BY op",
              run.run_id);
    sqlite3_bind_int(row, 2, self->purpose == COHORTS_TO_COMPARE || *owner->keys);
    while (store_step(self->results, row)) {
        for (figure which = 0; which <= FIGURE_RETRIES; which++)
            run.figures[which] = sqlite3_column_int64(row, (int)which);
        const char *op = (const char *)sqlite3_column_text(row, FIGURE_RETRIES + 1);
        if (op)
            add_trial(cohort_in(&owner->ops, op, self->heap), &run, self->heap);
        else
            whole = run;
    }
    add_trial(owner, &whole, self->heap);
}

static void read_run(reader *self, int64_t run_id)
{
    sqlite3_stmt *row = ask(self,
                            "SELECT scenario, transport, path, seed, passed, digest, v.* "
                            "FROM file.runs, (SELECT group_concat(key, ' / '), "
                            "group_concat(value, ' / '), group_concat(key || '=' || value, ' ') "
                            "FROM file.varied WHERE run_id = ?1) AS v WHERE id = ?1",
                            run_id);
    rpc_heap *scratch = &self->scratch;
    cohort kind = {0};
    trial run = {.run_id = run_id};
    while (store_step(self->results, row)) {
        kind = (cohort){.scenario = store_copy_column(scratch, row, 0),
                        .transport = store_copy_column(scratch, row, 1),
                        .keys = store_copy_column(scratch, row, 6),
                        .values = store_copy_column(scratch, row, 7),
                        .setting = store_copy_column(scratch, row, 8)};
        kind.family = rpc_format(
            scratch, "%s\x1f%s\x1f%s\x1f%s", kind.scenario, kind.transport,
            self->purpose == COHORTS_TO_TELL ? store_copy_column(scratch, row, 2) : "", kind.keys);
        run.seed = sqlite3_column_int64(row, 3);
        run.passed = sqlite3_column_int(row, 4);
        const char *digest = store_copy_column(scratch, row, 5);
        run.digest = *digest ? XXH3_64bits(digest, strlen(digest)) : 0;
    }
    if (kind.family)
        read_figures(self, cohort_like(self, &kind), run);

    rpc_heap_sweep(scratch);
}

static int by_seed(const void *left, const void *right)
{
    const trial *a = left, *b = right;
    if (a->seed != b->seed)
        return a->seed < b->seed ? -1 : 1;
    return (a->run_id > b->run_id) - (a->run_id < b->run_id);
}

static void settle(cohort *self, cohorts_purpose purpose)
{
    qsort(self->trials, self->count, sizeof *self->trials, by_seed);
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        const trial *run = &self->trials[i];
        bool is_run_again = i + 1 < self->count && run[1].seed == run->seed;
        bool is_replayed = is_run_again && run->digest && run[1].digest == run->digest &&
                           run[1].passed == run->passed;
        if (is_replayed || (purpose == COHORTS_TO_COMPARE && is_run_again))
            continue;
        self->failed_count += !self->trials[i].passed;
        self->trials[kept++] = self->trials[i];
    }
    self->count = kept;
    for (cohort *op = rpc_map_first(&self->ops); op; op = rpc_map_next(op))
        settle(op, purpose);
}

void cohorts_read(rpc_map *cohorts, store *results, const int64_t *run_ids, size_t run_count,
                  cohorts_purpose purpose, rpc_heap *heap)
{
    reader self = {cohorts, results, purpose, heap, {{0}}};
    for (size_t i = 0; i < run_count; i++)
        read_run(&self, run_ids[i]);
    for (cohort *each = rpc_map_first(cohorts); each; each = rpc_map_next(each))
        settle(each, purpose);
}

const cohort *cohort_twin(const cohort *self, const rpc_map *others)
{
    return rpc_map_find(others, self->key, strlen(self->key));
}

const store_varied *cohort_varied(store *results, int64_t run_id, size_t *count, rpc_heap *heap)
{
    rpc_buffer found = {0};
    sqlite3_stmt *row = store_statement(
        results, "SELECT key, value FROM file.varied WHERE run_id = ? ORDER BY seq");
    sqlite3_bind_int64(row, 1, run_id);
    while (store_step(results, row))
        *ARRAY_ADD(&found, heap, store_varied) =
            (store_varied){store_copy_column(heap, row, 0), store_copy_column(heap, row, 1)};
    *count = ARRAY_SIZE(found, store_varied);
    return ARRAY_ITEMS(found, store_varied);
}

char *cohort_title(const cohort *self, rpc_heap *heap)
{
    bool is_simulated = strcmp(self->transport, "sim") == 0;
    return text_clean(heap, rpc_format(heap, "%s%s%s%s%s%s", self->scenario,
                                       *self->setting ? " [" : "", self->setting,
                                       *self->setting ? "]" : "", is_simulated ? "" : " over ",
                                       is_simulated ? "" : self->transport));
}
