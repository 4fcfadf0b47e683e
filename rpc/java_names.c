#include "rpc/java_names.h"

#include <ctype.h>
#include <stdlib.h>

#include "rpc/engine.h"
#include "rpc/exception.h"

#define CONTROLLER RPC_HADOOP "thirdparty.protobuf.RpcController"

/* Java's String.hashCode, going on from the hash of what came before. */
static uint32_t hash_more(uint32_t hash, const char *text)
{
    for (; *text; text++)
        hash = 31 * hash + (uint8_t)*text;
    return hash;
}

static uint32_t hash_head(uint32_t name_hash, uint32_t result_hash)
{
    return name_hash + 31 * result_hash;
}

static uint32_t hash_parameter(uint32_t hash, uint32_t parameter_hash)
{
    return (31 * hash) ^ parameter_hash;
}

int32_t rpc_hash_java_method(const char *name, const char *result, const char *const *parameters,
                             size_t parameter_count)
{
    uint32_t hash = hash_head(hash_more(0, name), hash_more(0, result));
    for (size_t i = 0; i < parameter_count; i++)
        hash = hash_parameter(hash, hash_more(0, parameters[i]));
    return (int32_t)hash;
}

static int compare_hashes(const void *a, const void *b)
{
    int32_t x = *(const int32_t *)a, y = *(const int32_t *)b;
    return (x > y) - (x < y);
}

int32_t rpc_hash_java_interface(int32_t *method_hashes, size_t count)
{
    qsort(method_hashes, count, sizeof *method_hashes, compare_hashes);
    uint32_t hash = 1;
    for (size_t i = 0; i < count; i++)
        hash = 31 * hash + (uint32_t)method_hashes[i];
    return (int32_t)hash;
}

static uint32_t hash_class(const char *prefix, const char *unusual, const char *method,
                           const char *suffix)
{
    uint32_t hash = unusual && strchr(unusual, '.') ? 0 : hash_more(0, prefix);
    if (unusual)
        return hash_more(hash, unusual);
    const char capital[] = {(char)toupper((unsigned char)method[0]), '\0'};
    return hash_more(hash_more(hash_more(hash, capital), method + 1), suffix);
}

int32_t rpc_hash_protobuf_method(const rpc_binding *binding, const rpc_stub *stub)
{
    const rpc_java_names *names = binding->java_names;
    const char *name = stub->method->name;
    if (!names)
        return rpc_hash_java_method(name, stub->types->output->name,
                                    (const char *[]){CONTROLLER, stub->types->input->name}, 2);
    rpc_java_method classes = {0};
    for (const rpc_java_method *row = names->unusual; row && row->name; row++)
        if (strcmp(row->name, name) == 0)
            classes = *row;
    const char *prefix = classes.prefix ? classes.prefix : names->prefix;
    /* protoc starts a Java method's name in lower case, whatever the .proto file has. */
    const char initial[] = {(char)tolower((unsigned char)name[0]), '\0'};
    uint32_t hash = hash_head(hash_more(hash_more(0, initial), name + 1),
                              hash_class(prefix, classes.response, name, "ResponseProto"));
    hash = hash_parameter(hash, hash_more(0, CONTROLLER));
    return (int32_t)hash_parameter(hash, hash_class(prefix, classes.request, name, "RequestProto"));
}

int32_t *rpc_hash_served_methods(rpc_arena *arena, const rpc_binding *binding, size_t *count)
{
    int32_t *hashes = rpc_arena_alloc(arena, binding->stub_count * sizeof *hashes);
    *count = 0;
    for (const rpc_stub *stub = binding->stubs; stub < binding->stubs + binding->stub_count; stub++)
        if (stub->method && stub->method->handler)
            hashes[(*count)++] = binding->engine->hash_method(binding, stub);
    return hashes;
}

const char *rpc_java_interface(const rpc_binding *binding)
{
    return binding->java_names ? binding->java_names->interface : binding->protocol->name;
}

void rpc_name_in_java(rpc_loop *loop, const rpc_protocol *protocol, const rpc_java_names *names)
{
    ((rpc_binding *)rpc_bind(loop, protocol))->java_names = names;
}
