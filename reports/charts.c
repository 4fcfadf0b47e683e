/* Every `plot` command opens with an empty function, so that each series can follow a comma. */
#include "reports/charts.h"

#include <string.h>

#define PLOT "plot NaN notitle"
#define HEARTBEAT_COLUMNS 400

static void latency_axis_for_all_ops(story *run, plot *chart)
{
    chart_latency_axis(chart, tally_latency_us(&run->latencies, NULL, NULL, 0),
                       tally_latency_us(&run->latencies, NULL, NULL, RPC_PPM));
}

bool chart_latency(story *run, plot *chart)
{
    store_op_counts counts = tally_counts(&run->latencies, NULL, NULL);
    if (counts.count == 0)
        return false;
    const struct {
        const char *title, *style;
        int64_t count;
    } outcomes[] = {
        [STORE_OK] = {"ok", "with points pointtype 7 pointsize 0.4", counts.ok},
        [STORE_FAILED] = {"failed", "with points pointtype 13 pointsize 0.75", counts.failed},
        [STORE_PENDING] = {"pending", "with points pointtype 8", counts.pending},
    };
    chart_begin_timed(run, chart, RPC_COUNT(outcomes));
    latency_axis_for_all_ops(run, chart);
    plot_say(chart, "set xlabel 'when the op was due (s)'\n");

    rpc_buffer chosen = {0};
    scatter_choose(run->points, &run->heap, &chosen);
    const scatter_point *points = ARRAY_ITEMS(chosen, scatter_point);
    for (size_t outcome = 0; outcome < RPC_COUNT(outcomes); outcome++) {
        plot_say(chart, "$series%zu << END\n", outcome);
        for (size_t i = 0; i < ARRAY_SIZE(chosen, scatter_point); i++)
            if (points[i].outcome == outcome)
                plot_say(chart, "%.6f %lld\n", (double)points[i].start_us / 1e6,
                         (long long)points[i].latency_us);
        plot_say(chart, "END\n");
    }
    plot_say(chart, PLOT);
    for (size_t i = 0; i < RPC_COUNT(outcomes); i++)
        if (outcomes[i].count > 0)
            chart_series(chart, i, outcomes[i].style,
                         rpc_format(&run->heap, "%s (%s)", outcomes[i].title,
                                    text_count(&run->heap, outcomes[i].count)));
    return true;
}

/* Picks the ops with the worst stalls, worst first, and returns how many there are. */
static size_t choose_ops(story *run, const story_op *chosen[CHART_MAX_SERIES])
{
    int64_t stalls_us[CHART_MAX_SERIES];
    size_t count = 0;
    for (const story_op *op = rpc_map_first(&run->ops); op; op = rpc_map_next(op)) {
        int64_t stall_us = tally_latency_us(&run->latencies, NULL, op->key, RPC_PPM);
        if (count == CHART_MAX_SERIES && stall_us <= stalls_us[count - 1])
            continue;
        size_t i = count < CHART_MAX_SERIES ? count++ : count - 1;
        for (; i > 0 && stalls_us[i - 1] < stall_us; i--) {
            stalls_us[i] = stalls_us[i - 1];
            chosen[i] = chosen[i - 1];
        }
        stalls_us[i] = stall_us;
        chosen[i] = op;
    }
    return count;
}

static void plot_ops(plot *chart, const story_op *const *ops, size_t count, const char *style)
{
    plot_say(chart, PLOT);
    for (size_t i = 0; i < count; i++)
        chart_series(chart, i, style, ops[i]->name);
}

/* Percentile p is drawn at x = 1 / (1 - p) on a log axis, which gives each nine equal room. */
bool chart_percentiles(story *run, plot *chart)
{
    static const char *const nines[] = {"0", "90", "99", "99.9", "99.99", "99.999", "99.9999"};
    const story_op *ops[CHART_MAX_SERIES];
    size_t count = choose_ops(run, ops);
    if (count == 0)
        return false;
    chart_begin(chart, 0, count);
    latency_axis_for_all_ops(run, chart);

    double limit = 10;
    for (size_t i = 0; i < count; i++) {
        double samples = (double)tally_counts(&run->latencies, NULL, ops[i]->key).count;
        double last = RPC_MIN(RPC_MAX(samples, 2), RPC_PPM);
        plot_say(chart, "$series%zu << END\n", i);
        for (double x = 1; x < last;) {
            int64_t us = tally_latency_us(&run->latencies, NULL, ops[i]->key,
                                          RPC_PPM - (int64_t)(RPC_PPM / x));
            plot_say(chart, "%f %lld\n", x, (long long)RPC_MAX(us, 1));
            x *= 1.05;
        }
        int64_t max_us = tally_latency_us(&run->latencies, NULL, ops[i]->key, RPC_PPM);
        plot_say(chart, "%f %lld\nEND\n", last, (long long)RPC_MAX(max_us, 1));
        while (limit < last)
            limit *= 10;
    }
    /* To gnuplot, a tic's label is a format too. */
    plot_say(chart,
             "set logscale x\nset xrange [1:%f]\nset xlabel 'percentile'\nset grid xtics\n"
             "set xtics ('50%%%%' 2",
             limit);
    for (size_t i = 0; i < RPC_COUNT(nines); i++)
        plot_say(chart, ", '%s%%%%' 1e%zu", nines[i], i);
    plot_say(chart, ")\n");
    plot_ops(chart, ops, count, "with lines linewidth 2");
    return true;
}

