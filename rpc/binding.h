/* A protocol's table joined to its descriptors, with each method header encoded once per loop. */
#ifndef RPC_BINDING_H
#define RPC_BINDING_H

#include "rpc/loop.h"
#include "rpc/protocol.h"

typedef struct rpc_stub {
    const rpc_protocol *protocol;
    const rpc_method *method; /* NULL if the table has no row for it */
    const ProtobufCMethodDescriptor *types;
    rpc_bytes header;
} rpc_stub;

typedef struct rpc_binding {
    struct rpc_binding *next;
    const rpc_protocol *protocol;
    rpc_stub stubs[]; /* in the descriptor's order */
} rpc_binding;

/* The loop owns the binding. */
const rpc_binding *rpc_bind(rpc_loop *loop, const rpc_protocol *protocol);
/* NULL if the protocol has no such method. */
const rpc_stub *rpc_binding_find(const rpc_binding *binding, const char *method);

#endif
