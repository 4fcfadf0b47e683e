/* Works out who calls which method, once for each run of like calls on a connection. */
#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "proto/ipc.pb-c.h"
#include "rpc/message.h"
#include "scenarios/engine/outside/internal.h"

static rpc_marking marking_of(const node *server, const Ipc__RequestHeader *named)
{
    const rpc_protocol *const *served = server->group->role->protocols;
    for (; served && *served; served++) {
        if (strcmp((*served)->name, named->protocol) != 0)
            continue;
        const rpc_stub *stub =
            rpc_binding_find(rpc_bind(server->host.loop, *served), named->method);
        return stub && stub->method ? stub->method->marking : RPC_UNMARKED;
    }
    return RPC_UNMARKED;
}

static call_kind *new_kind(const outside_connection *connection, uint64_t client, rpc_bytes header,
                           const Ipc__RequestHeader *named)
{
    outside *self = connection->watcher;
    const char *user = connection->user ? connection->user : "";
    size_t method_size = strlen(named->method) + 1, user_size = strlen(user) + 1;
    call_kind *kind = rpc_alloc(self->heap, sizeof *kind + header.size + method_size + user_size);
    kind->users = 1;
    kind->client = client;
    snprintf(kind->client_name, sizeof kind->client_name, "outside-%08" PRIx32, (uint32_t)client);
    kind->header_size = header.size;
    memcpy(kind->bytes, header.bytes, header.size);
    kind->method = memcpy(kind->bytes + header.size, named->method, method_size);
    kind->user = memcpy(kind->bytes + header.size + method_size, user, user_size);
    kind->user_hash = XXH3_64bits(user, user_size);
    kind->masters = masters_serving(self, connection->server, named->protocol);
    kind->marking = marking_of(connection->server, named);
    return kind;
}

void kinds_release(call_kind *kind)
{
    if (kind && --kind->users == 0)
        rpc_free(kind);
}

bool kinds_see_call(outside_connection *connection, uint64_t client, rpc_bytes header)
{
    call_kind *last = connection->kind;
    if (last && last->client == client && last->header_size == header.size &&
        memcmp(last->bytes, header.bytes, header.size) == 0)
        return true;
    const Ipc__RequestHeader *named = rpc_message_decode(&connection->watcher->network->loop->arena,
                                                         &ipc__request_header__descriptor, header);
    if (!named)
        return false;
    connection->kind = new_kind(connection, client, header, named);
    kinds_release(last);
    return true;
}
