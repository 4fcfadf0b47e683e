/* Stories and charts as one HTML page. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reports/charts.h"
#include "reports/report.h"

/* A command may have made thousands of runs. Failed ones come first within these limits. */
#define MAX_LISTED_RUNS 200
#define MAX_DETAILED_RUNS 12

static const char page_start[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>rpcsim report</title>\n<style>\n"
    "body { font: 15px/1.45 system-ui, sans-serif; color: #1a1a1a; background: #fff;\n"
    "  max-width: 900px; margin: 0 auto; padding: 8px 16px 48px }\n"
    "h1 { font-size: 16px; color: #555 }\n"
    "h2 { font-size: 22px; margin: 0 } h3 { font-size: 16px; margin: 24px 0 6px }\n"
    "h2, p, td.l { overflow-wrap: anywhere } p { color: #555; margin: 4px 0 }\n"
    "section { border-top: 2px solid #ccc; margin-top: 24px; padding-top: 16px }\n"
    ".scroll { overflow-x: auto } svg { display: block; width: 100%; min-width: 680px }\n"
    "svg text { paint-order: stroke; stroke: #fff; stroke-width: 4px; stroke-linejoin: round }\n"
    "table { border-collapse: collapse; font-variant-numeric: tabular-nums }\n"
    "th, td { padding: 3px 16px 3px 0; border-bottom: 1px solid #e4e4e4; text-align: left;\n"
    "  vertical-align: top; white-space: nowrap }\n"
    "td.l { white-space: normal; min-width: 12em } .r { text-align: right }\n"
    ".good { color: #005a8e; font-weight: 600 } .bad { color: #b03e00; font-weight: 600 }\n"
    "</style>\n</head>\n<body>\n<h1>rpcsim report</h1>\n";

static const char *const tone_classes[] = {
    [TONE_PLAIN] = "", [TONE_GOOD] = "good", [TONE_BAD] = "bad"};

static void write_element(FILE *page, const char *tag, const char *text)
{
    fprintf(page, "<%s>", tag);
    text_write_html(page, text);
    fprintf(page, "</%s>\n", tag);
}

static void write_row(FILE *page, const char *tag, const char *alignment, const sheet_row *row)
{
    fputs("<tr>", page);
    for (size_t i = 0; alignment[i]; i++) {
        /* Only long text may wrap, so that names and figures stay whole on a narrow screen. */
        const char *layout = text_width(row->cells[i]) > 24 ? "l" : "";
        fprintf(page, "<%s class=\"%s %s\">", tag, alignment[i] == 'r' ? "r" : layout,
                alignment[i] == 'L' ? tone_classes[row->tone] : "");
        text_write_html(page, row->cells[i]);
        fprintf(page, "</%s>", tag);
    }
    fputs("</tr>\n", page);
}

static void write_sheet(FILE *page, const sheet *table)
{
    if (table->rows.size == 0)
        return;
    write_element(page, "h3", table->title);
    fputs("<div class=\"scroll\"><table>\n", page);
    if (table->heading.cells[0])
        write_row(page, "th", table->alignment, &table->heading);
    for (size_t i = 0; i < ARRAY_SIZE(table->rows, sheet_row); i++)
        write_row(page, "td", table->alignment, &ARRAY_ITEMS(table->rows, sheet_row)[i]);
    fputs("</table></div>\n", page);
}

static bool write_charts(FILE *page, story *run, rpc_problem *problem)
{
    static const struct {
        bool (*script)(story *run, plot *chart);
        const char *title, *caption;
        bool by_op;
    } charts[] = {
        {chart_latency, "Latency over time",
         "Faults are shaded and takeovers dashed. A pending op is drawn at its age. Crowded points "
         "are thinned; outliers are kept.",
         false},
        {chart_percentiles, "Latency percentiles",
         "Each line ends at the operation's slowest op. Failed and pending ops count.", true},
        {chart_attempts, "Attempts per operation",
         "Each try at a server is an attempt, so retries and polls both count.", true},
        {chart_heartbeats, "Heartbeats over time",
         "By worker group. Faults are shaded and takeovers dashed.", false},
    };
    for (size_t i = 0; i < RPC_COUNT(charts); i++) {
        plot chart = {.heap = &run->heap};
        if (!charts[i].script(run, &chart))
            continue;
        plot_say(&chart, "\n");
        write_element(page, "h3", charts[i].title);
        write_element(page, "p", charts[i].caption);
        if (charts[i].by_op && rpc_map_count(&run->ops) > CHART_MAX_SERIES)
            fprintf(page, "<p>Only the %d operations with the longest stalls are drawn.</p>\n",
                    CHART_MAX_SERIES);
        fprintf(page, "<div class=\"scroll\" role=\"img\" aria-label=\"%s\">\n", charts[i].title);
        const char *id = rpc_format(&run->heap, "run%lld-chart%zu", (long long)run->run_id, i);
        if (!plot_draw(&chart, id, page, problem))
            return false;
        fputs("</div>\n", page);
    }
    return store_status(run->results, problem);
}

static bool write_run(FILE *page, store *results, int64_t run_id, rpc_problem *problem)
{
    story run = {0};
    run.points = scatter_create(&run.heap);
    bool good = story_read(&run, results, run_id, problem);
    if (good) {
        fprintf(page, "<section id=\"run%lld\">\n<h2><span class=\"%s\">%s</span> ",
                (long long)run_id, tone_classes[run.passed ? TONE_GOOD : TONE_BAD],
                run.passed ? "PASS" : "FAIL");
        text_write_html(page, run.title);
        fputs("</h2>\n", page);
        write_element(page, "p", run.facts);
        write_sheet(page, &run.sheets[SHEET_CHECKS]);
        write_sheet(page, &run.sheets[SHEET_TIMELINE]);
        good = run.is_summary || write_charts(page, &run, problem);
        for (size_t i = SHEET_OPS; i < SHEET_CHECKS; i++)
            write_sheet(page, &run.sheets[i]);
        fputs("</section>\n", page);
    }
    story_free(&run);
    return good;
}

/* Lists the latest command's runs if there are several, and picks those to tell in full. */
static size_t write_overview(FILE *page, store *results, rpc_heap *heap,
                             int64_t detailed[MAX_DETAILED_RUNS])
{
    sheet overview = {.alignment = "rLlrl",
                      .heading.cells = {"run", "verdict", "scenario", "seed", "failed checks"}};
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
        SHEET_ADD(&overview, heap, passed ? TONE_GOOD : TONE_BAD, cells[0],
                  passed ? "PASS" : "FAIL", cells[2], cells[3], text_shorten(heap, cells[4], 120));
    }
    overview.title =
        rpc_format(heap, "%s runs, %s failed", text_count(heap, count), text_count(heap, failed));
    if (count > 1)
        write_sheet(page, &overview);
    if (count > MAX_LISTED_RUNS)
        fprintf(page, "<p>Only %d runs are listed, failed ones first.</p>\n", MAX_LISTED_RUNS);
    if (count > MAX_DETAILED_RUNS)
        fprintf(page, "<p>The first %d follow in full. Choose others with --runs.</p>\n",
                MAX_DETAILED_RUNS);
    return (size_t)RPC_MIN(count, MAX_DETAILED_RUNS);
}

