/* A table for people. Its cells keep their exact values, which CSV gives and other formats round.
 */
#ifndef REPORTS_DOCUMENT_SHEET_H
#define REPORTS_DOCUMENT_SHEET_H

#include "rpc/heap.h"

/* An rpc_buffer used as a growing array. */
#define ARRAY_SIZE(buffer, type) ((buffer).size / sizeof(type))
#define ARRAY_ITEMS(buffer, type) ((type *)(void *)(buffer).bytes)
#define ARRAY_ADD(buffer, heap, type)                                                              \
    ((type *)(void *)rpc_buffer_extend(buffer, heap, sizeof(type)))

#define SHEET_MAX_COLUMNS 12

typedef enum sheet_tone {
    TONE_PLAIN,
    TONE_GOOD,
    TONE_BAD,
} sheet_tone;

typedef enum sheet_unit {
    UNIT_TEXT,
    UNIT_COUNT,    /* "1,234" */
    UNIT_DURATION, /* microseconds: "12.5 ms" */
    UNIT_AT_MOST,  /* an upper bound in microseconds: "<=12.5 ms" */
    UNIT_CLOCK,    /* microseconds into a run: "30.000 s" */
    UNIT_SHARE,    /* parts per million: "12.5%" */
} sheet_unit;

/* A zeroed cell is blank. */
typedef struct sheet_cell {
    sheet_unit unit;
    const char *text;
    int64_t value;
} sheet_cell;

#define CELL_TEXT(words) ((sheet_cell){.text = (words)})
#define CELL_COUNT(count) ((sheet_cell){.unit = UNIT_COUNT, .value = (count)})
#define CELL_DURATION(us) ((sheet_cell){.unit = UNIT_DURATION, .value = (us)})
#define CELL_AT_MOST(us) ((sheet_cell){.unit = UNIT_AT_MOST, .value = (us)})
#define CELL_CLOCK(us) ((sheet_cell){.unit = UNIT_CLOCK, .value = (us)})
#define CELL_SHARE(ppm) ((sheet_cell){.unit = UNIT_SHARE, .value = (ppm)})

typedef struct sheet_row {
    sheet_tone tone;
    sheet_cell cells[SHEET_MAX_COLUMNS];
} sheet_row;

/* One with no rows is not shown. */
typedef struct sheet {
    const char *title;
    const char *alignment; /* 'l' or 'r' for each column; the tone colours a column marked 'L' */
    const char *columns[SHEET_MAX_COLUMNS];
    bool is_list;        /* its rows explain themselves, so the columns' names may be left out */
    const char *caption; /* or NULL */
    rpc_buffer rows;
} sheet;

#define SHEET_ADD(table, heap, row_tone, ...)                                                      \
    (*ARRAY_ADD(&(table)->rows, heap, sheet_row) = (sheet_row){row_tone, {__VA_ARGS__}})

/* The cell as people read it, in clean text (see text.h). */
char *sheet_cell_text(rpc_heap *heap, sheet_cell cell);

#endif
