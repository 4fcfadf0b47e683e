/* Which of a server's protocols a call is for. */
#include "rpc/engine.h"
#include "rpc/protocol_info.h"
#include "rpc/server_internal.h"

bool rpc_target_fail(rpc_server *server, call_target *target, Ipc__ErrorCode code,
                     const char *class_name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    target->failure = (call_failure){
        code >= IPC__ERROR_CODE__FATAL_UNKNOWN ? IPC__STATUS__FATAL : IPC__STATUS__ERROR, code,
        class_name, rpc_arena_vformat(rpc_scratch(server->host), format, arguments)};
    va_end(arguments);
    return true;
}

bool rpc_target_refuse_kind(rpc_server *server, call_target *target)
{
    return rpc_target_fail(server, target, IPC__ERROR_CODE__FATAL_INVALID_RPC_HEADER,
                           RPC_SERVER_EXCEPTION, "Unknown rpc kind in rpc header");
}

static bool is_named(const served_protocol *served, const rpc_engine *engine, const char *name)
{
    return served->binding->engine == engine &&
           (!name || strcmp(served->binding->protocol->name, name) == 0);
}

const served_protocol *rpc_server_find_newest(const rpc_server *server, const rpc_engine *engine,
                                              const char *name)
{
    const served_protocol *newest = NULL;
    for (const served_protocol *served = server->protocols; served; served = served->next)
        if (is_named(served, engine, name) &&
            (!newest || served->binding->protocol->version > newest->binding->protocol->version))
            newest = served;
    return newest;
}

const served_protocol *rpc_server_find_version(rpc_server *server, const rpc_engine *engine,
                                               const char *name, uint64_t version,
                                               call_target *target)
{
    /* Few servers are ever asked, so it takes no memory until then. */
    if (strcmp(name, rpc_protocol_info.name) == 0 &&
        !rpc_server_find_newest(server, &rpc_protobuf_engine, name))
        rpc_server_add(server, &rpc_protocol_info, server);
    for (const served_protocol *served = server->protocols; served; served = served->next)
        if (is_named(served, engine, name) && served->binding->protocol->version == version)
            return served;
    const served_protocol *newest = rpc_server_find_newest(server, engine, name);
    if (newest)
        rpc_target_fail(
            server, target, IPC__ERROR_CODE__ERROR_RPC_VERSION_MISMATCH, RPC_VERSION_MISMATCH,
            "Protocol %s version mismatch. (client = %llu, server = %llu)", name,
            (unsigned long long)version, (unsigned long long)newest->binding->protocol->version);
    return NULL;
}
