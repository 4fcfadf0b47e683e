/* A connection ends, failing all its calls with one exception, on: connects used up, silence for
 * the rpc timeout, EOF or reset, a FATAL reply, or a reply that makes no sense. It ends quietly
 * when it has been idle. */
#include "rpc/alignment.h"
#include "rpc/client_internal.h"
#include "rpc/marks.h"
#include "rpc/shared.h"

static void on_timer(void *context);

static void set_deadline(connection *self, int64_t deadline_ns)
{
    self->deadline_ns = deadline_ns;
    if (deadline_ns >= self->timer_due_ns)
        return;
    self->timer_due_ns = deadline_ns;
    rpc_timer_start(rpc_connection_host(self), &self->timer,
                    deadline_ns - rpc_now_ns(rpc_connection_host(self)), on_timer, self);
}

static int64_t read_timeout_ns(const rpc_connection_options *options)
{
    bool ping_first = options->ping && options->ping_interval_ns < options->rpc_timeout_ns;
    return options->rpc_timeout_ns <= 0 || ping_first ? options->ping_interval_ns
                                                      : options->rpc_timeout_ns;
}

void rpc_connection_restart_silence(connection *self)
{
    self->silent_periods = 0;
    set_deadline(self, rpc_now_ns(rpc_connection_host(self)) + read_timeout_ns(self->key.options));
}

/* Hadoop counts idleness from when it began to wait for the last reply, not from the reply. */
static void await_work(connection *self)
{
    if (TAILQ_EMPTY(&self->calls)) {
        set_deadline(self, self->last_activity_ns + self->key.options->max_idle_ns);
        return;
    }
    self->last_activity_ns = rpc_now_ns(rpc_connection_host(self));
    rpc_connection_restart_silence(self);
}

