/* Lets faults stop a server's call at three stages and decide its fate. */
#ifndef RPC_INTERCEPTOR_H
#define RPC_INTERCEPTOR_H

#include "rpc/server.h"

typedef enum rpc_stage {
    RPC_STAGE_RECEIVED,  /* read, and not yet queued */
    RPC_STAGE_COMMITTED, /* it succeeded and is durable, and is not yet answered */
    RPC_STAGE_REPLIED,
} rpc_stage;

typedef struct rpc_interceptor rpc_interceptor;
struct rpc_interceptor {
    /* `*note` starts as NULL; a block put there, from the host's heap, is freed with the call. The
     * later stages are offered only for calls with a note. Returning true takes the call: unless
     * its host dies first, end it with one of the functions below, or rpc_throw once received. */
    bool (*intercept)(rpc_interceptor *self, rpc_host *host, rpc_incoming *call, rpc_stage stage,
                      void **note);
    /* Whether a call with this note would be taken at `stage`. */
    bool (*awaits)(const void *note, rpc_stage stage);
};

/* Offers the call at the same stage again, after `delay_ns` of its host's time. */
void rpc_incoming_continue(rpc_incoming *call, int64_t delay_ns);
/* It is never answered, and holds no handler. */
void rpc_incoming_forget(rpc_incoming *call);
/* Closes its connection without an answer. */
void rpc_incoming_disconnect(rpc_incoming *call);

#endif
