/* How COMMAND went: its time limit, and the file that says what came of it. */
#include <errno.h>

#include "cli/serve/serve.h"

/* The scenario loader is the one reader of times. */
int take_timeout(const char *command, const char *text, int64_t *timeout_ns)
{
    rpc_heap heap = {0};
    rpc_problem problem;
    if (!scenario_read_time("--timeout", text, timeout_ns, &heap, &problem))
        *timeout_ns = 0;
    rpc_heap_sweep(&heap);
    if (*timeout_ns > 0 && *timeout_ns < RPC_NEVER)
        return RPC_EXIT_OK;
    return complain_of_usage(command, "--timeout is a time such as 30s or 2m, not `%s`", text);
}

static void on_timeout(void *context)
{
    serving *self = context;
    self->timed_out = !self->stop_signal;
    if (self->timed_out)
        begin_stopping(self, SIGTERM);
}

void outcome_start_clock(serving *self)
{
    if (self->child && self->timeout_ns)
        rpc_loop_at(self->loop, self->loop->now_ns + self->timeout_ns, on_timeout, self);
}

static void count_unfired(void *context, const fault *spec, const char *why_unfired)
{
    (void)spec;
    ((serving *)context)->unfired_faults += why_unfired != NULL;
}

void outcome_note(serving *self)
{
    sim_injector_each_fault(run_injector(self->run), count_unfired, self);
    if (self->command && !self->stop_signal && self->child_status < CANNOT_RUN_STATUS)
        outside_command_ended(run_outside(self->run), self->child_status != 0, self->is_known_good);
}

static json_t *verdict_as_json(const verdict *given)
{
    json_t *rules = json_object();
    for (verdict_rule rule = 0; rule < RULE_COUNT; rule++) {
        const verdict_finding *finding = &given->findings[rule];
        json_object_set_new(
            rules, verdict_rule_name(rule),
            json_pack("{s:s, s:I, s:o}", "result", verdict_result_name(finding->result), "offences",
                      (json_int_t)finding->offences, "evidence", json_text(finding->evidence)));
    }
    return rules;
}

bool outcome_write(serving *self, const run_result *result, rpc_problem *problem)
{
    json_t *outcome = result_as_json(result);
    json_object_update_new(
        outcome, json_pack("{s:o, s:b, s:i, s:I, s:I, s:o}", "command_status",
                           self->command ? json_integer(self->child_status) : json_null(),
                           "timed_out", self->timed_out, "unfired_faults", self->unfired_faults,
                           "outside_calls", (json_int_t)result->verdict.calls, "setbacks",
                           (json_int_t)result->verdict.setbacks, "verdict",
                           verdict_as_json(&result->verdict)));
    const char *path = rpc_format(&self->heap, "%s/" OUTCOME_FILE, self->directory);
    bool written =
        json_dump_file(outcome, path, JSON_LINE) == 0 ||
        rpc_fail(problem, RPC_EXIT_MACHINE, "%s: cannot write the file: %s", path, strerror(errno));
    json_decref(outcome);
    return written;
}
