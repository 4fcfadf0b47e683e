#include "rpc/tcp.h"

#include <signal.h>
#include <uv.h>

#include "rpc/transport.h"

enum {
    READ_BYTES = 256 * 1024,
    BATCH_BYTES = 256 * 1024, /* more than this does not wait for the end of the turn */
    BATCH_WRITES = 16, /* nor do this many, so that the peer can work while the rest are made */
};

struct rpc_tcp {
    rpc_transport transport;
    rpc_loop *loop;
    uv_loop_t uv;
    uv_timer_t alarm;
    uint64_t start_hrtime; /* 0 until the first run */
    /* Writes wait for the end of the loop's turn, so that many replies cost one system call. */
    TAILQ_HEAD(, tcp_stream) unflushed;
    char read_buffer[READ_BYTES];
};

/* Each handle's `data` is the block that holds it, freed when libuv has closed the handle. */
typedef struct tcp_stream {
    rpc_stream stream;
    uv_tcp_t socket;
    rpc_address peer;
    bool open; /* the node still has it */
    bool connected;
    int write_error; /* the first */
    rpc_buffer outbox;
    uint32_t outbox_writes;
    TAILQ_ENTRY(tcp_stream) unflushed;
    union {
        uv_connect_t connect;
        uv_shutdown_t shutdown;
    } request;
} tcp_stream;

typedef struct tcp_listener {
    rpc_listener listener;
    uv_tcp_t socket;
} tcp_listener;

typedef struct tcp_write {
    uv_write_t request;
    rpc_buffer bytes;
} tcp_write;

static rpc_tcp *tcp_of(const void *handle)
{
    return ((const uv_handle_t *)handle)->loop->data;
}

static uv_stream_t *uv_stream(tcp_stream *stream)
{
    return (uv_stream_t *)&stream->socket;
}

static void update_clock(rpc_tcp *tcp)
{
    tcp->loop->now_ns = (int64_t)(uv_hrtime() - tcp->start_hrtime);
}

static void free_owner(uv_handle_t *handle)
{
    rpc_free(handle->data);
}

static void close_handle(void *handle)
{
    if (!uv_is_closing(handle))
        uv_close(handle, free_owner);
}

static struct sockaddr_in to_sockaddr(rpc_address address)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons(address.port),
                                .sin_addr.s_addr = htonl(address.ip)};
}

static int read_address(int (*get)(const uv_tcp_t *, struct sockaddr *, int *),
                        const uv_tcp_t *socket, rpc_address *address)
{
    struct sockaddr_in name = {0};
    int size = sizeof name;
    int error = get(socket, (struct sockaddr *)&name, &size);
    if (!error)
        *address = (rpc_address){ntohl(name.sin_addr.s_addr), ntohs(name.sin_port)};
    return error;
}

static void end_stream(tcp_stream *stream, int error)
{
    rpc_loop *loop = tcp_of(&stream->socket)->loop;
    rpc_stream_end why = RPC_END_RESET;
    if (error == UV_EOF) {
        why = RPC_END_EOF;
    } else if (error == UV_ECONNREFUSED) {
        why = RPC_END_REFUSED;
    } else if (error == UV_ETIMEDOUT) {
        why = RPC_END_TIMED_OUT;
    } else if (error == UV_EHOSTUNREACH || error == UV_ENETUNREACH) {
        why = RPC_END_UNREACHABLE;
    } else if (error == UV_EMFILE || error == UV_ENFILE || error == UV_EADDRNOTAVAIL) {
        /* Passing these on as network trouble would give wrong results. */
        loop->stopped = !rpc_fail(&loop->problem, RPC_EXIT_MACHINE, "cannot open a connection: %s",
                                  uv_strerror(error));
    }
    if (stream->open)
        rpc_stream_on_end(&stream->stream, why);
}

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    *buffer = uv_buf_init(tcp_of(handle)->read_buffer, READ_BYTES);
}