static void begin_attempt(connection *self, rpc_outgoing *call)
{
    rpc_recorder *recorder = rpc_connection_host(self)->loop->recorder;
    if (call->op) {
        rpc_attempt attempt = {
            .identity = {{self->client->id, RPC_CLIENT_ID_BYTES}, call->call_id, call->retry_count},
            .server = self->key.server.name,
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
    rpc_recorder *recorder = rpc_connection_host(self)->loop->recorder;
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
        rpc_map_remove(&self->client->calls_by_id, call->indexed);
    rpc_free(call->indexed);
    call->indexed = NULL;
}

void rpc_connection_answer(connection *self, rpc_outgoing *call, const void *response,
                           const rpc_exception *error)
{
    remove_call(self, call);
    await_work(self);
    finish(self, call, response, error);
}

static void drop_stream(connection *self)
{
    if (self->stream)
        rpc_stream_close(self->stream);
    self->stream = NULL;
}

/* It leaves the pool first, so that a callback that calls again gets a new connection. */
void rpc_connection_close(connection *self, const rpc_exception *error)
{
    rpc_client_forget(self);
    drop_stream(self);
    rpc_timer_stop(rpc_connection_host(self), &self->timer);
    for (rpc_outgoing *call; (call = TAILQ_FIRST(&self->calls));) {
        remove_call(self, call);
        if (error && rpc_connection_host(self)->halted)
            call->connection = NULL;
        else
            finish(self, call, NULL, error);
    }
    if (rpc_connection_login(self))
        rpc_client_login_destroy(rpc_connection_login(self));
    rpc_unshare(rpc_connection_host(self)->loop, self->key.options);
    rpc_free(self);
}

rpc_exception rpc_connection_error(const connection *self, const char *class_name, const char *what)
{
    const char *message =
        rpc_arena_format(rpc_scratch(rpc_connection_host(self)), "Call from %s to %s failed: %s",
                         rpc_connection_host(self)->name, self->key.server.name, what);
    rpc_log(rpc_connection_host(self), RPC_LOG_DEBUG, "%s", message);
    return (rpc_exception){class_name, message, false};
}

void rpc_connection_fail(connection *self, const char *class_name, const char *what)
{
    rpc_exception error = rpc_connection_error(self, class_name, what);
    rpc_connection_close(self, &error);
}

/* `call` is NULL for the connection's own frames. */
static void begin_frame(connection *self, int32_t call_id, int32_t retry_count,
                        const rpc_outgoing *call)
{
    Ipc__RpcRequestHeader header = IPC__RPC_REQUEST_HEADER__INIT;
    header.has_kind = header.has_operation = header.has_retry_count = true;
    header.kind = call ? call->stub->engine->kind : IPC__RPC_KIND__RPC_PROTOCOL_BUFFER;
    header.operation = IPC__OPERATION__RPC_FINAL_PACKET;
    header.call_id = call_id;
    header.client_id = (ProtobufCBinaryData){RPC_CLIENT_ID_BYTES, self->client->id};
    header.retry_count = retry_count;
    const int64_t *state_id = call ? call->state_id : NULL;
    header.has_state_id = state_id && *state_id != RPC_NO_STATE_ID;
    header.state_id = header.has_state_id ? *state_id : 0;
    Ipc__RPCCallerContext label;
    const rpc_caller_context *caller = call ? call->caller : NULL;
    if (caller && caller->text && caller->text[0]) {
        ipc__rpccaller_context__init(&label);
        label.context = (char *)caller->text;
        label.has_signature = caller->signature.size > 0;
        label.signature =
            (ProtobufCBinaryData){caller->signature.size, (uint8_t *)caller->signature.bytes};
        header.caller_context = &label;
    }
    rpc_frame_begin(rpc_connection_host(self)->loop);
    if (header.caller_context)
        rpc_frame_add_message(rpc_connection_host(self)->loop, &header);
    else
        rpc_frame_add_short_message(rpc_connection_host(self)->loop, &header);
}

static void send_frame(connection *self)
{
    client_login *login = rpc_connection_login(self);
    rpc_bytes frame = rpc_frame_end(rpc_connection_host(self)->loop);
    if (login)
        rpc_channel_write(&login->channel, self->stream, frame);
    else
        rpc_stream_write(self->stream, frame);
}

static void send_call(connection *self, const rpc_outgoing *call)
{
    rpc_loop *loop = rpc_connection_host(self)->loop;
    begin_frame(self, call->call_id, call->retry_count, call);
    rpc_frame_add_bytes(loop, call->stub->header, call->stub->engine->delimits);
    rpc_frame_add_bytes(loop, call->request, call->stub->engine->delimits);
    if (call->op)
        loop->recorder->attempt_sent(loop->recorder, call->op);
    send_frame(self);
}

void rpc_connection_open(connection *self)
{
    Ipc__UserInformation user = IPC__USER_INFORMATION__INIT;
    user.effective_user = (char *)self->key.options->user;
    if (rpc_connection_login(self))
        user = rpc_client_login_finish(rpc_connection_login(self), self->key.options->user);
    Ipc__IpcConnectionContext greeting = IPC__IPC_CONNECTION_CONTEXT__INIT;
    greeting.user = &user;
    greeting.protocol = (char *)self->key.protocol->name;
    begin_frame(self, RPC_CALL_ID_CONTEXT, RPC_NO_RETRY_COUNT, NULL);
    rpc_frame_add_message(rpc_connection_host(self)->loop, &greeting);
    send_frame(self);

    self->state = OPEN;
    self->last_activity_ns = rpc_now_ns(rpc_connection_host(self));
    rpc_outgoing *call;
    TAILQ_FOREACH(call, &self->calls, link)
        send_call(self, call);
    await_work(self);
}

static void on_connected(void *context)
{
    connection *self = context;
    bool uses_sasl = rpc_credentials_need_sasl(self->key.credentials);
    const uint8_t preamble[RPC_PREAMBLE_BYTES] = {
        'h', 'r', 'p', 'c', RPC_VERSION, 0, uses_sasl ? RPC_AUTH_SASL : RPC_AUTH_NONE};
    rpc_stream_write(self->stream, (rpc_bytes){preamble, sizeof preamble});
    if (!uses_sasl) {
        rpc_connection_open(self);
        return;
    }
    self->state = LOGGING_IN;
    rpc_client_login_begin(rpc_connection_login(self), self->stream);
    rpc_connection_restart_silence(self);
}

static void retry_connecting(connection *self, const rpc_exception *error, rpc_retry_action action)
{
    if (action.decision == RPC_ACTION_FAIL || TAILQ_EMPTY(&self->calls)) {
        rpc_connection_close(self, error);
        return;
    }
    drop_stream(self);
    rpc_outgoing *call;
    TAILQ_FOREACH(call, &self->calls, link)
        end_attempt(self, call, error);
    self->state = SLEEPING;
    set_deadline(self, rpc_now_ns(rpc_connection_host(self)) + action.delay_ns);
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
    return rpc_connection_error(self, causes[why].class_name, causes[why].what);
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
    if (self->state == LOGGING_IN) /* Hadoop wraps the cause */
        error.class_name = RPC_IO_EXCEPTION;
    if (self->state == OPEN || self->state == LOGGING_IN) {
        rpc_connection_close(self, &error);
        return;
    }
    if (why == RPC_END_TIMED_OUT)
        error.class_name = RPC_CONNECT_EXCEPTION;
    rpc_retry_counts counts = {.retries = self->connect_failures++};
    retry_connecting(self, &error,
                     rpc_retry_decide(&self->key.options->connect_policy, &error, counts,
                                      RPC_IDEMPOTENT, &rpc_connection_host(self)->random));
}

static void on_silence(connection *self)
{
    const rpc_connection_options *options = self->key.options;
    int64_t silence_ns = ++self->silent_periods * read_timeout_ns(options);
    if (!options->ping || (options->rpc_timeout_ns > 0 && silence_ns >= options->rpc_timeout_ns)) {
        rpc_mark(rpc_connection_host(self), RPC_MARK_RPC_TIMEOUT);
        rpc_connection_fail(self, RPC_SOCKET_TIMEOUT_EXCEPTION, "timed out waiting for a reply");
        return;
    }
    rpc_mark(rpc_connection_host(self), RPC_MARK_PING);
    self->last_activity_ns = rpc_now_ns(rpc_connection_host(self));
    begin_frame(self, RPC_CALL_ID_PING, RPC_NO_RETRY_COUNT, NULL);
    send_frame(self);
    set_deadline(self, rpc_now_ns(rpc_connection_host(self)) + read_timeout_ns(options));
}

static void on_timer(void *context)
{
    connection *self = context;
    self->timer_due_ns = RPC_NEVER;
    if (rpc_now_ns(rpc_connection_host(self)) < self->deadline_ns) {
        set_deadline(self, self->deadline_ns);
    } else if (self->state == SLEEPING) {
        rpc_connection_start(self);
    } else if (self->state == CONNECTING) {
        rpc_exception error =
            rpc_connection_error(self, RPC_CONNECT_TIMEOUT_EXCEPTION, "timed out connecting");
        bool again = self->connect_timeouts++ < self->key.options->connect_timeout_retries;
        retry_connecting(self, &error,
                         (rpc_retry_action){again ? RPC_ACTION_RETRY : RPC_ACTION_FAIL, 0});
    } else if (self->state == LOGGING_IN) { /* no pings yet */
        rpc_connection_fail(self, RPC_IO_EXCEPTION,
                            "timed out waiting for the server's SASL reply");
    } else if (TAILQ_EMPTY(&self->calls)) {
        rpc_connection_close(self, NULL);
    } else if (self->state == BROKEN) {
        rpc_exception error = end_error(self, self->end);
        if (self->end == RPC_END_RESET) /* it is Hadoop's write that fails, not its read */
            error.class_name = RPC_IO_EXCEPTION;
        rpc_connection_close(self, &error);
    } else {
        on_silence(self);
    }
}

void rpc_connection_start(connection *self)
{
    static const rpc_stream_handler handler = {on_connected, rpc_connection_read, on_ended};
    self->state = CONNECTING;
    rpc_outgoing *call;
    TAILQ_FOREACH(call, &self->calls, link)
        begin_attempt(self, call);
    self->stream = rpc_connect(rpc_connection_host(self), self->key.server.address, &handler, self);
    int64_t timeout_ns = self->key.options->connect_timeout_ns;
    set_deadline(self, timeout_ns ? rpc_now_ns(rpc_connection_host(self)) + timeout_ns : RPC_NEVER);
}

void rpc_connection_send(connection *self, rpc_outgoing *call)
{
    bool was_idle = TAILQ_EMPTY(&self->calls);
    call->connection = self;
    TAILQ_INSERT_TAIL(&self->calls, call, link);
    if (self->state != SLEEPING)
        begin_attempt(self, call);
    if (self->state == BROKEN)
        set_deadline(self, rpc_now_ns(rpc_connection_host(self)));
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
        rpc_outgoing *placeholder = RPC_NEW(&rpc_connection_host(self)->heap, rpc_outgoing);
        *placeholder = (rpc_outgoing){.stub = call->stub,
                                      .call_id = call->call_id,
                                      .done = drop_reply,
                                      .context = placeholder};
        TAILQ_INSERT_TAIL(&self->calls, placeholder, link);
    }
    remove_call(self, call);
    call->connection = NULL;
}
