/* The plain sentences that open a report: what failed, what broke, how long ops waited, and why. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "reports/run/story.h"

#define MAX_CHECKS 3
#define MAX_TAKEOVERS 2
#define MAX_FAULTS 2

void story_say(story *run, sheet_tone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = rpc_vformat(&run->heap, format, arguments);
    va_end(arguments);
    SHEET_ADD(&run->findings, &run->heap, tone, CELL_TEXT(text));
}

static void tell_checks(story *run)
{
    int64_t count = 0;
    sqlite3_stmt *row = story_query(run, "SELECT name, measured FROM file.checks "
                                         "WHERE run_id = ?1 AND NOT passed ORDER BY seq");
    while (store_step(run->results, row)) {
        if (++count > MAX_CHECKS)
            continue;
        const char *measured = story_column(run, row, 1);
        bool is_figure = isdigit((unsigned char)*measured);
        story_say(run, TONE_BAD, "The check \"%s\" failed%s%s.", story_column(run, row, 0),
                  is_figure   ? "; it measured "
                  : *measured ? ": "
                              : "",
                  measured);
    }
    if (count > MAX_CHECKS)
        story_say(run, TONE_BAD, "%s failed.",
                  text_amount(&run->heap, count - MAX_CHECKS, "more check"));
}

/* "nn1 froze at 30.0 s" */
static const char *fault_clause(story *run, const story_fault *fault)
{
    static const char *const verbs[][2] = {{"crash", "crashed"},
                                           {"pause", "froze"},
                                           {"poweroff", "lost power"},
                                           {"slow", "slowed down"},
                                           {"hang", "hung a call"},
                                           {"drop-reply", "lost a reply"},
                                           {"standby", "was told to stand by"},
                                           {"failover", "was told to fail over"}};
    const char *at = text_duration(&run->heap, fault->start_us);
    for (size_t i = 0; i < RPC_COUNT(verbs); i++)
        if (strcmp(fault->action, verbs[i][0]) == 0)
            return rpc_format(&run->heap, "%s %s at %s", fault->target, verbs[i][1], at);
    return rpc_format(&run->heap, "The fault \"%s\" struck at %s", fault->label, at);
}

/* When a node last noted something like `pattern` of the old active, from `since_us` to the
 * takeover; or 0. */
static int64_t noted_us(story *run, const story_takeover *takeover, int64_t since_us,
                        const char *pattern)
{
    sqlite3_stmt *row = story_query(
        run,
        "SELECT max(at_us) FROM file.events WHERE run_id = ?1 AND kind = 'note' "
        "AND at_us BETWEEN ?2 AND ?3 AND text LIKE ?4 AND instr(text || ' ', ' ' || ?5 || ' ')");
    sqlite3_bind_int64(row, 2, since_us);
    sqlite3_bind_int64(row, 3, takeover->at_us);
    sqlite3_bind_text(row, 4, pattern, -1, SQLITE_STATIC);
    sqlite3_bind_text(row, 5, takeover->earlier, -1, SQLITE_STATIC);
    return store_finish(run->results, row);
}

/* When a session first expired between the fault and the takeover, or 0. */
static int64_t session_expiry_us(story *run, const story_takeover *takeover)
{
    sqlite3_stmt *row =
        story_query(run, "SELECT min(at_us) FROM file.events WHERE run_id = ?1 "
                         "AND kind = 'session_expired' AND at_us BETWEEN ?2 AND ?3");
    sqlite3_bind_int64(row, 2, takeover->cause->start_us);
    sqlite3_bind_int64(row, 3, takeover->at_us);
    return store_finish(run->results, row);
}

static bool was_ordered(const story *run, const story_takeover *takeover)
{
    for (size_t i = 0; i < ARRAY_SIZE(run->faults, story_fault); i++) {
        const story_fault *fault = &ARRAY_ITEMS(run->faults, story_fault)[i];
        if (fault->start_us >= takeover->cause->start_us && fault->start_us <= takeover->at_us &&
            (strcmp(fault->action, "active") == 0 || strcmp(fault->action, "failover") == 0))
            return true;
    }
    return false;
}

