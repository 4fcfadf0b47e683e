/* Hadoop knows a method by a hash of its Java declaration, and so by the names of Java classes that
 * a .proto file does not hold. */
#ifndef RPC_JAVA_NAMES_H
#define RPC_JAVA_NAMES_H

#include "rpc/binding.h"

/* Classes as Class.getName() gives them. One that has no dot gets the `prefix`. */
typedef struct rpc_java_method {
    const char *name;
    const char *prefix, *request, *response; /* NULL for the usual one */
} rpc_java_method;

/* Usually method `rename` takes PREFIX + RenameRequestProto and gives RenameResponseProto. */
typedef struct rpc_java_names {
    const char *protocol; /* its name on the wire */
    const char *interface;
    const char *prefix;             /* "org.example.JobProtos$" */
    const rpc_java_method *unusual; /* ends with a zeroed row; or NULL */
} rpc_java_names;

/* For a protobuf protocol of your own that has Java peers. `names` is borrowed for the loop's life.
 * Without them, hashes use the names in the .proto file, and agree only among C programs. */
void rpc_name_in_java(rpc_loop *loop, const rpc_protocol *protocol, const rpc_java_names *names);
/* NULL unless it is one of Hadoop's protocols. */
const rpc_java_names *rpc_hadoop_java_names(const char *protocol);
const char *rpc_java_interface(const rpc_binding *binding);

/* ProtocolSignature's two fingerprints, for names in ASCII. The second sorts `method_hashes`. */
int32_t rpc_hash_java_method(const char *name, const char *result, const char *const *parameters,
                             size_t parameter_count);
int32_t rpc_hash_java_interface(int32_t *method_hashes, size_t count);

int32_t rpc_hash_protobuf_method(const rpc_binding *binding, const rpc_stub *stub);
/* Of the methods that have a handler, in `arena`. */
int32_t *rpc_hash_served_methods(rpc_arena *arena, const rpc_binding *binding, size_t *count);

#endif
