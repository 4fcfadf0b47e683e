#include "rpc/binding.h"

#include "rpc/engine.h"
#include "rpc/java_names.h"
#include "rpc/protocol_info.h"
#include "rpc/writable_protocol.h"

const rpc_engine *const rpc_engines[RPC_KIND_COUNT] = {
    [IPC__RPC_KIND__RPC_BUILTIN] = &rpc_built_in_engine,
    [IPC__RPC_KIND__RPC_WRITABLE] = &rpc_writable_engine,
    [IPC__RPC_KIND__RPC_PROTOCOL_BUFFER] = &rpc_protobuf_engine,
};

const char *rpc_engine_name(const rpc_engine *engine)
{
    return protobuf_c_enum_descriptor_get_value(&ipc__rpc_kind__descriptor, (int)engine->kind)
        ->name;
}

const ProtobufCServiceDescriptor rpc_writable_kind = {.name = "Writable"};
const ProtobufCServiceDescriptor rpc_built_in_kind = {.name = "built-in"};

static const rpc_engine *engine_of(const rpc_protocol *protocol)
{
    return protocol->service == &rpc_writable_kind   ? &rpc_writable_engine
           : protocol->service == &rpc_built_in_kind ? &rpc_built_in_engine
                                                     : &rpc_protobuf_engine;
}

bool rpc_protocol_declares(const rpc_protocol *protocol, const char *method)
{
    return engine_of(protocol)->declares(protocol, method);
}

const rpc_binding *rpc_bind(rpc_loop *loop, const rpc_protocol *protocol)
{
    rpc_binding *binding = loop->bindings;
    for (; binding; binding = binding->next)
        if (binding->protocol == protocol)
            return binding;

    const rpc_engine *engine = engine_of(protocol);
    size_t stub_count = engine->count_stubs(protocol);
    binding = rpc_alloc(&loop->heap, sizeof *binding + stub_count * sizeof(rpc_stub));
    *binding = (rpc_binding){
        .next = loop->bindings,
        .protocol = protocol,
        .engine = engine,
        .java_names = rpc_hadoop_java_names(protocol->name),
        .get_signature =
            rpc_protobuf_stub(loop, protocol, &rpc_protocol_info, rpc_signature_method),
        .stub_count = stub_count,
    };
    engine->fill_stubs(loop, binding);
    loop->bindings = binding;
    return binding;
}

const rpc_stub *rpc_binding_find(const rpc_binding *binding, const char *method)
{
    const rpc_stub *stub = binding->engine->find_stub(binding, method);
    return stub || strcmp(method, RPC_GET_SIGNATURE) != 0 ? stub : &binding->get_signature;
}
