/* A run's heading, workers, totals and checks. */
#include "reports/run/story.h"

#include <string.h>

#include "reports/report.h"

/* A run may have a thousand faults, and each has a check. */
#define FAULT_CHECK_PREFIX "fault fired"
#define MAX_FAULT_CHECKS 8

sqlite3_stmt *story_query(story *run, const char *sql)
{
    sqlite3_stmt *query = store_statement(run->results, "%s", sql);
    sqlite3_bind_int64(query, 1, run->run_id);
    return query;
}

char *story_column(story *run, sqlite3_stmt *query, int column)
{
    return text_clean(&run->heap, (const char *)sqlite3_column_text(query, column));
}

typedef struct word {
    rpc_map_entry entry;
    const char *clean;
} word;

const char *story_word(story *run, sqlite3_stmt *query, int column)
{
    const char *raw = (const char *)sqlite3_column_text(query, column);
    raw = raw ? raw : "";
    word *known = RPC_MAP_NAMED(&run->words, &run->heap, word, raw);
    if (!known->clean)
        known->clean = text_clean(&run->heap, raw);
    return known->clean;
}

int64_t story_total(story *run, const char *name)
{
    sqlite3_stmt *query =
        story_query(run, "SELECT value FROM file.totals WHERE run_id = ?1 AND name = ?2");
    sqlite3_bind_text(query, 2, name, -1, SQLITE_STATIC);
    return store_finish(run->results, query);
}

static void read_heading(story *run)
{
    rpc_heap *heap = &run->heap;
    sqlite3_stmt *row =
        story_query(run, "SELECT scenario, seed, transport, passed, duration_us, "
                         "wall_us, rpcs, digest, detailed, resolved FROM file.runs WHERE id = ?1");
    while (store_step(run->results, row)) {
        const char *transport = story_column(run, row, 2);
        run->title = rpc_format(heap, "%s, seed %s, %s", story_column(run, row, 0),
                                story_column(run, row, 1), transport);
        run->passed = sqlite3_column_int(row, 3);
        run->duration_us = sqlite3_column_int64(row, 4);
        run->facts =
            rpc_format(heap, "Run %lld: %s %s in %s of wall time, %s RPCs, digest %s",
                       (long long)run->run_id, text_duration(heap, run->duration_us),
                       strcmp(transport, "sim") == 0 ? "simulated" : "of scenario",
                       text_duration(heap, sqlite3_column_int64(row, 5)),
                       text_count(heap, sqlite3_column_int64(row, 6)), story_column(run, row, 7));
        story_read_groups(run, (const char *)sqlite3_column_text(row, 9));
        run->is_summary = !sqlite3_column_int(row, 8);
        if (sqlite3_column_bytes(row, 7) == 0)
            run->facts = rpc_format(heap, "Run %lld never reached its end", (long long)run->run_id);
        else if (run->is_summary)
            run->facts = rpc_format(
                heap, "%s. Only its summary was kept; `rpcsim replay %lld` gives the rest.",
                run->facts, (long long)run->run_id);
    }
}

typedef struct histogram {
    rpc_map_entry entry;
    sheet_cell cells[3];
    size_t found;
} histogram;

/* All in one pass, since a run may have thousands of groups. */
static void read_histograms(story *run)
{
    static const int64_t ranks_ppm[] = {500000, 990000, RPC_PPM};
    sqlite3_stmt *bucket = story_query(
        run, "SELECT name || ' ' || subject, upper_us, sum(count) OVER (one ORDER BY upper_us), "
             "sum(count) OVER one FROM file.buckets WHERE run_id = ?1 AND count > 0 "
             "AND name || subject NOT NULL WINDOW one AS (PARTITION BY name, subject) "
             "ORDER BY name, subject, upper_us");
    while (store_step(run->results, bucket)) {
        const char *key = (const char *)sqlite3_column_text(bucket, 0);
        histogram *times = RPC_MAP_NAMED(&run->histograms, &run->heap, histogram, key);
        while (times->found < RPC_COUNT(ranks_ppm) &&
               sqlite3_column_int64(bucket, 2) >=
                   tally_rank(sqlite3_column_int64(bucket, 3), ranks_ppm[times->found]))
            times->cells[times->found++] = CELL_AT_MOST(sqlite3_column_int64(bucket, 1));
    }
}

void story_histogram_cells(story *run, const char *subject, const char *name, sheet_cell cells[3])
{
    if (!rpc_map_count(&run->histograms))
        read_histograms(run);
    char *key = rpc_format(&run->heap, "%s %s", name, subject);
    const histogram *times = rpc_map_find(&run->histograms, key, strlen(key));
    for (size_t i = 0; i < RPC_COUNT(times->cells); i++)
        cells[i] = times && i < times->found ? times->cells[i] : CELL_TEXT("-");
    rpc_free(key);
}

typedef struct worker_group {
    rpc_map_entry entry;
    const char *name;
    sheet_row row;
} worker_group;

