/* The stored rows that say how a run went. Their strings are borrowed. */
#ifndef REPORTS_RUN_ROWS_H
#define REPORTS_RUN_ROWS_H

#include "rpc/base.h"

typedef struct store_run {
    const char *scenario;
    uint64_t seed; /* at most INT64_MAX */
    const char *transport;
    bool passed;
    const char *digest;
    const char *resolved; /* the scenario's YAML */
    const char *version;  /* of rpcsim */
    int64_t rpcs;
    int64_t duration_us;
    int64_t wall_us;
    const char *path;    /* of the scenario's file, or NULL */
    const char *variant; /* or NULL */
    int64_t format;      /* the version that it was first stored in; only store_read_run sets it */
} store_run;

typedef struct store_check {
    const char *name;     /* "ops.failed == 0", "fault fired: gc" */
    const char *measured; /* as shown to people: "3", "41.2 s", "no samples" */
    bool passed;
} store_check;

#endif
