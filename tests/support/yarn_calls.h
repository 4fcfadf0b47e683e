/* YARN's calls, made to the active ResourceManager of a stepped cluster whose group is `rm`. */
#ifndef TESTS_SUPPORT_YARN_CALLS_H
#define TESTS_SUPPORT_YARN_CALLS_H

#include "nodes/yarn/resourcemanager.h"
#include "tests/support/stepping.h"

/* A submission, and the parts that it points to. */
typedef struct yarn_draft {
    Yarn__SubmitApplicationRequest request;
    Yarn__ApplicationSubmissionContext context;
    Yarn__ApplicationId id;
    Yarn__Resource resource;
    Yarn__ContainerLaunchContext launch;
} yarn_draft;

const char *yarn_active(void);
const void *yarn_call(const char *method, const void *request);
const char *yarn_refusal(const char *method, const void *request);

const Yarn__GetNewApplicationResponse *yarn_new_application(void);
/* Takes a new id, and asks for one core. */
void yarn_begin_draft(yarn_draft *draft, int64_t memory_mb);
/* These return as soon as the call does. */
Yarn__ApplicationId yarn_submit_draft(const yarn_draft *draft);
Yarn__ApplicationId yarn_submit(int64_t memory_mb);
/* Whether the kill is complete. */
bool yarn_kill(Yarn__ApplicationId id);
const Yarn__ApplicationReport *yarn_report(Yarn__ApplicationId id);

#define assert_state(id, name) assert_int_equal(yarn_report(id)->state, APP_STATE(name))

#endif
