/* What people read, made from the database alone. */
#ifndef REPORTS_REPORT_H
#define REPORTS_REPORT_H

#include <stdio.h>

#include "reports/store.h"

/* Tells a published run's story in plain text, with colour if asked. */
bool report_print_summary(store *results, int64_t run_id, FILE *out, bool colour,
                          rpc_problem *problem);

/* The varied settings of these runs side by side, in plain text. Needs text_enter_locale. */
bool report_print_settings(store *results, const int64_t *run_ids, size_t run_count, FILE *out,
                           bool colour, rpc_problem *problem);

typedef enum report_format {
    REPORT_HTML,
    REPORT_MARKDOWN,
    REPORT_CSV,
} report_format;

typedef struct report_output {
    const char *path;
    report_format format;
    const char *scripts; /* a directory for the charts' gnuplot scripts and data, or NULL */
    /* Optional: what only the program knows. `marks` are all that its nodes can reach, and end with
     * NULL. `replay` simulates a stored run again into another store, and fails if it differs. */
    const char *const *marks;
    bool (*replay)(const void *context, const store_run *stored, store *into, rpc_problem *problem);
    const void *context;
} report_output;

/* Writes one file about the given runs, or with none, about the latest command's. A failure leaves
 * any earlier file as it was. */
bool report_write(store *results, const int64_t *run_ids, size_t run_count, report_output output,
                  rpc_problem *problem);
/* Refuses a path that is the database itself. */
bool report_spares_database(const store *results, const char *path, rpc_problem *problem);

/* A length of time in three or four figures: "250 us", "12.5 ms", "41.2 s". */
typedef struct report_text {
    char text[32];
} report_text;

report_text report_duration(int64_t duration_us);

#endif