/* A reset looks like EOF if a write has taken the socket's error, or if libuv met it as a hang-up
 * after a short read. EPIPE means that the peer had closed in order first. */
static int error_behind_eof(const tcp_stream *stream)
{
    int error = stream->write_error;
    uv_os_fd_t fd;
    if (!error && uv_fileno((const uv_handle_t *)&stream->socket, &fd) == 0) {
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
        error = uv_translate_sys_error(error);
    }
    return error && error != UV_EPIPE ? error : UV_EOF;
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer)
{
    tcp_stream *stream = socket->data;
    rpc_tcp *tcp = tcp_of(socket);
    update_clock(tcp);
    if (size > 0)
        rpc_stream_on_data(&stream->stream,
                           (rpc_bytes){(const uint8_t *)buffer->base, (size_t)size});
    else if (size < 0)
        end_stream(stream, size == UV_EOF ? error_behind_eof(stream) : (int)size);
    rpc_arena_reset(&tcp->loop->arena);
}

static void tcp_set_reading(rpc_stream *base, bool reading)
{
    if (reading)
        uv_read_start(uv_stream((tcp_stream *)base), lend_buffer, on_read);
    else
        uv_read_stop(uv_stream((tcp_stream *)base));
}

static tcp_stream *new_stream(rpc_tcp *tcp)
{
    tcp_stream *stream = RPC_NEW(&tcp->loop->heap, tcp_stream);
    uv_tcp_init(&tcp->uv, &stream->socket);
    stream->socket.data = stream;
    stream->open = true;
    return stream;
}

static void establish(tcp_stream *stream)
{
    update_clock(tcp_of(&stream->socket));
    stream->connected = true;
    uv_tcp_nodelay(&stream->socket, 1);
    tcp_set_reading(&stream->stream, true);
}

static void on_connection(uv_stream_t *socket, int error)
{
    if (error)
        return;
    tcp_listener *listener = socket->data;
    tcp_stream *stream = new_stream(tcp_of(socket));
    if (uv_accept(socket, uv_stream(stream))) {
        close_handle(&stream->socket);
        return;
    }
    read_address(uv_tcp_getsockname, &stream->socket, &stream->stream.local);
    read_address(uv_tcp_getpeername, &stream->socket, &stream->peer);
    establish(stream);
    rpc_stream_on_accepted(&listener->listener, &stream->stream);
}

/* A backlog of 0 only binds. */
static tcp_listener *bind_socket(rpc_tcp *tcp, rpc_address *address, uint32_t backlog,
                                 rpc_problem *problem)
{
    tcp_listener *listener = RPC_NEW(&tcp->loop->heap, tcp_listener);
    uv_tcp_init(&tcp->uv, &listener->socket);
    listener->socket.data = listener;
    if (!address->ip)
        address->ip = RPC_LOOPBACK;
    struct sockaddr_in name = to_sockaddr(*address);
    int error = uv_tcp_bind(&listener->socket, (const struct sockaddr *)&name, 0);
    if (!error)
        error = read_address(uv_tcp_getsockname, &listener->socket, address);
    if (!error && backlog)
        error = uv_listen((uv_stream_t *)&listener->socket, (int)backlog, on_connection);
    if (!error)
        return listener;
    rpc_fail(problem, RPC_EXIT_MACHINE, "cannot listen on port %u: %s", address->port,
             uv_strerror(error));
    close_handle(&listener->socket);
    return NULL;
}

/* The kernel's queue is as long as it allows: one thread serves every host here, so a burst
 * that a real listener would keep up with must not overflow it. */
static rpc_listener *tcp_listen(rpc_host *host, rpc_address *address, uint32_t backlog,
                                rpc_problem *problem)
{
    return (rpc_listener *)bind_socket((rpc_tcp *)host->transport, address,
                                       RPC_MAX(backlog, SOMAXCONN), problem);
}

