/* A run's charts. Each function writes one's script, or returns false if it would be empty. */
#ifndef REPORTS_CHARTS_H
#define REPORTS_CHARTS_H

#include "reports/plot.h"
#include "reports/story.h"

bool chart_latency(story *run, plot *chart);
bool chart_percentiles(story *run, plot *chart);
bool chart_attempts(story *run, plot *chart);
bool chart_heartbeats(story *run, plot *chart);

/* What the charts share. */

#define CHART_MAX_SERIES 7

/* Starts a script, with `headroom` pixels above the axes and a key for `series_count` below. */
void chart_begin(plot *chart, int headroom, size_t series_count);
/* Starts a chart whose x axis is the run's time in seconds, with its faults and takeovers. */
void chart_begin_timed(story *run, plot *chart, size_t series_count);
/* Makes the y axis a logarithmic one of microseconds. */
void chart_latency_axis(plot *chart, int64_t lowest_us, int64_t highest_us);
/* Adds the datablock $series<index> to the `plot` command, in its own colour and dashes. */
void chart_series(plot *chart, size_t index, const char *style, const char *title);

#endif
