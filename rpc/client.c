/* A connection ends, failing all its calls with one exception, on: connects used up, silence for
 * the rpc timeout, EOF or reset, a FATAL reply, or a reply that makes no sense. It ends quietly
 * when it has been idle. */
#include "rpc/client.h"

#include <string.h>

#include "proto/ipc.pb-c.h"
#include "rpc/frame.h"
#include "rpc/marks.h"

typedef struct rpc_connection {
    LIST_ENTRY(rpc_connection) link;
    rpc_client *client;
    rpc_host *host;
    rpc_endpoint server;
    const rpc_protocol *protocol;
    enum {
        CONNECTING,
        SLEEPING,
        OPEN,
        BROKEN /* it ended while idle, which Hadoop learns only by failing the next call */
    } state;
    rpc_stream *stream;
    rpc_stream_end end;
    TAILQ_HEAD(outgoing_list, rpc_outgoing) calls;
    rpc_map calls_by_id; /* the first of `calls`; filled only when replies come out of order */

    /* Deadlines move with every call, so the timer is left to ring early and be set again. */
    rpc_timer timer;
    int64_t timer_due_ns;
    int64_t deadline_ns;
    int64_t silence_ns;
    int64_t last_activity_ns;

    int32_t connect_failures;
    int32_t connect_timeouts;
    rpc_connection_options options;
} connection;

struct rpc_client {
    rpc_host *host;
    LIST_HEAD(, rpc_connection) connections;
    uint8_t id[RPC_CLIENT_ID_BYTES];
};

static void on_timer(void *context);
static void start_connecting(connection *self);

static void set_deadline(connection *self, int64_t deadline_ns)
{
    self->deadline_ns = deadline_ns;
    if (deadline_ns >= self->timer_due_ns)
        return;
    self->timer_due_ns = deadline_ns;
    rpc_timer_start(self->host, &self->timer, deadline_ns - rpc_now_ns(self->host), on_timer, self);
}

static int64_t read_timeout_ns(const rpc_connection_options *options)
{
    bool ping_first = options->ping && options->ping_interval_ns < options->rpc_timeout_ns;
    return options->rpc_timeout_ns <= 0 || ping_first ? options->ping_interval_ns
                                                      : options->rpc_timeout_ns;
}

static void restart_silence(connection *self)
{
    self->silence_ns = 0;
    set_deadline(self, rpc_now_ns(self->host) + read_timeout_ns(&self->options));
}

/* Hadoop counts idleness from when it began to wait for the last reply, not from the reply. */
static void await_work(connection *self)
{
    if (TAILQ_EMPTY(&self->calls)) {
        set_deadline(self, self->last_activity_ns + self->options.max_idle_ns);
        return;
    }
    self->last_activity_ns = rpc_now_ns(self->host);
    restart_silence(self);
}

static void begin_attempt(connection *self, rpc_outgoing *call)
{
    rpc_recorder *recorder = self->host->loop->recorder;
    if (call->op) {
        rpc_attempt attempt = {
            .identity = {{self->client->id, RPC_CLIENT_ID_BYTES}, call->call_id, call->retry_count},
            .server = self->server.name,
            .method = call->stub->method->name,
            .is_retry = call->is_retry,
        };
        recorder->attempt_began(recorder, call->op, &attempt);
    }
    call->attempting = true;
    call->is_retry = true;
}

static void end_attempt(connection *self, rpc_outgoing *call, const rpc_exception *error)
{
    rpc_recorder *recorder = self->host->loop->recorder;
    if (call->op && call->attempting)
        recorder->attempt_ended(recorder, call->op, error);
    call->attempting = false;
}

static void finish(connection *self, rpc_outgoing *call, const void *response,
                   const rpc_exception *error)
{
    end_attempt(self, call, error);
    call->connection = NULL;
    call->done(call->context, response, error);
}