static const char *cite_health_check(story *run, const char *group)
{
    return story_cite(run, group, "ha.health-monitor.rpc-timeout.ms", NULL);
}

/* What an election waited for, as sentences with a space before each. */
static const char *explain_election(story *run, const story_takeover *takeover)
{
    rpc_heap *heap = &run->heap;
    const char *group = takeover->group, *text = "";
    bool is_yarn = strcmp(story_role_of(run, group), "resourcemanager") == 0;
    if (!takeover->earlier || strcmp(takeover->earlier, takeover->node) == 0 ||
        !story_group_elects(run, group) || was_ordered(run, takeover) ||
        (!is_yarn && strcmp(story_role_of(run, group), "namenode") != 0))
        return text;

    const char *session = is_yarn ? "hadoop.zk.timeout-ms" : "ha.zookeeper.session-timeout.ms";
    int64_t began_us = takeover->cause->start_us,
            session_us = story_setting_us(run, group, session);
    int64_t found_us = noted_us(run, takeover, began_us, "found %");
    int64_t fenced_us = noted_us(run, takeover, began_us, "%fence%");
    if (noted_us(run, takeover, began_us, "found %(SocketTimeoutException)")) {
        text = rpc_format(heap, " The health check timed out after %s%s.",
                          text_duration(heap, found_us - began_us), cite_health_check(run, group));
    } else if (found_us) {
        text = rpc_format(heap, " The health check noticed after %s.",
                          text_duration(heap, found_us - began_us));
    } else if (session_us > 0 && takeover->at_us - began_us >= session_us / 2) {
        text = rpc_format(heap, " The election waited for %s's zk session to expire%s.",
                          takeover->earlier, story_cite(run, group, session, NULL));
        found_us = session_expiry_us(run, takeover);
        found_us = found_us ? found_us : began_us + session_us;
    }

    int64_t dumped_us = noted_us(run, takeover, began_us, "%thread dump%");
    if (found_us && dumped_us > found_us) {
        text = rpc_format(heap, "%s Its controller then waited %s for a thread dump%s.", text,
                          text_duration(heap, dumped_us - found_us),
                          story_cite(run, group, "dfs.ha.zkfc.nn.http.timeout.ms", NULL));
        found_us = dumped_us;
    }

    const char *graceful = "ha.failover-controller.graceful-fence.rpc-timeout.ms";
    int64_t graceful_us = story_setting_us(run, group, graceful);
    if (found_us && graceful_us > 0 && fenced_us - found_us >= graceful_us &&
        !noted_us(run, takeover, began_us, "could not fence %"))
        text = rpc_format(heap, "%s Deposing and fencing %s took about %s more%s.", text,
                          takeover->earlier, text_duration(heap, fenced_us - found_us),
                          story_cite(run, group,
                                     fenced_us - found_us < 2 * graceful_us
                                         ? graceful
                                         : "ipc.client.connect.timeout",
                                     NULL));
    return text;
}

/* A sentence with a space before it, if the new active first had to start after a fault. */
static const char *explain_start(story *run, const story_takeover *takeover)
{
    const story_fault *cause = takeover->cause;
    const story_master *master =
        rpc_map_find(&run->masters, takeover->node, strlen(takeover->node));
    if (!master || !cause->healed || strcmp(story_role_at(master, cause->end_us), "down") != 0)
        return "";
    const story_role *role = ARRAY_ITEMS(master->roles, story_role);
    while (role->from_us <= cause->end_us && role->from_us < takeover->at_us)
        role++;
    if (role->from_us <= cause->end_us)
        return "";
    return rpc_format(&run->heap, " %s took %s to start.", takeover->node,
                      text_duration(&run->heap, role->from_us - cause->end_us));
}

static const char *explain_without_fault(story *run, const story_takeover *takeover)
{
    if (noted_us(run, takeover, takeover->earlier_us, "found %(SocketTimeoutException)"))
        return rpc_format(&run->heap, ", after %s's health check timed out%s", takeover->earlier,
                          cite_health_check(run, takeover->group));
    return noted_us(run, takeover, takeover->earlier_us, "found %")
               ? rpc_format(&run->heap, ", after %s failed a health check", takeover->earlier)
               : "";
}

