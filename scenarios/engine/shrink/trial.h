/* One run of a candidate in a child process, which may crash or spin without harm. */
#ifndef SCENARIOS_ENGINE_SHRINK_TRIAL_H
#define SCENARIOS_ENGINE_SHRINK_TRIAL_H

#include "scenarios/engine/shrink/shrink.h"

enum {
    TRIAL_TEXT_BYTES = 2048
};

typedef enum trial_ending {
    TRIAL_REFUSED, /* it is no scenario, or cannot run */
    TRIAL_PASSED,  /* the check that was asked about, at least */
    TRIAL_FAILED,
} trial_ending;

typedef enum trial_miss {
    MISS_NO_NUMBER, /* the check is not an expectation, or had nothing to measure */
    MISS_TOO_HIGH,
    MISS_TOO_LOW,
} trial_miss;

typedef struct trial {
    trial_ending ending;
    rpc_problem refusal;
    shrink_size size;
    int64_t busy_ns; /* processor time until its clock last moved */

    /* Of a failure. Long texts are cut. */
    char check[TRIAL_TEXT_BYTES];
    char measured[TRIAL_TEXT_BYTES];
    bool is_expectation; /* of the scenario's own, and not a violation */
    trial_miss miss;
    bool is_judged_at_end; /* so ending the run early could make it fail */
} trial;

/* Looks for a failure of `options->check`. False if the machine failed. */
bool trial_run(const char *yaml, const shrink_options *options, trial *outcome,
               rpc_problem *problem);

#endif
