/* What happened in one published run, read once and worded once for every kind of report. All of
 * its text is clean (see text.h), and all of its memory is on its heap. */
#ifndef REPORTS_STORY_H
#define REPORTS_STORY_H

#include "reports/database.h"
#include "reports/scatter.h"
#include "reports/sheet.h"
#include "reports/text.h"

/* In the order that the summary shows them. */
typedef enum sheet_id {
    SHEET_TIMELINE,
    SHEET_OPS,
    SHEET_ERRORS,
    SHEET_SLOWEST,
    SHEET_WORKERS,
    SHEET_TOTALS,
    SHEET_CHECKS,
    SHEET_COUNT,
} sheet_id;

/* From the most worth telling to the least. */
typedef enum moment_kind {
    MOMENT_TAKEOVER,
    MOMENT_FAULT,
    MOMENT_HEAL,
    MOMENT_ROLE,
    MOMENT_NOTE,
} moment_kind;

typedef struct moment {
    moment_kind kind;
    int64_t at_us;
    int64_t until_us; /* the end of a fault; of a line, the time of the last moment in it */
    const char *text;
    const char *label; /* a few words for a chart; moments are alike if these differ by numbers */
    int64_t count;     /* of the moments in a line */
    size_t order;      /* breaks ties in time */
} moment;

#define ATTEMPT_BINS 8
/* The most attempts that each bin takes. */
extern const int64_t attempt_bin_limits[ATTEMPT_BINS];

typedef struct story_op {
    rpc_map_entry entry;
    const char *key; /* as stored, and so in the tally; not clean */
    const char *name;
    int64_t by_attempts[ATTEMPT_BINS];
} story_op;

/* Starts zeroed, and must not move. */
typedef struct story {
    rpc_heap heap;
    store *results;
    int64_t run_id;
    const char *title; /* scenario, seed and transport */
    const char *facts; /* times, RPCs and digest */
    bool passed;
    bool is_summary; /* a sweep kept only its totals and checks */
    int64_t duration_us;

    rpc_buffer moments; /* every moment */
    rpc_buffer lines;   /* moments in order of time, with like ones collapsed */
    rpc_map ops;        /* story_op */
    tally latencies;
    scatter *points; /* filled if set before story_read */
    sheet sheets[SHEET_COUNT];
} story;

/* Needs text_enter_locale. Call story_free whatever the result. */
bool story_read(story *run, store *results, int64_t run_id, rpc_problem *problem);
void story_free(story *run);

/* For the parts of a story. */
void story_read_timeline(story *run);
void story_read_ops(story *run);
/* Makes `lines` from `moments`, and returns how many moments found no room. */
int64_t story_collapse(story *run);
/* A statement with ?1 bound to the run's id. */
sqlite3_stmt *story_query(story *run, const char *sql);
char *story_column(story *run, sqlite3_stmt *query, int column);

#endif
