/* Drawing one chart with gnuplot, as SVG for an HTML page. gnuplot never sees users' text: its
 * script holds placeholders of the same width, which are replaced in the SVG. */
#ifndef REPORTS_PLOT_H
#define REPORTS_PLOT_H

#include <stdio.h>

#include "rpc/heap.h"
#include "rpc/problem.h"

#define PLOT_WIDTH 900

typedef struct plot {
    rpc_heap *heap;
    rpc_buffer script;
    rpc_buffer texts; /* const char *, by placeholder number */
} plot;

/* Adds to the script. Only our own text may be formatted in. */
void plot_say(plot *chart, const char *format, ...) RPC_PRINTF(2, 3);
/* A placeholder for clean text, which is borrowed until plot_draw. It goes inside quotes. */
const char *plot_text(plot *chart, const char *text);
/* Writes an <svg> element, whose ids all start with `id`. */
bool plot_draw(plot *chart, const char *id, FILE *page, rpc_problem *problem);

#endif
