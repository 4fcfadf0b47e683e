/* What happened in one published run, read once and worded once for every kind of report. All of
 * its text is clean (see text.h), and all of its memory is on its heap. */
#ifndef REPORTS_RUN_STORY_H
#define REPORTS_RUN_STORY_H

#include "reports/document/sheet.h"
#include "reports/document/text.h"
#include "reports/store/database.h"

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

typedef struct story_fault {
    const char *action, *target;
    const char *label; /* both of them */
    int64_t start_us, end_us;
    bool healed;
    bool caused_takeover;
} story_fault;

typedef struct story_takeover {
    const char *group, *node;
    const char *earlier; /* the active before it, or NULL */
    int64_t earlier_us;  /* when that one became active */
    int64_t at_us;
    const story_fault *cause; /* the likely one, or NULL */
} story_takeover;

typedef struct story_role {
    int64_t from_us;
    const char *state;
} story_role;

typedef struct story_master {
    rpc_map_entry entry;
    const char *name, *group;
    rpc_buffer roles; /* story_role, in order of time */
} story_master;

/* Where an op's time goes. The parts sum to its latency. */
typedef enum op_part {
    PART_TURN,
    PART_CONNECT,
    PART_BACKOFF,
    PART_QUEUE,
    PART_SERVICE,
    PART_NETWORK,
    PART_COUNT,
} op_part;

/* A row of op_stats. */
typedef struct story_stats {
    const char *op;
    store_op_counts counts;
    int64_t attempts, p50_us, p90_us, p99_us, p999_us, max_us, slowest_id;
    int64_t parts_us[PART_COUNT];
} story_stats;

typedef struct story_attempt {
    const char *server, *method;
    const char *error; /* without its package; may be empty */
    int64_t call, call_id, retry_count, start_us, end_us;
    store_outcome outcome;
    bool is_repeat;   /* it is a retry, which a further leg of a hedged call is not */
    bool was_retried; /* its call was tried again after it had ended */
} story_attempt;

/* One op with its attempts. Starts zeroed, and may be loaded again and again. */
typedef struct story_op {
    const char *op, *client, *client_group, *error;
    int64_t start_us, end_us;
    store_outcome outcome;
    int64_t parts_us[PART_COUNT];
    rpc_buffer attempts; /* story_attempt, in order of start */
} story_op;

/* Charts of time count in this many columns or fewer. */
#define STORY_COLUMNS 150

/* Starts zeroed, and must not move. */
typedef struct story {
    rpc_heap heap;
    store *results;
    int64_t run_id;
    const char *title; /* scenario, seed and transport */
    const char *facts; /* times, RPCs and digest */
    bool passed;
    bool is_summary; /* a sweep kept only its summary */
    int64_t duration_us;

    rpc_buffer moments;   /* every moment */
    rpc_buffer lines;     /* moments in order of time, with like ones collapsed */
    rpc_buffer faults;    /* story_fault, in order of start */
    rpc_buffer takeovers; /* story_takeover */
    rpc_map masters;      /* story_master */

    rpc_buffer stats; /* story_stats, for each op */
    story_stats all;
    const char *commonest_failure; /* the error that failed most ops, or NULL */
    int64_t shown_us;              /* charts of time end here, if nothing happens later */
    int64_t column_us;
    int64_t retries[STORY_COLUMNS]; /* by when they began */
    rpc_map waits;                  /* see waits.c */
    rpc_map groups;                 /* see story_setup.c */
    rpc_map histograms;             /* by name and subject; read when first needed */
    rpc_map words;                  /* see story_word */

    sheet findings; /* the plain sentences, a cell each */
    sheet sheets[SHEET_COUNT];
} story;

/* Needs text_enter_locale. Call story_free whatever the result. */
bool story_read(story *run, store *results, int64_t run_id, rpc_problem *problem);
void story_free(story *run);

/* For the parts of a story. */
void story_read_timeline(story *run);
void story_read_ops(story *run);
void story_read_groups(story *run, const char *resolved_yaml);
void story_find(story *run);
void story_say(story *run, sheet_tone tone, const char *format, ...) RPC_PRINTF(3, 4);
/* False if the run has no such op. */
bool story_load_op(story *run, int64_t op_id, story_op *op);
/* Finds the causes of an op's waits, and later tells of the longest. */
void story_weigh_waits(story *run, const story_op *op);
void story_tell_waits(story *run);
void story_tell_outages(story *run);
/* "" before its first role. */
const char *story_role_at(const story_master *master, int64_t at_us);
size_t story_master_count(const story *run, const char *group);
/* Whether a fault's target, such as "nn1 | rest", names the node or group. */
bool story_mentions(const char *target, const char *name);
/* A group's role, such as "namenode"; "" if it is not known. */
const char *story_role_of(story *run, const char *group);
bool story_group_elects(story *run, const char *group);
/* A setting as the group saw it, or NULL if it had no value. */
const char *story_setting(story *run, const char *group, const char *key);
/* A setting that is in milliseconds, as microseconds; -1 if it had no value. */
int64_t story_setting_us(story *run, const char *group, const char *key);
/* " (KEY = VALUE, ...)" for those of the keys that have a value; or "". NULL keys are skipped. */
const char *story_cite(story *run, const char *group, const char *key, const char *other_key);
/* 0 if there is no such total. */
int64_t story_total(story *run, const char *name);
/* A histogram's p50, p99 and max. */
void story_histogram_cells(story *run, const char *subject, const char *name, sheet_cell cells[3]);
/* The column in which a moment falls. */
size_t story_column_at(const story *run, int64_t at_us);
/* Makes `lines` from `moments`, and returns how many moments found no room. */
int64_t story_collapse(story *run);
/* A statement with ?1 bound to the run's id. */
sqlite3_stmt *story_query(story *run, const char *sql);
char *story_column(story *run, sqlite3_stmt *query, int column);
/* The same for text that recurs. Equal texts give the same pointer. */
const char *story_word(story *run, sqlite3_stmt *query, int column);

#endif
