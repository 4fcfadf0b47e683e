/* Made-up runs for the tests of the store and the reports. */
#ifndef TESTS_SUPPORT_RESULTS_H
#define TESTS_SUPPORT_RESULTS_H

#include "reports/store.h"

#define SECONDS(count) ((int64_t)((count)*1000000))

/* Opens a store for appending, or fails the test. */
store *open_results(const char *path);
/* Stages an op of client app1, with one attempt. */
void stage_op(store *results, int64_t op_id, const char *op, int64_t start_us, int64_t latency_us,
              store_outcome outcome);
/* Stages the row of a run of two minutes. */
void stage_run(store *results, const char *scenario, bool passed);
/* Publishes the staged run, or fails the test. */
int64_t publish_run(store *results);
/* Begins and stages a whole run: nn1 crashes at 30 s, nn2 takes over at 41.2 s, and a partition
 * from 100 s leaves ops pending. */
void stage_failover(store *results);
/* Begins and stages a whole run of heartbeats without ops, in which dn falls silent for 20 s. */
void stage_heartbeats(store *results);

/* Runs SQL on a file through a connection of its own, and returns the rows as "a|b\n". The text
 * lasts until the next call. */
const char *query_file(const char *path, const char *sql);

/* How often `part` occurs in a report. */
int count_of(const char *text, const char *part);

#endif
