/* The report of one run, as blocks of a document. These need text_enter_locale. */
#ifndef REPORTS_RUN_RUN_PAGE_H
#define REPORTS_RUN_RUN_PAGE_H

#include "reports/document/document.h"

/* Adds the whole report, from its verdict on. */
bool run_page_add(document *page, store *results, int64_t run_id, rpc_problem *problem);
/* Adds only the plain sentences and the chart of time, under the caller's heading. */
bool run_page_add_glance(document *page, store *results, int64_t run_id, rpc_problem *problem);

#endif
