/* Which runs a report tells of. */
#include <sys/stat.h>

#include "reports/document/text.h"
#include "reports/many/many.h"
#include "reports/run/run_page.h"

/* A command may have made thousands of runs. Failed ones come first within these limits. */
#define MAX_LISTED_RUNS 200
#define MAX_DETAILED_RUNS 12

static void list_latest(store *results, rpc_buffer *ids, rpc_heap *heap)
{
    sqlite3_stmt *row = store_statement(
        results, "WITH latest AS (SELECT command_id FROM file.runs ORDER BY id DESC LIMIT 1) "
                 "SELECT id FROM file.runs WHERE id >= (SELECT * FROM latest) "
                 "AND command_id = (SELECT * FROM latest) ORDER BY id");
    while (store_step(results, row))
        *ARRAY_ADD(ids, heap, int64_t) = sqlite3_column_int64(row, 0);
}

static void list_once(const int64_t *run_ids, size_t run_count, rpc_buffer *ids, rpc_heap *heap)
{
    rpc_map seen = {0};
    for (const int64_t *id = run_ids; id < run_ids + run_count; id++) {
        if (rpc_map_find(&seen, id, sizeof *id))
            continue;
        rpc_map_add(&seen, heap, RPC_NEW(heap, rpc_map_entry), id, sizeof *id);
        *ARRAY_ADD(ids, heap, int64_t) = *id;
    }
}

static void add_overview_row(const many_runs *runs, sheet *overview, const cohort *only)
{
    rpc_heap *heap = &runs->page->heap;
    const trial *run = only->trials;
    sqlite3_stmt *row = store_statement(
        runs->results,
        "SELECT group_concat(name, '; ') FROM file.checks WHERE run_id = ? AND NOT passed");
    sqlite3_bind_int64(row, 1, run->run_id);
    while (store_step(runs->results, row))
        SHEET_ADD(overview, heap, run->passed ? TONE_GOOD : TONE_BAD,
                  CELL_TEXT(rpc_format(heap, "%lld", (long long)run->run_id)),
                  CELL_TEXT(run->passed ? "PASS" : "FAIL"), CELL_TEXT(only->scenario),
                  CELL_TEXT(rpc_format(heap, "%lld", (long long)run->seed)),
                  CELL_TEXT(text_shorten(
                      heap, text_clean(heap, (const char *)sqlite3_column_text(row, 0)), 120)));
}

/* Lists scenarios that ran once each, and tells the first in full. */
static bool add_overview(const many_runs *runs, rpc_problem *problem)
{
    document *page = runs->page;
    rpc_heap *heap = &page->heap;
    sheet overview = {.alignment = "rLlrl",
                      .columns = {"run", "verdict", "scenario", "seed", "failed checks"}};
    int64_t listed[MAX_LISTED_RUNS];
    size_t count = 0;
    for (int passed = 0; passed <= 1; passed++) {
        for (const cohort *each = rpc_map_first(&runs->cohorts); each; each = rpc_map_next(each)) {
            if (each->trials->passed == passed && count < MAX_LISTED_RUNS) {
                listed[count++] = each->trials->run_id;
                add_overview_row(runs, &overview, each);
            }
        }
    }
    if (count > MAX_DETAILED_RUNS)
        overview.caption = rpc_format(heap,
                                      "At most %d runs are listed, failed ones first. The first %d "
                                      "follow in full. Choose others with --runs.",
                                      MAX_LISTED_RUNS, MAX_DETAILED_RUNS);
    if (count > 1) {
        document_verdict(page, TONE_PLAIN, NULL,
                         rpc_format(heap, "%s runs, %s failed",
                                    text_count(heap, (int64_t)runs->run_count),
                                    text_count(heap, (int64_t)runs->failed_count)));
        document_sheet(page, &overview);
    }
    for (size_t i = 0; i < RPC_MIN(count, MAX_DETAILED_RUNS); i++)
        if (!run_page_add(page, runs->results, listed[i], problem))
            return false;
    return true;
}

static bool is_sweep(const many_runs *runs)
{
    for (const family *group = rpc_map_first(&runs->families); group; group = rpc_map_next(group))
        if (group->is_varied && group->count > 1)
            return true;
    return rpc_map_count(&runs->cohorts) < runs->run_count;
}

static bool add_runs(document *page, store *results, const int64_t *named, size_t named_count,
                     rpc_problem *problem)
{
    rpc_buffer ids = {0};
    bool has_tables = store_find_tables(results);
    if (has_tables && named_count)
        list_once(named, named_count, &ids, &page->heap);
    else if (has_tables)
        list_latest(results, &ids, &page->heap);
    for (size_t i = 0; has_tables && i < named_count; i++) {
        rpc_heap scratch = {0};
        bool exists = store_read_run(results, named[i], &(store_run){0}, &scratch, problem);
        rpc_heap_sweep(&scratch);
        if (!exists)
            return false;
    }
    many_runs runs = {page, results, ARRAY_ITEMS(ids, int64_t),
                      .run_count = ARRAY_SIZE(ids, int64_t)};
    many_read(&runs);
    if (!store_status(results, problem))
        return false;
    if (runs.run_count == 0)
        return rpc_fail(problem, RPC_EXIT_INPUT, "%s: there are no runs", results->path);
    if (is_sweep(&runs)) {
        bool tells_each = named_count && runs.run_count <= MAX_DETAILED_RUNS;
        bool good = many_add_sweep(&runs, !tells_each, problem);
        if (!good || !tells_each)
            return good;
    } else if (!named_count) {
        return add_overview(&runs, problem);
    }
    for (size_t i = 0; i < runs.run_count; i++)
        if (!run_page_add(page, results, runs.run_ids[i], problem))
            return false;
    return true;
}

bool report_spares_database(const store *results, const char *path, rpc_problem *problem)
{
    struct stat target, database;
    if (stat(path, &target) == 0 && stat(results->path, &database) == 0 &&
        target.st_dev == database.st_dev && target.st_ino == database.st_ino)
        return rpc_fail(problem, RPC_EXIT_INPUT, "%s is the database; give the report another name",
                        path);
    return true;
}

bool report_write(store *results, const int64_t *run_ids, size_t run_count, report_output output,
                  rpc_problem *problem)
{
    locale_t previous = text_enter_locale();
    document page = {.output = output};
    bool good = report_spares_database(results, output.path, problem) &&
                add_runs(&page, results, run_ids, run_count, problem) &&
                document_save(&page, problem);
    rpc_heap_sweep(&page.heap);
    text_leave_locale(previous);
    return good;
}
