/* A job queue: clients submit jobs to a scheduler, which hands them to runners. */
#ifndef JOBS_H
#define JOBS_H

#include "cli/rpcsim.h"

typedef struct job {
    const char *owner; /* NULL while it waits for a runner */
    bool committed;
} job;

/* What the scheduler keeps on its disk. */
typedef struct job_queue {
    job *jobs;
    uint32_t count;
} job_queue;

extern const node_catalog jobs_catalog;

#endif
