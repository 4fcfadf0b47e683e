/* Each line falls due at its time whatever became of the others, and is then an op. Each user at
 * each address is a client of its own, with its own connections and idea of who is active. */
#include "nodes/client/audit/replay.h"

#include <sys/queue.h>

#include "nodes/client/audit/log.h"
#include "nodes/client/audit/order.h"
#include "nodes/client/hdfs_ops.h"

enum {
    /* Further lines stay in the file until one of these ends. */
    MOST_OPEN_OPS = 100000
};

typedef struct logged_client {
    rpc_map_entry entry;
    rpc_client *client;
    rpc_proxy *proxy;
    const char *user; /* lent for the run */
    char *name;       /* that holds its leases */
    char key[];
} logged_client;

typedef struct open_op {
    order_turn turn;
    audit_replay *replay;
    logged_client *client;
    const audit_command *command;
    rpc_op *op;
    TAILQ_ENTRY(open_op) link;
    audit_record record; /* its strings are in `text`, or NULL */
    char text[];
} open_op;

struct audit_replay {
    node *self;
    audit_stream *stream;    /* NULL once it is closed */
    const audit_entry *next; /* or NULL */
    rpc_timer timer;
    rpc_map clients;
    path_order order;
    TAILQ_HEAD(, open_op) open; /* oldest first */
    size_t open_count;
};

static rpc_heap *heap_of(const audit_replay *self)
{
    return &self->self->host.heap;
}

static int64_t next_due_ns(const audit_replay *self)
{
    return self->next ? self->self->cluster->origin_ns + self->next->due_ns : RPC_NEVER;
}

static void read_next(audit_replay *self)
{
    self->next = audit_next(self->stream);
    if (audit_failed(self->stream))
        self->self->host.loop->stopped = true;
}

static logged_client *client_of(audit_replay *self, const audit_record *record)
{
    size_t user_size = strlen(record->user) + 1, size = user_size + strlen(record->address);
    char *key = rpc_arena_alloc(rpc_scratch(&self->self->host), size);
    memcpy(mempcpy(key, record->user, user_size), record->address, size - user_size);
    logged_client *found = rpc_map_find(&self->clients, key, size);
    if (found)
        return found;
    found = rpc_alloc(heap_of(self), sizeof *found + size);
    rpc_map_add(&self->clients, heap_of(self), found, memcpy(found->key, key, size), size);
    found->user = node_share_text(self->self, record->user);
    found->name = rpc_format(heap_of(self), "DFSClient_%s_%zu", self->self->host.name,
                             rpc_map_count(&self->clients));
    found->client = rpc_client_create(&self->self->host);
    found->proxy = hdfs_create_proxy(self->self, found->client, found->user);
    return found;
}

static void release(open_op *open)
{
    audit_replay *self = open->replay;
    order_leave(&self->order, &open->turn);
    TAILQ_REMOVE(&self->open, open, link);
    self->open_count--;
    rpc_free(open);
}

static void begin_due_ops(void *context);

static void finish(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    open_op *open = context;
    audit_replay *self = open->replay;
    node_observer *observer = self->self->cluster->observer;
    if (error)
        rpc_log(&self->self->host, RPC_LOG_WARN, "%s of %s failed with %s: %s",
                open->command->op.name, open->record.source, error->class_name, error->message);
    observer->op_ended(observer, open->op, error);
    release(open);
    if (self->open_count == MOST_OPEN_OPS - 1)
        begin_due_ops(self);
}

/* The log says that these were done, so a false is a failure. */
static bool is_false(const ProtobufCMessage *response)
{
    if (response->descriptor == &hdfs__rename_response__descriptor)
        return !((const Hdfs__RenameResponse *)response)->result;
    if (response->descriptor == &hdfs__set_replication_response__descriptor)
        return !((const Hdfs__SetReplicationResponse *)response)->result;
    return response->descriptor == &hdfs__delete_response__descriptor &&
           !((const Hdfs__DeleteResponse *)response)->result;
}

static void on_reply(void *context, const void *response, const rpc_exception *error)
{
    open_op *open = context;
    if (error || !open->command->is_completed) {
        finish(open, response, !error && is_false(response) ? &hdfs_returned_false : error);
        return;
    }
    Hdfs__CompleteRequest request = HDFS__COMPLETE_REQUEST__INIT;
    request.src = open->record.source;
    request.client_name = open->client->name;
    rpc_call_for(open->op, open->client->proxy, "complete", &request, finish, open);
}

static void call(order_turn *turn)
{
    open_op *open = RPC_OWNER(turn, open_op, turn);
    node *client = open->replay->self;
    audit_request asked = {&open->record, node_settings(client), open->client->name,
                           rpc_scratch(&client->host)};

    rpc_call_for(open->op, open->client->proxy, open->command->op.name,
                 audit_make_request(open->command, &asked), on_reply, open);
}