static void remove_call(connection *self, rpc_outgoing *call)
{
    TAILQ_REMOVE(&self->calls, call, link);
    if (call->indexed)
        rpc_map_remove(&self->calls_by_id, &call->by_id);
    call->indexed = false;
}

static void drop_stream(connection *self)
{
    if (self->stream)
        rpc_stream_close(self->stream);
    self->stream = NULL;
}

/* It leaves the pool first, so that a callback that calls again gets a new connection. */
static void close_connection(connection *self, const rpc_exception *error)
{
    LIST_REMOVE(self, link);
    drop_stream(self);
    rpc_timer_stop(self->host, &self->timer);
    for (rpc_outgoing *call; (call = TAILQ_FIRST(&self->calls));) {
        remove_call(self, call);
        if (error && self->host->halted)
            call->connection = NULL;
        else
            finish(self, call, NULL, error);
    }
    rpc_free(self);
}

static rpc_exception local_error(const connection *self, const char *class_name, const char *what)
{
    const char *message = rpc_arena_format(rpc_scratch(self->host), "Call from %s to %s failed: %s",
                                           self->host->name, self->server.name, what);
    rpc_log(self->host, RPC_LOG_DEBUG, "%s", message);
    return (rpc_exception){class_name, message, false};
}

static void fail_connection(connection *self, const char *class_name, const char *what)
{
    rpc_exception error = local_error(self, class_name, what);
    close_connection(self, &error);
}

static void begin_frame(connection *self, int32_t call_id, int32_t retry_count)
{
    Ipc__RpcRequestHeader header = IPC__RPC_REQUEST_HEADER__INIT;
    header.has_kind = header.has_operation = header.has_retry_count = true;
    header.kind = IPC__RPC_KIND__RPC_PROTOCOL_BUFFER;
    header.operation = IPC__OPERATION__RPC_FINAL_PACKET;
    header.call_id = call_id;
    header.client_id = (ProtobufCBinaryData){RPC_CLIENT_ID_BYTES, self->client->id};
    header.retry_count = retry_count;
    rpc_frame_begin(self->host->loop);
    rpc_frame_add_message(self->host->loop, &header);
}

static void send_frame(connection *self)
{
    rpc_stream_write(self->stream, rpc_frame_end(self->host->loop));
}

static void send_call(connection *self, const rpc_outgoing *call)
{
    rpc_loop *loop = self->host->loop;
    begin_frame(self, call->call_id, call->retry_count);
    rpc_frame_add_encoded(loop, call->stub->header);
    rpc_frame_add_encoded(loop, call->request);
    if (call->op)
        loop->recorder->attempt_sent(loop->recorder, call->op);
    send_frame(self);
}

static void on_connected(void *context)
{
    connection *self = context;
    static const uint8_t preamble[RPC_PREAMBLE_BYTES] = {'h',         'r', 'p',          'c',
                                                         RPC_VERSION, 0,   RPC_AUTH_NONE};
    rpc_stream_write(self->stream, (rpc_bytes){preamble, sizeof preamble});

    Ipc__UserInformation user = IPC__USER_INFORMATION__INIT;
    user.effective_user = (char *)self->options.user;
    Ipc__IpcConnectionContext greeting = IPC__IPC_CONNECTION_CONTEXT__INIT;
    greeting.user = &user;
    greeting.protocol = (char *)self->protocol->name;
    begin_frame(self, RPC_CALL_ID_CONTEXT, RPC_NO_RETRY_COUNT);
    rpc_frame_add_message(self->host->loop, &greeting);
    send_frame(self);

    self->state = OPEN;
    self->last_activity_ns = rpc_now_ns(self->host);
    rpc_outgoing *call;
    TAILQ_FOREACH(call, &self->calls, link)
        send_call(self, call);
    await_work(self);
}

