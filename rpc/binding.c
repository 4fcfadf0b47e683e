#include "rpc/binding.h"

#include <assert.h>

#include "proto/ipc.pb-c.h"
#include "rpc/message.h"

const rpc_binding *rpc_bind(rpc_loop *loop, const rpc_protocol *protocol)
{
    rpc_binding *binding = loop->bindings;
    for (; binding; binding = binding->next)
        if (binding->protocol == protocol)
            return binding;

    const ProtobufCServiceDescriptor *service = protocol->service;
    binding = rpc_alloc(&loop->heap, sizeof *binding + service->n_methods * sizeof(rpc_stub));
    binding->protocol = protocol;
    for (const rpc_method *row = protocol->methods;
         row < protocol->methods + protocol->method_count; row++) {
        const ProtobufCMethodDescriptor *types =
            protobuf_c_service_descriptor_get_method_by_name(service, row->name);
        assert(types && "a table row names a method that its .proto file lacks");
        Ipc__RequestHeader header = IPC__REQUEST_HEADER__INIT;
        header.method = (char *)row->name;
        header.protocol = (char *)protocol->name;
        header.version = protocol->version;
        rpc_buffer encoded = {0};
        rpc_message_append(&encoded, &loop->heap, &header);
        binding->stubs[types - service->methods] =
            (rpc_stub){protocol, row, types, rpc_buffer_bytes(&encoded)};
    }
    binding->next = loop->bindings;
    loop->bindings = binding;
    return binding;
}

const rpc_stub *rpc_binding_find(const rpc_binding *binding, const char *method)
{
    const ProtobufCServiceDescriptor *service = binding->protocol->service;
    const ProtobufCMethodDescriptor *types =
        protobuf_c_service_descriptor_get_method_by_name(service, method);
    const rpc_stub *stub = types ? &binding->stubs[types - service->methods] : NULL;
    return stub && stub->method ? stub : NULL;
}
