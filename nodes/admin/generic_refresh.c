#include "nodes/admin/generic_refresh.h"

#include "proto/admin.pb-c.h"
#include "rpc/exception.h"
#include "rpc/message.h"

void refresh_register(refresh_registry *registry, refresh_handler *handler)
{
    refresh_handler **end = &registry->first;
    while (*end)
        end = &(*end)->next;
    handler->next = NULL;
    *end = handler;
}

static const refresh_handler *next_for(const refresh_handler *handler, const char *identifier)
{
    while (handler && strcmp(handler->identifier, identifier) != 0)
        handler = handler->next;
    return handler;
}

static void throw_unknown(const refresh_registry *registry, rpc_incoming *call, const char *asked)
{
    const char *valid = "";
    for (const refresh_handler *each = registry->first; each; each = each->next)
        if (next_for(registry->first, each->identifier) == each)
            valid = rpc_arena_format(rpc_scratch(registry->host), "%s%s%s", valid,
                                     *valid ? ", " : "", each->identifier);
    rpc_throw(call, "java.lang.IllegalArgumentException",
              "Identifier '%s' does not exist in RefreshRegistry. Valid options are: %s", asked,
              valid);
}

static void refresh(void *context, rpc_incoming *call, const void *message)
{
    const refresh_registry *registry = context;
    const Admin__GenericRefreshRequest *request = message;
    const char *asked = request->identifier ? request->identifier : "";
    rpc_arena *arena = rpc_scratch(registry->host);
    rpc_buffer answers = {0};
    for (const refresh_handler *each = next_for(registry->first, asked); each;
         each = next_for(each->next, asked)) {
        refresh_result result =
            each->refresh(each->context, (const char *const *)request->args, request->n_args);
        Admin__GenericRefreshResponse *answer =
            rpc_message_new(arena, &admin__generic_refresh_response__descriptor);
        answer->has_exit_status = true;
        answer->exit_status = result.status;
        answer->user_message = (char *)result.message;
        answer->sender_name = (char *)each->name;
        rpc_buffer_append(&answers, &arena->overflow, &answer, sizeof(void *));
    }
    Admin__GenericRefreshResponseCollection all = ADMIN__GENERIC_REFRESH_RESPONSE_COLLECTION__INIT;
    all.responses = (void *)answers.bytes;
    all.n_responses = answers.size / sizeof(void *);
    if (all.n_responses)
        rpc_reply(call, &all);
    else
        throw_unknown(registry, call, asked);
}

static const rpc_method methods[] = {
    {"refresh", refresh, RPC_IDEMPOTENT, RPC_LOCK_NONE, 100 * RPC_US, NULL},
};

const rpc_protocol generic_refresh_protocol = {
    .name = RPC_HADOOP "ipc.GenericRefreshProtocol",
    .version = 1,
    .service = &admin__generic_refresh_protocol_service__descriptor,
    .methods = methods,
    .method_count = RPC_COUNT(methods),
};