static int by_delay(const void *left, const void *right)
{
    const story_takeover *a = left, *b = right;
    int64_t a_us = a->cause ? a->at_us - a->cause->start_us : -1;
    int64_t b_us = b->cause ? b->at_us - b->cause->start_us : -1;
    if (a_us != b_us)
        return a_us < b_us ? 1 : -1;
    return (a->at_us > b->at_us) - (a->at_us < b->at_us);
}

static void tell_takeovers(story *run)
{
    rpc_heap *heap = &run->heap;
    size_t count = ARRAY_SIZE(run->takeovers, story_takeover);
    if (count == 0)
        return;
    story_takeover *told = rpc_copy(heap, run->takeovers.bytes, run->takeovers.size);
    const char *opening = "";
    if (count > MAX_TAKEOVERS) {
        qsort(told, count, sizeof *told, by_delay);
        opening = rpc_format(heap, "There were %zu takeovers. %s: ", count,
                             told->cause ? "The slowest" : "The first");
        count = 1;
    }
    for (const story_takeover *each = told; each < told + count; each++) {
        const char *at = text_duration(heap, each->at_us);
        if (each->cause)
            story_say(run, TONE_BAD, "%s%s; %s was active at %s, %s later.%s%s", opening,
                      fault_clause(run, each->cause), each->node, at,
                      text_duration(heap, each->at_us - each->cause->start_us),
                      explain_start(run, each), explain_election(run, each));
        else
            story_say(run, TONE_PLAIN, "%s%s became active at %s%s.", opening, each->node, at,
                      explain_without_fault(run, each));
    }
}

/* Whether a takeover's sentence has told of the fault, or it only ordered that takeover. */
static bool is_told(const story *run, const story_fault *fault)
{
    size_t count = ARRAY_SIZE(run->takeovers, story_takeover);
    for (size_t i = 0; i < count && count <= MAX_TAKEOVERS; i++)
        if (strcmp(fault->action, "active") == 0 &&
            strcmp(fault->target, ARRAY_ITEMS(run->takeovers, story_takeover)[i].node) == 0)
            return true;
    return fault->caused_takeover;
}

static void tell_other_faults(story *run)
{
    rpc_heap *heap = &run->heap;
    const char *text = "";
    int64_t count = 0;
    for (size_t i = 0; i < ARRAY_SIZE(run->faults, story_fault); i++) {
        const story_fault *fault = &ARRAY_ITEMS(run->faults, story_fault)[i];
        if (is_told(run, fault) || ++count > MAX_FAULTS)
            continue;
        int64_t length_us = fault->end_us - fault->start_us;
        text = rpc_format(heap, "%s%s%s%s.", text, *text ? " " : "", fault_clause(run, fault),
                          !fault->healed ? ", to the end of the run"
                          : length_us == 0
                              ? ""
                              : rpc_format(heap, ", for %s", text_duration(heap, length_us)));
    }
    if (count > MAX_FAULTS)
        text = rpc_format(heap, "%s %s followed.", text,
                          text_amount(heap, count - MAX_FAULTS, "more fault"));
    if (count > 0)
        story_say(run, TONE_BAD, "%s", text);
}

static void tell_deaths(story *run)
{
    const sheet *workers = &run->sheets[SHEET_WORKERS];
    for (size_t i = 0; i < ARRAY_SIZE(workers->rows, sheet_row); i++) {
        const sheet_cell *cells = ARRAY_ITEMS(workers->rows, sheet_row)[i].cells;
        const char *group = cells[0].text, *role = story_role_of(run, group);
        int64_t dead = cells[3].value, falsely = cells[4].value;
        const char *key = strcmp(role, "datanode") == 0 ? "dfs.namenode.heartbeat.recheck-interval"
                          : strcmp(role, "nodemanager") == 0
                              ? "yarn.nm.liveness-monitor.expiry-interval-ms"
                              : NULL;
        const char *name = text_clean(&run->heap, group);
        if (falsely > 0)
            story_say(run, TONE_BAD, "Workers of %s were declared dead while running, %s%s.", name,
                      text_amount(&run->heap, falsely, "time"), story_cite(run, group, key, NULL));
        else if (dead > 0)
            story_say(run, TONE_BAD, "%s of %s had been declared dead by the end%s.",
                      text_amount(&run->heap, dead, "worker"), name,
                      story_cite(run, group, key, NULL));
    }
}

