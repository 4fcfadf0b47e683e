/* The charts whose x axis is the run's time. */
#include <string.h>

#include "reports/run/profile.h"

#define FAULT_SHADE "#fdeee0"
#define SMALL_PANEL 56
#define MAX_SAMPLE_COLUMNS 300

/* A stack of panels. */
typedef struct stack {
    plot *chart;
    profile *of;
    int left;
    int64_t interval_us; /* of the samples */
} stack;

void draw_time_axis(plot *chart, int64_t span_us)
{
    double span_s = (double)span_us / 1e6;
    double step_s = chart_tic_step(span_s, chart->width > PLOT_NARROW ? 12 : 5);
    plot_say(chart, "set xrange [0:%f]\nset xtics (", span_s);
    for (int i = 0; i * step_s <= span_s * 1.0001; i++)
        plot_say(chart, "%s'%.10g %s' %f", i ? ", " : "", i * step_s * (span_s < 1 ? 1e3 : 1),
                 span_s < 1 ? "ms" : "s", RPC_MIN(i * step_s, span_s));
    plot_say(chart, ")\n");
}

/* Works pixel by pixel, so that any number of faults makes a bounded number of shapes. */
static void draw_backdrop(const stack *self)
{
    const story *run = &self->of->run;
    int width = self->chart->width - self->left - CHART_RIGHT;
    int faults_change[PLOT_WIDE] = {0};
    bool takeovers[PLOT_WIDE] = {0};
    double scale = width / (double)run->shown_us;
    for (size_t i = 0; i < ARRAY_SIZE(run->moments, moment); i++) {
        const moment *each = &ARRAY_ITEMS(run->moments, moment)[i];
        int x = (int)RPC_MIN(RPC_MAX(scale * (double)each->at_us, 0), width - 1);
        takeovers[x] |= each->kind == MOMENT_TAKEOVER;
        if (each->kind == MOMENT_FAULT) {
            faults_change[x]++;
            faults_change[(int)RPC_MIN(RPC_MAX(scale * (double)each->until_us, x + 2), width)]--;
        }
    }
    for (int x = 0, in_force = 0, from = 0; x <= width; x++) {
        from = in_force == 0 ? x : from;
        in_force += faults_change[x];
        if (in_force == 0 && from < x)
            plot_say(self->chart,
                     "set object rectangle from graph %d./%d,0 to graph %d./%d,1 behind "
                     "fillcolor '" FAULT_SHADE "' fillstyle solid noborder\n",
                     from, width, x, width);
        if (takeovers[x])
            plot_say(self->chart,
                     "set arrow from graph %d./%d,0 to graph %d./%d,1 nohead back "
                     "linecolor '" CHART_MUTED "' dashtype 2\n",
                     x, width, x, width);
    }
}

static void end_panel(const stack *self, const char *title, int height)
{
    draw_time_axis(self->chart, self->of->run.shown_us);
    draw_backdrop(self);
    chart_panel(self->chart, (chart_axes){.title = title, .height = height, .left = self->left});
}

static bool end_stack(const stack *self)
{
    if (self->chart->height == 0)
        return false;
    chart_caption(self->chart, self->left, "time since the run began");
    return true;
}

static void draw_latencies(const stack *self)
{
    story *run = &self->of->run;
    store_op_counts counts = run->all.counts;
    const struct {
        const char *name, *colour;
        chart_mark mark;
        int64_t count;
    } outcomes[] = {[STORE_OK] = {"ok", CHART_BLUE, MARK_DOT, counts.ok},
                    [STORE_FAILED] = {"failed", CHART_RED, MARK_DIAMOND, counts.failed},
                    [STORE_PENDING] = {"pending", CHART_BLACK, MARK_RING, counts.pending}};
    rpc_buffer chosen = {0};
    scatter_choose(self->of->points, &run->heap, &chosen);
    const scatter_point *points = ARRAY_ITEMS(chosen, scatter_point);
    for (size_t outcome = 0; outcome < RPC_COUNT(outcomes); outcome++) {
        chart_series(self->chart, outcomes[outcome].mark, outcomes[outcome].colour,
                     rpc_format(&run->heap, "%s %s",
                                text_count(&run->heap, outcomes[outcome].count),
                                outcomes[outcome].name));
        for (size_t i = 0; i < ARRAY_SIZE(chosen, scatter_point); i++)
            if (points[i].outcome == outcome)
                plot_data(self->chart, "%.6f %lld\n", (double)points[i].start_us / 1e6,
                          (long long)points[i].latency_us);
    }
    chart_latency_axis(self->chart, 'y', tally_latency_us(&self->of->latencies, NULL, NULL, 0),
                       run->all.max_us);
    end_panel(self, "Latency, by when the op was due", 160);
}

