/* The server's life, its listener, and the two scans that close connections. */
#include "rpc/marks.h"
#include "rpc/server_login.h"
#include "rpc/shared.h"

rpc_server_options rpc_server_defaults(void)
{
    return (rpc_server_options){
        .readers = 1,
        .handlers = 1,
        .queue_per_handler = 100,
        .listen_backlog = 256,
        .max_request_bytes = 128 << 20,
        .idle_threshold = 4000,
        .idle_kill_max = 10,
        .idle_scan_interval_ns = 10 * RPC_SECOND,
        .max_idle_ns = 20 * RPC_SECOND,
        .purge_interval_ns = 15 * RPC_MINUTE,
    };
}

rpc_server *rpc_server_create(rpc_host *host, const rpc_server_options *options)
{
    rpc_server *server =
        rpc_alloc(&host->heap, sizeof *server + options->readers * sizeof(server_reader));
    server->host = host;
    server->options = *options;
    TAILQ_INIT(&server->connections);
    TAILQ_INIT(&server->own_lock.waiters);
    server->lock = &server->own_lock;
    server->next_sharer = server;
    rpc_server_start_queue(server);
    for (uint32_t i = 0; i < options->readers; i++)
        TAILQ_INIT(&server->readers[i].paused);
    return server;
}

void rpc_server_add(rpc_server *server, const rpc_protocol *protocol, void *context)
{
    const rpc_server_options *options = &server->options;
    const rpc_binding *binding = rpc_bind(server->host->loop, protocol);
    size_t count = binding->stub_count;
    served_protocol *served =
        rpc_alloc(&server->host->heap, sizeof *served + count * sizeof(served_method));
    served->binding = binding;
    for (size_t i = 0; i < count; i++) {
        const rpc_stub *stub = &served->binding->stubs[i];
        bool timed = stub->method && options->service_ns;
        served->methods[i] = (served_method){
            stub, context, timed ? options->service_ns(options->service_context, stub->method) : 0};
    }
    served->next = server->protocols;
    server->protocols = served;
}

void rpc_server_unreference(server_connection *connection)
{
    if (--connection->references)
        return;
    if (connection->login)
        rpc_login_free(connection->login);
    rpc_unshare(connection->server->host->loop, connection->user);
    rpc_free(connection);
}

void rpc_server_close_connection(server_connection *connection)
{
    rpc_server *server = connection->server;
    if (!connection->stream)
        return;
    /* Hadoop drops the replies that the kernel has not taken. A close would keep them for as long
     * as the peer does not read. */
    if (rpc_stream_unsent(connection->stream))
        rpc_stream_reset(connection->stream);
    else
        rpc_stream_close(connection->stream);
    connection->stream = NULL;
    if (connection->paused)
        TAILQ_REMOVE(&rpc_server_reader_of(connection)->paused, connection, paused_link);
    else
        rpc_timer_stop(server->host, &connection->drain_check);
    rpc_server_wake_reader(rpc_server_reader_of(connection));
    TAILQ_REMOVE(&server->connections, connection, link);
    server->connection_count--;
    rpc_server_unreference(connection);
}

void rpc_server_free_call(rpc_incoming *call)
{
    rpc_timer_stop(call->connection->server->host, &call->timer);
    rpc_server_unreference(call->connection);
    LIST_REMOVE(call, all_link);
    rpc_buffer_free(&call->result);
    rpc_free((char *)call->failure.class_name);
    rpc_free((char *)call->failure.message);
    rpc_free(call->interceptor_note);
    rpc_free(call->caller);
    rpc_free(call);
}

static void on_accept(void *context, rpc_stream *stream)
{
    rpc_server *server = context;
    if (server->options.max_connections &&
        server->connection_count >= server->options.max_connections) {
        rpc_stream_close(stream);
        return;
    }
    server->next_reader = (uint16_t)((server->next_reader + 1U) % server->options.readers);
    server_connection *connection = RPC_NEW(&server->host->heap, server_connection);
    *connection = (server_connection){
        .server = server,
        .stream = stream,
        .reader = server->next_reader,
        .references = 1,
        .peer = rpc_stream_peer_address(stream),
        .last_contact_ns = rpc_now_ns(server->host),
    };
    TAILQ_INSERT_TAIL(&server->connections, connection, link);
    server->connection_count++;
    rpc_stream_attach(stream, &rpc_server_stream_handler, connection);
}

