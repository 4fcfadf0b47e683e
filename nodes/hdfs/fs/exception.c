#include "nodes/hdfs/fs/exception.h"

void fs_throw(fs_call *call, const char *class_name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    call->exception.class_name = class_name;
    call->exception.message = rpc_arena_vformat(call->arena, format, arguments);
    va_end(arguments);
}

void *fs_changed(fs_call *call, const ProtobufCMessageDescriptor *response)
{
    call->changed = true;
    return rpc_message_new(call->arena, response);
}
