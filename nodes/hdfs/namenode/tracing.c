/* TraceAdmin, as older NameNodes serve it to the superuser. Nothing is traced: only the list of
 * receivers is kept, until the process ends. */
#include <inttypes.h>

#include "nodes/hdfs/namenode/namenode.h"
#include "proto/admin.pb-c.h"

typedef struct span_receiver {
    rpc_map_entry entry;
    Admin__SpanReceiverListInfo info;
    char class_name[];
} span_receiver;

static bool admit(void *context, rpc_incoming *call)
{
    return namenode_is_superuser_or_throw(context, call);
}

static void list(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    namenode *nn = context;
    const rpc_map *all = &nn->receivers.by_id;
    Admin__ListSpanReceiversResponse response = ADMIN__LIST_SPAN_RECEIVERS_RESPONSE__INIT;
    response.descriptions =
        rpc_arena_alloc(rpc_scratch(&nn->self->host), rpc_map_count(all) * sizeof(void *));
    for (span_receiver *each = rpc_map_first(all); each; each = rpc_map_next(each))
        response.descriptions[response.n_descriptions++] = &each->info;
    rpc_reply(call, &response);
}

static void add(void *context, rpc_incoming *call, const void *request)
{
    namenode *nn = context;
    rpc_heap *heap = &nn->self->host.heap;
    const char *class_name = ((const Admin__AddSpanReceiverRequest *)request)->class_name;
    size_t size = strlen(class_name) + 1;
    span_receiver *added = rpc_alloc(heap, sizeof *added + size);
    admin__span_receiver_list_info__init(&added->info);
    added->info.id = ++nn->receivers.last_id;
    added->info.class_name = memcpy(added->class_name, class_name, size);
    rpc_map_add(&nn->receivers.by_id, heap, added, &added->info.id, sizeof added->info.id);
    Admin__AddSpanReceiverResponse response = ADMIN__ADD_SPAN_RECEIVER_RESPONSE__INIT;
    response.id = added->info.id;
    rpc_reply(call, &response);
}

static void remove_receiver(void *context, rpc_incoming *call, const void *request)
{
    rpc_map *all = &((namenode *)context)->receivers.by_id;
    int64_t id = ((const Admin__RemoveSpanReceiverRequest *)request)->id;
    span_receiver *found = rpc_map_find(all, &id, sizeof id);
    if (!found) {
        rpc_throw(call, RPC_IO_EXCEPTION, "There is no span receiver with id %" PRId64, id);
        return;
    }
    rpc_map_remove(all, found);
    rpc_free(found);
    rpc_reply_empty(call);
}

static const rpc_method methods[] = {
    {"listSpanReceivers", list, RPC_IDEMPOTENT, RPC_LOCK_NONE, 20 * RPC_US, NULL},
    {"addSpanReceiver", add, RPC_AT_MOST_ONCE, RPC_LOCK_NONE, 20 * RPC_US, NULL},
    {"removeSpanReceiver", remove_receiver, RPC_AT_MOST_ONCE, RPC_LOCK_NONE, 20 * RPC_US, NULL},
};

const rpc_protocol trace_admin_protocol = {
    .name = RPC_HADOOP "tracing.TraceAdminPB.TraceAdminService",
    .version = 1,
    .service = &admin__trace_admin_service__descriptor,
    .methods = methods,
    .method_count = RPC_COUNT(methods),
    .admit = admit,
};