static void scan_for_idle(void *context)
{
    rpc_server *server = context;
    const rpc_server_options *options = &server->options;
    int64_t quiet_since_ns = rpc_now_ns(server->host) - options->max_idle_ns;
    uint32_t closed = 0;
    for (server_connection *connection = TAILQ_FIRST(&server->connections), *next;
         connection && server->connection_count >= options->idle_threshold; connection = next) {
        next = TAILQ_NEXT(connection, link);
        if (connection->references > 1 || connection->has_forgotten_call ||
            connection->last_contact_ns >= quiet_since_ns)
            continue;
        rpc_mark(server->host, RPC_MARK_IDLE_SCAN_CLOSE);
        rpc_server_close_connection(connection);
        if (++closed == options->idle_kill_max)
            break;
    }
    rpc_timer_start(server->host, &server->idle_scan, options->idle_scan_interval_ns, scan_for_idle,
                    server);
}

/* A reply is stuck if it was written before the last purge and has still not left. */
static void purge_stuck(void *context)
{
    rpc_server *server = context;
    for (server_connection *connection = TAILQ_FIRST(&server->connections), *next; connection;
         connection = next) {
        next = TAILQ_NEXT(connection, link);
        uint64_t written_since = connection->written_bytes;
        connection->written_bytes = 0;
        if (rpc_stream_unsent(connection->stream) > written_since)
            rpc_server_close_connection(connection);
    }
    rpc_timer_start(server->host, &server->purge, server->options.purge_interval_ns, purge_stuck,
                    server);
}

bool rpc_server_listen(rpc_server *server, rpc_address *address, rpc_problem *problem)
{
    server->listener = rpc_listen(server->host, address, server->options.listen_backlog, on_accept,
                                  server, problem);
    if (!server->listener)
        return false;
    server->load.port = address->port;
    scan_for_idle(server);
    purge_stuck(server);
    return true;
}

void rpc_server_adopt(rpc_server *server, rpc_stream *stream)
{
    if (!rpc_timer_running(server->host, server->idle_scan)) {
        scan_for_idle(server);
        purge_stuck(server);
    }
    on_accept(server, stream);
}

void rpc_server_stop(rpc_server *server)
{
    if (server->listener)
        rpc_listener_close(server->listener);
    server->listener = NULL;
    rpc_timer_stop(server->host, &server->idle_scan);
    rpc_timer_stop(server->host, &server->purge);
    while (!TAILQ_EMPTY(&server->connections))
        rpc_server_close_connection(TAILQ_FIRST(&server->connections));
    /* Queued calls are skipped for their closed connections; these are past that check. */
    rpc_incoming *call;
    LIST_FOREACH(call, &server->calls, all_link)
        call->dropped = true;
}

void rpc_server_destroy(rpc_server *server)
{
    rpc_server_stop(server);
    while (!LIST_EMPTY(&server->calls))
        rpc_server_free_call(LIST_FIRST(&server->calls));
    for (served_protocol *served = server->protocols, *next; served; served = next) {
        next = served->next;
        rpc_free(served);
    }
    rpc_timer_stop(server->host, &server->dispatch);
    rpc_timer_stop(server->host, &server->requeue);
    rpc_server_end_queue(server);
    server->load.queued_calls = server->load.busy_handlers = 0;
    rpc_server_record_load(server);
    rpc_free(server);
}

bool rpc_incoming_is_connected(const rpc_incoming *call)
{
    return call->connection->stream != NULL;
}

const rpc_method *rpc_incoming_method(const rpc_incoming *call)
{
    return call->method->stub->method;
}

const rpc_call_identity *rpc_incoming_identity(const rpc_incoming *call)
{
    return &call->identity;
}

const char *rpc_incoming_user(const rpc_incoming *call)
{
    return call->connection->user;
}

const rpc_caller_context *rpc_incoming_caller_context(const rpc_incoming *call)
{
    return call->caller;
}

rpc_bytes rpc_incoming_request(const rpc_incoming *call)
{
    return call->request;
}
