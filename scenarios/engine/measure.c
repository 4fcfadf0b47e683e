#include "scenarios/engine/measure.h"

#include "reports/report.h"

bool comparison_holds(comparison how, double measured, double value)
{
    switch (how) {
    case COMPARE_EQUAL:
        return measured == value;
    case COMPARE_NOT_EQUAL:
        return measured != value;
    case COMPARE_LESS:
        return measured < value;
    case COMPARE_AT_MOST:
        return measured <= value;
    case COMPARE_GREATER:
        return measured > value;
    case COMPARE_AT_LEAST:
        return measured >= value;
    }
    return false;
}

static int64_t count(const expectation *expected, const char *group, store *results, rpc_heap *heap)
{
    static const char *const worker_counts[] = {[METRIC_WORKERS_LIVE] = "live",
                                                [METRIC_WORKERS_STALE] = "stale",
                                                [METRIC_WORKERS_DEAD] = "dead",
                                                [METRIC_WORKERS_FALSE_DEATHS] = "false_deaths"};
    if (expected->metric <= METRIC_OPS_RETRIES) {
        store_op_counts ops = store_count_ops(results, group, expected->subject);
        int64_t counts[] = {[METRIC_OPS_COUNT] = ops.count,
                            [METRIC_OPS_OK] = ops.ok,
                            [METRIC_OPS_FAILED] = ops.failed,
                            [METRIC_OPS_PENDING] = ops.pending,
                            [METRIC_OPS_RETRIES] = ops.retries};
        return counts[expected->metric];
    }
    switch (expected->metric) {
    case METRIC_FAILOVERS:
        return store_get_total(results, rpc_format(heap, "failovers.%s", group));
    case METRIC_STALE_READS:
        return store_get_total(results, "reads.stale");
    case METRIC_VIOLATIONS:
        return store_get_total(results, rpc_format(heap, "violations.%s", expected->subject));
    case METRIC_MARK:
        return store_get_total(results, rpc_format(heap, "marks.%s", expected->subject));
    default:
        return store_get_total(
            results, rpc_format(heap, "workers.%s.%s", group, worker_counts[expected->metric]));
    }
}

/* An op that shows why there were too many bad ops, or too few good ones; or 0. */
static int64_t find_example(const expectation *expected, const char *group, store *results,
                            double value)
{
    store_op_examples ops = store_example_ops(results, group, expected->subject);
    if (value < expected->value)
        return expected->metric != METRIC_OPS_OK ? 0 : ops.failed ? ops.failed : ops.pending;
    switch (expected->metric) {
    case METRIC_OPS_FAILED:
        return ops.failed;
    case METRIC_OPS_PENDING:
        return ops.pending;
    case METRIC_OPS_RETRIES:
        return ops.retried;
    case METRIC_OPS_LATENCY:
        return ops.slowest;
    default:
        return 0;
    }
}

store_check measure_expectation(const expectation *expected, store *results, rpc_heap *heap)
{
    const char *group = expected->group ? expected->group->name : NULL;
    store_check check = {.name = expected->text};
    double value;
    if (expected->metric == METRIC_SQL || expected->metric == METRIC_SQL_TIME) {
        rpc_problem problem;
        if (!store_query_number(results, expected->subject, &value, &problem))
            return (store_check){check.name, rpc_copy_text(heap, problem.text), false};
        check.measured = expected->metric == METRIC_SQL
                             ? rpc_format(heap, "%.15g", value)
                             : rpc_copy_text(heap, report_duration((int64_t)value).text);
    } else if (expected->metric == METRIC_OPS_LATENCY) {
        int64_t latency_us;
        if (!store_latency(results, group, expected->subject, expected->rank_ppm, &latency_us))
            return (store_check){check.name, "no samples", false};
        value = (double)latency_us;
        check.measured = rpc_copy_text(heap, report_duration(latency_us).text);
    } else {
        value = (double)count(expected, group, results, heap);
        check.measured = rpc_format(heap, "%.0f", value);
    }
    check.passed = comparison_holds(expected->comparison, value, expected->value);
    int64_t op_id = check.passed ? 0 : find_example(expected, group, results, value);
    if (op_id)
        store_add_proof(results, &(store_proof){.check_name = check.name, .op_id = op_id});
    return check;
}
