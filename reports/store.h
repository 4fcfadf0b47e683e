/* The results database. A run's rows are staged apart from the file, and one last transaction
 * publishes them, so a run appears whole or not at all. Times are microseconds from the run's
 * start. Every string is borrowed for the length of the call. */
#ifndef REPORTS_STORE_H
#define REPORTS_STORE_H

#include "reports/run_rows.h"
#include "rpc/heap.h"
#include "rpc/problem.h"

#define STORE_VERSION 2 /* of the format */

typedef struct store store;

typedef enum store_access {
    STORE_READ,   /* the file must exist */
    STORE_APPEND, /* the file is created when the first run is published */
} store_access;

/* A file that is not ours, or is from a newer version, is refused untouched. One from an older
 * version is upgraded if it is opened for appending, and otherwise left as it is. The runs
 * published through one store count as one command's. A store must not be carried across a fork. */
store *store_open(const char *path, store_access access, rpc_problem *problem);
/* A store with no file, whose runs are judged and then packed or forgotten. Publishing to it does
 * nothing, and gives the id 0. */
store *store_open_stage(rpc_problem *problem);
void store_close(store *results);

typedef enum store_outcome {
    STORE_OK,
    STORE_FAILED,
    STORE_PENDING,
} store_outcome;

typedef struct store_op {
    int64_t op_id; /* unique within the run */
    const char *client;
    const char *client_group;
    const char *user;
    const char *op;
    int64_t start_us; /* when it was due */
    int64_t end_us;   /* the end of the run if pending */
    int64_t calls;
    int64_t attempts; /* retries are attempts - calls */
    store_outcome outcome;
    const char *error; /* or NULL */
    /* These sum to end_us - start_us: network_us is stored as whatever the others leave. */
    int64_t wait_us, connect_us, backoff_us, queue_us, service_us, network_us;
    bool is_from_passer_by; /* one of endlessly many clients, not worth remembering for long */
} store_op;

typedef struct store_attempt {
    int64_t op_id;
    int64_t n; /* unique within the op */
    int64_t call;
    const char *server;
    const char *method;
    int64_t call_id;
    int64_t retry_count;
    int64_t start_us;
    int64_t end_us;
    store_outcome outcome;
    const char *error; /* or NULL */
    int64_t sleep_us;  /* just before it; -1 if that is not known */
} store_attempt;

/* One action of a fault, as it fired. */
typedef struct store_fault {
    const char *name;
    const char *action; /* "crash" */
    const char *target; /* "nn1", "dn", "nn1 | rest" */
    const char *detail; /* "by 2s", "at rename call 3"; or NULL */
    int64_t start_us;
    int64_t end_us; /* when it healed; start_us if it has no length; -1 if it lasted to the end */
    int64_t hits;   /* how many calls it struck, for an action on calls; else 1 */
} store_fault;

/* A master's role from `at_us` on: "active", "standby", "observer" or "down". Each has a row at
 * time 0. */
typedef struct store_transition {
    int64_t at_us;
    const char *node;
    const char *node_group;
    const char *state;
} store_transition;

/* Something worth telling, as a phrase that follows the node's name: "declared dn3 dead".
 * `kind` is a mark's name, or "note". Marks carry no text. */
typedef struct store_event {
    int64_t at_us;
    const char *node;
    const char *kind;
    const char *text; /* or NULL */
} store_event;

/* Totals count every mark, but a run records only so many events of each kind. */
#define STORE_EVENTS_PER_KIND 1000

/* A point of a time series, covering the interval that starts at `at_us`. */
typedef struct store_sample {
    int64_t at_us;
    const char *subject; /* a node or a group */
    const char *name;    /* "heartbeats", "calls", "queue_depth", "busy_handlers", "live", ... */
    int64_t value;
} store_sample;

/* How many values of `name` ("heartbeat_latency") were at most `upper_us`, and above the bucket
 * before. */
typedef struct store_bucket {
    const char *subject;
    const char *name;
    int64_t upper_us;
    int64_t count;
} store_bucket;

/* A total for the whole run, named as an expectation would: "marks.resubmit", "failovers.nn",
 * "workers.dn.live", "reads.stale"; also "heartbeats.dn". */
typedef struct store_total {
    const char *name;
    int64_t value;
} store_total;

typedef struct store_setting {
    const char *node_group; /* NULL for the scenario as a whole */
    const char *key;
    const char *value;
    bool is_default;
} store_setting;

