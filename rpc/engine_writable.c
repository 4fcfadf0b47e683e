/* Hadoop's WritableRpcEngine, whose calls are Invocations and whose answers are ObjectWritables,
 * and the built-in kind, which is one bare Writable each way. */
#include <assert.h>

#include "rpc/engine.h"
#include "rpc/java_names.h"
#include "rpc/server_internal.h"
#include "rpc/writable_protocol.h"

#define VERSIONED_PROTOCOL RPC_HADOOP "ipc.VersionedProtocol"

enum {
    INVOCATION_VERSION = 2,
    JAVA_MAX_PARAMETERS = 255
};

static const rpc_writable_protocol *whole(const rpc_protocol *protocol)
{
    return RPC_OWNER(protocol, const rpc_writable_protocol, protocol);
}

static size_t count_parameters(const rpc_signature *signature)
{
    size_t count = 0;
    while (count < RPC_MAX_PARAMETERS && signature->parameters[count])
        count++;
    return count;
}

static const char *java_name(const rpc_signature *signature)
{
    return signature->java_name ? signature->java_name : signature->name;
}

static int32_t hash_signature(const rpc_signature *signature)
{
    return rpc_hash_java_method(java_name(signature), signature->result, signature->parameters,
                                count_parameters(signature));
}

static int32_t hash_method(const rpc_binding *binding, const rpc_stub *stub)
{
    (void)binding;
    return hash_signature(stub->signature);
}

static void get_protocol_version(void *context, rpc_incoming *call, const void *request)
{
    (void)context, (void)request;
    rpc_reply(call, &(rpc_value){.integer = (int64_t)call->method->stub->protocol->version});
}

/* A client that has the same methods is sent none. */
static void get_protocol_signature(void *context, rpc_incoming *call, const void *request)
{
    (void)context;
    const rpc_value *arguments = request;
    const rpc_protocol *protocol = call->method->stub->protocol;
    rpc_host *host = call->connection->server->host;
    rpc_value signature = {.integer = (int64_t)protocol->version};
    int32_t *hashes = rpc_hash_served_methods(rpc_scratch(host), rpc_bind(host->loop, protocol),
                                              &signature.count);
    if (rpc_hash_java_interface(hashes, signature.count) != arguments[2].integer)
        signature.data = hashes;
    rpc_reply(call, &signature);
}

static const rpc_method versioned_methods[] = {
    {.name = "getProtocolVersion", .handler = get_protocol_version, .marking = RPC_IDEMPOTENT},
    {.name = "getProtocolSignature", .handler = get_protocol_signature, .marking = RPC_IDEMPOTENT},
};

static const rpc_signature versioned_signatures[RPC_COUNT(versioned_methods)] = {
    {"getProtocolVersion", "long", {RPC_JAVA_STRING, "long"}, NULL},
    {"getProtocolSignature", RPC_PROTOCOL_SIGNATURE, {RPC_JAVA_STRING, "long", "int"}, NULL},
};

static size_t count_stubs(const rpc_protocol *protocol)
{
    return protocol->method_count + RPC_COUNT(versioned_methods);
}

static const rpc_signature *find_signature(const rpc_writable_protocol *protocol,
                                           const char *method)
{
    for (size_t i = 0; i < protocol->signature_count; i++)
        if (strcmp(protocol->signatures[i].name, method) == 0)
            return &protocol->signatures[i];
    return NULL;
}

static bool declares(const rpc_protocol *protocol, const char *method)
{
    return find_signature(whole(protocol), method) != NULL;
}

static rpc_stub stub_of(const rpc_binding *binding, const rpc_method *method)
{
    rpc_stub stub = {.protocol = binding->protocol,
                     .method = method,
                     .engine = binding->engine,
                     .signature = find_signature(whole(binding->protocol), method->name)};
    assert(stub.signature && "a table row names a method that has no signature");
    return stub;
}