static void retry_connecting(connection *self, const rpc_exception *error, rpc_retry_action action)
{
    if (action.decision == RPC_ACTION_FAIL || TAILQ_EMPTY(&self->calls)) {
        close_connection(self, error);
        return;
    }
    drop_stream(self);
    rpc_outgoing *call;
    TAILQ_FOREACH(call, &self->calls, link)
        end_attempt(self, call, error);
    self->state = SLEEPING;
    set_deadline(self, rpc_now_ns(self->host) + action.delay_ns);
}

static rpc_exception end_error(const connection *self, rpc_stream_end why)
{
    static const struct {
        const char *class_name, *what;
    } causes[] = {
        [RPC_END_EOF] = {RPC_EOF_EXCEPTION, "the server closed the connection"},
        [RPC_END_RESET] = {RPC_SOCKET_EXCEPTION, "connection reset"},
        [RPC_END_REFUSED] = {RPC_CONNECT_EXCEPTION, "connection refused"},
        [RPC_END_TIMED_OUT] = {RPC_IO_EXCEPTION, "connection timed out"},
        [RPC_END_UNREACHABLE] = {RPC_NO_ROUTE_EXCEPTION, "no route to host"},
    };
    return local_error(self, causes[why].class_name, causes[why].what);
}

static void on_ended(void *context, rpc_stream_end why)
{
    connection *self = context;
    if (self->state == OPEN && TAILQ_EMPTY(&self->calls)) {
        drop_stream(self);
        self->state = BROKEN;
        self->end = why;
        return;
    }
    rpc_exception error = end_error(self, why);
    if (self->state == OPEN) {
        close_connection(self, &error);
        return;
    }
    if (why == RPC_END_TIMED_OUT)
        error.class_name = RPC_CONNECT_EXCEPTION;
    rpc_retry_counts counts = {.retries = self->connect_failures++};
    retry_connecting(self, &error,
                     rpc_retry_decide(&self->options.connect_policy, &error, counts, RPC_IDEMPOTENT,
                                      &self->host->random));
}

static rpc_outgoing *find_call(connection *self, uint32_t call_id)
{
    rpc_outgoing *call = TAILQ_FIRST(&self->calls);
    if (!call || (uint32_t)call->call_id == call_id)
        return call;
    for (call = TAILQ_LAST(&self->calls, outgoing_list); call && !call->indexed;
         call = TAILQ_PREV(call, outgoing_list, link)) {
        rpc_map_add(&self->calls_by_id, &self->host->heap, &call->by_id, &call->call_id,
                    sizeof call->call_id);
        call->indexed = true;
    }
    rpc_map_entry *found = rpc_map_find(&self->calls_by_id, &call_id, sizeof call_id);
    return found ? RPC_OWNER(found, rpc_outgoing, by_id) : NULL;
}

static bool is_for_us(const connection *self, const Ipc__RpcResponseHeader *header)
{
    const ProtobufCBinaryData *id = &header->client_id;
    return id->len == 0 ||
           (id->len == RPC_CLIENT_ID_BYTES && memcmp(id->data, self->client->id, id->len) == 0);
}

static rpc_exception remote_error(const Ipc__RpcResponseHeader *header)
{
    return (rpc_exception){
        .class_name =
            header->exception_class ? header->exception_class : "ServerDidNotSetExceptionClassName",
        .message = header->error_message ? header->error_message : "ServerDidNotSetErrorMsg",
        .remote = true,
    };
}

