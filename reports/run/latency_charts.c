/* Percentiles, where ops' time went, and the attempts of the slowest ops. */
#include <string.h>

#include "reports/run/profile.h"

#define MAX_SPLIT_ROWS 12
#define WATERFALL_ROW 50
#define MAX_OVERLAP 3

/* Percentile p is drawn at x = 1 / (1 - p) on a log axis, which gives each nine equal room. */
static bool draw_percentiles(plot *chart, profile *self, bool by_user)
{
    static const char *const nines[] = {"0", "90", "99", "99.9", "99.99", "99.999", "99.9999"};
    profile_class worst[CHART_MAX_SERIES];
    size_t count =
        profile_worst(self, by_user ? &self->users : &self->ops, worst, RPC_COUNT(worst));
    if (count <= by_user || self->run.all.counts.count < 2)
        return false;
    double limit = 10;
    size_t decades = 1;
    for (size_t i = 0; i < count; i++) {
        const char *user = by_user ? worst[i].key : NULL, *op = by_user ? NULL : worst[i].key;
        double last = (double)RPC_MIN(RPC_MAX(worst[i].count, 2), RPC_PPM);
        chart_series(chart, MARK_LINE, chart_colour(i), worst[i].key);
        for (double x = 1; x < last;) {
            int64_t us = tally_latency_us(by_user ? &self->latencies : &self->pooled, user, op,
                                          RPC_PPM - (int64_t)(RPC_PPM / x));
            plot_data(chart, "%f %lld\n", x, (long long)RPC_MAX(us, 1));
            x *= 1.05;
        }
        plot_data(chart, "%f %lld\n", last, (long long)RPC_MAX(worst[i].max_us, 1));
        for (; limit < last; decades++)
            limit *= 10;
    }
    chart_latency_axis(chart, 'y', tally_latency_us(&self->latencies, NULL, NULL, 0),
                       self->run.all.max_us);
    plot_say(chart, "set logscale x\nset xrange [1:%f]\nset grid xtics\nset xtics ('0' 1",
             limit * (1 + 0.1 * (double)decades));
    bool is_crowded = chart->width == PLOT_NARROW && decades > 4;
    if (!is_crowded)
        plot_say(chart, ", '50' 2");
    for (size_t i = 1; i <= decades; i++)
        plot_say(chart, ", '%s' 1e%zu", nines[i], i);
    plot_say(chart, ")\n");
    chart_panel(chart, (chart_axes){.title = "Latency", .x_label = "percentile", .height = 180});
    return true;
}

bool draw_percentiles_by_op(plot *chart, void *context)
{
    return draw_percentiles(chart, context, false);
}

bool draw_percentiles_by_user(plot *chart, void *context)
{
    return draw_percentiles(chart, context, true);
}

bool draw_time_split(plot *chart, void *context)
{
    static const struct {
        const char *name, *fill, *ink;
    } parts[PART_COUNT] = {
        {"turn", CHART_GREY, CHART_BLACK},      {"connect", CHART_BLACK, "#ffffff"},
        {"backoff", CHART_ORANGE, CHART_BLACK}, {"queue", CHART_RED, "#ffffff"},
        {"service", CHART_SKY, CHART_BLACK},    {"network", CHART_BLUE, "#ffffff"}};
    story *run = &((profile *)context)->run;
    const story_stats *ops = ARRAY_ITEMS(run->stats, story_stats);
    size_t count = RPC_MIN(ARRAY_SIZE(run->stats, story_stats), MAX_SPLIT_ROWS);
    const char *names[MAX_SPLIT_ROWS];
    double totals[MAX_SPLIT_ROWS] = {0}, filled[MAX_SPLIT_ROWS] = {0};
    for (size_t i = 0; i < count; i++) {
        names[i] = ops[i].op;
        for (int part = 0; part < PART_COUNT; part++)
            totals[i] += (double)ops[i].parts_us[part];
    }
    if (count == 0 || run->all.max_us == 0)
        return false;
    int left = chart_row_names(chart, names, count), width = chart->width - left - CHART_RIGHT;
    for (int part = 0; part < PART_COUNT; part++) {
        chart_series(chart, MARK_BOX, parts[part].fill, parts[part].name);
        for (size_t i = 0; i < count; i++) {
            double share = 100 * (double)ops[i].parts_us[part] / RPC_MAX(totals[i], 1);
            if (share * width >= 50)
                plot_data(chart, "%f %f %f %f\n", filled[i], RPC_MIN(filled[i] + share, 100),
                          (double)i - 0.38, (double)i + 0.38);
            const char *label = rpc_format(&run->heap, "%s %.0f%%", parts[part].name, share);
            if (share * width / 100 > chart_text_width(label) + 6)
                plot_say(chart, "set label '%s' at %f,%zu center front textcolor '%s'\n", label,
                         filled[i] + share / 2, i, parts[part].ink);
            filled[i] += share;
        }
    }
    plot_say(chart, "set xrange [0:100]\nset xtics 25\nset format x '%%.0f%%%%'\n");
    chart_panel(chart, (chart_axes){.x_label = "share of all the op's latency",
                                    .height = 26 * (int)count,
                                    .left = left});
    return true;
}

