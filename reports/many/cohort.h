/* Many runs as figures. A cohort is the runs of one scenario and setting, which differ by seed. The
 * terminal's tables, the report of a sweep and `compare` are all worded from these. Only what a
 * sweep keeps of a passing run is read. */
#ifndef REPORTS_MANY_COHORT_H
#define REPORTS_MANY_COHORT_H

#include "reports/document/sheet.h"
#include "reports/store/database.h"

typedef enum figure {
    FIGURE_STALL, /* the slowest op. This and the next two are in microseconds */
    FIGURE_P50,
    FIGURE_P99,
    FIGURE_OPS,
    FIGURE_FAILED,
    FIGURE_PENDING,
    FIGURE_ATTEMPTS,
    FIGURE_RETRIES,
    FIGURE_FAILOVERS,
    FIGURE_COUNT,
} figure;

/* The latency of a run with no ops, and every figure of one that crashed. */
#define FIGURE_NONE (-1)

const char *figure_name(figure which);
bool figure_is_time(figure which);

/* One run. */
typedef struct trial {
    int64_t run_id, seed;
    uint64_t digest; /* 0 if it crashed or got stuck */
    bool passed;
    int64_t longest_fault_us; /* of those that healed; 0 if not known */
    int64_t figures[FIGURE_COUNT];
} trial;

/* Its text is as stored, and not clean. */
typedef struct cohort {
    rpc_map_entry entry;
    const char *key;    /* equal in two databases if the cohorts are comparable */
    const char *family; /* equal for the settings of one scenario */
    const char *scenario, *transport;
    const char *keys, *values; /* the varied ones, with " / " between; or "" */
    const char *setting;       /* "KEY=VALUE KEY=VALUE", or "" */
    /* If it is varied or to be compared: a cohort for each op, with only its name as `key`, and its
     * trials. */
    rpc_map ops;
    trial *trials; /* by seed */
    size_t count, failed_count;
} cohort;

typedef enum cohorts_purpose {
    COHORTS_TO_TELL,
    /* Takes no notice of where a scenario's file was, and keeps only each seed's latest run. */
    COHORTS_TO_COMPARE,
} cohorts_purpose;

/* Adds to `cohorts`, in the order of their first runs. An error is kept as the store's. */
void cohorts_read(rpc_map *cohorts, store *results, const int64_t *run_ids, size_t run_count,
                  cohorts_purpose purpose, rpc_heap *heap);
/* The one with the same key, or NULL. */
const cohort *cohort_twin(const cohort *self, const rpc_map *others);
/* A run's varied values, on `heap`. */
const store_varied *cohort_varied(store *results, int64_t run_id, size_t *count, rpc_heap *heap);
/* "SCENARIO [SETTING]", with the transport unless it is simulated. Clean. */
char *cohort_title(const cohort *self, rpc_heap *heap);

/* statistics.c */

/* A figure over the seeds that have it. */
typedef struct spread {
    size_t count;
    double mean, deviation;                                      /* the sample standard deviation */
    int64_t least, lower_quartile, median, upper_quartile, most; /* nearest-rank */
    const trial *worst;                                          /* the first with the most */
} spread;

spread cohort_spread(const cohort *self, figure which, rpc_heap *heap);

/* With fewer, a figure can differ alike in every seed by chance. */
#define CONTRAST_MIN_SEEDS 5

/* A figure in two cohorts, over the seeds for which both have it. */
typedef struct contrast {
    size_t pair_count;
    size_t identical_count; /* pairs with one digest */
    size_t lost_count;      /* seeds that both ran, for which only the base has the figure */
    double base_mean, mean;
    double margin; /* half of the 99% interval of the mean difference: Student's t, paired */
    bool exceeds_noise;
} contrast;

contrast cohort_contrast(const cohort *base, const cohort *other, figure which);

/* "12.5 ms", "1,200" or "0.25". */
const char *figure_text(rpc_heap *heap, figure which, double value);
/* The same as a cell, which is a number unless it is a small count with a fraction. */
sheet_cell figure_cell(rpc_heap *heap, figure which, double value);

#endif
