/* One run of a sweep, from its number to its message. */
#include <string.h>

#include "cli/sweep/sweep.h"

static uint64_t seeds_each(const sweep *asked)
{
    return RPC_MAX(asked->seed_count, 1);
}

/* Shards take turns, so that each gets its share of every scenario. */
static uint64_t position(const sweep *asked, uint64_t task)
{
    return task * asked->shard_count + asked->shard;
}

uint64_t sweep_task_count(const sweep *asked)
{
    uint64_t all = scenario_set_count(&asked->set) * seeds_each(asked);
    return (all + asked->shard_count - 1 - asked->shard) / asked->shard_count;
}

size_t sweep_task_scenario(const sweep *asked, uint64_t task)
{
    return position(asked, task) / seeds_each(asked);
}

static const scenario *load(const sweep *asked, uint64_t task, rpc_heap *heap, rpc_problem *problem)
{
    const scenario *plan = scenario_set_at(&asked->set, sweep_task_scenario(asked, task));
    if (!asked->seed_count)
        return plan;
    return scenario_reseed(plan, asked->first_seed + position(asked, task) % asked->seed_count,
                           heap, problem);
}

static size_t read_varied(const sweep *asked, uint64_t task, store_varied varied[VARY_MAX_KEYS])
{
    for (size_t i = 0; i < asked->set.varied.key_count; i++)
        varied[i] = vary_value(&asked->set.varied, sweep_task_scenario(asked, task), i);
    return asked->set.varied.key_count;
}

/* Takes the outcome. */
static rpc_bytes compose(uint64_t task, json_t *outcome, rpc_bytes parcel, rpc_heap *heap)
{
    char *text = json_dumps(outcome, JSON_LINE);
    sweep_header header = {task, strlen(text), parcel.size};
    rpc_buffer message = {0};
    rpc_buffer_append(&message, heap, &header, sizeof header);
    rpc_buffer_append(&message, heap, text, header.outcome_size);
    if (parcel.size)
        rpc_buffer_append(&message, heap, parcel.bytes, parcel.size);
    free(text);
    json_decref(outcome);
    return rpc_buffer_bytes(&message);
}

static rpc_bytes tell_problem(uint64_t task, const rpc_problem *problem, rpc_heap *heap)
{
    json_t *outcome =
        json_pack("{s:i, s:o}", "status", (int)problem->status, "text", json_text(problem->text));
    return compose(task, outcome, (rpc_bytes){0}, heap);
}

static void add_total(void *totals, const char *name, int64_t value)
{
    json_object_set_new(totals, name, json_integer(value));
}

_Static_assert(FAULT_KIND_COUNT < 32, "`kinds` has a bit of an int for each");

static json_t *faults_as_json(const run_fault *each)
{
    json_t *faults = json_array();
    for (; each; each = each->next) {
        int kinds = 0;
        for (size_t i = 0; i < each->spec->action_count; i++)
            kinds |= 1 << each->spec->actions[i];
        json_array_append_new(faults,
                              json_pack("{s:o, s:i, s:i}", "name", json_text(each->spec->name),
                                        "kinds", kinds, "fired", each->fired));
    }
    return faults;
}

/* A passing run loses its rows of `faults`, and this is what reports need of them. */
static void add_fault_totals(store *stage, const run_fault *each, rpc_heap *heap)
{
    int64_t planned[FAULT_KIND_COUNT] = {0}, fired[FAULT_KIND_COUNT] = {0}, longest_ns = 0;
    for (; each; each = each->next) {
        for (size_t i = 0; i < each->spec->action_count; i++) {
            planned[each->spec->actions[i]]++;
            fired[each->spec->actions[i]] += each->fired;
        }
        if (each->fired && each->spec->for_ns != RPC_NEVER)
            longest_ns = RPC_MAX(longest_ns, each->spec->for_ns);
    }
    for (fault_kind kind = 0; kind < FAULT_KIND_COUNT; kind++)
        if (planned[kind])
            store_add_total(
                stage, &(store_total){rpc_format(heap, "faults.fired.%s", fault_kind_name(kind)),
                                      fired[kind]});
    if (longest_ns)
        store_add_total(stage, &(store_total){"faults.longest_ms", longest_ns / RPC_MS});
}

static rpc_bytes tell_result(uint64_t task, const run_result *result, bool is_detailed,
                             store *stage, rpc_heap *heap)
{
    rpc_buffer parcel = {0};
    rpc_problem problem = {0};
    if (!is_detailed)
        add_fault_totals(stage, result->faults, heap);
    if (!store_pack(stage, is_detailed, &parcel, heap, &problem))
        return tell_problem(task, &problem, heap);
    json_t *outcome = result_as_json(result), *totals = json_object();
    store_each_total(stage, add_total, totals);
    json_object_set_new(outcome, "totals", totals);
    json_object_set_new(outcome, "faults", faults_as_json(result->faults));
    return compose(task, outcome, rpc_buffer_bytes(&parcel), heap);
}

rpc_bytes sweep_task_run(const sweep *asked, uint64_t task, const run_options *options,
                         store *stage, rpc_heap *heap)
{
    rpc_problem problem = {0};
    run_result result;
    const scenario *plan = load(asked, task, heap, &problem);
    store_varied varied[VARY_MAX_KEYS];
    run_options own = *options;
    own.varied = varied;
    own.varied_count = read_varied(asked, task, varied);
    if (!plan || !run_scenario(plan, &own, stage, heap, &result, &problem))
        return tell_problem(task, &problem, heap);
    return tell_result(task, &result, !result.row.passed || !asked->seed_count, stage, heap);
}

rpc_bytes sweep_task_fail(const sweep *asked, uint64_t task, store_check cause, int64_t reached_ns,
                          rpc_heap *heap)
{
    rpc_problem problem = {0};
    const scenario *plan = load(asked, task, heap, &problem);
    store *stage = plan ? store_open_stage(&problem) : NULL;
    if (!stage)
        return tell_problem(task, &problem, heap);
    run_result result = {.row = run_row(plan, asked->options.transport),
                         .failures = &(run_failure){NULL, cause.name, cause.measured}};
    result.row.duration_us = reached_ns / RPC_US;
    store_varied varied[VARY_MAX_KEYS];
    for (size_t i = 0, count = read_varied(asked, task, varied); i < count; i++)
        store_add_varied(stage, &varied[i]);
    store_add_check(stage, &cause);
    store_set_run(stage, &result.row);
    rpc_bytes message = tell_result(task, &result, false, stage, heap);
    store_close(stage);
    return message;
}