/* False if it closed the connection. */
static bool read_reply(connection *self, rpc_bytes frame)
{
    rpc_loop *loop = self->host->loop;
    const Ipc__RpcResponseHeader *header =
        rpc_frame_take_message(loop, &frame, &ipc__rpc_response_header__descriptor);
    if (!header || !is_for_us(self, header)) {
        fail_connection(self, RPC_IO_EXCEPTION, "bad response header, or another client's id");
        return false;
    }
    bool succeeded = header->status == IPC__STATUS__SUCCESS;
    if (!succeeded && frame.size) {
        fail_connection(self, RPC_HADOOP "ipc.RpcClientException", "bytes after an error response");
        return false;
    }
    rpc_exception error = remote_error(header);
    if (header->status == IPC__STATUS__FATAL) {
        loop->replies++;
        close_connection(self, &error);
        return false;
    }
    rpc_outgoing *call = find_call(self, header->call_id);
    if (!call) {
        fail_connection(self, RPC_IO_EXCEPTION, "a response to an unknown call id");
        return false;
    }
    loop->replies++;
    /* Hadoop hands the rest of the frame to the caller, which ignores what follows the result. */
    const void *response =
        succeeded ? rpc_frame_take_message(loop, &frame, call->stub->types->output) : NULL;
    if (succeeded && !response)
        error = local_error(self, RPC_BAD_MESSAGE_EXCEPTION, "the response cannot be decoded");
    remove_call(self, call);
    await_work(self);
    finish(self, call, response, response ? NULL : &error);
    return true;
}

static size_t on_data(void *context, rpc_bytes input)
{
    connection *self = context;
    rpc_host *host = self->host;
    size_t offered = input.size;
    size_t max_bytes =
        self->options.max_response_bytes ? self->options.max_response_bytes : SIZE_MAX;
    rpc_bytes frame;
    rpc_frame_status status;
    while ((status = rpc_frame_take(&input, max_bytes, &frame)) == RPC_FRAME_WHOLE && frame.size) {
        if (!read_reply(self, frame) || host->halted)
            return offered;
        if (input.size)
            rpc_arena_reset(rpc_scratch(host));
    }
    if (status != RPC_FRAME_PARTIAL)
        fail_connection(self, RPC_HADOOP "ipc.RpcException",
                        "the response's length is not positive, or is too large");
    else if (input.size && !TAILQ_EMPTY(&self->calls))
        restart_silence(self);
    return offered - input.size;
}

static void on_silence(connection *self)
{
    const rpc_connection_options *options = &self->options;
    self->silence_ns += read_timeout_ns(options);
    if (!options->ping ||
        (options->rpc_timeout_ns > 0 && self->silence_ns >= options->rpc_timeout_ns)) {
        rpc_mark(self->host, RPC_MARK_RPC_TIMEOUT);
        fail_connection(self, RPC_SOCKET_TIMEOUT_EXCEPTION, "timed out waiting for a reply");
        return;
    }
    rpc_mark(self->host, RPC_MARK_PING);
    self->last_activity_ns = rpc_now_ns(self->host);
    begin_frame(self, RPC_CALL_ID_PING, RPC_NO_RETRY_COUNT);
    send_frame(self);
    set_deadline(self, rpc_now_ns(self->host) + read_timeout_ns(options));
}

static void on_timer(void *context)
{
    connection *self = context;
    self->timer_due_ns = RPC_NEVER;
    if (rpc_now_ns(self->host) < self->deadline_ns) {
        set_deadline(self, self->deadline_ns);
    } else if (self->state == SLEEPING) {
        start_connecting(self);
    } else if (self->state == CONNECTING) {
        rpc_exception error =
            local_error(self, RPC_CONNECT_TIMEOUT_EXCEPTION, "timed out connecting");
        bool again = self->connect_timeouts++ < self->options.connect_timeout_retries;
        retry_connecting(self, &error,
                         (rpc_retry_action){again ? RPC_ACTION_RETRY : RPC_ACTION_FAIL, 0});
    } else if (TAILQ_EMPTY(&self->calls)) {
        close_connection(self, NULL);
    } else if (self->state == BROKEN) {
        rpc_exception error = end_error(self, self->end);
        close_connection(self, &error);
    } else {
        on_silence(self);
    }
}