static char *keep_text(char **end, const char *text)
{
    char *kept = text ? *end : NULL;
    if (text)
        *end = stpcpy(kept, text) + 1;
    return kept;
}

static open_op *copy_entry(audit_replay *self, const audit_entry *entry)
{
    const audit_record *record = &entry->record;
    size_t size = strlen(record->source) + strlen(record->destination) + 2;
    if (record->owner)
        size += strlen(record->owner) + strlen(record->group) + 2;
    open_op *open = rpc_alloc(heap_of(self), sizeof *open + size);
    open->replay = self;
    open->client = client_of(self, record);
    open->command = entry->command;
    open->record = *record;
    open->record.user = open->client->user;
    open->record.address = open->record.command = NULL;
    char *end = open->text;
    open->record.source = keep_text(&end, record->source);
    open->record.destination = keep_text(&end, record->destination);
    open->record.owner = keep_text(&end, record->owner);
    open->record.group = keep_text(&end, record->group);
    return open;
}

static void begin_next(audit_replay *self)
{
    node_observer *observer = self->self->cluster->observer;
    open_op *open = copy_entry(self, self->next);
    open->op = observer->op_began(observer, self->self, open->client->user, open->command->op.name,
                                  next_due_ns(self));
    TAILQ_INSERT_TAIL(&self->open, open, link);
    self->open_count++;
    order_path paths[] = {{open->record.source, self->next->changed_bytes},
                          {open->record.destination, strlen(open->record.destination)}};
    order_join(&self->order, &open->turn, paths, open->command->effect == AUDIT_RENAMES ? 2 : 1);
    if (open->turn.waits)
        observer->op_waits(observer, open->op);
}

static void begin_due_ops(void *context)
{
    audit_replay *self = context;
    rpc_host *host = &self->self->host;
    while (self->open_count < MOST_OPEN_OPS && next_due_ns(self) <= rpc_now_ns(host)) {
        begin_next(self);
        read_next(self);
    }
    if (self->next && self->open_count < MOST_OPEN_OPS)
        rpc_timer_start(host, &self->timer, next_due_ns(self) - rpc_now_ns(host), begin_due_ops,
                        self);
}

audit_replay *audit_replay_start(node *client, const workload_line *line)
{
    rpc_host *host = &client->host;
    audit_replay *self = RPC_NEW(&host->heap, audit_replay);
    self->self = client;
    self->order = (path_order){.heap = &host->heap, .begin = call};
    TAILQ_INIT(&self->open);
    if (client->boots == 1)
        audit_note_survey(client, line->log);
    self->stream = audit_open(line, &host->heap, &host->loop->problem);
    if (!self->stream) {
        host->loop->stopped = true;
        return self;
    }
    /* What fell due while the process was down is never asked for. */
    do
        read_next(self);
    while (client->boots > 1 && next_due_ns(self) < rpc_now_ns(host));
    if (self->next)
        rpc_timer_start(host, &self->timer, next_due_ns(self) - rpc_now_ns(host), begin_due_ops,
                        self);
    return self;
}

void audit_replay_end(audit_replay *self, bool is_crashing)
{
    for (; next_due_ns(self) < rpc_now_ns(&self->self->host); read_next(self))
        client_report_missed(self->self, node_share_text(self->self, self->next->record.user),
                             self->next->command->op.name, next_due_ns(self), is_crashing);
    self->next = NULL;
    if (self->stream)
        audit_close(self->stream);
    self->stream = NULL;
}

static void destroy_client(void *entry)
{
    logged_client *client = entry;
    rpc_proxy_destroy(client->proxy);
    rpc_client_destroy(client->client);
    rpc_free(client->name);
    rpc_free(client);
}

static void make_no_call(order_turn *turn)
{
    (void)turn;
}

void audit_replay_destroy(void *replay)
{
    audit_replay *self = replay;
    rpc_timer_stop(&self->self->host, &self->timer);
    rpc_map_clear(&self->clients, destroy_client);
    self->order.begin = make_no_call;
    while (!TAILQ_EMPTY(&self->open))
        release(TAILQ_FIRST(&self->open));
    rpc_free(self);
}

void audit_list_paths(const audit_log *log, node_path_visitor *visit, void *context)
{
    const fit_path *paths = (const void *)log->image.bytes;
    for (size_t i = 0; i < log->image.size / sizeof *paths; i++)
        visit(context, &(initial_file){
                           .path = paths[i].path, .mode = -1, .is_directory = !paths[i].is_file});
}