/* Draws counts by column as a rate, unless all are 0. Raises `*highest` to its peak. */
static void draw_rate(const stack *self, const int64_t *counts, const char *colour,
                      const char *title, double *highest)
{
    const story *run = &self->of->run;
    size_t columns = story_column_at(run, run->shown_us) + 1, first = 0;
    while (first < columns && counts[first] == 0)
        first++;
    if (first == columns)
        return;
    chart_series(self->chart, MARK_LINE, colour, title);
    for (size_t i = 0; i < columns; i++) {
        int64_t from_us = (int64_t)i * run->column_us;
        int64_t until_us = RPC_MIN(from_us + run->column_us, run->shown_us);
        double rate = (double)counts[i] * 1e6 / (double)(until_us - from_us);
        *highest = RPC_MAX(*highest, rate);
        plot_data(self->chart, "%f %g\n%f %g\n", (double)from_us / 1e6, rate,
                  (double)until_us / 1e6, rate);
    }
}

static void draw_throughput(const stack *self)
{
    double highest = 0;
    draw_rate(self, self->of->ended[STORE_OK], CHART_BLUE, "succeeded", &highest);
    draw_rate(self, self->of->due, CHART_BLACK, "fell due", &highest);
    draw_rate(self, self->of->ended[STORE_FAILED], CHART_RED, "failed", &highest);
    chart_count_axis(self->chart, 'y', highest);
    end_panel(self, "Ops per second", 72);
}

/* The length of the samples' intervals is not stored, but every start is a multiple of it. */
static int64_t sample_interval_us(story *run)
{
    int64_t interval_us = 0;
    sqlite3_stmt *row =
        story_query(run, "SELECT at_us FROM file.samples WHERE run_id = ?1 AND at_us > 0");
    while (store_step(run->results, row)) {
        for (int64_t other_us = sqlite3_column_int64(row, 0); other_us != 0;) {
            int64_t remainder_us = interval_us % other_us;
            interval_us = other_us;
            other_us = remainder_us;
        }
    }
    return interval_us > 0 ? interval_us : RPC_MAX(run->duration_us, 1);
}

typedef enum sample_kind {
    SAMPLE_LEVEL,
    SAMPLE_RATE,
    SAMPLE_LATENCY, /* an interval with no row is a gap in the line, rather than 0 */
} sample_kind;

typedef struct sample_range {
    double lowest, highest;
    int64_t intervals; /* that have a row */
} sample_range;

static void widen(sample_range *range, double value)
{
    range->lowest = range->intervals++ == 0 ? value : RPC_MIN(range->lowest, value);
    range->highest = RPC_MAX(range->highest, value);
}

/* Where several intervals share a column, both their extremes are drawn, so a dip still shows. */
static void draw_samples_of(const stack *self, const char *name, const char *subject,
                            sample_kind kind, sample_range *whole)
{
    story *run = &self->of->run;
    int64_t interval_us = self->interval_us, interval_count = (run->shown_us - 1) / interval_us + 1;
    int64_t per_column = (interval_count - 1) / MAX_SAMPLE_COLUMNS + 1;
    sample_range columns[MAX_SAMPLE_COLUMNS] = {0};
    sqlite3_stmt *row =
        story_query(run, "SELECT at_us, value FROM file.samples WHERE run_id = ?1 AND name = ?2 "
                         "AND subject = ?3 AND at_us >= 0 AND at_us < ?4");
    sqlite3_bind_text(row, 2, name, -1, SQLITE_STATIC);
    sqlite3_bind_text(row, 3, subject, -1, SQLITE_STATIC);
    sqlite3_bind_int64(row, 4, RPC_MIN(run->shown_us, run->duration_us));
    while (store_step(run->results, row)) {
        int64_t at_us = sqlite3_column_int64(row, 0);
        double value = sqlite3_column_double(row, 1);
        if (kind == SAMPLE_RATE)
            value *= 1e6 / (double)RPC_MIN(interval_us, run->duration_us - at_us);
        widen(&columns[at_us / interval_us / per_column], value);
        widen(whole, value);
    }
    for (int64_t first = 0; first < interval_count; first += per_column) {
        const sample_range *range = &columns[first / per_column];
        int64_t intervals = RPC_MIN(per_column, interval_count - first);
        double from_s = (double)(first * interval_us) / 1e6;
        double until_s = (double)RPC_MIN((first + intervals) * interval_us, run->shown_us) / 1e6;
        if (kind != SAMPLE_LATENCY)
            plot_data(self->chart, "%f %g\n%f %g\n", from_s, range->highest, until_s,
                      range->intervals < intervals ? 0 : range->lowest);
        else if (range->intervals > 0)
            plot_data(self->chart, "%f %g\n", (from_s + until_s) / 2, range->highest);
    }
}