static int32_t hash_interface(rpc_arena *arena, const rpc_writable_protocol *protocol)
{
    size_t own = protocol->signature_count, count = own + RPC_COUNT(versioned_signatures);
    int32_t *hashes = rpc_arena_alloc(arena, count * sizeof *hashes);
    for (size_t i = 0; i < count; i++)
        hashes[i] =
            hash_signature(i < own ? &protocol->signatures[i] : &versioned_signatures[i - own]);
    return rpc_hash_java_interface(hashes, count);
}

/* An Invocation, up to its parameters. */
typedef struct invocation_header {
    int64_t engine_version;
    const char *protocol, *method;
    int64_t version, interface_hash;
} invocation_header;

static size_t pack_header(const invocation_header *header, uint8_t *room)
{
    rpc_data_out out = {0};
    out.room = room;
    rpc_write_integer(&out, sizeof(int64_t), header->engine_version);
    rpc_write_string(&out, header->protocol);
    rpc_write_string(&out, header->method);
    rpc_write_integer(&out, sizeof(int64_t), header->version);
    rpc_write_integer(&out, sizeof(int32_t), header->interface_hash);
    return out.size;
}

static invocation_header read_header(rpc_data_in *in)
{
    invocation_header header;
    header.engine_version = rpc_read_integer(in, sizeof(int64_t));
    header.protocol = rpc_read_string(in);
    header.method = rpc_read_string(in);
    header.version = rpc_read_integer(in, sizeof(int64_t));
    header.interface_hash = rpc_read_integer(in, sizeof(int32_t));
    return header;
}

static void fill_stubs(rpc_loop *loop, rpc_binding *binding)
{
    const rpc_protocol *protocol = binding->protocol;
    invocation_header header = {INVOCATION_VERSION, protocol->name, NULL,
                                (int64_t)protocol->version,
                                hash_interface(&loop->arena, whole(protocol))};
    for (size_t i = 0; i < binding->stub_count; i++) {
        rpc_stub *stub = &binding->stubs[i];
        if (i < protocol->method_count) {
            *stub = stub_of(binding, &protocol->methods[i]);
        } else {
            *stub = (rpc_stub){.protocol = protocol,
                               .method = &versioned_methods[i - protocol->method_count],
                               .engine = binding->engine,
                               .signature = &versioned_signatures[i - protocol->method_count]};
            header = (invocation_header){INVOCATION_VERSION, VERSIONED_PROTOCOL, NULL, 0, 0};
        }
        header.method = java_name(stub->signature);
        uint8_t *room = rpc_alloc(&loop->heap, pack_header(&header, NULL));
        stub->header = (rpc_bytes){room, pack_header(&header, room)};
    }
}

static const rpc_stub *find_stub(const rpc_binding *binding, const char *method)
{
    for (size_t i = 0; i < binding->stub_count; i++)
        if (strcmp(binding->stubs[i].method->name, method) == 0)
            return &binding->stubs[i];
    return NULL;
}

static rpc_data_out output_to(const rpc_stub *stub, uint8_t *room)
{
    rpc_data_out out = {.classes = whole(stub->protocol)->classes};
    out.room = room;
    return out;
}

static size_t size_of(const rpc_data_out *out)
{
    return out->failed ? RPC_UNENCODABLE : out->size;
}

static size_t pack_request(const rpc_stub *stub, const void *request, uint8_t *room)
{
    const rpc_value *arguments = request;
    size_t count = count_parameters(stub->signature);
    rpc_data_out out = output_to(stub, room);
    out.compacts_arrays = true;
    rpc_write_count(&out, count);
    for (size_t i = 0; i < count; i++)
        rpc_write_object(&out, stub->signature->parameters[i], &arguments[i]);
    return size_of(&out);
}

static size_t pack_response(const rpc_stub *stub, const void *response, uint8_t *room)
{
    rpc_data_out out = output_to(stub, room);
    rpc_write_object(&out, stub->signature->result, response);
    return size_of(&out);
}

static const void *empty_response(rpc_arena *arena, const rpc_stub *stub)
{
    (void)stub;
    return rpc_arena_alloc(arena, sizeof(rpc_value));
}