/* Puts a total in its cell of the workers' table. False if it belongs elsewhere. */
static bool place_worker_total(story *run, rpc_map *groups, const char *name, int64_t value)
{
    static const struct {
        const char *prefix, *suffix;
    } columns[] = {{"workers.", ".live"},
                   {"workers.", ".stale"},
                   {"workers.", ".dead"},
                   {"workers.", ".false_deaths"},
                   {"heartbeats.", ""}};
    for (size_t i = 0; i < RPC_COUNT(columns); i++) {
        size_t size = strlen(name), before = strlen(columns[i].prefix);
        size_t after = strlen(columns[i].suffix);
        if (size <= before + after || strncmp(name, columns[i].prefix, before) != 0 ||
            strcmp(name + size - after, columns[i].suffix) != 0)
            continue;
        size -= before + after;
        worker_group *group = rpc_map_find(groups, name + before, size);
        if (!group) {
            group = RPC_NEW(&run->heap, worker_group);
            group->name = rpc_format(&run->heap, "%.*s", (int)size, name + before);
            group->row = (sheet_row){.cells = {CELL_TEXT(group->name), CELL_COUNT(0), CELL_COUNT(0),
                                               CELL_COUNT(0), CELL_COUNT(0), CELL_COUNT(0)}};
            rpc_map_add(groups, &run->heap, group, group->name, size);
        }
        group->row.cells[i + 1] = CELL_COUNT(value);
        return true;
    }
    return false;
}

static void read_totals(story *run)
{
    rpc_heap *heap = &run->heap;
    sheet *workers = &run->sheets[SHEET_WORKERS], *totals = &run->sheets[SHEET_TOTALS];
    *workers = (sheet){.title = "Workers at the end, and their heartbeats",
                       .alignment = "lrrrrrrrr",
                       .columns = {"group", "live", "stale", "dead", "false deaths", "heartbeats",
                                   "p50", "p99", "max"}};
    *totals = (sheet){.title = "Marks and totals",
                      .alignment = "lr",
                      .columns = {"total", "value"},
                      .is_list = true};

    rpc_map groups = {0};
    sqlite3_stmt *total = story_query(run, "SELECT name, value FROM file.totals "
                                           "WHERE run_id = ?1 AND name NOT NULL ORDER BY name");
    while (store_step(run->results, total)) {
        int64_t value = sqlite3_column_int64(total, 1);
        const char *name = (const char *)sqlite3_column_text(total, 0);
        if (!place_worker_total(run, &groups, name, value) && value != 0)
            SHEET_ADD(totals, heap, TONE_PLAIN, CELL_TEXT(text_clean(heap, name)),
                      CELL_COUNT(value));
    }
    for (worker_group *group = rpc_map_first(&groups); group; group = rpc_map_next(group)) {
        story_histogram_cells(run, group->name, "heartbeat_latency", group->row.cells + 6);
        *ARRAY_ADD(&workers->rows, heap, sheet_row) = group->row;
    }
}

static void add_check(story *run, bool passed, const char *name, const char *measured)
{
    SHEET_ADD(&run->sheets[SHEET_CHECKS], &run->heap, passed ? TONE_GOOD : TONE_BAD,
              CELL_TEXT(passed ? "pass" : "FAIL"), CELL_TEXT(name), CELL_TEXT(measured));
}

static void read_checks(story *run)
{
    run->sheets[SHEET_CHECKS] = (sheet){.title = "Checks",
                                        .alignment = "Lll",
                                        .columns = {"result", "check", "measured"},
                                        .is_list = true};
    int64_t fault_checks[2] = {0}; /* failed, passed */
    sqlite3_stmt *check = story_query(
        run, "SELECT name, measured, passed FROM file.checks WHERE run_id = ?1 ORDER BY seq");
    while (store_step(run->results, check)) {
        const char *name = story_column(run, check, 0);
        bool passed = sqlite3_column_int(check, 2);
        if (strncmp(name, FAULT_CHECK_PREFIX, strlen(FAULT_CHECK_PREFIX)) != 0 ||
            ++fault_checks[passed] <= MAX_FAULT_CHECKS)
            add_check(run, passed, name, story_column(run, check, 1));
    }
    for (int passed = 1; passed >= 0; passed--)
        if (fault_checks[passed] > MAX_FAULT_CHECKS)
            add_check(run, passed,
                      rpc_format(&run->heap, FAULT_CHECK_PREFIX ": %s more",
                                 text_count(&run->heap, fault_checks[passed] - MAX_FAULT_CHECKS)),
                      "");
}

bool story_read(story *run, store *results, int64_t run_id, rpc_problem *problem)
{
    run->results = results;
    run->run_id = run_id;
    if (store_find_tables(results))
        read_heading(run);
    if (!run->title)
        return store_status(results, problem) &&
               rpc_fail(problem, RPC_EXIT_INPUT, "%s: there is no run %lld", results->path,
                        (long long)run_id);
    if (!run->is_summary)
        story_read_timeline(run);
    story_read_ops(run);
    read_totals(run);
    read_checks(run);
    story_find(run);
    return store_status(results, problem);
}

void story_free(story *run)
{
    rpc_heap_sweep(&run->heap);
}
