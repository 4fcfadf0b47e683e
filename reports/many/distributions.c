/* How a family's figures are spread over seeds: a row for each cohort, a panel for each figure. */
#include <math.h>
#include <string.h>

#include "reports/document/chart.h"
#include "reports/many/many.h"

enum {
    MAX_ROWS = 24,
    /* Of passing seeds, and as many of failing ones. A page's charts share them. */
    POINTS_PER_PANEL = 240,
    WIDEST_LINEAR_RATIO = 100,
};

typedef struct panel {
    plot *chart;
    const family *group;
    size_t point_count;
    size_t row_count;
    figure which;
    double unit;   /* of the x axis */
    double lowest; /* that it can show */
} panel;

static double x_of(const panel *self, int64_t value)
{
    return RPC_MAX((double)value, self->lowest) / self->unit;
}

static void draw_seeds(const panel *self, bool passed)
{
    chart_series(self->chart, passed ? MARK_DOT : MARK_CROSS, passed ? CHART_BLUE : CHART_RED,
                 passed ? "passing seed" : "failing seed");
    for (size_t row = 0; row < self->row_count; row++) {
        const cohort *member = self->group->members[row];
        size_t count = passed ? member->count - member->failed_count : member->failed_count;
        size_t stride = count * self->row_count / self->point_count + 1, seen = 0;
        const trial *worst = cohort_spread(member, self->which, self->chart->heap).worst;
        for (const trial *each = member->trials; each < member->trials + member->count; each++) {
            if (each->passed != passed || each->figures[self->which] == FIGURE_NONE)
                continue;
            /* Steps of the golden ratio spread the points evenly over the row's height. */
            double offset = (double)(seen / stride * 618 % 1000) / 1000;
            if (seen++ % stride == 0 || each == worst)
                plot_data(self->chart, "%.6g %.2f\n", x_of(self, each->figures[self->which]),
                          (double)row + (count > 1 ? 0.5 * offset - 0.25 : 0));
        }
    }
}

static void draw_boxes(const panel *self, const spread *rows)
{
    chart_series(self->chart, MARK_BOX, CHART_GREY, "middle half");
    for (size_t i = 0; i < self->row_count; i++)
        if (rows[i].count)
            plot_data(self->chart, "%.6g %.6g %.2f %.2f\n", x_of(self, rows[i].lower_quartile),
                      x_of(self, rows[i].upper_quartile), (double)i - 0.36, (double)i + 0.36);
    draw_seeds(self, true);
    draw_seeds(self, false);
    chart_series(self->chart, MARK_LINE, CHART_BLACK, "median");
    for (size_t i = 0; i < self->row_count; i++)
        if (rows[i].count)
            plot_data(self->chart, "%.6g %.2f\n%.6g %.2f\n\n", x_of(self, rows[i].median),
                      (double)i - 0.42, x_of(self, rows[i].median), (double)i + 0.42);
}

/* Returns the axis' label. */
static const char *choose_axis(panel *self, int64_t least, int64_t most)
{
    self->unit = 1;
    self->lowest = 0;
    if (!figure_is_time(self->which)) {
        chart_count_axis(self->chart, 'x', (double)most);
        return "count in a run";
    }
    if (most / RPC_MAX(least, 1) > WIDEST_LINEAR_RATIO) {
        self->lowest = 1;
        chart_latency_axis(self->chart, 'x', least, most);
        /* The axis ends well past its last tic, whose label would else be cut by the edge. */
        double end = 1.2 * (double)most;
        plot_say(self->chart, "set xrange [:%g]\n", RPC_MAX(end, 2 * pow(10, floor(log10(end)))));
        return "time (log scale)";
    }
    self->unit = most >= 2000000 ? 1e6 : most >= 2000 ? 1e3 : 1;
    chart_count_axis(self->chart, 'x', (double)most / self->unit);
    return self->unit > 1e3 ? "seconds" : self->unit > 1 ? "milliseconds" : "microseconds";
}

/* Class names and variants differ at their ends, so a long name loses its start. */
static const char *fit_end(plot *chart, const char *name)
{
    int room = chart->width / 3;
    if (chart_text_width(name) <= room)
        return name;
    const char *end = name + strlen(name);
    while (chart_text_width(end - 1) + chart_text_width("...") <= room)
        end--;
    while ((*end & 0xc0) == 0x80) /* the middle of a character */
        end++;
    return rpc_format(chart->heap, "...%s", end);
}

static bool draw_panel(panel *self, const char *title)
{
    rpc_heap *heap = self->chart->heap;
    spread rows[MAX_ROWS];
    const char *names[MAX_ROWS];
    int64_t least = INT64_MAX, most = 0;
    for (size_t i = 0; i < self->row_count; i++) {
        names[i] = fit_end(self->chart, family_label(self->group, self->group->members[i], heap));
        rows[i] = cohort_spread(self->group->members[i], self->which, heap);
        least = rows[i].count ? RPC_MIN(least, rows[i].least) : least;
        most = RPC_MAX(most, rows[i].most);
    }
    if (most == 0 || (most - least <= most / 100 && self->which != FIGURE_STALL))
        return false;
    const char *x_label = choose_axis(self, least, most);
    int left = chart_row_names(self->chart, names, self->row_count);
    draw_boxes(self, rows);
    chart_panel(self->chart, (chart_axes){.title = title,
                                          .x_label = x_label,
                                          .height = RPC_MAX(28 * (int)self->row_count, 64),
                                          .left = left});
    return true;
}

static bool draw(plot *chart, void *context)
{
    static const char *const titles[FIGURE_COUNT] = {[FIGURE_STALL] = "Stall",
                                                     [FIGURE_P99] = "p99 latency",
                                                     [FIGURE_FAILED] = "Failed ops",
                                                     [FIGURE_RETRIES] = "Retries",
                                                     [FIGURE_FAILOVERS] = "Failovers"};
    panel each = *(const panel *)context;
    each.chart = chart;
    bool is_drawn = false;
    for (figure which = 0; which < FIGURE_COUNT; which++) {
        each.which = which;
        is_drawn |= titles[which] && draw_panel(&each, titles[which]);
    }
    return is_drawn;
}

void many_add_distributions(document *page, const family *group, size_t number, size_t chart_count)
{
    rpc_heap *heap = &page->heap;
    const char *caption = "A point is a seed. Many seeds are thinned, the passing and the failing "
                          "apart, keeping the worst. Boxes and medians are of them all.";
    if (group->count > MAX_ROWS)
        caption = rpc_format(heap, "%s Only the first %d rows are drawn.", caption, MAX_ROWS);
    document_chart(page, rpc_format(heap, "seeds%zu", number), "Over the seeds", caption, draw,
                   &(panel){.group = group,
                            .point_count = POINTS_PER_PANEL / chart_count,
                            .row_count = RPC_MIN(group->count, MAX_ROWS)});
}
