/* A NameNode's side of the journal. An active writes batches of edits, one batch at a time, and
 * aborts if it cannot; a standby tails them and makes the checkpoints. */
#ifndef NODES_HDFS_NAMENODE_EDIT_LOG_H
#define NODES_HDFS_NAMENODE_EDIT_LOG_H

#include "nodes/hdfs/journal.h"

typedef struct edit_log edit_log;

typedef struct edit_log_ops {
    /* The two that read return false for bytes that make no sense. */
    bool (*replay)(void *context, const Journal__Edit *edit);
    bool (*load_image)(void *context, rpc_bytes image);
    /* `image` lives on the overflow heap of the host's scratch arena. */
    void (*save_image)(void *context, rpc_buffer *image);
    rpc_callback *advanced; /* edits from the journal have been applied, and their time spent */
} edit_log_ops;

/* It starts as the writer if the node starts active, and otherwise idle. */
edit_log *edit_log_create(node *self, const edit_log_ops *ops, void *context);
void edit_log_destroy(edit_log *log);

/* The last edit that the namespace holds, committed or not. */
uint64_t edit_log_txid(const edit_log *log);

/* That of the latest checkpoint that this NameNode has made, loaded or been told of. */
uint64_t edit_log_checkpoint_txid(const edit_log *log);

/* Changes of mode, one at a time. Each `done` gets the context given to edit_log_create. */

/* Reads all that the journal has, then calls `done` if it is not NULL, and goes on tailing. */
void edit_log_tail(edit_log *log, rpc_callback *done);
/* Takes a new epoch, which shuts out the last writer, and catches up. */
void edit_log_begin_writing(edit_log *log, rpc_callback *done);
/* Commits what is outstanding. */
void edit_log_end_writing(edit_log *log, rpc_callback *done);

/* For the writer. */
void edit_log_append(edit_log *log, const Journal__Edit *edit);
/* Ends the segment, and gives the first txid of the next. */
uint64_t edit_log_roll(edit_log *log);
/* Holds the call's answer until every edit so far is durable. */
void edit_log_sync(edit_log *log, rpc_incoming *call);

#endif
