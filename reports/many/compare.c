#include "reports/many/compare.h"

#include <math.h>

#include "reports/document/text.h"
#include "reports/many/many.h"

enum {
    MAX_ROWS = 200,
    MAX_NAMED = 10,
};

typedef struct comparer {
    document *page;
    double threshold_percent;
    sheet regressions, others;
    size_t regression_count, latency_count;
} comparer;

static bool read_all(store *results, rpc_map *cohorts, rpc_heap *heap, rpc_problem *problem)
{
    rpc_buffer ids = {0};
    if (store_find_tables(results))
        for (sqlite3_stmt *row = store_statement(results, "SELECT id FROM file.runs ORDER BY id");
             store_step(results, row);)
            *ARRAY_ADD(&ids, heap, int64_t) = sqlite3_column_int64(row, 0);
    cohorts_read(cohorts, results, ARRAY_ITEMS(ids, int64_t), ARRAY_SIZE(ids, int64_t),
                 COHORTS_TO_COMPARE, heap);
    return store_status(results, problem);
}

static const char *change_text(rpc_heap *heap, contrast found)
{
    if (found.mean == found.base_mean)
        return "same";
    if (found.base_mean == 0)
        return "new";
    return rpc_format(heap, "%.1f%% %s", fabs(found.mean / found.base_mean - 1) * 100,
                      found.mean > found.base_mean ? "up" : "down");
}

static const char *noise_text(contrast found)
{
    if (found.mean == found.base_mean)
        return "";
    return found.pair_count < CONTRAST_MIN_SEEDS ? "unknown"
           : found.exceeds_noise                 ? "beyond"
                                                 : "within";
}

/* Ops that give up early, or never end, would otherwise pass for quick ones. */
static bool is_judged(figure which)
{
    return figure_is_time(which) || which == FIGURE_FAILED || which == FIGURE_PENDING;
}

static void compare_figures(comparer *self, const char *title, const char *op, const cohort *base,
                            const cohort *next)
{
    rpc_heap *heap = &self->page->heap;
    for (figure which = 0; which < FIGURE_COUNT; which++) {
        contrast found = cohort_contrast(base, next, which);
        if (!is_judged(which) || !found.pair_count)
            continue;
        self->latency_count += figure_is_time(which);
        bool is_worse =
            (found.mean - found.base_mean) * 100 > found.base_mean * self->threshold_percent;
        self->regression_count += is_worse;
        sheet *table = is_worse ? &self->regressions : &self->others;
        if ((is_worse || (!op && figure_is_time(which))) &&
            ARRAY_SIZE(table->rows, sheet_row) < MAX_ROWS)
            SHEET_ADD(table, heap, is_worse ? TONE_BAD : TONE_PLAIN, CELL_TEXT(title),
                      CELL_TEXT(op ? op : "(all)"), CELL_TEXT(figure_name(which)),
                      CELL_COUNT((int64_t)found.pair_count),
                      figure_cell(heap, which, found.base_mean),
                      figure_cell(heap, which, found.mean), CELL_TEXT(change_text(heap, found)),
                      CELL_TEXT(noise_text(found)));
    }
}

static void compare_cohorts(comparer *self, const cohort *base, const cohort *next)
{
    rpc_heap *heap = &self->page->heap;
    const char *title = cohort_title(base, heap);
    size_t lost = cohort_contrast(base, next, FIGURE_STALL).lost_count;
    if (lost) {
        self->regression_count++;
        document_finding(self->page, TONE_BAD,
                         rpc_format(heap,
                                    "%s: the new run crashed or had no ops in %zu of the seeds.",
                                    title, lost));
    }
    compare_figures(self, title, NULL, base, next);
    /* A lone op's figures are those of all. */
    if (rpc_map_count(&base->ops) == 1 && rpc_map_count(&next->ops) == 1)
        return;
    for (const cohort *op = rpc_map_first(&base->ops); op; op = rpc_map_next(op))
        if (cohort_twin(op, &next->ops))
            compare_figures(self, title, op->key, op, cohort_twin(op, &next->ops));
}