static bool write_page(FILE *page, store *results, rpc_heap *heap, const int64_t *run_ids,
                       size_t run_count, rpc_problem *problem)
{
    int64_t latest[MAX_DETAILED_RUNS];
    fputs(page_start, page);
    if (run_count == 0 && store_find_tables(results)) {
        run_count = write_overview(page, results, heap, latest);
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
        if (first == i && !write_run(page, results, run_ids[i], problem))
            return false;
    }
    fputs("</body>\n</html>\n", page);
    return true;
}

static bool cannot_write(const char *path, rpc_problem *problem)
{
    return rpc_fail(problem, RPC_EXIT_MACHINE, "cannot write %s: %s", path, strerror(errno));
}

bool report_write_html(store *results, const int64_t *run_ids, size_t run_count, const char *path,
                       rpc_problem *problem)
{
    struct stat target, database;
    bool exists = stat(path, &target) == 0;
    if (exists && stat(results->path, &database) == 0 && target.st_dev == database.st_dev &&
        target.st_ino == database.st_ino)
        return rpc_fail(problem, RPC_EXIT_INPUT, "%s is the database; give the report another name",
                        path);

    /* The page is written beside its place and renamed, unless that is a device or a pipe. */
    rpc_heap heap = {0};
    char *resolved = realpath(path, NULL);
    const char *place = resolved ? resolved : path;
    bool in_place = exists && !S_ISREG(target.st_mode);
    const char *draft = in_place ? path : rpc_format(&heap, "%s.%ld.tmp", place, (long)getpid());
    FILE *page = fopen(draft, in_place ? "we" : "wxe");
    bool good = page || cannot_write(path, problem);
    if (page) {
        locale_t previous = text_enter_locale();
        good = write_page(page, results, &heap, run_ids, run_count, problem);
        text_leave_locale(previous);
        bool written = !ferror(page);
        written = fclose(page) == 0 && written;
        if (good && (!written || (!in_place && rename(draft, place) != 0)))
            good = cannot_write(path, problem);
        if (!good && !in_place)
            remove(draft);
    }
    free(resolved);
    rpc_heap_sweep(&heap);
    return good;
}