/* NULL after an error. */
static const rpc_value *read_arguments(rpc_data_in *in, size_t *count)
{
    *count = rpc_read_count(in, 1);
    if (*count > JAVA_MAX_PARAMETERS)
        rpc_read_fail(in, "more parameters than a method can have");
    rpc_value *arguments = rpc_read_alloc(in, (*count + 1) * sizeof *arguments);
    for (size_t i = 0; arguments && i < *count; i++)
        rpc_read_object(in, NULL, &arguments[i]);
    return in->error ? NULL : arguments;
}

static const void *unpack_request(rpc_arena *arena, const rpc_stub *stub, rpc_bytes encoded)
{
    size_t count;
    rpc_data_in in = rpc_data_in_of(arena, encoded, whole(stub->protocol)->classes);
    return read_arguments(&in, &count);
}

typedef void value_reader(rpc_data_in *in, const char *type, rpc_value *value);

static const rpc_value *unpack(rpc_arena *arena, const rpc_stub *stub, rpc_bytes encoded,
                               value_reader *reader, const char *type)
{
    rpc_data_in in = rpc_data_in_of(arena, encoded, whole(stub->protocol)->classes);
    rpc_value *value = rpc_arena_alloc(arena, sizeof *value);
    reader(&in, type, value);
    return in.error ? NULL : value;
}

static const void *unpack_response(rpc_arena *arena, const rpc_stub *stub, rpc_bytes encoded)
{
    return unpack(arena, stub, encoded, rpc_read_object, stub->signature->result);
}

static bool refuse_bytes(rpc_server *server, call_target *target, const char *why)
{
    return rpc_target_fail(server, target, IPC__ERROR_CODE__FATAL_DESERIALIZING_REQUEST,
                           RPC_SERVER_EXCEPTION, "IPC server unable to read call parameters: %s",
                           why);
}

static bool accepts(const rpc_signature *signature, const char *method, const rpc_value *arguments,
                    size_t count)
{
    bool same = strcmp(java_name(signature), method) == 0 && count_parameters(signature) == count;
    for (size_t i = 0; same && i < count; i++)
        same = strcmp(signature->parameters[i], arguments[i].type) == 0;
    return same;
}

static bool find_method(rpc_server *server, const served_protocol *served, const char *method,
                        rpc_data_in *in, call_target *target)
{
    const rpc_binding *binding = served->binding;
    in->classes = whole(binding->protocol)->classes;
    size_t count;
    const rpc_value *arguments = read_arguments(in, &count);
    if (!arguments)
        return refuse_bytes(server, target, in->error);
    for (size_t i = 0; i < binding->stub_count; i++) {
        const rpc_stub *stub = &binding->stubs[i];
        if (stub->method->handler && accepts(stub->signature, method, arguments, count)) {
            target->method = &served->methods[i];
            return true;
        }
    }
    return rpc_target_fail(server, target, IPC__ERROR_CODE__ERROR_APPLICATION, RPC_IO_EXCEPTION,
                           "java.lang.NoSuchMethodException: %s.%s", binding->protocol->name,
                           method);
}

/* VersionedProtocol's methods go to the newest version of the protocol that they ask about. */
static const char *protocol_in_question(rpc_data_in in)
{
    size_t count;
    const rpc_value *arguments = read_arguments(&in, &count);
    return arguments && arguments[0].text ? arguments[0].text : VERSIONED_PROTOCOL;
}

