/* The parts of a report of many runs. They need text_enter_locale, their memory is the document's,
 * and an error in reading is kept as the store's. */
#ifndef REPORTS_MANY_MANY_H
#define REPORTS_MANY_MANY_H

#include "reports/document/document.h"
#include "reports/many/cohort.h"

/* Cohorts that are shown side by side. */
typedef struct family {
    rpc_map_entry entry;
    const char *title;
    bool is_varied; /* the settings of one scenario; or else all scenarios that have none */
    const cohort **members;
    size_t count;
} family;

typedef struct many_runs {
    document *page;
    store *results;
    const int64_t *run_ids;
    size_t run_count, failed_count;
    rpc_map cohorts, families;
} many_runs;

/* Fills in what follows `run_count`. */
void many_read(many_runs *runs);
/* A cohort's name among its family. */
const char *family_label(const family *self, const cohort *member, rpc_heap *heap);
/* The whole report of a sweep. Unless `tells_runs`, the caller adds any single runs. */
bool many_add_sweep(many_runs *runs, bool tells_runs, rpc_problem *problem);

/* side_by_side.c and differences.c */

/* "LIST, ITEM", or the item if the list is empty. */
const char *list_with(rpc_heap *heap, const char *list, const char *item);
void many_add_means(document *page, const family *group);
/* What the means and the differences are; once for a document. */
void many_add_legend(document *page, bool is_varied);
void many_add_spreads(document *page, const family *group);
/* Whether every setting has the first one's digests. */
bool family_runs_alike(const family *self);
/* Which settings differ from the first by more than the noise. */
void many_add_differences(document *page, const family *group);
/* Why a mean may not say what it seems to. */
void many_add_cautions(document *page, const family *group);

/* distributions.c. This is the document's chart `number` of at most `chart_count`. */
void many_add_distributions(document *page, const family *group, size_t number, size_t chart_count);

/* coverage.c */
void many_add_coverage(const many_runs *runs);

/* worst.c */

/* Adds a run's sentences and chart of time, simulating it again if need be. */
bool many_add_glance(const many_runs *runs, const cohort *owner, const trial *run,
                     rpc_problem *problem);

#endif
