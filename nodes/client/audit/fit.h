/* Works out what HDFS must hold at the start for a log's operations to succeed in their order.
 *
 * It follows the namespace through the log. A name that the log has not yet settled is taken to
 * have been there from the start if an operation needs it, and to be free otherwise. Each function
 * takes tidy paths, and is false if the operation contradicts the ones before it. */
#ifndef NODES_CLIENT_AUDIT_FIT_H
#define NODES_CLIENT_AUDIT_FIT_H

#include "rpc/heap.h"

typedef struct audit_fit audit_fit;

typedef enum fit_kind {
    FIT_EITHER,
    FIT_FILE,
    FIT_DIRECTORY,
} fit_kind;

typedef struct fit_path {
    const char *path;
    bool is_file;
} fit_path;

/* Unless `image` is NULL, the fit_paths needed at the start are added to it, on `heap`. */
audit_fit *fit_create(rpc_heap *heap, rpc_buffer *image);
void fit_destroy(audit_fit *self);

/* Drops doubled and final slashes. False for a path that HDFS would not create, except that one
 * that is only looked up may be among snapshots. */
bool fit_tidy_path(char *path, bool is_looked_up);

/* For an operation that succeeds whether or not the path exists. */
bool fit_look_up(audit_fit *self, const char *path);
bool fit_need(audit_fit *self, const char *path, fit_kind kind);
/* `made_bytes` is the length of the shortest part of the path that may be new, or 0 if none is. */
bool fit_make(audit_fit *self, const char *path, fit_kind kind, size_t *made_bytes);
bool fit_delete(audit_fit *self, const char *path);

typedef enum fit_move {
    FIT_INTO_DIRECTORY, /* if the destination is one, as `rename` does */
    FIT_TO_FREE_NAME,
    FIT_OVERWRITING,
} fit_move;

bool fit_rename(audit_fit *self, const char *source, const char *destination, fit_move how);

#endif
