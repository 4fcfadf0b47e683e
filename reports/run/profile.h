/* What a run's page needs beyond its story, gathered in one pass over its ops, and its charts. */
#ifndef REPORTS_RUN_PROFILE_H
#define REPORTS_RUN_PROFILE_H

#include "reports/document/chart.h"
#include "reports/document/document.h"
#include "reports/run/scatter.h"
#include "reports/run/story.h"

#define ATTEMPT_BINS 8
#define SLOW_OPS 6

/* The most attempts that each bin takes. */
extern const int64_t attempt_bin_limits[ATTEMPT_BINS];

/* The ops of one name, or of one user. */
typedef struct profile_class {
    rpc_map_entry entry;
    const char *key; /* as stored; not clean */
    int64_t count, max_us;
    int64_t by_attempts[ATTEMPT_BINS]; /* of an op's name */
    rpc_map series;                    /* of an op's name: its users' series in the tally */
    tally_series *pooled;              /* of an op's name */
} profile_class;

typedef struct slow_op {
    int64_t op_id, busy_us; /* its latency, less its wait for a turn */
} slow_op;

/* Starts zeroed, and must not move. */
typedef struct profile {
    story run;
    tally latencies; /* by user and op */
    tally pooled;    /* by op alone, so that its percentiles need not visit every user */
    rpc_map ops, users;
    scatter *points;
    int64_t due[STORY_COLUMNS], ended[STORE_PENDING][STORY_COLUMNS];
    int64_t calls[STORY_COLUMNS]; /* by when their ops began */
    slow_op slowest[SLOW_OPS];
    size_t slow_count;
} profile;

/* Needs text_enter_locale. Call profile_free whatever the result. */
bool profile_read(profile *self, store *results, int64_t run_id, rpc_problem *problem);
void profile_free(profile *self);
/* Copies out up to `limit` classes, those with the longest waits first. Returns how many. */
size_t profile_worst(profile *self, const rpc_map *classes, profile_class *worst, size_t limit);

/* Each takes a profile. */
document_draw draw_timeline, draw_heartbeats, draw_retry_load;
document_draw draw_percentiles_by_op, draw_percentiles_by_user, draw_time_split, draw_waterfall;

/* The panel of masters' roles and of faults. `left` is the room that its names took. */
bool draw_lanes(plot *chart, story *run, int *left);
/* Makes the x axis one of seconds from 0, whose tics carry their unit. */
void draw_time_axis(plot *chart, int64_t span_us);
/* Adds the proof of each of the first few failed checks that has one. */
void add_proofs(document *page, story *run);

#endif