static bool resolve(server_connection *connection, rpc_bytes frame, call_target *target)
{
    rpc_server *server = connection->server;
    if (!rpc_server_find_newest(server, &rpc_writable_engine, NULL))
        return rpc_target_refuse_kind(server, target);
    rpc_data_in in = rpc_data_in_of(rpc_scratch(server->host), frame, NULL);
    invocation_header header = read_header(&in);
    target->request = in.rest;
    if (in.error)
        return refuse_bytes(server, target, in.error);
    if (header.engine_version != INVOCATION_VERSION)
        return rpc_target_fail(
            server, target, IPC__ERROR_CODE__ERROR_RPC_SERVER, RPC_SERVER_EXCEPTION,
            "WritableRpc version mismatch, client side version=%lld, server side version=%d",
            (long long)header.engine_version, INVOCATION_VERSION);
    const served_protocol *served;
    if (strcmp(header.protocol, VERSIONED_PROTOCOL) == 0) {
        header.protocol = protocol_in_question(in);
        served = rpc_server_find_newest(server, &rpc_writable_engine, header.protocol);
    } else {
        served = rpc_server_find_version(server, &rpc_writable_engine, header.protocol,
                                         (uint64_t)header.version, target);
    }
    if (served)
        return find_method(server, served, header.method, &in, target);
    return target->failure.class_name ||
           rpc_target_fail(server, target, IPC__ERROR_CODE__ERROR_RPC_SERVER, RPC_SERVER_EXCEPTION,
                           "Unknown protocol: %s", header.protocol);
}

const rpc_engine rpc_writable_engine = {
    .kind = IPC__RPC_KIND__RPC_WRITABLE,
    .declares = declares,
    .count_stubs = count_stubs,
    .fill_stubs = fill_stubs,
    .find_stub = find_stub,
    .hash_method = hash_method,
    .pack_request = pack_request,
    .pack_response = pack_response,
    .empty_response = empty_response,
    .unpack_request = unpack_request,
    .unpack_response = unpack_response,
    .unpack_exception = RPC_IO_EXCEPTION,
    .resolve = resolve,
};

static size_t count_bare_stubs(const rpc_protocol *protocol)
{
    assert(protocol->method_count == 1 && "a protocol of the built-in kind has one method");
    return 1;
}

static void fill_bare_stub(rpc_loop *loop, rpc_binding *binding)
{
    (void)loop;
    binding->stubs[0] = stub_of(binding, binding->protocol->methods);
    assert(count_parameters(binding->stubs[0].signature) == 1);
}

static size_t pack_bare_request(const rpc_stub *stub, const void *request, uint8_t *room)
{
    rpc_data_out out = output_to(stub, room);
    rpc_write_writable(&out, stub->signature->parameters[0], request);
    return size_of(&out);
}

static size_t pack_bare_response(const rpc_stub *stub, const void *response, uint8_t *room)
{
    rpc_data_out out = output_to(stub, room);
    rpc_write_writable(&out, stub->signature->result, response);
    return size_of(&out);
}

static const void *unpack_bare_request(rpc_arena *arena, const rpc_stub *stub, rpc_bytes encoded)
{
    return unpack(arena, stub, encoded, rpc_read_writable, stub->signature->parameters[0]);
}

static const void *unpack_bare_response(rpc_arena *arena, const rpc_stub *stub, rpc_bytes encoded)
{
    return unpack(arena, stub, encoded, rpc_read_writable, stub->signature->result);
}

static bool resolve_bare(server_connection *connection, rpc_bytes frame, call_target *target)
{
    rpc_server *server = connection->server;
    const served_protocol *served = rpc_server_find_newest(server, &rpc_built_in_engine, NULL);
    if (!served || !served->methods->stub->method->handler)
        return rpc_target_refuse_kind(server, target);
    const rpc_stub *stub = served->methods->stub;
    if (!unpack_bare_request(rpc_scratch(server->host), stub, frame))
        return refuse_bytes(server, target, stub->signature->parameters[0]);
    target->method = served->methods;
    target->request = frame;
    return true;
}

const rpc_engine rpc_built_in_engine = {
    .kind = IPC__RPC_KIND__RPC_BUILTIN,
    .declares = declares,
    .count_stubs = count_bare_stubs,
    .fill_stubs = fill_bare_stub,
    .find_stub = find_stub,
    .hash_method = hash_method,
    .pack_request = pack_bare_request,
    .pack_response = pack_bare_response,
    .empty_response = empty_response,
    .unpack_request = unpack_bare_request,
    .unpack_response = unpack_bare_response,
    .unpack_exception = RPC_IO_EXCEPTION,
    .resolve = resolve_bare,
};
