/* A client's replay of an audit log. */
#ifndef NODES_CLIENT_AUDIT_REPLAY_H
#define NODES_CLIENT_AUDIT_REPLAY_H

#include "nodes/node.h"

#define MARK_AUDIT_MALFORMED "audit_malformed"
#define MARK_AUDIT_DENIED "audit_denied"
#define MARK_AUDIT_UNSUPPORTED "audit_unsupported"
#define MARK_AUDIT_ODD_PATH "audit_odd_path"
#define MARK_AUDIT_CONTRADICTORY "audit_contradictory"
#define MARK_AUDIT_TOO_LATE "audit_too_late"
#define AUDIT_MARKS                                                                                \
    MARK_AUDIT_MALFORMED, MARK_AUDIT_DENIED, MARK_AUDIT_UNSUPPORTED, MARK_AUDIT_ODD_PATH,          \
        MARK_AUDIT_CONTRADICTORY, MARK_AUDIT_TOO_LATE

typedef struct audit_replay audit_replay;

/* On the node's host. If the log cannot be read, the run stops. */
audit_replay *audit_replay_start(node *client, const workload_line *line);
/* Reports the ops that fell due and were never read, and closes the log. It must come before a
 * crash, and before audit_replay_destroy. */
void audit_replay_end(audit_replay *self, bool is_crashing);
void audit_replay_destroy(void *replay);

void audit_list_paths(const audit_log *log, node_path_visitor *visit, void *context);
/* notes.c: tells the run how many lines are replayed, and why the others are not. */
void audit_note_survey(node *self, const audit_log *log);

#endif
