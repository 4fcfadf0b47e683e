/* Protocols of the Writable and built-in kinds. A list of signatures stands where a protobuf
 * protocol has its .proto file; servers, proxies and handlers are the same.
 *
 * A request is an array of rpc_value, one for each parameter, and a response is one rpc_value. */
#ifndef RPC_WRITABLE_PROTOCOL_H
#define RPC_WRITABLE_PROTOCOL_H

#include "rpc/protocol.h"
#include "rpc/writable.h"

enum {
    RPC_MAX_PARAMETERS = 16
};

typedef struct rpc_signature {
    const char *name; /* as in the protocol's table */
    const char *result;
    const char *parameters[RPC_MAX_PARAMETERS];
    const char *java_name; /* for an overloaded method, whose rows need names of their own */
} rpc_signature;

/* The `service` of such a protocol is one of these. The built-in kind is what Client.call and
 * Server.call use: one method, from one Writable to another. No name travels with its calls, so a
 * server has at most one protocol of that kind. */
extern const ProtobufCServiceDescriptor rpc_writable_kind, rpc_built_in_kind;

/* Pass on `&it.protocol`, never a copy of that field. Everything is borrowed for the loop's life.
 *
 * Every Writable protocol also has VersionedProtocol's getProtocolVersion and
 * getProtocolSignature, which the server answers itself. */
typedef struct rpc_writable_protocol {
    rpc_protocol protocol;
    const rpc_signature *signatures;
    size_t signature_count;
    const rpc_java_class *const *classes; /* its own enums and Writables, or NULL */
} rpc_writable_protocol;

#endif
