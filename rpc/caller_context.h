/* Hadoop's CallerContext: a label that travels with a call and says on whose behalf it is made,
 * such as a query or a job. Nothing vouches for it. */
#ifndef RPC_CALLER_CONTEXT_H
#define RPC_CALLER_CONTEXT_H

#include "rpc/arena.h"

/* Its pointers are borrowed. One with no text is not sent. */
typedef struct rpc_caller_context {
    const char *text;
    rpc_bytes signature; /* may be empty */
} rpc_caller_context;

/* As the NameNode's audit log shows it, in `arena`: the text with control characters escaped, cut
 * to `max_bytes`, and then ":SIGNATURE" unless that is longer than `max_signature_bytes`. */
const char *rpc_caller_context_show(rpc_arena *arena, const rpc_caller_context *caller,
                                    size_t max_bytes, size_t max_signature_bytes);

#endif
