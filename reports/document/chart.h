/* Charts in the house style. A chart is a stack of panels. For each one, add its series and any
 * gnuplot settings of your own (ranges, tics, labels), then call chart_panel. Lengths are in
 * pixels, and text may be users'. */
#ifndef REPORTS_DOCUMENT_CHART_H
#define REPORTS_DOCUMENT_CHART_H

#include "reports/document/plot.h"

/* Okabe and Ito's colours, which colour-blind readers can tell apart, and a grey. */
#define CHART_BLUE "#0072b2"
#define CHART_RED "#d55e00"
#define CHART_BLACK "#1b1f24"
#define CHART_GREEN "#009e73"
#define CHART_PURPLE "#cc79a7"
#define CHART_SKY "#56b4e9"
#define CHART_ORANGE "#e69f00"
#define CHART_GREY "#c9ced4"
#define CHART_MUTED "#57606a" /* for text */

#define CHART_MAX_SERIES 7
#define CHART_LEFT 60
#define CHART_RIGHT 18 /* the margin */
#define CHART_LINE_HEIGHT 16

typedef enum chart_mark {
    MARK_LINE,    /* rows are "x y"; a blank row breaks the line */
    MARK_DOT,     /* "x y" */
    MARK_CROSS,   /* "x y" */
    MARK_RING,    /* "x y" */
    MARK_DIAMOND, /* "x y" */
    MARK_BOX,     /* "left right bottom top" */
} chart_mark;

/* The colour for the series at `index` among like ones. */
const char *chart_colour(size_t index);
/* Starts a series, whose rows follow through plot_data. Each line of a panel has its own dashes.
 * The key leaves out a series with no rows or a NULL title. */
void chart_series(plot *chart, chart_mark mark, const char *colour, const char *title);

/* How many the panel has so far. */
size_t chart_series_count(const plot *chart);

typedef struct chart_axes {
    const char *title;   /* above the axes: what the y axis measures, with its unit */
    const char *x_label; /* NULL leaves only the tics' numbers */
    int height;
    int left;     /* room for the y axis' labels; 0 means CHART_LEFT */
    int headroom; /* between the key and the axes */
} chart_axes;

/* Draws the title, the key and the series under the earlier panels, and resets all settings. */
void chart_panel(plot *chart, chart_axes axes);

/* Labels the x axis of the panel above, as `x_label` would have. */
void chart_caption(plot *chart, int left, const char *text);

/* Makes the axis 'x' or 'y' a logarithmic one of microseconds. Values under 1 must be drawn as 1.
 */
void chart_latency_axis(plot *chart, char axis, int64_t lowest_us, int64_t highest_us);
/* Makes the axis a linear one from 0, with a few round tics such as "1.5k". */
void chart_count_axis(plot *chart, char axis, double highest);
/* A round distance between tics that gives at most `count` steps over `span`. */
double chart_tic_step(double span, int count);
/* Names rows at y = 0, 1, ... from the top. Returns the `left` that they need. */
int chart_row_names(plot *chart, const char *const *names, size_t count);

/* These take clean text (see text.h). The width is an estimate, on the generous side. */
int chart_text_width(const char *text);
/* The text, shortened if it is wider than `width`. */
const char *chart_fit(plot *chart, const char *text, int width);

#endif