/* What of a cohort the other side lacks, or "". */
static const char *unmatched_parts(const cohort *own, const cohort *twin, rpc_heap *heap)
{
    size_t paired = twin ? cohort_contrast(own, twin, FIGURE_OPS).pair_count : 0;
    const char *parts = paired < own->count
                            ? rpc_format(heap, "%zu of %zu seeds", own->count - paired, own->count)
                            : "";
    for (const cohort *op = rpc_map_first(&own->ops); paired && op; op = rpc_map_next(op))
        if (!cohort_twin(op, &twin->ops))
            parts = list_with(heap, parts, op->key);
    return parts;
}

static void name_unmatched(document *page, const rpc_map *own, const rpc_map *others,
                           const char *path)
{
    rpc_heap *heap = &page->heap;
    const char *names = "";
    size_t count = 0;
    for (const cohort *each = rpc_map_first(own); each; each = rpc_map_next(each)) {
        const char *parts = unmatched_parts(each, cohort_twin(each, others), heap);
        if (*parts && ++count <= MAX_NAMED)
            names = list_with(heap, names,
                              rpc_format(heap, "%s (%s)", cohort_title(each, heap), parts));
    }
    if (count)
        document_finding(page, TONE_PLAIN,
                         rpc_format(heap, "In %s, but not compared: %s%s.", path, names,
                                    count > MAX_NAMED ? ", and more" : ""));
}

bool compare_results(document *page, store *base, store *next, double threshold_percent,
                     size_t *regression_count, rpc_problem *problem)
{
    rpc_heap *heap = &page->heap;
    rpc_map before = {0}, after = {0};
    if (!read_all(base, &before, heap, problem) || !read_all(next, &after, heap, problem))
        return false;
    sheet table = {
        .alignment = "llLrrrrl",
        .columns = {"scenario", "op", "figure", "seeds", "base", "new", "change", "noise"}};
    comparer self = {page, threshold_percent, table, table, 0, 0};
    /* Its verdict is known last. */
    document_verdict(page, TONE_PLAIN, NULL, "");
    size_t verdict = ARRAY_SIZE(page->blocks, document_block) - 1;
    for (const cohort *each = rpc_map_first(&before); each; each = rpc_map_next(each))
        if (cohort_twin(each, &after))
            compare_cohorts(&self, each, cohort_twin(each, &after));
    *regression_count = self.regression_count;
    if (!self.latency_count && !self.regression_count)
        return rpc_fail(problem, RPC_EXIT_INPUT,
                        "nothing to compare: %s and %s have no runs with ops that share a scenario "
                        "name, varied values, transport and seed",
                        base->path, next->path);
    ARRAY_ITEMS(page->blocks, document_block)
    [verdict] = (document_block){
        .kind = BLOCK_VERDICT,
        .tone = self.regression_count ? TONE_BAD : TONE_GOOD,
        .caption = self.regression_count ? "FAIL" : "PASS",
        .text =
            text_clean(heap, rpc_format(heap, "%s against %s: %zu regression%s over %g%%",
                                        next->path, base->path, self.regression_count,
                                        self.regression_count == 1 ? "" : "s", threshold_percent))};
    name_unmatched(page, &before, &after, base->path);
    name_unmatched(page, &after, &before, next->path);
    self.regressions.title = "Regressions";
    self.others.title = "Within the threshold";
    document_sheet(page, &self.regressions);
    document_sheet(page, &self.others);
    document_note(page, rpc_format(heap,
                                   "%zu latencies were compared, as means over the seeds that both "
                                   "ran. Single ops are listed only if they regressed, and a table "
                                   "has at most %d rows.",
                                   self.latency_count, MAX_ROWS));
    return true;
}
