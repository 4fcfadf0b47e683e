/* A protocol's table joined to its descriptors, with each method header encoded once per loop. */
#ifndef RPC_BINDING_H
#define RPC_BINDING_H

#include "rpc/loop.h"
#include "rpc/protocol.h"

typedef struct rpc_stub {
    const rpc_protocol *protocol;
    const rpc_method *method;               /* NULL if the table has no row for it */
    const struct rpc_engine *engine;        /* rpc/engine.h */
    const ProtobufCMethodDescriptor *types; /* for protobuf */
    const struct rpc_signature *signature;  /* for the other kinds */
    rpc_bytes header;
} rpc_stub;

typedef struct rpc_binding {
    struct rpc_binding *next;
    const rpc_protocol *protocol;
    const struct rpc_engine *engine;
    const struct rpc_java_names *java_names; /* or NULL */
    rpc_stub get_signature;                  /* RPC_GET_SIGNATURE */
    size_t stub_count;
    rpc_stub stubs[];
} rpc_binding;

/* Whether its .proto file, or its list of signatures, has the method. Each row of its table must.
 */
bool rpc_protocol_declares(const rpc_protocol *protocol, const char *method);
/* The loop owns the binding. */
const rpc_binding *rpc_bind(rpc_loop *loop, const rpc_protocol *protocol);
/* NULL if the protocol has no such method. */
const rpc_stub *rpc_binding_find(const rpc_binding *binding, const char *method);

#endif
