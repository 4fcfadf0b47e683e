#include "reports/run/run_page.h"

#include <string.h>

#include "reports/run/profile.h"

#define MAX_USERS 20
#define MAX_SETTINGS 40
#define MAX_METHODS 6

static const int64_t ranks_ppm[] = {500000, 900000, 990000, 999000, RPC_PPM};

static void add_chart(document *page, profile *self, const char *name, const char *title,
                      const char *caption, document_draw *draw)
{
    document_chart(page,
                   rpc_format(&self->run.heap, "run%lld-%s", (long long)self->run.run_id, name),
                   title, caption, draw, self);
}

static void add_findings(document *page, const story *run)
{
    for (size_t i = 0; i < ARRAY_SIZE(run->findings.rows, sheet_row); i++) {
        const sheet_row *row = &ARRAY_ITEMS(run->findings.rows, sheet_row)[i];
        document_finding(page, row->tone, row->cells[0].text);
    }
}

static void add_timeline_chart(document *page, profile *self)
{
    story *run = &self->run;
    const char *caption =
        "Faults are shaded and takeovers dashed. A panel that would be all zeros is left out.";
    if (self->points)
        caption = rpc_format(
            &run->heap,
            "%s A pending op is drawn at its age. Crowds of ops are thinned, and outliers kept.",
            caption);
    if (run->shown_us < run->duration_us)
        caption = rpc_format(&run->heap, "%s No op ran in the rest of the %s.", caption,
                             text_duration(&run->heap, run->duration_us));
    add_chart(page, self, "timeline", NULL, caption, draw_timeline);
}

static void add_figures(document *page, story *run)
{
    const story_stats *all = &run->all;
    sheet table = {
        .title = "Overview",
        .alignment = "rrrrrrr",
        .columns = {"longest wait", "p99", "median", "ops", "failed", "pending", "retries"}};
    if (all->counts.count > 0)
        SHEET_ADD(&table, &run->heap, TONE_PLAIN, CELL_DURATION(all->max_us),
                  CELL_DURATION(all->p99_us), CELL_DURATION(all->p50_us),
                  CELL_COUNT(all->counts.count), CELL_COUNT(all->counts.failed),
                  CELL_COUNT(all->counts.pending), CELL_COUNT(all->counts.retries));
    document_figures(page, &table);
}

static sheet latency_sheet(const char *title, const char *subject)
{
    return (sheet){.title = title,
                   .alignment = "lrrrrrrrrr",
                   .columns = {subject, "count", "failed", "pending", "retries", "p50", "p90",
                               "p99", "p99.9", "max"}};
}

static void add_latency_row(sheet *table, rpc_heap *heap, const char *name, store_op_counts counts,
                            const int64_t latencies_us[RPC_COUNT(ranks_ppm)])
{
    sheet_row row = {TONE_PLAIN,
                     {CELL_TEXT(name), CELL_COUNT(counts.count), CELL_COUNT(counts.failed),
                      CELL_COUNT(counts.pending), CELL_COUNT(counts.retries)}};
    for (size_t i = 0; i < RPC_COUNT(ranks_ppm); i++)
        row.cells[5 + i] = CELL_DURATION(latencies_us[i]);
    *ARRAY_ADD(&table->rows, heap, sheet_row) = row;
}

static void add_users(document *page, profile *self)
{
    profile_class users[MAX_USERS];
    size_t count = profile_worst(self, &self->users, users, MAX_USERS);
    sheet table = latency_sheet("Latency by user", "user");
    for (size_t i = 0; i < count; i++) {
        int64_t latencies_us[RPC_COUNT(ranks_ppm)];
        for (size_t k = 0; k < RPC_COUNT(ranks_ppm); k++)
            latencies_us[k] = tally_latency_us(&self->latencies, users[i].key, NULL, ranks_ppm[k]);
        add_latency_row(&table, &self->run.heap, users[i].key,
                        tally_counts(&self->latencies, users[i].key, NULL), latencies_us);
    }
    if (rpc_map_count(&self->users) > count)
        table.caption = rpc_format(&self->run.heap, "The %zu of %zu users who waited longest.",
                                   count, rpc_map_count(&self->users));
    if (count > 1)
        document_sheet(page, &table);
    add_chart(page, self, "users", NULL, NULL, draw_percentiles_by_user);
}