/* A series for each subject that has such samples, the largest first. A master's single ports,
 * such as "nn1:8020", are left out. */
static void draw_samples(const stack *self, const char *name, const char *suffix, sample_kind kind,
                         sample_range *whole)
{
    story *run = &self->of->run;
    sqlite3_stmt *row = story_query(
        run, "SELECT subject FROM (SELECT subject FROM file.samples WHERE run_id = ?1 AND "
             "name = ?2 AND subject NOT GLOB '*:[0-9]*' GROUP BY 1 ORDER BY sum(value) DESC, 1 "
             "LIMIT 4) ORDER BY 1");
    sqlite3_bind_text(row, 2, name, -1, SQLITE_STATIC);
    while (store_step(run->results, row)) {
        const char *subject = (const char *)sqlite3_column_text(row, 0);
        size_t index = chart_series_count(self->chart);
        /* A master keeps its colour from panel to panel. */
        size_t place = 0;
        for (const story_master *each = rpc_map_first(&run->masters); each;
             each = rpc_map_next(each), place++)
            index = strcmp(each->name, subject) == 0 ? place : index;
        chart_series(self->chart,
                     kind == SAMPLE_LATENCY ? (chart_mark)(MARK_DOT + index % 3) : MARK_LINE,
                     chart_colour(index), rpc_format(&run->heap, "%s%s", subject, suffix));
        draw_samples_of(self, name, subject, kind, whole);
    }
}

static void end_sample_panel(const stack *self, sample_range range, sample_kind kind,
                             const char *title)
{
    if (chart_series_count(self->chart) == 0)
        return;
    if (kind == SAMPLE_LATENCY)
        chart_latency_axis(self->chart, 'y', (int64_t)range.lowest, (int64_t)range.highest);
    else
        chart_count_axis(self->chart, 'y', range.highest);
    end_panel(self, title, kind == SAMPLE_LATENCY ? 2 * SMALL_PANEL : SMALL_PANEL);
}

static void draw_sample_panel(const stack *self, const char *name, sample_kind kind,
                              const char *title)
{
    sample_range range = {0};
    draw_samples(self, name, "", kind, &range);
    end_sample_panel(self, range, kind, title);
}

static stack begin_stack(plot *chart, profile *of)
{
    return (stack){chart, of, CHART_LEFT, sample_interval_us(&of->run)};
}

bool draw_timeline(plot *chart, void *context)
{
    stack self = begin_stack(chart, context);
    draw_lanes(chart, &self.of->run, &self.left);
    if (self.of->points) {
        draw_latencies(&self);
        draw_throughput(&self);
    } else {
        draw_sample_panel(&self, "calls", SAMPLE_RATE, "Calls answered per second");
    }
    draw_sample_panel(&self, "queue_depth", SAMPLE_LEVEL, "Calls queued, at the peak");
    draw_sample_panel(&self, "busy_handlers", SAMPLE_LEVEL, "Busy handlers, at the peak");
    sample_range workers = {0};
    draw_samples(&self, "live", " live", SAMPLE_LEVEL, &workers);
    draw_samples(&self, "stale", " stale", SAMPLE_LEVEL, &workers);
    draw_samples(&self, "dead", " dead", SAMPLE_LEVEL, &workers);
    end_sample_panel(&self, workers, SAMPLE_LEVEL, "Workers, as the active sees them");
    return end_stack(&self);
}

bool draw_heartbeats(plot *chart, void *context)
{
    stack self = begin_stack(chart, context);
    draw_sample_panel(&self, "heartbeats", SAMPLE_RATE, "Heartbeats per second");
    draw_sample_panel(&self, "heartbeat_latency_max", SAMPLE_LATENCY, "Slowest heartbeat");
    draw_sample_panel(&self, "heartbeat_gap_max", SAMPLE_LATENCY, "Longest gap between answers");
    return end_stack(&self);
}

bool draw_retry_load(plot *chart, void *context)
{
    stack self = begin_stack(chart, context);
    if (!self.of->points || self.of->run.all.counts.retries == 0)
        return false;
    double highest = 0;
    draw_rate(&self, self.of->run.retries, CHART_RED, NULL, &highest);
    chart_count_axis(chart, 'y', highest);
    end_panel(&self, "Retries per second", 72);
    highest = 0;
    draw_rate(&self, self.of->calls, CHART_BLUE, NULL, &highest);
    chart_count_axis(chart, 'y', highest);
    end_panel(&self, "First tries per second", SMALL_PANEL);
    return end_stack(&self);
}
