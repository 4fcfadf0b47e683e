/* What a sweep made happen, and what it never did, from its runs' totals. */
#include <string.h>

#include "reports/document/text.h"
#include "reports/many/many.h"

typedef struct total {
    rpc_map_entry entry;
    int64_t listed_runs, positive_runs, sum;
} total;

/* A run has either its rows of `faults` or, if it is a summary, totals of them. */
static void read_totals(const many_runs *runs, rpc_map *totals)
{
    for (size_t i = 0; i < runs->run_count; i++) {
        sqlite3_stmt *row = store_statement(
            runs->results,
            "SELECT ifnull(name, ''), value FROM file.totals WHERE run_id = ?1 UNION ALL "
            "SELECT 'faults.fired.' || ifnull(action, ''), count(DISTINCT name) FROM file.faults "
            "WHERE run_id = ?1 GROUP BY action");
        sqlite3_bind_int64(row, 1, runs->run_ids[i]);
        while (store_step(runs->results, row)) {
            total *each = RPC_MAP_NAMED(totals, &runs->page->heap, total,
                                        (const char *)sqlite3_column_text(row, 0));
            int64_t value = sqlite3_column_int64(row, 1);
            each->listed_runs++;
            each->positive_runs += value > 0;
            (void)__builtin_add_overflow(each->sum, value, &each->sum);
        }
    }
}

static const char *after_prefix(const total *each, const char *prefix)
{
    const char *name = rpc_map_name(each);
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

static void add_reached(const many_runs *runs, const rpc_map *totals, const char *prefix,
                        sheet table, const char *none_title)
{
    rpc_heap *heap = &runs->page->heap;
    const char *missed = "";
    for (const total *each = rpc_map_first(totals); each; each = rpc_map_next(each)) {
        const char *name = after_prefix(each, prefix);
        if (name && each->positive_runs)
            SHEET_ADD(&table, heap, TONE_PLAIN, CELL_TEXT(name), CELL_COUNT(each->sum),
                      CELL_COUNT(each->positive_runs),
                      CELL_SHARE(each->positive_runs * 1000000 / (int64_t)runs->run_count));
        else if (name)
            missed = list_with(heap, missed, name);
    }
    if (*missed)
        document_finding(runs->page, TONE_PLAIN, rpc_format(heap, "%s: %s.", none_title, missed));
    document_sheet(runs->page, &table);
}

void many_add_coverage(const many_runs *runs)
{
    document *page = runs->page;
    rpc_heap *heap = &page->heap;
    rpc_map totals = {0};
    for (const char *const *mark = page->output.marks; mark && *mark; mark++)
        rpc_map_named(&totals, heap, sizeof(total), rpc_format(heap, "marks.%s", *mark));
    read_totals(runs, &totals);

    document_heading(page, "Coverage");
    sheet table = {.title = "Faults fired",
                   .alignment = "lrrr",
                   .columns = {"kind", "times", "runs", "share of runs"}};
    add_reached(runs, &totals, "faults.fired.", table, "Faults that never fired");
    table.title = "Marks reached";
    table.columns[0] = "mark";
    add_reached(runs, &totals, "marks.", table, "Marks never reached");

    sheet invariants = {.title = "Invariants",
                        .alignment = "Lrr",
                        .columns = {"invariant", "runs judged", "runs violated"},
                        .caption = "One that is not listed judged no run."};
    for (const total *each = rpc_map_first(&totals); each; each = rpc_map_next(each))
        if (after_prefix(each, "violations."))
            SHEET_ADD(&invariants, heap, each->positive_runs ? TONE_BAD : TONE_PLAIN,
                      CELL_TEXT(after_prefix(each, "violations.")), CELL_COUNT(each->listed_runs),
                      CELL_COUNT(each->positive_runs));
    document_sheet(page, &invariants);
}