static void add_latency(document *page, profile *self)
{
    story *run = &self->run;
    sheet by_op = latency_sheet("Latency by operation", "op");
    by_op.caption =
        "Exact, by nearest rank. Latency counts from when an op was due; failed ops count, "
        "and pending ops count at their age.";
    sheet split = {
        .title = "Where the time went",
        .alignment = "lrrrrrrr",
        .columns = {"op", "turn", "connect", "backoff", "queue", "service", "network", "total"},
        .caption = "Sums over all ops. Turn is the wait behind the caller's other ops; "
                   "network includes silence and the transfer of data."};
    size_t count = ARRAY_SIZE(run->stats, story_stats);
    for (size_t i = 0; i < count + (count > 1); i++) {
        const story_stats *of = i < count ? &ARRAY_ITEMS(run->stats, story_stats)[i] : &run->all;
        add_latency_row(
            &by_op, &run->heap, of->op, of->counts,
            (const int64_t[]){of->p50_us, of->p90_us, of->p99_us, of->p999_us, of->max_us});
        sheet_row row = {.cells = {CELL_TEXT(of->op), [1 + PART_COUNT] = CELL_DURATION(0)}};
        for (int part = 0; part < PART_COUNT; part++) {
            row.cells[1 + part] = CELL_DURATION(of->parts_us[part]);
            row.cells[1 + PART_COUNT].value += of->parts_us[part];
        }
        *ARRAY_ADD(&split.rows, &run->heap, sheet_row) = row;
    }
    document_heading(page, "Latency");
    document_sheet(page, &by_op);
    add_chart(page, self, "percentiles", NULL,
              count > CHART_MAX_SERIES ? "Only the operations with the longest waits are drawn."
                                       : NULL,
              draw_percentiles_by_op);
    add_users(page, self);
    document_sheet(page, &split);
    add_chart(page, self, "split", NULL, NULL, draw_time_split);
}

static void add_retry_load(document *page, profile *self)
{
    story *run = &self->run;
    int64_t retries = run->all.counts.retries, calls = run->all.attempts - retries;
    if (retries == 0 || calls <= 0)
        return;
    sheet table = {.title = "The load of retries",
                   .alignment = "rrr",
                   .columns = {"calls", "retries", "load added"}};
    SHEET_ADD(&table, &run->heap, TONE_PLAIN, CELL_COUNT(calls), CELL_COUNT(retries),
              CELL_SHARE((int64_t)((double)retries * RPC_PPM / (double)calls)));
    document_figures(page, &table);
    add_chart(page, self, "retries", NULL,
              "First tries count when their op began, and include each leg of a hedged call.",
              draw_retry_load);
}

static void add_attempt_counts(document *page, profile *self)
{
    rpc_heap *heap = &self->run.heap;
    if (self->run.all.attempts <= self->run.all.counts.count && self->run.all.counts.retries == 0)
        return;
    sheet table = {.title = "Ops by how many attempts they took",
                   .alignment = "lrrrrrrrr",
                   .columns = {"op"},
                   .caption = "Each try at a server is an attempt, so an op's further calls count "
                              "too. Ops that never began are left out."};
    for (size_t bin = 0; bin < ATTEMPT_BINS; bin++) {
        long long low = bin ? attempt_bin_limits[bin - 1] + 1 : 1, high = attempt_bin_limits[bin];
        table.columns[1 + bin] = bin == ATTEMPT_BINS - 1 ? rpc_format(heap, "over %lld", low - 1)
                                 : high > low            ? rpc_format(heap, "%lld-%lld", low, high)
                                                         : text_amount(heap, low, "attempt");
    }
    for (const profile_class *op = rpc_map_first(&self->ops); op; op = rpc_map_next(op)) {
        sheet_row row = {.cells = {CELL_TEXT(op->key)}};
        for (size_t bin = 0; bin < ATTEMPT_BINS; bin++)
            if (op->by_attempts[bin] > 0)
                row.cells[1 + bin] = CELL_COUNT(op->by_attempts[bin]);
        *ARRAY_ADD(&table.rows, heap, sheet_row) = row;
    }
    document_sheet(page, &table);
}

static void add_retries(document *page, profile *self)
{
    document_heading(page, "Retries and the slowest ops");
    add_retry_load(page, self);
    sheet errors = self->run.sheets[SHEET_ERRORS];
    errors.is_list = false;
    document_sheet(page, &errors);
    add_attempt_counts(page, self);
    document_sheet(page, &self->run.sheets[SHEET_SLOWEST]);
    add_chart(page, self, "waterfall", "Attempts of the slowest ops",
              "Their waits for a turn are left out. Attempts that overlap share a bar.",
              draw_waterfall);
}

static void add_workers(document *page, profile *self)
{
    story *run = &self->run;
    sheet workers = run->sheets[SHEET_WORKERS];
    workers.caption = "Latencies and gaps are a histogram's bounds, at most 1/16 too high.";
    sheet gaps = {.title = "Gaps between the answers that a worker got",
                  .alignment = "lrrr",
                  .columns = {"group", "p50", "p99", "max"}};
    for (size_t i = 0; i < ARRAY_SIZE(workers.rows, sheet_row); i++) {
        sheet_row row = {.cells = {ARRAY_ITEMS(workers.rows, sheet_row)[i].cells[0]}};
        story_histogram_cells(run, row.cells[0].text, "heartbeat_gap", row.cells + 1);
        if (row.cells[1].unit != UNIT_TEXT)
            *ARRAY_ADD(&gaps.rows, &run->heap, sheet_row) = row;
    }
    document_heading(page, "Workers");
    document_sheet(page, &workers);
    document_sheet(page, &gaps);
    add_chart(page, self, "heartbeats", NULL, NULL, draw_heartbeats);
}