bool chart_attempts(story *run, plot *chart)
{
    const story_op *ops[CHART_MAX_SERIES];
    size_t count = choose_ops(run, ops);
    int64_t tallest = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t bin = 0; bin < ATTEMPT_BINS; bin++)
            tallest = RPC_MAX(tallest, ops[i]->by_attempts[bin]);
    if (tallest == 0)
        return false;
    chart_begin(chart, 0, count);
    double width = 0.8 / (double)count;
    plot_say(
        chart,
        "set xlabel 'attempts that the op took'\nset ylabel 'ops (log scale)'\n"
        "set xrange [-0.5:%d-0.5]\nset logscale y\nset yrange [0.5:%lld]\nset format y '%%.0s%%c'\n"
        "set boxwidth %f absolute\nset style fill solid noborder\nset xtics ('1' 0",
        ATTEMPT_BINS, (long long)RPC_MAX(2 * tallest, 10), 0.9 * width);
    for (size_t bin = 1; bin < ATTEMPT_BINS; bin++) {
        long long low = attempt_bin_limits[bin - 1] + 1, high = attempt_bin_limits[bin];
        plot_say(chart, ", '%lld", low);
        if (bin == ATTEMPT_BINS - 1)
            plot_say(chart, " or more");
        else if (high > low)
            plot_say(chart, "-%lld", high);
        plot_say(chart, "' %zu", bin);
    }
    plot_say(chart, ")\n");
    for (size_t i = 0; i < count; i++) {
        plot_say(chart, "$series%zu << END\n", i);
        for (size_t bin = 0; bin < ATTEMPT_BINS; bin++)
            if (ops[i]->by_attempts[bin] > 0)
                plot_say(chart, "%f %lld\n", (double)bin - 0.4 + width * ((double)i + 0.5),
                         (long long)ops[i]->by_attempts[bin]);
        plot_say(chart, "END\n");
    }
    plot_ops(chart, ops, count, "with boxes");
    return true;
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
    return interval_us > 0 ? interval_us : run->duration_us;
}

typedef struct rate_range {
    double lowest, highest;
    int64_t intervals; /* that have a row */
} rate_range;

/* Where several intervals share a column, both their extremes are drawn, so a dip still shows. */
static void write_rates(story *run, plot *chart, const char *group, int64_t interval_us)
{
    int64_t interval_count = (run->duration_us - 1) / interval_us + 1;
    int64_t per_column = (interval_count - 1) / HEARTBEAT_COLUMNS + 1;
    rate_range columns[HEARTBEAT_COLUMNS] = {0};
    sqlite3_stmt *row = story_query(run, "SELECT at_us, sum(value) FROM file.samples "
                                         "WHERE run_id = ?1 AND name = 'heartbeats' AND "
                                         "subject = ?2 AND at_us >= 0 AND at_us < ?3 GROUP BY 1");
    sqlite3_bind_text(row, 2, group, -1, SQLITE_STATIC);
    sqlite3_bind_int64(row, 3, run->duration_us);
    while (store_step(run->results, row)) {
        int64_t at_us = sqlite3_column_int64(row, 0);
        double rate = sqlite3_column_double(row, 1) * 1e6 /
                      (double)RPC_MIN(interval_us, run->duration_us - at_us);
        rate_range *range = &columns[at_us / interval_us / per_column];
        range->lowest = range->intervals++ == 0 ? rate : RPC_MIN(range->lowest, rate);
        range->highest = RPC_MAX(range->highest, rate);
    }
    for (int64_t first = 0; first < interval_count; first += per_column) {
        const rate_range *range = &columns[first / per_column];
        int64_t intervals = RPC_MIN(per_column, interval_count - first);
        int64_t end_us = RPC_MIN((first + intervals) * interval_us, run->duration_us);
        plot_say(chart, "%f %f\n%f %f\n", (double)(first * interval_us) / 1e6, range->highest,
                 (double)end_us / 1e6, range->intervals < intervals ? 0 : range->lowest);
    }
}

bool chart_heartbeats(story *run, plot *chart)
{
    const char *groups[CHART_MAX_SERIES];
    size_t count = 0;
    sqlite3_stmt *row = story_query(run, "SELECT subject FROM file.samples WHERE run_id = ?1 AND "
                                         "name = 'heartbeats' AND subject NOT NULL "
                                         "GROUP BY 1 ORDER BY sum(value) DESC, 1");
    while (store_step(run->results, row))
        if (count < CHART_MAX_SERIES)
            groups[count++] = rpc_copy_text(&run->heap, (const char *)sqlite3_column_text(row, 0));
    if (count == 0 || run->duration_us <= 0)
        return false;

    chart_begin_timed(run, chart, count);
    plot_say(chart, "set xlabel 'time (s)'\nset ylabel 'heartbeats per second'\n"
                    "set yrange [0:1<*]\nset offsets 0,0,graph 0.05,0\n");
    int64_t interval_us = sample_interval_us(run);
    for (size_t i = 0; i < count; i++) {
        plot_say(chart, "$series%zu << END\n", i);
        write_rates(run, chart, groups[i], interval_us);
        plot_say(chart, "END\n");
    }
    plot_say(chart, PLOT);
    for (size_t i = 0; i < count; i++)
        chart_series(chart, i, "with lines linewidth 2", text_clean(&run->heap, groups[i]));
    return true;
}
