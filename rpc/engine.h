/* All that differs between Hadoop's RPC kinds: how a call names its method, and how its request
 * and response are encoded. The rest of the client and the server serves every kind alike. */
#ifndef RPC_ENGINE_H
#define RPC_ENGINE_H

#include "proto/ipc.pb-c.h"
#include "rpc/binding.h"

#define RPC_UNENCODABLE SIZE_MAX

struct server_connection;
struct call_target;

typedef struct rpc_engine {
    Ipc__RpcKind kind;
    bool delimits; /* a varint length goes before each header, request and response */

    bool (*declares)(const rpc_protocol *protocol, const char *method);
    size_t (*count_stubs)(const rpc_protocol *protocol);
    void (*fill_stubs)(rpc_loop *loop, rpc_binding *binding);
    const rpc_stub *(*find_stub)(const rpc_binding *binding, const char *method);
    /* Hadoop's ProtocolSignature.getFingerprint. */
    int32_t (*hash_method)(const rpc_binding *binding, const rpc_stub *stub);

    /* Both return the size, or RPC_UNENCODABLE. With no `room` they only measure. */
    size_t (*pack_request)(const rpc_stub *stub, const void *request, uint8_t *room);
    size_t (*pack_response)(const rpc_stub *stub, const void *response, uint8_t *room);
    const void *(*empty_response)(rpc_arena *arena, const rpc_stub *stub);
    /* Both give NULL for bytes that are not the method's. */
    const void *(*unpack_request)(rpc_arena *arena, const rpc_stub *stub, rpc_bytes encoded);
    const void *(*unpack_response)(rpc_arena *arena, const rpc_stub *stub, rpc_bytes encoded);
    const char *unpack_exception;

    /* Reads what follows a call's RPC header. False if the call gets no reply at all. */
    bool (*resolve)(struct server_connection *connection, rpc_bytes frame,
                    struct call_target *target);
} rpc_engine;

extern const rpc_engine rpc_built_in_engine, rpc_writable_engine, rpc_protobuf_engine;

enum {
    RPC_KIND_COUNT = 3
};
/* By Ipc__RpcKind. */
extern const rpc_engine *const rpc_engines[RPC_KIND_COUNT];

/* "RPC_WRITABLE" and so on. */
const char *rpc_engine_name(const rpc_engine *engine);

/* For a call of `method` of `callee` on a connection of `protocol`. The loop owns its header. */
rpc_stub rpc_protobuf_stub(rpc_loop *loop, const rpc_protocol *protocol, const rpc_protocol *callee,
                           const rpc_method *method);

#endif
