/* One node that stands for a quorum of JournalNodes. It keeps the latest checkpoint and the edits
 * after it, and refuses any writer but the one with the newest epoch. A NameNode without HA has
 * the same thing on its own machine, as its `disk`. */
#include "nodes/hdfs/journal.h"

enum {
    EDITS_PER_REPLY = 5000
};

typedef struct journal_data {
    uint64_t epoch;
    uint64_t image_txid; /* 0: the initial image, which every NameNode has */
    rpc_buffer image;
    edit_list edits; /* from image_txid + 1 */
} journal_data;

typedef struct journal {
    node *self;
    journal_data *data;
    rpc_server *server;
} journal;

void edit_list_close_edit(edit_list *list, rpc_heap *heap)
{
    rpc_buffer_append(&list->ends, heap, &list->bytes.size, sizeof(size_t));
}

ProtobufCBinaryData *edit_list_view(const edit_list *list, size_t first, size_t count,
                                    rpc_arena *arena)
{
    const size_t *ends = (const void *)list->ends.bytes;
    ProtobufCBinaryData *view = rpc_arena_alloc(arena, count * sizeof *view);
    for (size_t i = 0; i < count; i++) {
        size_t start = first + i ? ends[first + i - 1] : 0;
        view[i] = (ProtobufCBinaryData){ends[first + i] - start, list->bytes.bytes + start};
    }
    return view;
}

void edit_list_free(edit_list *list)
{
    rpc_buffer_free(&list->bytes);
    rpc_buffer_free(&list->ends);
}

static uint64_t last_txid(const journal_data *data)
{
    return data->image_txid + edit_list_count(&data->edits);
}

static void append_edits(journal *server, const ProtobufCBinaryData *edits, size_t count)
{
    edit_list *list = &server->data->edits;
    for (size_t i = 0; i < count; i++) {
        rpc_buffer_append(&list->bytes, &server->self->disk, edits[i].data, edits[i].len);
        edit_list_close_edit(list, &server->self->disk);
    }
}

static void keep_image(journal *server, const Journal__Image *image)
{
    journal_data *data = server->data;
    if (image->txid <= data->image_txid || image->txid > last_txid(data))
        return;
    size_t kept = last_txid(data) - image->txid;
    edit_list old = data->edits;
    data->edits = (edit_list){0};
    append_edits(server,
                 edit_list_view(&old, image->txid - data->image_txid, kept,
                                rpc_scratch(&server->self->host)),
                 kept);
    edit_list_free(&old);
    rpc_buffer_free(&data->image);
    rpc_buffer_append(&data->image, &server->self->disk, image->tree.data, image->tree.len);
    data->image_txid = image->txid;
    rpc_mark(&server->self->host, MARK_CHECKPOINT);
}

static void new_epoch(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    Journal__NewEpochResponse response = JOURNAL__NEW_EPOCH_RESPONSE__INIT;
    response.epoch = ++((journal *)context)->data->epoch;
    rpc_reply(call, &response);
}

static void write_edits(void *context, rpc_incoming *call, const void *message)
{
    journal *server = context;
    const Journal__JournalRequest *request = message;
    if (request->epoch != server->data->epoch) {
        rpc_throw(call, RPC_IO_EXCEPTION, "a newer writer has the journal");
    } else if (request->first_txid != last_txid(server->data) + 1) {
        rpc_throw(call, RPC_HADOOP "hdfs.qjournal.protocol.JournalOutOfSyncException",
                  "the edits do not follow the last one");
    } else {
        append_edits(server, request->edits, request->n_edits);
        if (request->image)
            keep_image(server, request->image);
        Journal__JournalResponse response = JOURNAL__JOURNAL_RESPONSE__INIT;
        response.image_txid = server->data->image_txid;
        rpc_reply(call, &response);
    }
}

static void get_edits(void *context, rpc_incoming *call, const void *message)
{
    journal *server = context;
    const journal_data *data = server->data;
    uint64_t first_txid = ((const Journal__GetEditsRequest *)message)->first_txid;
    Journal__GetEditsResponse response = JOURNAL__GET_EDITS_RESPONSE__INIT;
    Journal__Image image = JOURNAL__IMAGE__INIT;
    if (first_txid <= data->image_txid) {
        image.txid = data->image_txid;
        image.tree = (ProtobufCBinaryData){data->image.size, data->image.bytes};
        response.image = &image;
        first_txid = data->image_txid + 1;
    }
    response.last_txid = last_txid(data);
    if (first_txid <= response.last_txid) {
        response.n_edits = RPC_MIN(response.last_txid - first_txid + 1, EDITS_PER_REPLY);
        response.edits = edit_list_view(&data->edits, first_txid - data->image_txid - 1,
                                        response.n_edits, rpc_scratch(&server->self->host));
    }
    rpc_reply(call, &response);
}

static void checkpoint(void *context, rpc_incoming *call, const void *image)
{
    keep_image(context, image);
    rpc_reply_empty(call);
}

static const rpc_method methods[] = {
    {"newEpoch", new_epoch, RPC_UNMARKED, RPC_LOCK_WRITE, RPC_MS, NULL},
    {"journal", write_edits, RPC_UNMARKED, RPC_LOCK_WRITE, RPC_MS, NULL},
    {"getEdits", get_edits, RPC_IDEMPOTENT, RPC_LOCK_NONE, 100 * RPC_US, NULL},
    {"checkpoint", checkpoint, RPC_IDEMPOTENT, RPC_LOCK_NONE, RPC_MS, NULL},
};

const rpc_protocol journal_protocol = {
    "rpcsim.JournalProtocol", 1,   &journal__journal_service__descriptor, methods,
    RPC_COUNT(methods),       NULL};

static void *start(node *self)
{
    if (!self->durable)
        self->durable = rpc_copy(&self->disk, &(journal_data){.epoch = JOURNAL_FIRST_EPOCH},
                                 sizeof(journal_data));
    journal *server = RPC_NEW(&self->host.heap, journal);
    *server = (journal){self, self->durable, node_create_quorum_server(self)};
    rpc_server_add(server->server, &journal_protocol, server);
    node_listen(self, server->server, 0);
    return server;
}

static void stop(void *state)
{
    journal *server = state;
    rpc_server_destroy(server->server);
    rpc_free(server);
}

static const rpc_protocol *const protocols[] = {&journal_protocol, NULL};

const node_role journal_role = {.name = "journal",
                                .traits = ROLE_ONE_GROUP | ROLE_ONE_NODE,
                                .protocols = protocols,
                                .ports = {8485},
                                .start = start,
                                .stop = stop};
const node_role disk_role = {.name = "disk",
                             .traits = ROLE_IMPLIED,
                             .protocols = protocols,
                             .ports = {8485},
                             .start = start,
                             .stop = stop};
