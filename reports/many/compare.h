/* Whether one database's runs are slower than another's. */
#ifndef REPORTS_MANY_COMPARE_H
#define REPORTS_MANY_COMPARE_H

#include "reports/document/document.h"

/* Adds the comparison to `page`, and counts the figures that rose by more than the threshold. It
 * is a problem if no latency can be compared. Needs text_enter_locale. */
bool compare_results(document *page, store *base, store *next, double threshold_percent,
                     size_t *regression_count, rpc_problem *problem);

#endif
