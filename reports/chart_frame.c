/* Axes, colours, and the faults and takeovers behind a chart of time. Lengths are in pixels. */
#include "reports/charts.h"

#define LEFT 92
#define RIGHT (PLOT_WIDTH - 30)
#define AXES_WIDTH (RIGHT - LEFT)
#define AXES_HEIGHT 260
#define X_LABELS_HEIGHT 62
#define LINE_HEIGHT 18
#define CHARACTER_WIDTH 7
#define KEY_COLUMNS 3
#define MAX_LANES 7
/* In characters. */
#define KEY_TITLE_WIDTH 24
#define FLAG_WIDTH 32

#define FAULT_SHADE "#fbe9d5"
#define FAULT_INK "#8a4b00"
#define TAKEOVER_INK "#000000"

/* Okabe and Ito's colours, less the yellow, which is faint on white. */
static const char *const colours[CHART_MAX_SERIES] = {"#0072b2", "#d55e00", "#000000", "#009e73",
                                                      "#cc79a7", "#56b4e9", "#e69f00"};

void chart_begin(plot *chart, int headroom, size_t series_count)
{
    int key_rows = ((int)series_count + KEY_COLUMNS - 1) / KEY_COLUMNS;
    int bottom = X_LABELS_HEIGHT + (key_rows + 1) * LINE_HEIGHT;
    int height = bottom + AXES_HEIGHT + headroom + 12;
    plot_say(chart,
             "set terminal svg size %d,%d dynamic noenhanced font 'Arial,13'\n"
             "set lmargin at screen %d./%d\nset rmargin at screen %d./%d\n"
             "set bmargin at screen %d./%d\nset tmargin at screen %d./%d\n"
             "set key at screen 0.5,%d./%d center top vertical maxrows %d Left reverse "
             "samplen 3\n"
             "set border 3 linecolor '#555555'\nset tics nomirror out scale 0.5,0\n"
             "set xtics offset 0,0.3\nset xlabel offset 0,0.8\n"
             "set grid ytics linetype 1 linecolor '#dddddd'\n",
             PLOT_WIDTH, height, LEFT, PLOT_WIDTH, RIGHT, PLOT_WIDTH, bottom, height,
             bottom + AXES_HEIGHT, height, bottom - X_LABELS_HEIGHT, height, key_rows);
}

void chart_latency_axis(plot *chart, int64_t lowest_us, int64_t highest_us)
{
    int64_t low_us = 1, high_us = 10;
    while (low_us <= lowest_us / 12)
        low_us *= 10;
    while (high_us <= low_us || (high_us - high_us / 6 < highest_us && high_us < INT64_MAX / 10))
        high_us *= 10;
    plot_say(chart, "set logscale y\nset yrange [0.99*%lld:%lld]\nset ytics ()\n",
             (long long)low_us, (long long)high_us);
    for (int64_t us = high_us; us >= low_us; us /= 10) {
        int64_t unit_us = us >= 1000000 ? 1000000 : us >= 1000 ? 1000 : 1;
        const char *unit = us >= 1000000 ? "s" : us >= 1000 ? "ms" : "us";
        plot_say(chart, "set ytics add ('%lld %s' %lld)\n", (long long)(us / unit_us), unit,
                 (long long)us);
    }
    plot_say(chart, "set ylabel 'latency (log scale)' offset 0.7,0\n");
}

void chart_series(plot *chart, size_t index, const char *style, const char *title)
{
    plot_say(chart, ", $series%zu %s linecolor '%s' dashtype %zu title '%s'", index, style,
             colours[index], index % 5 + 1,
             plot_text(chart, text_shorten(chart->heap, title, KEY_TITLE_WIDTH)));
}

static int pixel_of(const story *run, int64_t at_us)
{
    double fraction = (double)at_us / (double)RPC_MAX(run->duration_us, 1);
    return (int)(AXES_WIDTH * RPC_MIN(RPC_MAX(fraction, 0), 1));
}

static void draw_line(plot *chart, int x, int above_axes, moment_kind kind)
{
    plot_say(chart,
             "set arrow from graph %d./%d,0 to graph %d./%d,1+%d./%d nohead back "
             "linecolor '%s' dashtype %d\n",
             x, AXES_WIDTH, x, AXES_WIDTH, above_axes, AXES_HEIGHT,
             kind == MOMENT_FAULT ? FAULT_INK : TAKEOVER_INK, kind == MOMENT_FAULT ? 1 : 2);
}

