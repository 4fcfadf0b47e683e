/* The rules. Each accuses only where Hadoop's own client could not have sent the same calls. */
#include "nodes/hadoop.h"
#include "reports/report.h"
#include "scenarios/engine/outside/internal.h"

/* What a busy machine may add to any of a client's waits. */
#define SLACK_NS (2 * RPC_SECOND)
#define LEAST_PAUSE_NS (10 * RPC_MS)

enum {
    STUCK_TRIES = 10
};

#define DURATION(ns) (report_duration((ns) / RPC_US).text)

static bool lost_a_write_reply(const outside_op *op)
{
    const try_facts *last = op_last_try(op);
    return op->kind->masters && op->kind->masters->group->role == &namenode_role &&
           op->kind->marking == RPC_AT_MOST_ONCE && last->ran && last->end >= TRY_CUT_OFF;
}

/* A client that hung up may have been killed, and one with nowhere to retry has told its caller,
 * who is free to ask again. */
static void see_replay(outside *self, outside_op *op, const try_facts *next)
{
    const try_facts *lost = op_last_try(op);
    if (memcmp(&lost->ids, &next->ids, sizeof next->ids) == 0) {
        finding_pass(&self->settled.findings[RULE_REPLAY]);
    } else if (!op->replay && lost->end == TRY_CUT_OFF && lost->retry_count <= 0 &&
               op->kind->masters->may_fail_over &&
               op->kind->masters->all_closed_ns < lost->start_ns) {
        op->replay = RPC_NEW(self->heap, verdict_finding);
        finding_add(op->replay, VERDICT_FAILED, op->op_id,
                    "%s ran and its reply was lost; it came again under new ids, which the retry "
                    "cache cannot match: %s; %s",
                    op->kind->method, describe_try(self, lost), describe_try(self, next));
    }
}

/* Hadoop's client sleeps before all but two of its retries, for at least half of the shorter of
 * its two settings. So it pauses for a tenth of that a retry, and more, whatever they are. */
static void see_pause(outside *self, outside_op *op, const try_facts *next)
{
    const master_view *view = op->kind->masters;
    int64_t least_ns =
        RPC_MIN(RPC_MIN(view->sleep_base_ns, view->sleep_max_ns) / 10, LEAST_PAUSE_NS);
    int64_t retries = op->changed_ids ? RENUMBERED_RETRIES_MEASURED : RETRIES_MEASURED;
    /* After a timeout, the wait itself has spared the server. */
    const try_facts *last = op_last_try(op);
    op->measured_pause_ns +=
        next->start_ns - (last->end == TRY_ABANDONED ? last->start_ns : last->end_ns);
    op->measured_retries++;
    if (op->measured_pause_ns >= retries * least_ns) {
        if (op->measured_retries > 1 && least_ns)
            finding_pass(&self->settled.findings[RULE_BACKOFF]);
        op->measured_retries = op->measured_pause_ns = 0;
    } else if (op->measured_retries >= retries && !op->haste) {
        op->haste = RPC_NEW(self->heap, verdict_finding);
        finding_add(op->haste, VERDICT_FAILED, op->op_id,
                    "%lld retries in a row paused for %s in all, and the least is %s: %s",
                    (long long)retries, DURATION(op->measured_pause_ns),
                    DURATION(retries * least_ns), describe_op(self, op));
    }
}

void rules_see_retry(outside *self, outside_op *op, const try_facts *next)
{
    if (lost_a_write_reply(op))
        see_replay(self, op, next);
    if (op->kind->masters && !op->is_hedged && op_last_try(op)->end != TRY_SAFE_MODE)
        see_pause(self, op, next);
}

/* These are sent to a chosen NameNode on purpose, or by a thread that nobody waits for. */
static bool may_be_left(const char *method)
{
    static const char *const methods[] = {
        "getHAServiceState",    "setSafeMode",   "saveNamespace",   "refreshNodes",
        "restoreFailedStorage", "metaSave",      "finalizeUpgrade", "upgradeStatus",
        "setBalancerBandwidth", "listOpenFiles", "rollEdits",       "renewLease"};
    for (size_t i = 0; i < RPC_COUNT(methods); i++)
        if (strcmp(method, methods[i]) == 0)
            return true;
    return false;
}

/* Whether another master has been active since `since_ns`, and no outside call has gone to it. */
static bool was_active_missed(const outside_op *op, int64_t since_ns)
{
    const master_view *view = op->kind->masters;
    return view->active && view->active != op->first.server && view->active_since_ns <= since_ns &&
           view->reached_ns <= op_last_try(op)->start_ns;
}

