/* Reads a connection's frames as far as their headers. Nothing after those is stored, and it is
 * shown in a capture only if its type is known, so that its secrets can be found. */
#include "nodes/node.h"
#include "proto/ipc.pb-c.h"
#include "rpc/frame.h"
#include "rpc/writable.h"
#include "scenarios/engine/remainder.h"
#include "scenarios/engine/traffic/internal.h"

enum {
    /* An outside client may send anything. After a longer frame, only sizes are noted. */
    MAX_FRAME_BYTES = 256 << 20,
    MAX_NAME_BYTES = 256,
    /* The oldest are forgotten, since a server need never answer. */
    MAX_OPEN_CALLS = 1 << 16,
};

typedef struct open_call {
    rpc_map_entry entry;
    int32_t call_id;
    const ProtobufCMessageDescriptor *response_type; /* or NULL */
    char method[];
} open_call;

/* A frame as it is being read. */
typedef struct reading {
    const sim_network *network;
    flow *way;
    store_message row;
    rpc_bytes rest;
    const ProtobufCMessageDescriptor *body_type; /* of the part that is next, or NULL */
} reading;

static void *take(reading *frame, const ProtobufCMessageDescriptor *type)
{
    rpc_bytes rest = frame->rest;
    void *message = rpc_frame_take_message(frame->network->loop, &rest, type);
    if (message)
        frame->rest = rest;
    return message;
}

static void read_sasl(reading *frame)
{
    rpc_bytes rest = frame->rest;
    const Ipc__RpcSasl *sasl =
        rpc_frame_take_message(frame->network->loop, &rest, &ipc__rpc_sasl__descriptor);
    frame->row.kind = "sasl";
    frame->row.status = sasl ? protobuf_c_enum_descriptor_get_value(
                                   &ipc__rpc_sasl__state__descriptor, (int)sasl->state)
                                   ->name
                             : NULL;
    frame->body_type = &ipc__rpc_sasl__descriptor;
}

static const ProtobufCMethodDescriptor *find_method(const reading *frame,
                                                    const Ipc__RequestHeader *named)
{
    const rpc_host *server = frame->way->back->sender;
    if (server == &frame->network->outside) /* which is no node */
        return NULL;
    const node_role *role = RPC_OWNER(server, node, host)->group->role;
    for (const rpc_protocol *const *each = role->protocols; each && *each; each++)
        if ((*each)->service && strcmp((*each)->name, named->protocol) == 0)
            return protobuf_c_service_descriptor_get_method_by_name((*each)->service,
                                                                    named->method);
    return NULL;
}

static const char *read_writable_method(const reading *frame)
{
    rpc_data_in in = rpc_data_in_of(&frame->network->loop->arena, frame->rest, NULL);
    rpc_read_integer(&in, sizeof(int64_t)); /* the engine's version */
    rpc_read_string(&in);                   /* the protocol */
    const char *method = rpc_read_string(&in);
    return in.error ? NULL : method;
}

static void forget_call(conversation *talk, open_call *call)
{
    if (call)
        rpc_map_remove(&talk->calls, call);
    rpc_free(call);
}

static void read_call(reading *frame, const Ipc__RpcRequestHeader *header)
{
    const ProtobufCMethodDescriptor *type = NULL;
    const char *method = NULL;
    const Ipc__RequestHeader *named;
    if (header->kind == IPC__RPC_KIND__RPC_WRITABLE) {
        method = read_writable_method(frame);
    } else if (header->kind == IPC__RPC_KIND__RPC_PROTOCOL_BUFFER &&
               (named = take(frame, &ipc__request_header__descriptor))) {
        method = named->method;
        type = find_method(frame, named);
    }
    frame->row.kind = "call";
    frame->row.has_call = true;
    frame->row.call_id = header->call_id;
    frame->row.retry_count = header->retry_count;
    frame->body_type = type ? type->input : NULL;
    if (!method)
        return;

    conversation *talk = frame->way->conversation;
    forget_call(talk, rpc_map_find(&talk->calls, &header->call_id, sizeof header->call_id));
    if (rpc_map_count(&talk->calls) == MAX_OPEN_CALLS)
        forget_call(talk, rpc_map_first(&talk->calls));
    size_t size = strnlen(method, MAX_NAME_BYTES);
    open_call *call = rpc_alloc(&talk->heap, sizeof *call + size + 1);
    call->call_id = header->call_id;
    call->response_type = type ? type->output : NULL;
    frame->row.method = memcpy(call->method, method, size);
    rpc_map_add(&talk->calls, &talk->heap, call, &call->call_id, sizeof call->call_id);
}

static void read_request(reading *frame)
{
    const Ipc__RpcRequestHeader *header = take(frame, &ipc__rpc_request_header__descriptor);
    if (!header)
        return;
    if (header->call_id >= 0) {
        read_call(frame, header);
    } else if (header->call_id == RPC_CALL_ID_SASL) {
        read_sasl(frame);
    } else if (header->call_id == RPC_CALL_ID_CONTEXT) {
        frame->row.kind = "context";
        frame->body_type = &ipc__ipc_connection_context__descriptor;
    } else if (header->call_id == RPC_CALL_ID_PING) {
        frame->row.kind = "ping";
    }
}