static void tell_ops(story *run)
{
    rpc_heap *heap = &run->heap;
    const story_stats *all = &run->all;
    store_op_counts counts = all->counts;
    if (counts.count == 0) {
        if (!run->is_summary)
            story_say(run, TONE_PLAIN, "No op was recorded, so there is no latency to show.");
        return;
    }
    const char *outcome = counts.failed ? text_count(heap, counts.failed) : "none";
    outcome = rpc_format(heap, "%s failed", outcome);
    if (run->commonest_failure)
        outcome = rpc_format(heap, "%s (%s%s)", outcome, counts.failed > 1 ? "most often " : "",
                             run->commonest_failure);
    if (counts.pending)
        outcome =
            rpc_format(heap, "%s and %s never finished", outcome, text_count(heap, counts.pending));
    const char *slowest = "";
    for (size_t i = 0; i < ARRAY_SIZE(run->stats, story_stats); i++)
        if (ARRAY_ITEMS(run->stats, story_stats)[i].max_us == all->max_us)
            slowest = ARRAY_ITEMS(run->stats, story_stats)[i].op;
    story_say(run,
              counts.failed    ? TONE_BAD
              : counts.pending ? TONE_PLAIN
                               : TONE_GOOD,
              "Of %s, %s. The longest wait was %s, for %s; the median was %s.",
              text_amount(heap, counts.count, "op"), outcome, text_duration(heap, all->max_us),
              slowest, text_duration(heap, all->p50_us));
}

static void tell_refusals(story *run)
{
    int64_t count = story_total(run, "marks.backoff");
    sqlite3_stmt *row = story_query(run, "SELECT key FROM file.settings WHERE run_id = ?1 AND key "
                                         "LIKE 'ipc.%backoff.enable' AND NOT is_default LIMIT 1");
    const char *key = NULL;
    while (count > 0 && store_step(run->results, row))
        key = story_column(run, row, 0);
    if (count > 0)
        story_say(run, TONE_PLAIN, "A busy call queue turned away %s%s.",
                  text_amount(&run->heap, count, "call"),
                  story_cite(run, "", key, "ipc.server.handler.queue.size"));
}

static void tell_stale_reads(story *run)
{
    int64_t count = story_total(run, "reads.stale");
    if (count > 0)
        story_say(run, TONE_BAD, "%s missed a write that had already been acknowledged.",
                  text_amount(&run->heap, count, "read"));
}

static int64_t share_ppm(const story *run, op_part of)
{
    double total_us = 0;
    for (int part = 0; part < PART_COUNT; part++)
        total_us += (double)run->all.parts_us[part];
    return total_us > 0 ? (int64_t)((double)run->all.parts_us[of] / total_us * RPC_PPM) : 0;
}

static void tell_backlog(story *run)
{
    int64_t queue_ppm = share_ppm(run, PART_QUEUE), turn_ppm = share_ppm(run, PART_TURN);
    if (queue_ppm > RPC_PPM / 4)
        story_say(run, TONE_PLAIN, "Time in call queues was %s of all waiting.",
                  sheet_cell_text(&run->heap, CELL_SHARE(queue_ppm)));
    if (turn_ppm > RPC_PPM / 4)
        story_say(run, TONE_PLAIN,
                  "Ops that fell due meanwhile piled up behind their callers: %s of all waiting.",
                  sheet_cell_text(&run->heap, CELL_SHARE(turn_ppm)));
}

void story_find(story *run)
{
    tell_checks(run);
    if (!run->is_summary) {
        if (run->faults.size == 0)
            story_say(run, TONE_PLAIN, "No fault struck.");
        tell_takeovers(run);
        tell_other_faults(run);
        story_tell_outages(run);
    }
    tell_deaths(run);
    tell_ops(run);
    tell_stale_reads(run);
    story_tell_waits(run);
    tell_refusals(run);
    tell_backlog(run);
}
