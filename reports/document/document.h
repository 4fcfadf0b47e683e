/* A report before it has a format: a list of blocks, which HTML, Markdown and CSV each render.
 * Every function copies the text that it is given, and each format escapes it, so users' text may
 * be passed as it is. All of this needs text_enter_locale. */
#ifndef REPORTS_DOCUMENT_DOCUMENT_H
#define REPORTS_DOCUMENT_DOCUMENT_H

#include "reports/document/plot.h"
#include "reports/document/sheet.h"
#include "reports/report.h"

typedef enum block_kind {
    BLOCK_VERDICT,
    BLOCK_HEADING,
    BLOCK_FINDING,
    BLOCK_NOTE,
    BLOCK_FIGURES,
    BLOCK_SHEET,
    BLOCK_CHART,
} block_kind;

typedef struct document_block {
    block_kind kind;
    sheet_tone tone;
    const char *text;    /* a chart's or a sheet's title */
    const char *caption; /* a verdict's badge; may be empty */
    const char *name;    /* of a chart */
    sheet table;         /* every cell has its text */
    plot *wide, *narrow; /* narrow is NULL unless the format is HTML */
} document_block;

/* Starts zeroed but for `output`, and must not move. Sweep its heap when done. */
typedef struct document {
    rpc_heap heap;
    report_output output;
    rpc_buffer blocks;
} document;

/* Opens a part, such as a run or a sweep. The badge, such as "PASS", may be NULL. */
void document_verdict(document *page, sheet_tone tone, const char *badge, const char *title);
/* Opens a section of a part. It is dropped if nothing comes under it. */
void document_heading(document *page, const char *text);
/* A sentence that the reader must not miss. Neighbours form a list. */
void document_finding(document *page, sheet_tone tone, const char *text);
/* A paragraph of small print. */
void document_note(document *page, const char *text);
/* A sheet of one row, shown as a strip of large figures. */
void document_figures(document *page, const sheet *table);
void document_sheet(document *page, const sheet *table);

/* Writes a chart's script (see chart.h) to fit `chart->width`, or returns false if it is empty. */
typedef bool document_draw(plot *chart, void *context);
/* Calls `draw` now: not at all if the output has no charts, and for HTML once for wide screens and
 * once for phones. `name` is ours, unique in the document and fit for a file: "run3-timeline". */
void document_chart(document *page, const char *name, const char *title, const char *caption,
                    document_draw *draw, void *context);

/* Writes the output. A failure leaves any earlier file at its path as it was. */
bool document_save(document *page, rpc_problem *problem);

/* The formats. */
bool document_write_html(document *page, FILE *out, rpc_problem *problem);
void document_write_markdown(document *page, FILE *out);
void document_write_csv(document *page, FILE *out);

#endif