static void start_connecting(connection *self)
{
    static const rpc_stream_handler handler = {on_connected, on_data, on_ended};
    self->state = CONNECTING;
    rpc_outgoing *call;
    TAILQ_FOREACH(call, &self->calls, link)
        begin_attempt(self, call);
    self->stream = rpc_connect(self->host, self->server.address, &handler, self);
    int64_t timeout_ns = self->options.connect_timeout_ns;
    set_deadline(self, timeout_ns ? rpc_now_ns(self->host) + timeout_ns : RPC_NEVER);
}

static bool same_options(const rpc_connection_options *a, const rpc_connection_options *b)
{
    return (a->user == b->user || strcmp(a->user, b->user) == 0) &&
           a->rpc_timeout_ns == b->rpc_timeout_ns && a->ping == b->ping &&
           a->ping_interval_ns == b->ping_interval_ns && a->max_idle_ns == b->max_idle_ns &&
           a->connect_policy.kind == b->connect_policy.kind &&
           a->connect_policy.max_retries == b->connect_policy.max_retries &&
           a->connect_policy.sleep_ns == b->connect_policy.sleep_ns;
}

static connection *find_connection(rpc_client *client, const rpc_endpoint *server,
                                   const rpc_protocol *protocol,
                                   const rpc_connection_options *options)
{
    connection *self;
    LIST_FOREACH(self, &client->connections, link)
        if (rpc_address_key(self->server.address) == rpc_address_key(server->address) &&
            self->protocol == protocol && same_options(&self->options, options))
            return self;
    self = RPC_NEW(&client->host->heap, connection);
    *self = (connection){
        .client = client,
        .host = client->host,
        .server = *server,
        .protocol = protocol,
        .timer_due_ns = RPC_NEVER,
        .options = *options,
    };
    TAILQ_INIT(&self->calls);
    LIST_INSERT_HEAD(&client->connections, self, link);
    start_connecting(self);
    return self;
}

void rpc_client_send(rpc_client *client, const rpc_endpoint *server,
                     const rpc_connection_options *options, rpc_outgoing *call)
{
    connection *self = find_connection(client, server, call->stub->protocol, options);
    bool was_idle = TAILQ_EMPTY(&self->calls);
    call->connection = self;
    TAILQ_INSERT_TAIL(&self->calls, call, link);
    if (self->state != SLEEPING)
        begin_attempt(self, call);
    if (self->state == BROKEN)
        set_deadline(self, rpc_now_ns(self->host));
    if (self->state != OPEN)
        return;
    send_call(self, call);
    if (was_idle)
        await_work(self);
}

static void drop_reply(void *placeholder, const void *response, const rpc_exception *error)
{
    (void)response, (void)error;
    rpc_free(placeholder);
}

void rpc_client_abandon(rpc_outgoing *call)
{
    connection *self = call->connection;
    if (!self)
        return;
    if (self->state == OPEN) {
        rpc_outgoing *placeholder = RPC_NEW(&self->host->heap, rpc_outgoing);
        *placeholder = (rpc_outgoing){.stub = call->stub,
                                      .call_id = call->call_id,
                                      .done = drop_reply,
                                      .context = placeholder};
        TAILQ_INSERT_TAIL(&self->calls, placeholder, link);
    }
    remove_call(self, call);
    call->connection = NULL;
}

int32_t rpc_next_call_id(rpc_host *host)
{
    int32_t id = host->next_call_id;
    host->next_call_id = id == INT32_MAX ? 0 : id + 1;
    return id;
}

rpc_client *rpc_client_create(rpc_host *host)
{
    rpc_client *client = RPC_NEW(&host->heap, rpc_client);
    client->host = host;
    rpc_random_uuid(&host->random, client->id);
    return client;
}

void rpc_client_destroy(rpc_client *client)
{
    while (!LIST_EMPTY(&client->connections))
        close_connection(LIST_FIRST(&client->connections), NULL);
    rpc_free(client);
}

rpc_host *rpc_client_host(const rpc_client *client)
{
    return client->host;
}
