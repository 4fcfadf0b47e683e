#include "reports/document/chart.h"

#include <string.h>

#include "reports/document/sheet.h"
#include "reports/document/text.h"

#define SAMPLE_WIDTH 22
#define KEY_GAP 14

typedef struct series {
    chart_mark mark;
    const char *colour, *title;
    size_t dashes;
    size_t data_start;
    bool has_rows;
} series;

static const char *const point_styles[] = {[MARK_DOT] = "pointtype 7 pointsize 0.4",
                                           [MARK_CROSS] = "pointtype 2 pointsize 0.7 linewidth 1.6",
                                           [MARK_DIAMOND] = "pointtype 13 pointsize 0.9",
                                           [MARK_RING] = "pointtype 6 pointsize 0.7"};

const char *chart_colour(size_t index)
{
    static const char *const colours[CHART_MAX_SERIES] = {
        CHART_BLUE, CHART_RED, CHART_BLACK, CHART_GREEN, CHART_PURPLE, CHART_SKY, CHART_ORANGE};
    return colours[index % CHART_MAX_SERIES];
}

/* In tenths of a pixel, for 12-pixel DejaVu Sans, the widest that stands in for Arial.
 * Each byte of a wider character counts. */
static int byte_width(char byte)
{
    if (strchr(" .,:;'|!()[]/fijlrtI-", byte))
        return 43;
    if (strchr("mwMW@%", byte))
        return 118;
    return byte >= 'A' && byte <= 'Z' ? 86 : 75;
}

int chart_text_width(const char *text)
{
    size_t tenths = 0;
    for (; *text; text++)
        tenths += (size_t)byte_width(*text);
    return (int)RPC_MIN(tenths / 10 + 1, 100000);
}

const char *chart_fit(plot *chart, const char *text, int width)
{
    const char *shown = text;
    for (size_t columns = RPC_MIN(text_width(text), PLOT_WIDE / 4);
         columns > 3 && chart_text_width(shown) > width; columns--)
        shown = text_shorten(chart->heap, text, columns);
    return shown;
}

size_t chart_series_count(const plot *chart)
{
    return ARRAY_SIZE(chart->series, series);
}

static void end_series(plot *chart)
{
    size_t count = ARRAY_SIZE(chart->series, series);
    if (count == 0)
        return;
    series *last = &ARRAY_ITEMS(chart->series, series)[count - 1];
    last->has_rows = chart->data.size > last->data_start;
    plot_data(chart, "END\n");
}

void chart_series(plot *chart, chart_mark mark, const char *colour, const char *title)
{
    end_series(chart);
    size_t count = ARRAY_SIZE(chart->series, series), lines = 0;
    for (size_t i = 0; i < count; i++)
        lines += ARRAY_ITEMS(chart->series, series)[i].mark == MARK_LINE;
    plot_data(chart, "$series%zu << END\n", chart->series_before + count);
    *ARRAY_ADD(&chart->series, chart->heap, series) =
        (series){.mark = mark,
                 .colour = colour,
                 .title = title ? text_clean(chart->heap, title) : NULL,
                 .dashes = lines % 5 + 1,
                 .data_start = chart->data.size};
}

static void draw_sample(plot *chart, const series *each, int x, int y)
{
    if (each->mark == MARK_LINE)
        plot_say(chart,
                 "set arrow from screen px(%d),py(%d) to screen px(%d),py(%d) nohead "
                 "linewidth 1.6 dashtype %zu linecolor '%s'\n",
                 x, y, x + SAMPLE_WIDTH - 4, y, each->dashes, each->colour);
    else if (each->mark == MARK_BOX)
        plot_say(chart,
                 "set object rectangle from screen px(%d),py(%d) to screen px(%d),py(%d) noclip "
                 "fillcolor '%s' fillstyle solid noborder\n",
                 x + 7, y - 5, x + SAMPLE_WIDTH - 4, y + 5, each->colour);
    else
        plot_say(chart, "set label '' at screen px(%d),py(%d) point %s linecolor '%s'\n",
                 x + SAMPLE_WIDTH - 9, y, point_styles[each->mark], each->colour);
}

/* The title and the key flow like words, and wrap. */
static void draw_heading(plot *chart, const char *title)
{
    int x = 0, y = chart->height + CHART_LINE_HEIGHT * 3 / 4 + 2;
    if (title) {
        title = chart_fit(chart, text_clean(chart->heap, title), chart->width * 10 / 11);
        plot_say(chart,
                 "set label '%s' at screen px(1),py(%d) font 'Arial Bold,12' textcolor '%s'\n",
                 plot_text(chart, title), y, CHART_BLACK);
        x = chart_text_width(title) * 11 / 10 + KEY_GAP / 2;
    }
    for (size_t i = 0; i < ARRAY_SIZE(chart->series, series); i++) {
        const series *each = &ARRAY_ITEMS(chart->series, series)[i];
        if (!each->title || !each->has_rows)
            continue;
        const char *text = chart_fit(chart, each->title, PLOT_NARROW - 2 * SAMPLE_WIDTH);
        int width = SAMPLE_WIDTH + chart_text_width(text);
        if (x + width > chart->width) {
            x = 0;
            y += CHART_LINE_HEIGHT;
        }
        draw_sample(chart, each, x, y);
        plot_say(chart, "set label '%s' at screen px(%d),py(%d) textcolor '%s'\n",
                 plot_text(chart, text), x + SAMPLE_WIDTH, y, CHART_MUTED);
        x += width + KEY_GAP / 2;
    }
    chart->height = x > 0 ? y + CHART_LINE_HEIGHT + 2 : chart->height + CHART_LINE_HEIGHT / 2;
}