static void tcp_unlisten(rpc_listener *listener)
{
    close_handle(&((tcp_listener *)listener)->socket);
}

bool rpc_tcp_reserve(rpc_tcp *tcp, rpc_address *address, rpc_problem *problem)
{
    return bind_socket(tcp, address, 0, problem) != NULL;
}

static void on_connect(uv_connect_t *request, int error)
{
    tcp_stream *stream = request->handle->data;
    if (error || !stream->open) {
        end_stream(stream, error);
        return;
    }
    establish(stream);
    rpc_stream_on_connected(&stream->stream);
}

static rpc_stream *tcp_connect(rpc_host *host, rpc_address address)
{
    tcp_stream *stream = new_stream((rpc_tcp *)host->transport);
    stream->peer = address;
    rpc_stream_adopt(host, &stream->stream);
    struct sockaddr_in name = to_sockaddr(address);
    int error = uv_tcp_connect(&stream->request.connect, &stream->socket,
                               (const struct sockaddr *)&name, on_connect);
    if (error)
        end_stream(stream, error);
    else
        read_address(uv_tcp_getsockname, &stream->socket, &stream->stream.local);
    return &stream->stream;
}

/* It is left for the reading side to report, after any reply that came before it. */
static void note_write_error(tcp_stream *stream, int error)
{
    if (!stream->write_error)
        stream->write_error = error;
}

static void tell_if_drained(tcp_stream *stream)
{
    if (!stream->outbox.size && !uv_stream_get_write_queue_size(uv_stream(stream)))
        rpc_stream_on_drained(&stream->stream);
}

static void free_write(tcp_write *write)
{
    rpc_buffer_free(&write->bytes);
    rpc_free(write);
}

static void on_written(uv_write_t *request, int error)
{
    note_write_error(request->handle->data, error);
    if (!error)
        tell_if_drained(request->handle->data);
    free_write((tcp_write *)request);
}

static void flush(rpc_tcp *tcp, tcp_stream *stream)
{
    TAILQ_REMOVE(&tcp->unflushed, stream, unflushed);
    stream->outbox_writes = 0;
    uv_buf_t rest = {.base = (char *)stream->outbox.bytes, .len = stream->outbox.size};
    int written = uv_try_write(uv_stream(stream), &rest, 1);
    if (written > 0) {
        rest.base += written;
        rest.len -= (size_t)written;
    }
    if (!rest.len || (written < 0 && written != UV_EAGAIN)) {
        note_write_error(stream, RPC_MIN(written, 0));
        rpc_buffer_free(&stream->outbox);
        if (!rest.len)
            tell_if_drained(stream);
        return;
    }
    tcp_write *write = RPC_NEW(&tcp->loop->heap, tcp_write);
    write->bytes = stream->outbox;
    stream->outbox = (rpc_buffer){0};
    if (uv_write(&write->request, uv_stream(stream), &rest, 1, on_written))
        free_write(write);
}

static void tcp_write_later(rpc_stream *base, rpc_bytes bytes)
{
    tcp_stream *stream = (tcp_stream *)base;
    rpc_tcp *tcp = tcp_of(&stream->socket);
    if (!stream->outbox.size)
        TAILQ_INSERT_TAIL(&tcp->unflushed, stream, unflushed);
    rpc_buffer_append(&stream->outbox, &tcp->loop->heap, bytes.bytes, bytes.size);
    if (++stream->outbox_writes == BATCH_WRITES || stream->outbox.size > BATCH_BYTES)
        flush(tcp, stream);
}

static rpc_address tcp_peer(const rpc_stream *stream)
{
    return ((const tcp_stream *)stream)->peer;
}

static size_t tcp_unsent(const rpc_stream *base)
{
    const tcp_stream *stream = (const tcp_stream *)base;
    return uv_stream_get_write_queue_size((const uv_stream_t *)&stream->socket);
}

static void on_shutdown(uv_shutdown_t *request, int error)
{
    (void)error;
    close_handle(request->handle);
}