/* "nn1 Connect, nn2 Standby x3, nn2 ok", by each outcome's first appearance. */
static const char *attempts_in_brief(rpc_heap *heap, const story_op *op)
{
    struct {
        const story_attempt *first;
        int64_t count;
    } kinds[6] = {0};
    for (size_t i = 0; i < ARRAY_SIZE(op->attempts, story_attempt); i++) {
        const story_attempt *each = &ARRAY_ITEMS(op->attempts, story_attempt)[i];
        for (size_t k = 0; k < RPC_COUNT(kinds); k++) {
            const story_attempt *first = kinds[k].first = kinds[k].first ? kinds[k].first : each;
            if (first->server == each->server && first->error == each->error &&
                first->outcome == each->outcome) {
                kinds[k].count++;
                break;
            }
        }
    }
    const char *text = "";
    for (size_t k = 0; k < RPC_COUNT(kinds) && kinds[k].first; k++) {
        const story_attempt *first = kinds[k].first;
        const char *end = first->outcome == STORE_OK        ? "ok"
                          : first->outcome == STORE_PENDING ? "no answer"
                                                            : first->error;
        const char *suffix = strstr(end, "Exception");
        text = rpc_format(heap, "%s%s%s %.*s%s", text, k ? ", " : "", first->server,
                          (int)(suffix && suffix > end ? (size_t)(suffix - end) : strlen(end)), end,
                          kinds[k].count > 1 ? rpc_format(heap, " x%lld", (long long)kinds[k].count)
                                             : "");
    }
    return text;
}

/* Attempts that overlap, as hedged ones do, share the bar's height. Each is at least 3 pixels
 * wide, and one that the last would hide is left out. */
static void draw_attempts(plot *chart, const story_op *op, store_outcome outcome, double row,
                          double pixel_s)
{
    const story_attempt *attempts = ARRAY_ITEMS(op->attempts, story_attempt);
    size_t count = ARRAY_SIZE(op->attempts, story_attempt);
    int64_t began_us = op->start_us + op->parts_us[PART_TURN];
    double drawn_until[MAX_OVERLAP] = {0};
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && attempts[end].start_us < attempts[first].end_us;)
            end++;
        size_t levels = RPC_MIN(end - first, MAX_OVERLAP);
        for (size_t i = first; i < end; i++) {
            size_t level = (i - first) % levels;
            double from = (double)(attempts[i].start_us - began_us) / 1e6;
            double until =
                RPC_MAX((double)(attempts[i].end_us - began_us) / 1e6, from + 3 * pixel_s);
            double height = 0.34 / (double)levels, top = row + height * (double)level;
            if (attempts[i].outcome != outcome || until < drawn_until[level] + pixel_s)
                continue;
            plot_data(chart, "%f %f %f %f\n", from, until, top, top + height - 0.02);
            drawn_until[level] = until;
        }
    }
}

bool draw_waterfall(plot *chart, void *context)
{
    profile *self = context;
    story *run = &self->run;
    story_op ops[SLOW_OPS] = {0};
    size_t count = 0;
    for (size_t i = 0; i < self->slow_count; i++)
        count += story_load_op(run, self->slowest[i].op_id, &ops[count]);
    if (count == 0)
        return false;
    const int left = 14, width = chart->width - left - CHART_RIGHT;
    int64_t span_us = RPC_MAX(self->slowest[0].busy_us, 100);
    span_us += span_us / 50;
    bool is_narrow = chart->width == PLOT_NARROW;

    chart_series(chart, MARK_BOX, CHART_GREY, "between attempts");
    for (size_t i = 0; i < count; i++) {
        const story_op *op = &ops[i];
        plot_data(chart, "0 %f %f %f\n",
                  (double)(op->end_us - op->start_us - op->parts_us[PART_TURN]) / 1e6,
                  (double)i + 0.11, (double)i + 0.21);
        const char *who = rpc_format(&run->heap, "%s%s by %s, due at %s",
                                     op->outcome == STORE_OK       ? ""
                                     : op->outcome == STORE_FAILED ? "failed "
                                                                   : "pending ",
                                     op->op, op->client, text_duration(&run->heap, op->start_us));
        const char *how = attempts_in_brief(&run->heap, op);
        if (is_narrow)
            plot_say(chart, "set label '%s' at 0,%zu-0.44\n",
                     plot_text(chart, chart_fit(chart, who, width)), i);
        else
            how = rpc_format(&run->heap, "%s: %s", who, how);
        plot_say(chart, "set label '%s' at 0,%zu-0.2\n",
                 plot_text(chart, chart_fit(chart, how, width)), i);
    }
    static const struct {
        store_outcome outcome;
        const char *name, *colour;
    } outcomes[] = {{STORE_FAILED, "failed attempt", CHART_RED},
                    {STORE_OK, "ok", CHART_BLUE},
                    {STORE_PENDING, "pending", CHART_BLACK}};
    for (size_t k = 0; k < RPC_COUNT(outcomes); k++) {
        chart_series(chart, MARK_BOX, outcomes[k].colour, outcomes[k].name);
        for (size_t i = 0; i < count; i++)
            draw_attempts(chart, &ops[i], outcomes[k].outcome, (double)i,
                          (double)span_us / 1e6 / width);
    }
    draw_time_axis(chart, span_us);
    plot_say(chart, "set yrange [%zu-0.5:-0.5]\nset ytics ('' 0)\n", count);
    chart_panel(chart, (chart_axes){.x_label = "time since the op began",
                                    .height = (int)count * (is_narrow ? 60 : WATERFALL_ROW),
                                    .left = left});
    return true;
}
