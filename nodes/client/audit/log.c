#include "nodes/client/audit/log.h"

#include <string.h>
#include <xxhash.h>

#include "nodes/client/audit/reader.h"

enum {
    /* Handlers log a little out of order. A longer step back is a clock that was set. */
    MOST_DISORDER_MS = 60000,
    MOST_COUNTED_COMMANDS = 100,
};

struct audit_stream {
    const workload_line *line;
    line_reader *reader;
    audit_fit *fit;
    bool has_time;
    int64_t latest_ms;  /* by the log's clock */
    int64_t elapsed_ms; /* from the first record until then */
    uint64_t clock_resets;
    audit_entry entry;
};

static audit_stream *open_stream(const workload_line *line, rpc_buffer *image, rpc_heap *heap,
                                 rpc_problem *problem)
{
    line_reader *reader = line_reader_open(heap, line->log->path, problem);
    if (!reader)
        return NULL;
    audit_stream stream = {.line = line, .reader = reader, .fit = fit_create(heap, image)};
    return rpc_copy(heap, &stream, sizeof stream);
}

void audit_close(audit_stream *self)
{
    line_reader_close(self->reader);
    fit_destroy(self->fit);
    rpc_free(self);
}

/* The log's order is kept, so a line that is stamped early falls due with the one before it. */
static int64_t due_ns(audit_stream *self, int64_t time_ms)
{
    bool was_reset = self->has_time && time_ms < self->latest_ms - MOST_DISORDER_MS;
    self->clock_resets += was_reset;
    if (!self->has_time || was_reset)
        self->latest_ms = time_ms;
    self->has_time = true;
    self->elapsed_ms = RPC_MIN(self->elapsed_ms + RPC_MAX(time_ms - self->latest_ms, 0), RPC_NEVER);
    self->latest_ms = RPC_MAX(self->latest_ms, time_ms);
    __extension__ __int128 after_ns =
        (__int128)self->elapsed_ms * RPC_MS * RPC_PPM / self->line->log->speed_ppm;
    return self->line->from_ns + (int64_t)RPC_MIN(after_ns, RPC_NEVER);
}

static bool fits(audit_fit *fit, audit_entry *entry)
{
    const audit_record *record = &entry->record;
    const char *path = record->source;
    size_t *changed = &entry->changed_bytes;
    *changed = 0;
    switch (entry->command->effect) {
    case AUDIT_LOOKS_UP:
        return fit_look_up(fit, path);
    case AUDIT_NEEDS_PATH:
        return fit_need(fit, path, FIT_EITHER);
    case AUDIT_NEEDS_FILE:
        return fit_need(fit, path, FIT_FILE);
    case AUDIT_REOPENS:
        *changed = strlen(path);
        return fit_need(fit, path, FIT_FILE);
    case AUDIT_MAKES_DIRECTORY:
        return fit_make(fit, path, FIT_DIRECTORY, changed);
    case AUDIT_MAKES_FILE:
        if (!fit_make(fit, path, FIT_FILE, changed))
            return false;
        *changed = *changed ? *changed : strlen(path);
        return true;
    case AUDIT_DELETES:
        *changed = strlen(path);
        return fit_delete(fit, path);
    case AUDIT_RENAMES:
        break;
    }
    *changed = strlen(path);
    return fit_rename(fit, path, record->destination,
                      !record->has_options ? FIT_INTO_DIRECTORY
                      : record->overwrites ? FIT_OVERWRITING
                                           : FIT_TO_FREE_NAME);
}