/* A step in the proof that a check failed: an op, whose attempts matter; or else a moment. */
typedef struct store_proof {
    const char *check_name;
    int64_t op_id; /* or 0 */
    int64_t at_us;
    const char *node;
    const char *text; /* a phrase that follows the node's name */
} store_proof;

/* Something that arrived over a connection. */
typedef struct store_message {
    int64_t at_us;
    int64_t connection;
    const char *sender;
    const char *receiver;
    const char *kind;
    const char *method; /* or NULL */
    bool has_call;      /* whether the next two are set */
    int32_t call_id;
    int32_t retry_count;
    const char *status; /* or NULL */
    int64_t size;
} store_message;

/* A value that --vary gave the run. */
typedef struct store_varied {
    const char *key;
    const char *value;
} store_varied;

typedef struct store_service_time {
    const char *node_group;
    const char *method;
    const char *distribution; /* "constant", or else as shown to people */
    int64_t mean_ns;
    bool is_default;
} store_service_time;

/* Starts staging a run, and forgets any that was not published. The store_add functions report
 * nothing: the first error is kept, and store_publish returns it. */
void store_begin(store *results);
/* An op costs least to store if it comes straight after its only attempt. */
void store_add_op(store *results, const store_op *row);
void store_add_attempt(store *results, const store_attempt *row);
void store_add_fault(store *results, const store_fault *row);
void store_add_transition(store *results, const store_transition *row);
void store_add_event(store *results, const store_event *row);
void store_add_sample(store *results, const store_sample *row);
void store_add_bucket(store *results, const store_bucket *row);
void store_add_total(store *results, const store_total *row);
/* Takes back the totals and buckets, so that a run that goes on can write them again. */
void store_forget_totals(store *results);
void store_add_setting(store *results, const store_setting *row);
void store_add_service_time(store *results, const store_service_time *row);
void store_add_varied(store *results, const store_varied *row);
void store_add_check(store *results, const store_check *row);
void store_add_proof(store *results, const store_proof *row);
void store_add_message(store *results, const store_message *row);
/* Stages the run's own row, replacing any earlier one. */
void store_set_run(store *results, const store_run *row);
bool store_publish(store *results, int64_t *run_id, rpc_problem *problem);

/* Appends the staged run to `parcel`, for another process of this program to publish. Without
 * detail it has only what docs/results.md calls its summary. A store's parcels must be published in
 * the order that it packed them, as they do not repeat settings. */
bool store_pack(store *results, bool is_detailed, rpc_buffer *parcel, rpc_heap *heap,
                rpc_problem *problem);
/* All in one transaction. */
bool store_publish_parcels(store *results, const rpc_bytes *parcels, size_t count, int64_t *run_ids,
                           rpc_problem *problem);

typedef struct store_merged {
    int64_t added, skipped;
} store_merged;

/* Appends the runs of other files that this one lacks: all of them, or after an error, none. */
bool store_merge(store *results, char *const *paths, size_t path_count, store_merged *counts,
                 rpc_problem *problem);
/* A published run. Its texts live on `heap`. */
bool store_read_run(store *results, int64_t run_id, store_run *run, rpc_heap *heap,
                    rpc_problem *problem);

/* A published run's ops in order of id, for far less work than a query of `ops`. An error is kept
 * as the store's. */
void store_each_op(store *results, int64_t run_id, void (*visit)(void *context, const store_op *op),
                   void *context);

/* Questions about the staged run. A NULL group or op means all of them. */
typedef struct store_op_counts {
    int64_t count, ok, failed, pending, retries;
} store_op_counts;

store_op_counts store_count_ops(store *results, const char *client_group, const char *op);
/* The first such ops to begin, by id; or 0. */
typedef struct store_op_examples {
    int64_t failed, pending, retried, slowest;
} store_op_examples;

store_op_examples store_example_ops(store *results, const char *client_group, const char *op);
/* Nearest-rank; a pending op counts at its age. False if there are no ops. */
bool store_latency(store *results, const char *client_group, const char *op, int64_t rank_ppm,
                   int64_t *latency_us);
/* 0 if there is no such total. */
int64_t store_get_total(store *results, const char *name);
void store_each_total(store *results, void (*visit)(void *context, const char *name, int64_t value),
                      void *context);

/* Runs a user's read-only query, which sees the staged run alone, and gives the number in the
 * first column of its one row. Otherwise the problem says what it gave instead. */
bool store_query_number(store *results, const char *sql, double *value, rpc_problem *problem);
/* Whether such a query would be accepted, judged without any database file. */
bool store_validate_query(const char *sql, rpc_problem *problem);

#endif
