/* What became of a run's ops: counts, latencies, errors and the slowest one. */
#include <string.h>

#include "reports/story.h"

const int64_t attempt_bin_limits[ATTEMPT_BINS] = {1, 2, 3, 5, 10, 20, 50, INT64_MAX};

static story_op *find_op(story *run, const char *key)
{
    story_op *op = rpc_map_find(&run->ops, key, strlen(key));
    if (!op) {
        op = RPC_NEW(&run->heap, story_op);
        op->key = rpc_copy_text(&run->heap, key);
        op->name = text_clean(&run->heap, key);
        rpc_map_add(&run->ops, &run->heap, op, op->key, strlen(key));
    }
    return op;
}

/* One pass over the ops gathers all that tables and charts need. Returns the slowest op's id. */
static int64_t scan_ops(story *run)
{
    sqlite3_stmt *row = story_query(
        run, "SELECT ifnull(op, ''), CASE outcome WHEN 'ok' THEN ?2 WHEN 'failed' THEN ?3 ELSE ?4 "
             "END, start_us, end_us - start_us, attempts, calls, op_id "
             "FROM file.ops WHERE run_id = ?1");
    sqlite3_bind_int(row, 2, STORE_OK);
    sqlite3_bind_int(row, 3, STORE_FAILED);
    sqlite3_bind_int(row, 4, STORE_PENDING);
    int64_t slowest_id = 0, slowest_us = -1;
    while (store_step(run->results, row)) {
        story_op *op = find_op(run, (const char *)sqlite3_column_text(row, 0));
        store_outcome outcome = (store_outcome)sqlite3_column_int(row, 1);
        int64_t latency_us = sqlite3_column_int64(row, 3);
        int64_t attempts = sqlite3_column_int64(row, 4);
        tally_add(&run->latencies, "", op->key, outcome, attempts - sqlite3_column_int64(row, 5),
                  latency_us);
        size_t bin = 0;
        while (attempts > attempt_bin_limits[bin])
            bin++;
        op->by_attempts[bin] += attempts > 0;
        if (run->points)
            scatter_add(run->points, run->duration_us,
                        (scatter_point){outcome, sqlite3_column_int64(row, 2), latency_us});
        if (latency_us > slowest_us) {
            slowest_us = latency_us;
            slowest_id = sqlite3_column_int64(row, 6);
        }
    }
    return slowest_id;
}

static void add_op_row(story *run, const char *name, const char *key)
{
    rpc_heap *heap = &run->heap;
    store_op_counts counts = tally_counts(&run->latencies, NULL, key);
    SHEET_ADD(&run->sheets[SHEET_OPS], heap, TONE_PLAIN, CELL_TEXT(name), CELL_COUNT(counts.count),
              CELL_COUNT(counts.ok), CELL_COUNT(counts.failed), CELL_COUNT(counts.pending),
              CELL_COUNT(counts.retries),
              CELL_DURATION(tally_latency_us(&run->latencies, NULL, key, 500000)),
              CELL_DURATION(tally_latency_us(&run->latencies, NULL, key, 990000)),
              CELL_DURATION(tally_latency_us(&run->latencies, NULL, key, RPC_PPM)));
}

/* `sql` gives an op, an error and a count. */
static void add_errors(story *run, const char *effect, sheet_tone tone, const char *sql)
{
    sqlite3_stmt *row = story_query(run, sql);
    while (store_step(run->results, row)) {
        const char *error = story_column(run, row, 1);
        const char *dot = strrchr(error, '.');
        if (dot && dot[1])
            error = dot + 1;
        SHEET_ADD(&run->sheets[SHEET_ERRORS], &run->heap, tone,
                  CELL_TEXT(story_column(run, row, 0)), CELL_TEXT(effect),
                  CELL_COUNT(sqlite3_column_int64(row, 2)),
                  CELL_TEXT(*error ? error : "(no error recorded)"));
    }
}

static void add_slowest(story *run, int64_t op_id)
{
    rpc_heap *heap = &run->heap;
    sqlite3_stmt *row = story_query(
        run, "SELECT op, client, start_us, end_us - start_us, attempts, outcome, "
             "wait_us AS \"waiting its turn\", connect_us AS connecting, "
             "backoff_us AS \"backing off\", queue_us AS queued, service_us AS \"being served\", "
             "network_us AS \"on the network or unanswered\" "
             "FROM file.ops WHERE run_id = ?1 AND op_id = ?2");
    sqlite3_bind_int64(row, 2, op_id);
    while (store_step(run->results, row)) {
        int64_t attempts = sqlite3_column_int64(row, 4);
        SHEET_ADD(&run->sheets[SHEET_SLOWEST], heap, TONE_PLAIN,
                  CELL_TEXT(rpc_format(heap, "%s by %s, due at %s: %s after %s and %s attempt%s",
                                       story_column(run, row, 0), story_column(run, row, 1),
                                       text_duration(heap, sqlite3_column_int64(row, 2)),
                                       story_column(run, row, 5),
                                       text_duration(heap, sqlite3_column_int64(row, 3)),
                                       text_count(heap, attempts), attempts == 1 ? "" : "s")));
        const char *split = "";
        for (int i = 6; i < sqlite3_column_count(row); i++)
            if (sqlite3_column_int64(row, i) > 0)
                split = rpc_format(heap, "%s%s%s %s", split, *split ? ", " : "",
                                   text_duration(heap, sqlite3_column_int64(row, i)),
                                   sqlite3_column_name(row, i));
        if (*split)
            SHEET_ADD(&run->sheets[SHEET_SLOWEST], heap, TONE_PLAIN, CELL_TEXT(split));
    }
}

void story_read_ops(story *run)
{
    run->sheets[SHEET_OPS] = (sheet){
        .title = "Operations",
        .alignment = "lrrrrrrrr",
        .columns = {"op", "count", "ok", "failed", "pending", "retries", "p50", "p99", "max"}};
    run->sheets[SHEET_ERRORS] = (sheet){.title = "Errors", .alignment = "lLrl", .is_list = true};
    run->sheets[SHEET_SLOWEST] = (sheet){.title = "Slowest op", .alignment = "l", .is_list = true};

    int64_t slowest_id = scan_ops(run);
    for (story_op *op = rpc_map_first(&run->ops); op; op = rpc_map_next(op))
        add_op_row(run, op->name, op->key);
    if (rpc_map_count(&run->ops) > 1)
        add_op_row(run, "(all)", NULL);

    store_op_counts all = tally_counts(&run->latencies, NULL, NULL);
    if (all.failed > 0)
        add_errors(run, "failed", TONE_BAD,
                   "SELECT op, error, count(*) FROM file.ops "
                   "WHERE run_id = ?1 AND outcome = 'failed' GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2");
    /* An attempt caused a retry if the same call was tried again. */
    if (all.retries > 0)
        add_errors(run, "retried", TONE_PLAIN,
                   "SELECT op, tried.error, count(*) FROM file.ops "
                   "CROSS JOIN file.attempts AS tried USING (run_id, op_id) "
                   "CROSS JOIN file.attempts AS again USING (run_id, op_id, call) "
                   "WHERE run_id = ?1 AND ops.attempts > ops.calls AND again.n = tried.n + 1 "
                   "GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2");
    if (all.count > 0)
        add_slowest(run, slowest_id);
}