static audit_verdict judge(audit_stream *self, char *text)
{
    audit_entry *entry = &self->entry;
    audit_record *record = &entry->record;
    if (!audit_parse_line(text, record))
        return AUDIT_MALFORMED;
    entry->due_ns = due_ns(self, record->time_ms);
    if (entry->due_ns >= self->line->until_ns)
        return AUDIT_TOO_LATE;
    if (!record->allowed)
        return AUDIT_DENIED;
    entry->command = audit_command_of(record);
    if (!entry->command)
        return AUDIT_UNSUPPORTED;
    if (!fit_tidy_path(record->source, entry->command->effect == AUDIT_LOOKS_UP) ||
        (entry->command->effect == AUDIT_RENAMES && !fit_tidy_path(record->destination, false)))
        return AUDIT_ODD_PATH;
    return fits(self->fit, entry) ? AUDIT_REPLAYED : AUDIT_CONTRADICTORY;
}

static void count_name(rpc_map *counts, rpc_heap *heap, const char *name, size_t most_names)
{
    size_t length = strlen(name);
    audit_count *count = rpc_map_find(counts, name, length);
    if (!count && rpc_map_count(counts) < most_names) {
        count = rpc_alloc(heap, sizeof *count + length + 1);
        rpc_map_add(counts, heap, count, memcpy(count->name, name, length + 1), length);
    }
    if (count)
        count->lines++;
}

static void survey_line(audit_log *log, audit_stream *stream, rpc_heap *heap, char *text,
                        uint64_t number)
{
    log->checksum = XXH3_64bits_withSeed(text, strlen(text), log->checksum);
    audit_verdict verdict = judge(stream, text);
    const audit_entry *entry = &stream->entry;
    audit_tally *tally = &log->tallies[verdict];
    if (!tally->lines++)
        tally->first_line = number;
    if (verdict == AUDIT_REPLAYED) {
        log->used_commands |= UINT64_C(1) << (entry->command - audit_commands);
        count_name(&log->users, heap, entry->record.user, SIZE_MAX);
    } else if (verdict != AUDIT_MALFORMED && verdict != AUDIT_TOO_LATE) {
        count_name(&tally->commands, heap, entry->record.command, MOST_COUNTED_COMMANDS);
    }
}

bool audit_survey(audit_log *log, const workload_line *line, rpc_heap *heap, rpc_problem *problem)
{
    audit_stream *stream = open_stream(line, &log->image, heap, problem);
    if (!stream)
        return false;
    uint64_t number = 1;
    for (char *text; (text = line_reader_next(stream->reader)); number++)
        if (text[strspn(text, " \t")])
            survey_line(log, stream, heap, text, number);
    log->stamp = line_reader_stamp(stream->reader);
    log->clock_resets = stream->clock_resets;
    bool failed = audit_failed(stream), has_record = stream->has_time;
    audit_close(stream);
    if (failed || has_record)
        return !failed;
    return rpc_fail(problem, RPC_EXIT_INPUT,
                    "%s:%llu: no line is an audit record, such as `2024-05-17 09:30:00,125 INFO "
                    "FSNamesystem.audit: allowed=true ugi=alice (auth:SIMPLE) ip=/10.0.0.7 "
                    "cmd=open src=/a dst=null perm=null`, in UTF-8",
                    log->path,
                    (unsigned long long)RPC_MAX(log->tallies[AUDIT_MALFORMED].first_line, 1));
}

audit_stream *audit_open(const workload_line *line, rpc_heap *heap, rpc_problem *problem)
{
    audit_stream *self = open_stream(line, NULL, heap, problem);
    if (!self || line_reader_stamp(self->reader) == line->log->stamp)
        return self;
    audit_close(self);
    rpc_fail(problem, RPC_EXIT_INPUT,
             "%s: the audit log has changed since the scenario was loaded; replay a copy of a log "
             "that is still being written",
             line->log->path);
    return NULL;
}

const audit_entry *audit_next(audit_stream *self)
{
    for (char *text; (text = line_reader_next(self->reader));) {
        audit_verdict verdict = judge(self, text);
        if (verdict == AUDIT_REPLAYED || verdict == AUDIT_TOO_LATE)
            return verdict == AUDIT_REPLAYED ? &self->entry : NULL;
    }
    return NULL;
}

bool audit_failed(const audit_stream *self)
{
    return line_reader_failed(self->reader);
}
