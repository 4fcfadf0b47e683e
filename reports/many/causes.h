/* Failed runs, grouped by scenario, setting, check and cause. */
#ifndef REPORTS_MANY_CAUSES_H
#define REPORTS_MANY_CAUSES_H

#include "reports/many/cohort.h"

enum {
    CAUSE_SEEDS_KEPT = 8,
    CAUSES_SHOWN = 40,
};

/* Its text is clean. */
typedef struct cause {
    rpc_map_entry entry;
    const char *title; /* its cohort's */
    const char *check;
    const char *why; /* what became of an op; "" if the data does not tell, or `measured` does */
    int64_t count;
    int64_t seeds[CAUSE_SEEDS_KEPT];
    int64_t run_id; /* this and the next are of its first seed */
    const char *measured;
} cause;

/* Returns an array on `heap`, the commonest first. Needs text_enter_locale. */
const cause **causes_find(const rpc_map *cohorts, store *results, size_t *count, rpc_heap *heap);
/* "3 6 9", which ends in " ..." if there are more. */
const char *cause_seeds(const cause *self, rpc_heap *heap);

#endif