static void plot_series(plot *chart)
{
    plot_say(chart, "plot NaN");
    for (size_t i = 0; i < ARRAY_SIZE(chart->series, series); i++) {
        const series *each = &ARRAY_ITEMS(chart->series, series)[i];
        if (!each->has_rows)
            continue;
        plot_say(chart, ", \\\n  $series%zu ", chart->series_before + i);
        if (each->mark == MARK_LINE)
            plot_say(chart, "with lines linewidth 1.6 dashtype %zu", each->dashes);
        else if (each->mark == MARK_BOX)
            plot_say(chart, "using 1:3:1:2:3:4 with boxxyerror fillstyle solid noborder");
        else
            plot_say(chart, "with points %s", point_styles[each->mark]);
        plot_say(chart, " linecolor '%s'", each->colour);
    }
    plot_say(chart, "\nreset\n");
    chart->series_before += ARRAY_SIZE(chart->series, series);
    chart->series.size = 0;
}

void chart_panel(plot *chart, chart_axes axes)
{
    end_series(chart);
    draw_heading(chart, axes.title);
    int left = axes.left ? axes.left : CHART_LEFT, right = chart->width - CHART_RIGHT;
    int top = chart->height + axes.headroom, bottom = top + axes.height;
    plot_say(chart,
             "set lmargin at screen px(%d)\nset rmargin at screen px(%d)\n"
             "set tmargin at screen py(%d)\nset bmargin at screen py(%d)\n"
             "unset key\nset border 1 linecolor '%s'\n"
             "set xtics nomirror out scale 0.4,0 offset 0,0.3 textcolor '%s'\n"
             "set ytics nomirror scale 0,0 textcolor '%s'\n",
             left, right, top, bottom, CHART_MUTED, CHART_MUTED, CHART_MUTED);
    chart->height = bottom + CHART_LINE_HEIGHT + 12;
    plot_series(chart);
    if (axes.x_label)
        chart_caption(chart, left, axes.x_label);
}

void chart_caption(plot *chart, int left, const char *text)
{
    plot_say(chart,
             "set label '%s' at screen px(%d),py(%d) center textcolor '%s'\n"
             "unset border\nunset tics\nplot [0:1][0:1] NaN notitle\nreset\n",
             plot_text(chart, text), (left + chart->width - CHART_RIGHT) / 2, chart->height + 3,
             CHART_MUTED);
    chart->height += CHART_LINE_HEIGHT;
}

static void draw_grid(plot *chart, char axis)
{
    plot_say(chart, "set grid %ctics back linetype 1 linecolor '#e0e3e8'\n", axis);
}

void chart_latency_axis(plot *chart, char axis, int64_t lowest_us, int64_t highest_us)
{
    int64_t low_us = 1, high_us = 10;
    int decades = 0;
    while (low_us <= lowest_us / 12)
        low_us *= 10;
    while (high_us <= low_us || (high_us - high_us / 6 < highest_us && high_us < INT64_MAX / 10))
        high_us *= 10;
    for (int64_t us = high_us; us > low_us; us /= 10)
        decades++;
    plot_say(chart, "set logscale %c\nset %crange [0.99*%lld:%lld]\nset %ctics (", axis, axis,
             (long long)low_us, (long long)high_us, axis);
    int most = axis == 'y' ? 9 : chart->width / 85, stride = (decades - 1) / most + 1;
    for (int64_t us = high_us, i = 0; us >= low_us; us /= 10, i++) {
        int64_t unit_us = us >= 1000000 ? 1000000 : us >= 1000 ? 1000 : 1;
        const char *unit = us >= 1000000 ? "s" : us >= 1000 ? "ms" : "us";
        if (i % stride == 0)
            plot_say(chart, "%s'%lld %s' %lld", i ? ", " : "", (long long)(us / unit_us), unit,
                     (long long)us);
    }
    plot_say(chart, ")\n");
    draw_grid(chart, axis);
}

double chart_tic_step(double span, int count)
{
    double step = 1e-6;
    for (int i = 0; step * count < span; i++)
        step *= i % 3 == 1 ? 2.5 : 2;
    return step;
}

void chart_count_axis(plot *chart, char axis, double highest)
{
    highest = highest > 0 ? highest : 1;
    double step = chart_tic_step(highest, axis == 'y' ? 3 : chart->width / 90);
    step = highest >= 1 ? RPC_MAX(step, 1) : step;
    plot_say(chart, "set %crange [0:%g]\nset %ctics ('0' 0", axis, highest * 1.08, axis);
    for (int i = 1; i * step <= highest * 1.08; i++) {
        double value = i * step, unit = value >= 1e6 ? 1e6 : value >= 1e3 ? 1e3 : 1;
        plot_say(chart, ", '%g%s' %g", value / unit, unit > 1e3 ? "M" : unit > 1 ? "k" : "", value);
    }
    plot_say(chart, ")\n");
    draw_grid(chart, axis);
}

int chart_row_names(plot *chart, const char *const *names, size_t count)
{
    int widest = 0;
    plot_say(chart, "set yrange [%zu-0.5:-0.5]\nset ytics (", count);
    for (size_t i = 0; i < count; i++) {
        const char *name = chart_fit(chart, text_clean(chart->heap, names[i]), chart->width / 3);
        widest = RPC_MAX(widest, chart_text_width(name));
        plot_say(chart, "%s'%s' %zu", i ? ", " : "", plot_tic_text(chart, name), i);
    }
    plot_say(chart, ")\n");
    return RPC_MAX(widest + 10, CHART_LEFT);
}
