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