static void add_settings(document *page, story *run)
{
    sheet table = {.title = "Settings that are not Hadoop's defaults",
                   .alignment = "lll",
                   .columns = {"key", "value", "for"}};
    sqlite3_stmt *row = story_query(
        run, "WITH own AS MATERIALIZED (SELECT * FROM file.settings WHERE run_id = ?1 AND NOT "
             "is_default) "
             "SELECT key, value, ifnull(node_group, 'all') FROM own WHERE node_group IS NULL OR "
             "(key, value) NOT IN (SELECT key, value FROM own WHERE node_group IS NULL) ORDER BY "
             "1, seq");
    int64_t count = 0;
    while (store_step(run->results, row))
        if (++count <= MAX_SETTINGS)
            SHEET_ADD(&table, &run->heap, TONE_PLAIN, CELL_TEXT(story_column(run, row, 0)),
                      CELL_TEXT(story_column(run, row, 1)), CELL_TEXT(story_column(run, row, 2)));
    if (count > MAX_SETTINGS)
        table.caption = rpc_format(&run->heap, "The table settings has %s more.",
                                   text_count(&run->heap, count - MAX_SETTINGS));
    document_sheet(page, &table);
}

/* Methods that take the same time share a row, which names the run's own ops first. */
static void add_service_times(document *page, story *run)
{
    rpc_heap *heap = &run->heap;
    sheet table = {.title = "Service times that the run assumed",
                   .alignment = "lrlll",
                   .columns = {"group", "mean", "drawn as", "set by", "methods"},
                   .caption = "The table service_times lists every method."};
    sqlite3_stmt *row = story_query(
        run, "SELECT node_group, mean_ns, distribution, is_default, method, count(*) OVER alike, "
             "row_number() OVER (alike ORDER BY method NOT IN (SELECT op FROM file.op_stats "
             "WHERE run_id = ?1 AND op NOT NULL), seq) AS place FROM file.service_times WHERE "
             "run_id = ?1 "
             "WINDOW alike AS (PARTITION BY node_group, is_default, mean_ns, distribution) "
             "ORDER BY is_default, node_group, mean_ns, distribution, place");
    const char *methods = "";
    while (store_step(run->results, row)) {
        int64_t count = sqlite3_column_int64(row, 5), place = sqlite3_column_int64(row, 6);
        if (place <= MAX_METHODS)
            methods = rpc_format(heap, "%s%s%s", place > 1 ? methods : "", place > 1 ? ", " : "",
                                 story_column(run, row, 4));
        if (place < count)
            continue;
        if (count > MAX_METHODS)
            methods =
                rpc_format(heap, "%s and %s more", methods, text_count(heap, count - MAX_METHODS));
        SHEET_ADD(&table, heap, TONE_PLAIN, CELL_TEXT(story_column(run, row, 0)),
                  CELL_DURATION((sqlite3_column_int64(row, 1) + 500) / 1000),
                  CELL_TEXT(story_column(run, row, 2)),
                  CELL_TEXT(sqlite3_column_int(row, 3) ? "default" : "scenario"),
                  CELL_TEXT(methods));
    }
    document_sheet(page, &table);
    if (table.rows.size == 0)
        document_note(page, "No service times were recorded for this run.");
}

static void add_whole(document *page, profile *self)
{
    story *run = &self->run;
    document_verdict(page, run->passed ? TONE_GOOD : TONE_BAD, run->passed ? "PASS" : "FAIL",
                     rpc_format(&run->heap, "%s (run %lld)", run->title, (long long)run->run_id));
    add_findings(page, run);
    add_figures(page, run);
    if (run->is_summary)
        document_note(page, run->facts);
    add_timeline_chart(page, self);
    document_heading(page, "Checks and events");
    document_sheet(page, &run->sheets[SHEET_CHECKS]);
    add_proofs(page, run);
    document_sheet(page, &run->sheets[SHEET_TIMELINE]);
    add_latency(page, self);
    add_retries(page, self);
    add_workers(page, self);
    document_heading(page, "The run and its assumptions");
    if (!run->is_summary)
        document_note(page, run->facts);
    add_settings(page, run);
    add_service_times(page, run);
    document_sheet(page, &run->sheets[SHEET_TOTALS]);
}

static void add_glance(document *page, profile *self)
{
    add_findings(page, &self->run);
    add_timeline_chart(page, self);
}

static bool add_run(document *page, store *results, int64_t run_id,
                    void (*add)(document *page, profile *self), rpc_problem *problem)
{
    profile self = {0};
    bool good = profile_read(&self, results, run_id, problem);
    if (good)
        add(page, &self);
    profile_free(&self);
    return good && store_status(results, problem);
}

bool run_page_add(document *page, store *results, int64_t run_id, rpc_problem *problem)
{
    return add_run(page, results, run_id, add_whole, problem);
}

bool run_page_add_glance(document *page, store *results, int64_t run_id, rpc_problem *problem)
{
    return add_run(page, results, run_id, add_glance, problem);
}
