/* One chart's gnuplot script, and its SVG. While drawing for a page, gnuplot never sees users'
 * text: the script holds placeholders, which are replaced in the SVG. */
#ifndef REPORTS_DOCUMENT_PLOT_H
#define REPORTS_DOCUMENT_PLOT_H

#include <stdio.h>

#include "rpc/heap.h"
#include "rpc/problem.h"

/* In pixels. */
#define PLOT_WIDE 900
#define PLOT_NARROW 360

/* The script is a multiplot. In it, px(x) and py(y) turn pixels from the top left corner into
 * screen coordinates. */
typedef struct plot {
    rpc_heap *heap;
    int width;
    int height; /* so far: each panel adds to it */
    rpc_buffer data, script;
    rpc_buffer texts;  /* by placeholder number */
    rpc_buffer series; /* of the panel being made; see chart.h */
    size_t series_before;
    const char *svg; /* once drawn */
} plot;

/* Adds to the script. Only our own text may be formatted in. */
void plot_say(plot *chart, const char *format, ...) RPC_PRINTF(2, 3);
/* The same for the data blocks, which come before the script. */
void plot_data(plot *chart, const char *format, ...) RPC_PRINTF(2, 3);
/* A placeholder for any text, to go inside single quotes. */
const char *plot_text(plot *chart, const char *text);
/* The same for a tic's label, which gnuplot takes for a format. */
const char *plot_tic_text(plot *chart, const char *text);

/* Runs one gnuplot for all the charts. */
bool plot_draw_all(plot *const *charts, size_t count, rpc_problem *problem);
/* Writes a drawn chart's <svg> element, whose ids all start with `id`. */
void plot_write_svg(const plot *chart, const char *id, FILE *out);
/* Writes a script that stands alone, holds its data, and draws `name`.svg. */
void plot_write_script(const plot *chart, const char *name, FILE *out);

#endif
