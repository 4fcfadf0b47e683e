#include <inttypes.h>
#include <string.h>

#include "nodes/client/audit/log.h"
#include "nodes/client/audit/replay.h"

static const struct {
    const char *mark, *reason;
} skips[AUDIT_VERDICT_COUNT] = {
    [AUDIT_MALFORMED] = {MARK_AUDIT_MALFORMED, "not an audit record"},
    [AUDIT_DENIED] = {MARK_AUDIT_DENIED, "allowed=false"},
    [AUDIT_UNSUPPORTED] = {MARK_AUDIT_UNSUPPORTED, "unsupported command"},
    [AUDIT_ODD_PATH] = {MARK_AUDIT_ODD_PATH, "snapshot, reserved or invalid path"},
    [AUDIT_CONTRADICTORY] = {MARK_AUDIT_CONTRADICTORY, "contradicts earlier lines"},
    [AUDIT_TOO_LATE] = {MARK_AUDIT_TOO_LATE, "due after the end"},
};

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void note_skipped(node *self, const audit_tally *tally, const char *reason)
{
    const char *commands = "";
    for (const audit_count *each = rpc_map_first(&tally->commands); each; each = rpc_map_next(each))
        commands = rpc_arena_format(rpc_scratch(&self->host), "%s%s%s %" PRIu64, commands,
                                    *commands ? ", " : ": ", each->name, each->lines);
    node_note(self, "skips %" PRIu64 " line%s (%s; first at line %" PRIu64 ")%s", tally->lines,
              plural(tally->lines), reason, tally->first_line, commands);
}

void audit_note_survey(node *self, const audit_log *log)
{
    uint64_t lines = 0;
    for (audit_verdict verdict = 0; verdict < AUDIT_VERDICT_COUNT; verdict++)
        lines += log->tallies[verdict].lines;
    size_t users = rpc_map_count(&log->users);
    node_note(self, "replays %" PRIu64 " of the %" PRIu64 " line%s of %s, as %zu user%s",
              log->tallies[AUDIT_REPLAYED].lines, lines, plural(lines), basename(log->path), users,
              plural(users));
    for (audit_verdict verdict = AUDIT_REPLAYED + 1; verdict < AUDIT_VERDICT_COUNT; verdict++) {
        const audit_tally *tally = &log->tallies[verdict];
        if (tally->lines)
            note_skipped(self, tally, skips[verdict].reason);
        for (uint64_t i = 0; i < tally->lines; i++)
            rpc_mark(&self->host, skips[verdict].mark);
    }
    if (log->clock_resets)
        node_note(self,
                  "carries on without a pause at %" PRIu64
                  " place%s where the log's clock goes back",
                  log->clock_resets, plural(log->clock_resets));
}