/* Works pixel by pixel, so that any number of faults makes a bounded number of shapes. */
static void draw_backdrop(story *run, plot *chart, const bool *labelled_takeovers)
{
    int faults_change[AXES_WIDTH + 2] = {0};
    bool takeovers[AXES_WIDTH + 1] = {0};
    for (size_t i = 0; i < ARRAY_SIZE(run->moments, moment); i++) {
        const moment *each = &ARRAY_ITEMS(run->moments, moment)[i];
        int x = pixel_of(run, each->at_us);
        takeovers[x] |= each->kind == MOMENT_TAKEOVER;
        if (each->kind == MOMENT_FAULT) {
            faults_change[x]++;
            faults_change[RPC_MAX(pixel_of(run, each->until_us), x + 1)]--;
        }
    }
    for (int x = 0, in_force = 0, left = 0; x <= AXES_WIDTH; x++) {
        left = in_force == 0 ? x : left;
        in_force += faults_change[x];
        if (in_force == 0 && left < x)
            plot_say(chart,
                     "set object rectangle from graph %d./%d,0 to graph %d./%d,1 behind "
                     "fillcolor '" FAULT_SHADE "' fillstyle solid noborder\n",
                     left, AXES_WIDTH, x, AXES_WIDTH);
        if (takeovers[x] && !labelled_takeovers[x])
            draw_line(chart, x, 0, MOMENT_TAKEOVER);
    }
}

typedef struct flag {
    moment_kind kind;
    const char *text;
    int x, left, right; /* of its line, and of its text */
    int lane;           /* from 0, just above the axes */
} flag;

/* Goes from right to left, putting each label above those that it would run into, so that lines
 * pass to the left of the labels below their own. Returns the number of lanes. */
static int place_flags(story *run, rpc_buffer *flags)
{
    int lane_count = 0;
    for (size_t i = ARRAY_SIZE(run->lines, moment); i-- > 0;) {
        const moment *line = &ARRAY_ITEMS(run->lines, moment)[i];
        if (line->kind != MOMENT_FAULT && line->kind != MOMENT_TAKEOVER)
            continue;
        flag next = {.kind = line->kind, .x = pixel_of(run, line->at_us)};
        next.text = text_shorten(&run->heap, line->label, FLAG_WIDTH);
        if (line->count > 1)
            next.text = rpc_format(&run->heap, "%s and %s more", next.text,
                                   text_count(&run->heap, line->count - 1));
        int width = (int)text_width(next.text) * CHARACTER_WIDTH + 12;
        next.left = RPC_MIN(next.x, PLOT_WIDTH - LEFT - width);
        next.right = next.left + width;

        int above_all = 0;
        bool taken[MAX_LANES] = {0};
        for (size_t j = 0; j < ARRAY_SIZE(*flags, flag); j++) {
            const flag *placed = &ARRAY_ITEMS(*flags, flag)[j];
            if (placed->left < next.right) {
                taken[placed->lane] = true;
                above_all = RPC_MAX(above_all, placed->lane + 1);
            }
        }
        /* At the top of the staircase, start again from a free lane. */
        next.lane = above_all < MAX_LANES ? above_all : 0;
        while (next.lane < MAX_LANES && taken[next.lane])
            next.lane++;
        if (next.lane == MAX_LANES)
            continue;
        *ARRAY_ADD(flags, &run->heap, flag) = next;
        lane_count = RPC_MAX(lane_count, next.lane + 1);
    }
    return lane_count;
}

void chart_begin_timed(story *run, plot *chart, size_t series_count)
{
    rpc_buffer flags = {0};
    chart_begin(chart, place_flags(run, &flags) * LINE_HEIGHT, series_count);
    plot_say(chart, "set xrange [0:%.6f]\nset format x '%%.10g'\n",
             (double)RPC_MAX(run->duration_us, 1) / 1e6);
    bool labelled_takeovers[AXES_WIDTH + 1] = {0};
    for (size_t i = 0; i < ARRAY_SIZE(flags, flag); i++) {
        const flag *each = &ARRAY_ITEMS(flags, flag)[i];
        int base = each->lane * LINE_HEIGHT + 2;
        draw_line(chart, each->x, base + (each->left == each->x ? LINE_HEIGHT - 4 : 0), each->kind);
        labelled_takeovers[each->x] |= each->kind == MOMENT_TAKEOVER;
        plot_say(chart, "set label '%s' at graph %d./%d,1+%d./%d left front textcolor '%s'\n",
                 plot_text(chart, each->text), each->left + 4, AXES_WIDTH, base + 8, AXES_HEIGHT,
                 each->kind == MOMENT_FAULT ? FAULT_INK : TAKEOVER_INK);
    }
    draw_backdrop(run, chart, labelled_takeovers);
}
