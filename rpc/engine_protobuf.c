/* Hadoop's ProtobufRpcEngine2. */
#include <assert.h>

#include "rpc/engine.h"
#include "rpc/frame.h"
#include "rpc/java_names.h"
#include "rpc/server_internal.h"

static bool declares(const rpc_protocol *protocol, const char *method)
{
    return protobuf_c_service_descriptor_get_method_by_name(protocol->service, method) != NULL;
}

static size_t count_stubs(const rpc_protocol *protocol)
{
    return protocol->service->n_methods;
}

rpc_stub rpc_protobuf_stub(rpc_loop *loop, const rpc_protocol *protocol, const rpc_protocol *callee,
                           const rpc_method *method)
{
    const ProtobufCMethodDescriptor *types =
        protobuf_c_service_descriptor_get_method_by_name(callee->service, method->name);
    assert(types && "a table row names a method that its .proto file lacks");
    Ipc__RequestHeader header = IPC__REQUEST_HEADER__INIT;
    header.method = (char *)method->name;
    header.protocol = (char *)callee->name;
    header.version = callee->version;
    rpc_buffer encoded = {0};
    rpc_message_append(&encoded, &loop->heap, &header);
    return (rpc_stub){.protocol = protocol,
                      .method = method,
                      .engine = &rpc_protobuf_engine,
                      .types = types,
                      .header = rpc_buffer_bytes(&encoded)};
}

static void fill_stubs(rpc_loop *loop, rpc_binding *binding)
{
    const rpc_protocol *protocol = binding->protocol;
    for (size_t i = 0; i < protocol->method_count; i++) {
        rpc_stub stub = rpc_protobuf_stub(loop, protocol, protocol, &protocol->methods[i]);
        binding->stubs[stub.types - protocol->service->methods] = stub;
    }
}

static const rpc_stub *find_stub(const rpc_binding *binding, const char *method)
{
    const ProtobufCServiceDescriptor *service = binding->protocol->service;
    const ProtobufCMethodDescriptor *types =
        protobuf_c_service_descriptor_get_method_by_name(service, method);
    const rpc_stub *stub = types ? &binding->stubs[types - service->methods] : NULL;
    return stub && stub->method ? stub : NULL;
}

static size_t pack(const ProtobufCMessageDescriptor *type, const ProtobufCMessage *message,
                   uint8_t *room)
{
    assert(message->descriptor == type);
    return room ? protobuf_c_message_pack(message, room)
                : protobuf_c_message_get_packed_size(message);
}

static size_t pack_request(const rpc_stub *stub, const void *request, uint8_t *room)
{
    return pack(stub->types->input, request, room);
}

static size_t pack_response(const rpc_stub *stub, const void *response, uint8_t *room)
{
    return pack(stub->types->output, response, room);
}

static const void *empty_response(rpc_arena *arena, const rpc_stub *stub)
{
    return rpc_message_new(arena, stub->types->output);
}

static const void *unpack_request(rpc_arena *arena, const rpc_stub *stub, rpc_bytes encoded)
{
    return rpc_message_decode(arena, stub->types->input, encoded);
}

static const void *unpack_response(rpc_arena *arena, const rpc_stub *stub, rpc_bytes encoded)
{
    return rpc_message_decode(arena, stub->types->output, encoded);
}

static void find_method(rpc_server *server, const Ipc__RequestHeader *header, call_target *target)
{
    const served_protocol *served = rpc_server_find_version(
        server, &rpc_protobuf_engine, header->protocol, header->version, target);
    const rpc_stub *stub = served ? find_stub(served->binding, header->method) : NULL;
    if (stub && stub->method->handler)
        target->method = &served->methods[stub - served->binding->stubs];
    else if (served)
        rpc_target_fail(server, target, IPC__ERROR_CODE__ERROR_NO_SUCH_METHOD,
                        RPC_HADOOP "ipc.RpcNoSuchMethodException",
                        "Unknown method %s called on %s protocol.", header->method,
                        header->protocol);
    else if (!target->failure.class_name)
        rpc_target_fail(server, target, IPC__ERROR_CODE__ERROR_NO_SUCH_PROTOCOL,
                        RPC_HADOOP "ipc.RpcNoSuchProtocolException", "Unknown protocol: %s",
                        header->protocol);
}

static bool names_method(rpc_bytes header, const served_method *method)
{
    return method && header.size == method->stub->header.size &&
           memcmp(header.bytes, method->stub->header.bytes, header.size) == 0;
}

/* Hadoop gives no reply to a method header that it cannot read. */
static bool resolve(server_connection *connection, rpc_bytes frame, call_target *target)
{
    rpc_server *server = connection->server;
    rpc_bytes encoded_header;
    if (!rpc_frame_take_part(&frame, &encoded_header))
        return false;
    if (names_method(encoded_header, connection->last_method)) {
        target->method = connection->last_method;
    } else {
        const Ipc__RequestHeader *header = rpc_message_decode(
            rpc_scratch(server->host), &ipc__request_header__descriptor, encoded_header);
        if (!header)
            return false;
        find_method(server, header, target);
        connection->last_method = target->method;
    }
    target->request = frame;
    if (!rpc_frame_take_part(&frame, &target->request) && target->method)
        rpc_target_fail(server, target, IPC__ERROR_CODE__ERROR_APPLICATION,
                        RPC_BAD_MESSAGE_EXCEPTION, "The request is cut short");
    return true;
}

const rpc_engine rpc_protobuf_engine = {
    .kind = IPC__RPC_KIND__RPC_PROTOCOL_BUFFER,
    .delimits = true,
    .declares = declares,
    .count_stubs = count_stubs,
    .fill_stubs = fill_stubs,
    .find_stub = find_stub,
    .hash_method = rpc_hash_protobuf_method,
    .pack_request = pack_request,
    .pack_response = pack_response,
    .empty_response = empty_response,
    .unpack_request = unpack_request,
    .unpack_response = unpack_response,
    .unpack_exception = RPC_BAD_MESSAGE_EXCEPTION,
    .resolve = resolve,
};
