#include "rpc/protocol_info.h"

#include "rpc/engine.h"
#include "rpc/java_names.h"
#include "rpc/message.h"
#include "rpc/server_internal.h"

/* Hadoop asks by the name of the Java interface, which need not be the name on the wire. */
static bool is_asked_for(const served_protocol *served, const char *name, const char *kind)
{
    const rpc_binding *binding = served->binding;
    return strcmp(rpc_engine_name(binding->engine), kind) == 0 &&
           (strcmp(binding->protocol->name, name) == 0 ||
            strcmp(rpc_java_interface(binding), name) == 0);
}

static void *room_for_each_protocol(const rpc_server *server, size_t size_each)
{
    size_t count = 0;
    for (const served_protocol *served = server->protocols; served; served = served->next)
        count++;
    return rpc_arena_alloc(rpc_scratch(server->host), count * size_each);
}

static void get_versions(void *context, rpc_incoming *call, const void *request)
{
    const rpc_server *server = context;
    const Ipc__GetProtocolVersionsRequest *asked = request;
    Ipc__ProtocolVersion *kinds[RPC_KIND_COUNT];
    Ipc__GetProtocolVersionsResponse response = IPC__GET_PROTOCOL_VERSIONS_RESPONSE__INIT;
    response.protocol_versions = kinds;
    for (size_t i = 0; i < RPC_KIND_COUNT; i++) {
        Ipc__ProtocolVersion *kind =
            rpc_message_new(rpc_scratch(server->host), &ipc__protocol_version__descriptor);
        kind->rpc_kind = (char *)rpc_engine_name(rpc_engines[i]);
        kind->versions = room_for_each_protocol(server, sizeof *kind->versions);
        for (const served_protocol *served = server->protocols; served; served = served->next)
            if (is_asked_for(served, asked->protocol, kind->rpc_kind))
                kind->versions[kind->n_versions++] = served->binding->protocol->version;
        if (kind->n_versions)
            kinds[response.n_protocol_versions++] = kind;
    }
    rpc_reply(call, &response);
}

static void get_signature(void *context, rpc_incoming *call, const void *request)
{
    const rpc_server *server = context;
    const Ipc__GetProtocolSignatureRequest *asked = request;
    rpc_arena *arena = rpc_scratch(server->host);
    Ipc__GetProtocolSignatureResponse response = IPC__GET_PROTOCOL_SIGNATURE_RESPONSE__INIT;
    response.protocol_signature = room_for_each_protocol(server, sizeof(void *));
    for (const served_protocol *served = server->protocols; served; served = served->next) {
        if (!is_asked_for(served, asked->protocol, asked->rpc_kind))
            continue;
        Ipc__ProtocolSignature *signature =
            rpc_message_new(arena, &ipc__protocol_signature__descriptor);
        signature->version = served->binding->protocol->version;
        signature->methods =
            (uint32_t *)rpc_hash_served_methods(arena, served->binding, &signature->n_methods);
        response.protocol_signature[response.n_protocol_signature++] = signature;
    }
    rpc_reply(call, &response);
}

static const rpc_method methods[] = {
    {.name = "getProtocolSignature", .handler = get_signature, .marking = RPC_IDEMPOTENT},
    {.name = "getProtocolVersions", .handler = get_versions, .marking = RPC_IDEMPOTENT},
};

const rpc_method *const rpc_signature_method = &methods[0];

const rpc_protocol rpc_protocol_info = {
    .name = RPC_HADOOP "ipc.ProtocolMetaInfoPB",
    .version = 1,
    .service = &ipc__protocol_info_service__descriptor,
    .methods = methods,
    .method_count = RPC_COUNT(methods),
};

const void *rpc_signature_request(rpc_loop *loop, const rpc_protocol *protocol)
{
    const rpc_binding *binding = rpc_bind(loop, protocol);
    Ipc__GetProtocolSignatureRequest *request =
        rpc_message_new(&loop->arena, &ipc__get_protocol_signature_request__descriptor);
    request->protocol = (char *)rpc_java_interface(binding);
    request->rpc_kind = (char *)rpc_engine_name(binding->engine);
    return request;
}

bool rpc_signature_has(rpc_loop *loop, const void *response, const rpc_protocol *protocol,
                       const char *method)
{
    const Ipc__GetProtocolSignatureResponse *answer = response;
    const rpc_binding *binding = rpc_bind(loop, protocol);
    const rpc_stub *stub = binding->engine->find_stub(binding, method);
    if (!stub)
        return false;
    uint32_t hash = (uint32_t)binding->engine->hash_method(binding, stub);
    for (size_t i = 0; i < answer->n_protocol_signature; i++) {
        const Ipc__ProtocolSignature *signature = answer->protocol_signature[i];
        for (size_t j = 0; signature->version == protocol->version && j < signature->n_methods; j++)
            if (signature->methods[j] == hash)
                return true;
    }
    return false;
}
