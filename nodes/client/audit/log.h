/* An audit log as a workload. It is read twice, and never held: once when the scenario loads, to
 * learn what the replay needs, and once as the replay goes. Both readings judge a line alike. */
#ifndef NODES_CLIENT_AUDIT_LOG_H
#define NODES_CLIENT_AUDIT_LOG_H

#include "nodes/client/audit/commands.h"
#include "nodes/client/audit/fit.h"
#include "rpc/map.h"
#include "rpc/problem.h"

typedef enum audit_verdict {
    AUDIT_REPLAYED,
    AUDIT_MALFORMED,
    AUDIT_DENIED,
    AUDIT_UNSUPPORTED,
    AUDIT_ODD_PATH,
    AUDIT_CONTRADICTORY,
    AUDIT_TOO_LATE,
    AUDIT_VERDICT_COUNT
} audit_verdict;

typedef struct audit_count {
    rpc_map_entry entry;
    uint64_t lines;
    char name[];
} audit_count;

typedef struct audit_tally {
    uint64_t lines, first_line;
    rpc_map commands; /* of audit_counts, as they first appeared; past a limit, none are added */
} audit_tally;

struct audit_log {
    const char *path;
    int64_t speed_ppm;

    /* What audit_survey finds. */
    uint64_t checksum; /* of the lines, whatever their endings and compression */
    uint64_t stamp;    /* see line_reader_stamp */
    audit_tally tallies[AUDIT_VERDICT_COUNT]; /* blank lines are in none */
    uint64_t clock_resets;
    uint64_t used_commands; /* bit i: audit_commands[i] is replayed */
    rpc_map users;          /* of audit_counts, for the replayed lines */
    rpc_buffer image;       /* of fit_paths */
};

/* Reads the log as `line` would replay it. What it adds to `log` is on `heap`. */
bool audit_survey(audit_log *log, const workload_line *line, rpc_heap *heap, rpc_problem *problem);

typedef struct audit_entry {
    audit_record record;
    const audit_command *command;
    int64_t due_ns;
    /* The length of the part of its source that it makes, removes or holds a lease on; or 0. */
    size_t changed_bytes;
} audit_entry;

typedef struct audit_stream audit_stream;

/* These borrow `line` and `problem`. NULL if the file cannot be read or has changed since the
 * survey. A sweep of `heap` does not close it. */
audit_stream *audit_open(const workload_line *line, rpc_heap *heap, rpc_problem *problem);
void audit_close(audit_stream *self);
/* The next line to replay, lent until the next call. NULL at the end, and on a problem. */
const audit_entry *audit_next(audit_stream *self);
bool audit_failed(const audit_stream *self);

#endif