static void judge_failover(const outside *self, const outside_op *op, verdict_finding *finding)
{
    const master_view *view = op->kind->masters;
    const try_facts *last = op_last_try(op);
    if (!view || !view->may_fail_over || op->kind->marking == RPC_UNMARKED ||
        may_be_left(op->kind->method))
        return;
    if (op->changed_server || op->first.retry_count > 0) {
        finding_pass(finding);
        return;
    }
    if (op->succeeded || op->is_several)
        return;
    bool is_stuck = !op->changed_ids && op->standby_answers >= STUCK_TRIES &&
                    was_active_missed(op, op->first.start_ns);
    bool was_left = (last->end == TRY_STANDBY || last->end == TRY_CUT_OFF) &&
                    was_active_missed(op, last->end_ns);
    if (!is_stuck && !was_left)
        return;
    bool is_over = self->command_ended ||
                   outside_now_ns(self) - last->end_ns > SLACK_NS + 6 * view->sleep_base_ns;
    bool is_sure = is_stuck || self->command_failed || (op->was_served_there && is_over);
    finding_add(finding, is_sure ? VERDICT_FAILED : VERDICT_INCONCLUSIVE, op->op_id,
                "the client never tried %s, which was active%s: %s", view->active->host.name,
                is_sure ? "" : "; it may yet, or may have chosen its server",
                describe_op(self, op));
}

static void adopt(verdict_finding *finding, const verdict_finding *held)
{
    if (held)
        finding_add(finding, held->result, held->op_id, "%s", held->evidence);
}

void rules_judge_op(const outside *self, const outside_op *op, verdict *into)
{
    judge_failover(self, op, &into->findings[RULE_FAILOVER]);
    if (op->is_several)
        return;
    adopt(&into->findings[RULE_REPLAY], op->replay);
    adopt(&into->findings[RULE_BACKOFF], op->haste);
}

/* As in Hadoop, what counts is silence on the connection, and not one call's age. */
void rules_judge_wait(const outside_connection *connection, bool gave_up, verdict *into)
{
    const outside *self = connection->watcher;
    const outside_try *oldest = rpc_map_first(&connection->tries);
    if (!oldest || !oldest->op->kind->masters || !self->timeout_ns)
        return;
    int64_t silence_ns = outside_now_ns(self) - connection->heard_ns;
    int64_t limit_ns = 2 * self->timeout_ns + SLACK_NS;
    verdict_finding *finding = &into->findings[RULE_TIMEOUT];
    if (silence_ns > limit_ns)
        finding_add(finding, VERDICT_FAILED, oldest->op->op_id,
                    "%s waited through %s of silence; Hadoop's client gives up after %s here, and "
                    "the limit is %s: %s",
                    oldest->op->kind->method, DURATION(silence_ns), DURATION(self->timeout_ns),
                    DURATION(limit_ns), describe_try(self, &oldest->facts));
    else if (gave_up && !self->command_ended && silence_ns >= self->timeout_ns / 2)
        finding_pass(finding);
}

/* A closed port sees nothing, and a command can fail before it connects anywhere. */
static void judge_refusal(const outside *self, const master_view *view, verdict_finding *finding)
{
    if (!self->command_failed || !view->active || !view->refusing ||
        view->reached_ns >= view->active_since_ns || (self->settled.calls && !view->was_called))
        return;
    bool is_sure = self->command_is_known_good && !self->settled.calls;
    finding_add(finding, is_sure ? VERDICT_FAILED : VERDICT_INCONCLUSIVE, 0,
                "%s refused connections, and the command failed without reaching %s, which was "
                "active; %s",
                view->refusing->host.name, view->active->host.name,
                is_sure ? "it passes on a healthy cluster"
                        : "it may have failed for another reason");
}

void outside_command_ended(outside *self, bool failed, bool is_known_good)
{
    self->command_ended = true;
    self->command_failed = failed;
    self->command_is_known_good = is_known_good;
}

verdict outside_verdict(outside *self)
{
    masters_look(self);
    verdict given = self->settled;
    const outside_op *op;
    TAILQ_FOREACH(op, &self->resting, link)
        rules_judge_op(self, op, &given);
    const outside_connection *connection;
    LIST_FOREACH(connection, &self->connections, link) {
        rules_judge_wait(connection, false, &given);
        for (const outside_try *waiting = rpc_map_first(&connection->tries); waiting;
             waiting = rpc_map_next(waiting))
            if (waiting->n == waiting->op->tries)
                rules_judge_op(self, waiting->op, &given);
    }
    for (size_t i = 0; i < RPC_COUNT(self->masters); i++)
        judge_refusal(self, &self->masters[i], &given.findings[RULE_FAILOVER]);
    return given;
}