/* A real socket cannot vanish in silence, so that is a reset here. */
static void tcp_close(rpc_stream *base, rpc_close_mode mode)
{
    tcp_stream *stream = (tcp_stream *)base;
    stream->open = false;
    uv_read_stop(uv_stream(stream));
    if (stream->outbox.size)
        flush(tcp_of(&stream->socket), stream);
    /* Shutting down first gives the peer EOF even if its own bytes are unread, as Hadoop does. */
    bool closing =
        stream->connected &&
        (mode == RPC_CLOSE_ORDERLY
             ? uv_shutdown(&stream->request.shutdown, uv_stream(stream), on_shutdown) == 0
             : uv_tcp_close_reset(&stream->socket, free_owner) == 0);
    if (!closing)
        close_handle(&stream->socket);
}

rpc_tcp *rpc_tcp_create(rpc_loop *loop, rpc_problem *problem)
{
    rpc_tcp *tcp = RPC_NEW(&loop->heap, rpc_tcp);
    int error = uv_loop_init(&tcp->uv);
    if (error) {
        rpc_fail(problem, RPC_EXIT_MACHINE, "cannot start an event loop: %s", uv_strerror(error));
        rpc_free(tcp);
        return NULL;
    }
    signal(SIGPIPE, SIG_IGN);
    tcp->transport = (rpc_transport){tcp_listen,      tcp_unlisten, tcp_connect,
                                     tcp_write_later, tcp_peer,     tcp_unsent,
                                     tcp_set_reading, tcp_close,    NULL};
    tcp->loop = loop;
    tcp->uv.data = tcp;
    uv_timer_init(&tcp->uv, &tcp->alarm);
    TAILQ_INIT(&tcp->unflushed);
    uv_timeval64_t wall;
    uv_gettimeofday(&wall);
    loop->epoch_ms = wall.tv_sec * 1000 + wall.tv_usec / 1000;
    return tcp;
}

static void close_walked(uv_handle_t *handle, void *unused)
{
    (void)unused;
    close_handle(handle);
}

void rpc_tcp_destroy(rpc_tcp *tcp)
{
    uv_walk(&tcp->uv, close_walked, NULL);
    uv_run(&tcp->uv, UV_RUN_DEFAULT);
    uv_loop_close(&tcp->uv);
    rpc_free(tcp);
}

rpc_transport *rpc_tcp_transport(rpc_tcp *tcp)
{
    return &tcp->transport;
}

struct uv_loop_s *rpc_tcp_uv_loop(rpc_tcp *tcp)
{
    return &tcp->uv;
}

/* Without the stop, an alarm that rings before the poll would leave the poll with no timeout. */
static void on_alarm(uv_timer_t *alarm)
{
    uv_stop(alarm->loop);
}

void rpc_tcp_run(rpc_tcp *tcp, int64_t until_ns)
{
    rpc_loop *loop = tcp->loop;
    if (!tcp->start_hrtime)
        tcp->start_hrtime = uv_hrtime();
    for (;;) {
        update_clock(tcp);
        int64_t limit_ns = RPC_MIN(loop->now_ns, until_ns);
        while (rpc_loop_fire_next(loop, limit_ns))
            continue;
        while (!TAILQ_EMPTY(&tcp->unflushed))
            flush(tcp, TAILQ_FIRST(&tcp->unflushed));
        if (loop->stopped || loop->now_ns >= until_ns)
            return;
        int64_t wait_ns = RPC_MIN(rpc_timers_next_ns(&loop->timers), until_ns) - loop->now_ns;
        uv_update_time(&tcp->uv);
        uv_timer_start(&tcp->alarm, on_alarm,
                       (uint64_t)((RPC_MAX(wait_ns, 0) + RPC_MS - 1) / RPC_MS), 0);
        uv_run(&tcp->uv, UV_RUN_ONCE);
    }
}
