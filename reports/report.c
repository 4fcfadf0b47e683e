/* Which runs a report tells of. */
#include <sys/stat.h>

#include "reports/database.h"
#include "reports/run_page.h"
#include "reports/text.h"

/* A command may have made thousands of runs. Failed ones come first within these limits. */
#define MAX_LISTED_RUNS 200
#define MAX_DETAILED_RUNS 12

/* Lists the latest command's runs if there are several, and picks those to tell in full. */
static size_t add_overview(document *page, store *results, int64_t detailed[MAX_DETAILED_RUNS])
{
    rpc_heap *heap = &page->heap;
    sheet overview = {.alignment = "rLlrl",
                      .columns = {"run", "verdict", "scenario", "seed", "failed checks"}};
    sqlite3_stmt *row = store_statement(
        results, "WITH latest AS (SELECT command_id FROM file.runs ORDER BY id DESC LIMIT 1) "
                 "SELECT id, passed, scenario, seed, (SELECT group_concat(name, '; ') "
                 "FROM file.checks WHERE run_id = runs.id AND NOT checks.passed) FROM file.runs "
                 "WHERE id >= (SELECT * FROM latest) AND command_id = (SELECT * FROM latest) "
                 "ORDER BY passed, id");
    int64_t count = 0, failed = 0;
    for (; store_step(results, row); count++) {
        bool passed = sqlite3_column_int(row, 1);
        failed += !passed;
        if (count < MAX_DETAILED_RUNS)
            detailed[count] = sqlite3_column_int64(row, 0);
        if (count >= MAX_LISTED_RUNS)
            continue;
        const char *cells[5];
        for (int i = 0; i < 5; i++)
            cells[i] = text_clean(heap, (const char *)sqlite3_column_text(row, i));
        SHEET_ADD(&overview, heap, passed ? TONE_GOOD : TONE_BAD, CELL_TEXT(cells[0]),
                  CELL_TEXT(passed ? "PASS" : "FAIL"), CELL_TEXT(cells[2]), CELL_TEXT(cells[3]),
                  CELL_TEXT(text_shorten(heap, cells[4], 120)));
    }
    if (count > MAX_DETAILED_RUNS)
        overview.caption = rpc_format(heap,
                                      "At most %d runs are listed, failed ones first. The first %d "
                                      "follow in full. Choose others with --runs.",
                                      MAX_LISTED_RUNS, MAX_DETAILED_RUNS);
    if (count > 1) {
        document_verdict(page, TONE_PLAIN, NULL,
                         rpc_format(heap, "%s runs, %s failed", text_count(heap, count),
                                    text_count(heap, failed)));
        document_sheet(page, &overview);
    }
    return (size_t)RPC_MIN(count, MAX_DETAILED_RUNS);
}

static bool add_runs(document *page, store *results, const int64_t *run_ids, size_t run_count,
                     rpc_problem *problem)
{
    int64_t latest[MAX_DETAILED_RUNS];
    if (run_count == 0 && store_find_tables(results)) {
        run_count = add_overview(page, results, latest);
        run_ids = latest;
    }
    if (!store_status(results, problem))
        return false;
    if (run_count == 0)
        return rpc_fail(problem, RPC_EXIT_INPUT, "%s: there are no runs", results->path);
    for (size_t i = 0; i < run_count; i++) {
        size_t first = 0;
        while (run_ids[first] != run_ids[i])
            first++;
        if (first == i && !run_page_add(page, results, run_ids[i], problem))
            return false;
    }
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
