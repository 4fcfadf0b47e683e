/* A family's figures as tables. */

#include "reports/document/text.h"
#include "reports/many/many.h"

static bool has_any(const family *group, figure which)
{
    for (size_t i = 0; i < group->count; i++)
        for (size_t j = 0; j < group->members[i]->count; j++)
            if (group->members[i]->trials[j].figures[which] > 0)
                return true;
    return false;
}

/* A page has the deviation beside its mean, and a terminal under it. CSV gives both as numbers. */
static void add_mean_rows(document *page, sheet *table, const figure *shown, size_t shown_count,
                          const char *label, const cohort *member)
{
    rpc_heap *heap = &page->heap;
    bool is_csv = page->output.format == REPORT_CSV, is_beside = page->output.path && !is_csv;
    bool is_cut_short = cohort_spread(member, FIGURE_PENDING, heap).most > 0;
    sheet_row means = {.cells = {CELL_TEXT(label)}}, deviations = {0};
    if (is_csv)
        deviations.cells[0].text = rpc_format(heap, "%s: standard deviation", label);
    for (size_t i = 0; i < shown_count; i++) {
        spread over = cohort_spread(member, shown[i], heap);
        sheet_cell *mean = &means.cells[i + 1], *deviation = &deviations.cells[i + 1];
        *mean = over.count ? figure_cell(heap, shown[i], over.mean) : CELL_TEXT("none");
        if (over.count > 1)
            *deviation = figure_cell(heap, shown[i], over.deviation);
        if (is_csv || !over.count)
            continue;
        if (shown[i] == FIGURE_STALL && is_cut_short)
            *mean = CELL_TEXT(rpc_format(heap, ">=%s", sheet_cell_text(heap, *mean)));
        if (over.count > 1)
            *deviation = CELL_TEXT(rpc_format(heap, "\u00b1%s", sheet_cell_text(heap, *deviation)));
        if (is_beside && over.least < over.most)
            *mean =
                CELL_TEXT(rpc_format(heap, "%s %s", sheet_cell_text(heap, *mean), deviation->text));
    }
    *ARRAY_ADD(&table->rows, heap, sheet_row) = means;
    if (member->count > 1 && !is_beside)
        *ARRAY_ADD(&table->rows, heap, sheet_row) = deviations;
}

void many_add_means(document *page, const family *group)
{
    rpc_heap *heap = &page->heap;
    char alignment[FIGURE_COUNT + 2] = "l";
    sheet table = {.title = group->title,
                   .alignment = alignment,
                   .columns = {group->is_varied ? "value" : "scenario"}};
    figure shown[FIGURE_COUNT];
    size_t count = 0;
    for (figure which = 0; which < FIGURE_COUNT; which++) {
        if (which == FIGURE_PENDING && !has_any(group, which))
            continue;
        shown[count++] = which;
        alignment[count] = 'r';
        table.columns[count] = figure_name(which);
    }
    for (size_t i = 0; i < group->count; i++)
        add_mean_rows(page, &table, shown, count, family_label(group, group->members[i], heap),
                      group->members[i]);
    document_sheet(page, &table);
}

void many_add_legend(document *page, bool is_varied)
{
    document_note(
        page, rpc_format(&page->heap,
                         "Figures are means over seeds, \u00b1 the standard deviation. A "
                         "run's stall is its slowest op.%s",
                         is_varied ? " Each setting is compared with the first, seed by seed. A "
                                     "difference is beyond noise if its 99% interval leaves out 0. "
                                     "Differences under 1% are not named."
                                   : ""));
}

void many_add_spreads(document *page, const family *group)
{
    rpc_heap *heap = &page->heap;
    /* CSV has room for every figure, and no chart. */
    figure last = page->output.format == REPORT_CSV ? FIGURE_COUNT - 1 : FIGURE_STALL;
    for (figure which = 0; which <= last; which++) {
        sheet table = {
            .title = rpc_format(heap, "%s: %s by seed", group->title, figure_name(which)),
            .alignment = "lrrrrrrrr",
            .columns = {group->is_varied ? "value" : "scenario", "seeds", "least", "lower quartile",
                        "median", "upper quartile", "most", "worst seed", "its run"}};
        if (last == FIGURE_STALL)
            table.title = "Stall by seed";
        for (size_t i = 0; i < group->count; i++) {
            spread over = cohort_spread(group->members[i], which, heap);
            if (!over.count)
                continue;
            sheet_unit unit = figure_is_time(which) ? UNIT_DURATION : UNIT_COUNT;
            SHEET_ADD(&table, heap, TONE_PLAIN,
                      CELL_TEXT(family_label(group, group->members[i], heap)),
                      CELL_COUNT((int64_t)over.count), {unit, NULL, over.least},
                      {unit, NULL, over.lower_quartile}, {unit, NULL, over.median},
                      {unit, NULL, over.upper_quartile}, {unit, NULL, over.most},
                      CELL_TEXT(rpc_format(heap, "%lld", (long long)over.worst->seed)),
                      CELL_TEXT(rpc_format(heap, "%lld", (long long)over.worst->run_id)));
        }
        document_sheet(page, &table);
    }
}
