/* The writes whose callers may still be waiting, and which masters hold each one. A master's
 * history is a hash chained over every write that it has run or replayed, so it holds a write only
 * if it also holds all that came before. */
#ifndef NODES_INVARIANTS_LEDGER_H
#define NODES_INVARIANTS_LEDGER_H

#include "nodes/invariants/invariants.h"
#include "rpc/call_index.h"

#define LEDGER_EVENTS                                                                              \
    (EVENT_WRITE_RAN | EVENT_WRITE_REPLAYED | EVENT_IMAGE_SAVED | EVENT_IMAGE_LOADED |             \
     EVENT_NODE_DIED | EVENT_OP_ENDED)

typedef struct ledger_write {
    int32_t call_id;
    int32_t retry_count;
    const char *method;
    const node *master;
    int64_t ran_ns;
    int64_t op_id, op_call; /* 0 if no op was waiting for it */
    int64_t position;       /* in the log, from 1 */
    uint64_t history;       /* of its master, just after it */
    int64_t first_image;    /* the position of the first image that has it, or 0 */
    uint64_t holders, past_holders;
    int64_t noted_ns; /* these two are for the invariant's own use */
    const node *noted;
} ledger_write;

/* A zeroed ledger is empty. */
typedef struct ledger {
    const node_group *masters; /* the first group to run a write; others are not followed */
    uint64_t histories[JUDGED_MASTERS];
    int64_t furthest_position;            /* of any write that was ever entered */
    struct ledger_entry *first_unindexed; /* from it on, `by_call`'s are not yet in `by_history` */
    rpc_call_index by_call;
    rpc_map by_op, by_history, images;
    ledger_write kept; /* a copy put here is kept up to date too */
} ledger;

/* Pass it all of LEDGER_EVENTS. False if the event is not about a master that it follows. */
bool ledger_follow(ledger *self, invariant_watch *watch, const node_event *event);
/* Enters a write that it has just followed. NULL unless that succeeded and changed something. */
ledger_write *ledger_add(ledger *self, invariant_watch *watch, const node_event *ran);
/* The write that an earlier or the same try of this call made, or NULL. */
ledger_write *ledger_find(const ledger *self, const node_event *event);
/* The same, but only if `answered` acknowledges that very write. */
ledger_write *ledger_find_acknowledged(const ledger *self, const node_event *answered);
void ledger_remove(ledger *self, ledger_write *write);
/* "rename (call id 7, op 3), which nn1 ran at 1.000000s", in scratch memory. */
const char *ledger_describe(const invariant_watch *watch, const ledger_write *write);
/* Cites its op and its run in the proof of a violation. */
void ledger_cite(invariant_watch *watch, const ledger_write *write);

#endif
