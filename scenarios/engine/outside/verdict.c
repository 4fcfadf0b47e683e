/* Findings, and how they and their evidence are worded. */
#include <inttypes.h>
#include <stdio.h>

#include "scenarios/engine/outside/internal.h"

const char *verdict_rule_name(verdict_rule rule)
{
    static const char *const names[] = {"replay", "failover", "backoff", "timeout"};
    return names[rule];
}

const char *verdict_result_name(verdict_result result)
{
    static const char *const names[] = {"inconclusive", "passed", "failed"};
    return names[result];
}

void finding_pass(verdict_finding *finding)
{
    if (finding->result == VERDICT_INCONCLUSIVE)
        *finding = (verdict_finding){.result = VERDICT_PASSED};
}

void finding_add(verdict_finding *finding, verdict_result result, int64_t op_id, const char *format,
                 ...)
{
    finding->offences += result == VERDICT_FAILED;
    if (result < finding->result || (result == finding->result && finding->evidence[0]))
        return;
    finding->result = result;
    finding->op_id = op_id;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding->evidence, sizeof finding->evidence, format, arguments);
    va_end(arguments);
}

const char *describe_try(const outside *self, const try_facts *facts)
{
    static const char *const ends[] = {
        [TRY_WAITING] = "sent",
        [TRY_OK] = "answered",
        [TRY_FINAL] = "an exception",
        [TRY_SAFE_MODE] = "SafeModeException",
        [TRY_RETRIABLE] = "RetriableException",
        [TRY_STANDBY] = "StandbyException",
        [TRY_CUT_OFF] = "connection lost",
        [TRY_ABANDONED] = "the client hung up",
    };
    return rpc_arena_format(&self->network->loop->arena,
                            "at %.3f s to %s (client %08" PRIx32 ", call %" PRId64 "): %s",
                            (double)facts->start_ns / RPC_SECOND, facts->server->host.name,
                            (uint32_t)facts->ids.client, facts->ids.call, ends[facts->end]);
}

const char *describe_op(const outside *self, const outside_op *op)
{
    rpc_arena *arena = &self->network->loop->arena;
    const char *text = rpc_arena_format(arena, "%.80s, op %" PRId64, op->kind->method, op->op_id);
    for (int64_t n = RPC_MAX(op->tries - TRIES_SHOWN, 0) + 1; n <= op->tries; n++)
        text = rpc_arena_format(arena, "%s; try %" PRId64 " %s", text, n,
                                describe_try(self, &op->latest[n % TRIES_SHOWN]));
    return text;
}

bool verdict_has_failed(const verdict *given)
{
    for (verdict_rule rule = 0; rule < RULE_COUNT; rule++)
        if (given->findings[rule].result == VERDICT_FAILED)
            return true;
    return false;
}

const char *verdict_text(const verdict *given, rpc_heap *heap)
{
    const char *text = rpc_format(heap, "Verdict on %" PRId64 " outside call%s:\n", given->calls,
                                  given->calls == 1 ? "" : "s");
    for (verdict_rule rule = 0; rule < RULE_COUNT; rule++) {
        const verdict_finding *finding = &given->findings[rule];
        const char *times = finding->offences > 1
                                ? rpc_format(heap, " %" PRId64 " times, first", finding->offences)
                                : "";
        text = rpc_format(heap, "%s  %-9s %s%s%s%s\n", text, verdict_rule_name(rule),
                          verdict_result_name(finding->result), times,
                          finding->evidence[0] ? ": " : "", finding->evidence);
    }
    return text;
}
