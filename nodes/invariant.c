#include "nodes/invariant.h"

void invariant_violated(invariant_watch *watch, const char *format, ...)
{
    if (watch->violations++)
        return;
    va_list arguments;
    va_start(arguments, format);
    watch->evidence = rpc_vformat(watch->heap, format, arguments);
    va_end(arguments);
}

void invariant_cite_op(invariant_watch *watch, int64_t op_id)
{
    if (watch->violations == 1 && op_id)
        rpc_buffer_append(&watch->proof, watch->heap, &(invariant_step){.op_id = op_id},
                          sizeof(invariant_step));
}

void invariant_cite(invariant_watch *watch, const node *subject, int64_t at_ns, const char *format,
                    ...)
{
    if (watch->violations != 1)
        return;
    va_list arguments;
    va_start(arguments, format);
    invariant_step step = {0, subject, at_ns, rpc_vformat(watch->heap, format, arguments)};
    va_end(arguments);
    rpc_buffer_append(&watch->proof, watch->heap, &step, sizeof step);
}

const char *invariant_time(const invariant_watch *watch, int64_t time_ns)
{
    return rpc_arena_format(&watch->loop->arena, "%lld.%06llds", (long long)(time_ns / RPC_SECOND),
                            (long long)(time_ns % RPC_SECOND / RPC_US));
}

void node_tell(node *self, node_event event)
{
    node_observer *observer = self->cluster->observer;
    event.node = self;
    if (observer->told)
        observer->told(observer, &event);
}