static void read_response(reading *frame)
{
    const Ipc__RpcResponseHeader *header = take(frame, &ipc__rpc_response_header__descriptor);
    if (!header)
        return;
    int32_t call_id = (int32_t)header->call_id;
    if (call_id == RPC_CALL_ID_SASL && header->status == IPC__STATUS__SUCCESS) {
        read_sasl(frame);
        return;
    }
    frame->row.kind = header->status == IPC__STATUS__FATAL ? "fatal" : "reply";
    frame->row.status = header->status == IPC__STATUS__SUCCESS ? "ok" : header->exception_class;
    frame->row.has_call = true;
    frame->row.call_id = call_id;
    frame->row.retry_count = header->retry_count;
    conversation *talk = frame->way->conversation;
    open_call *call = rpc_map_find(&talk->calls, &call_id, sizeof call_id);
    if (call) {
        frame->row.method = rpc_arena_format(&frame->network->loop->arena, "%s", call->method);
        frame->body_type = call->response_type;
    }
    forget_call(talk, call);
}

static void store_row(const traffic *self, const flow *way, store_message row, size_t size)
{
    row.at_us = self->network->loop->now_ns / RPC_US;
    row.connection = way->conversation->number;
    row.sender = way->sender->name;
    row.receiver = way->back->sender->name;
    row.size = (int64_t)size;
    if (self->results)
        store_add_message(self->results, &row);
}

/* Copies the part that is next in `rest` to its place in `shown`, which mirrors `whole`. */
static void show_part(rpc_bytes whole, rpc_bytes rest, const ProtobufCMessageDescriptor *type,
                      uint8_t *shown)
{
    const uint8_t *start = rest.bytes;
    rpc_bytes part;
    if (!type || !rpc_frame_take_part(&rest, &part))
        return;
    memcpy(shown + (start - whole.bytes), start, (size_t)(rest.bytes - start));
    secrets_blank(type, shown + (part.bytes - whole.bytes), part.size);
}

/* `whole` includes the frame's length. */
static void read_frame(traffic *self, flow *way, rpc_bytes whole, uint8_t *shown)
{
    rpc_bytes contents = rpc_bytes_after(whole, RPC_LENGTH_BYTES);
    reading frame = {self->network, way, {.kind = "data"}, contents, NULL};
    bool is_request = way == way->conversation->requests;
    (is_request ? read_request : read_response)(&frame);
    store_row(self, way, frame.row, whole.size);
    if (!shown)
        return;
    memcpy(shown, whole.bytes, whole.size - frame.rest.size);
    if (is_request && frame.rest.size < contents.size)
        show_part(whole, contents, &ipc__rpc_request_header__descriptor, shown);
    show_part(whole, frame.rest, frame.body_type, shown);
}

/* False if it is not yet known what the connection speaks. */
static bool read_preamble(traffic *self, flow *way, rpc_bytes *input, uint8_t *shown)
{
    conversation *talk = way->conversation;
    if (talk->requests)
        return true;
    talk->is_rpc = memcmp(input->bytes, RPC_MAGIC, RPC_MIN(input->size, strlen(RPC_MAGIC))) == 0;
    if (talk->is_rpc && input->size < RPC_PREAMBLE_BYTES)
        return false;
    talk->requests = way;
    if (talk->is_rpc) {
        store_row(self, way, (store_message){.kind = "hello"}, RPC_PREAMBLE_BYTES);
        if (shown)
            memcpy(shown, input->bytes, RPC_PREAMBLE_BYTES);
        *input = rpc_bytes_after(*input, RPC_PREAMBLE_BYTES);
    }
    return true;
}

/* Nodes write whole frames, so a capture need not show those that come in pieces. */
static void read_frames(traffic *self, flow *way, rpc_buffer *held, rpc_bytes bytes, uint8_t *shown)
{
    conversation *talk = way->conversation;
    if (held->size)
        shown = NULL;
    rpc_bytes input = remainder_join(held, &talk->heap, bytes), frame;
    bool is_known = read_preamble(self, way, &input, shown);
    while (is_known && talk->is_rpc) {
        const uint8_t *start = input.bytes;
        rpc_frame_status status = rpc_frame_take(&input, MAX_FRAME_BYTES, &frame);
        talk->is_rpc = status != RPC_FRAME_BAD_LENGTH;
        if (status != RPC_FRAME_WHOLE)
            break;
        read_frame(self, way, (rpc_bytes){start, RPC_LENGTH_BYTES + frame.size},
                   shown ? shown + (start - bytes.bytes) : NULL);
    }
    if (!talk->is_rpc) {
        store_row(self, way, (store_message){.kind = "data"}, input.size);
        input.size = 0;
    }
    remainder_keep(held, &talk->heap, input);
}

void messages_read(traffic *self, flow *way, rpc_bytes bytes, uint8_t *shown)
{
    read_frames(self, way, &way->held, bytes, shown);
}

void messages_read_unwrapped(traffic *self, flow *way, rpc_bytes plain)
{
    read_frames(self, way, &way->unwrapped, plain, NULL);
}
