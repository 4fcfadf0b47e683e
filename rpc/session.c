#include "rpc/session.h"

#include <netdb.h>
#include <stdlib.h>
#include <sys/random.h>

#include "rpc/engine.h"
#include "rpc/protocol_info.h"
#include "rpc/tcp.h"

#define PROBE_INTERVAL_NS (100 * RPC_MS)

struct rpc_session {
    rpc_heap heap;
    rpc_loop *loop;
    rpc_tcp *tcp;
    rpc_host host;
    rpc_proxy *proxy;
    rpc_proxy_options options;
    const rpc_stub *stub; /* of the call under way */
    const void *response;
    rpc_exception error;
    rpc_arena kept; /* the response or the error */
};

static bool look_up(const char *name, rpc_endpoint *server, rpc_heap *heap, rpc_problem *problem)
{
    const char *colon = strrchr(name, ':');
    char *end = NULL;
    long port = colon ? strtol(colon + 1, &end, 10) : 0;
    if (port < 1 || port > UINT16_MAX || *end || colon == name)
        return rpc_fail(problem, RPC_EXIT_INPUT, "'%s' is not HOST:PORT", name);
    const char *host = rpc_format(heap, "%.*s", (int)(colon - name), name);
    struct addrinfo *found, wanted = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    int status = getaddrinfo(host, NULL, &wanted, &found);
    if (status)
        return rpc_fail(problem, RPC_EXIT_INPUT, "cannot find %s: %s", host, gai_strerror(status));
    const struct sockaddr_in *address = (const void *)found->ai_addr;
    *server = (rpc_endpoint){{ntohl(address->sin_addr.s_addr), (uint16_t)port}, name};
    freeaddrinfo(found);
    return true;
}

static bool find_servers(rpc_session *session, const char *servers, rpc_problem *problem)
{
    rpc_buffer found = {0};
    char *rest = rpc_copy_text(&session->heap, servers);
    for (const char *name; (name = strsep(&rest, ", "));) {
        rpc_endpoint server;
        if (!*name)
            continue;
        if (!look_up(name, &server, &session->heap, problem))
            return false;
        rpc_buffer_append(&found, &session->heap, &server, sizeof server);
    }
    session->options.servers = (const void *)found.bytes;
    session->options.server_count = found.size / sizeof(rpc_endpoint);
    return found.size || rpc_fail(problem, RPC_EXIT_INPUT, "no server is named");
}

/* The seed decides the client id, by which a server's retry cache tells clients apart. */
static bool start(rpc_session *session, rpc_problem *problem)
{
    uint64_t seed;
    if (getrandom(&seed, sizeof seed, 0) != sizeof seed)
        return rpc_fail(problem, RPC_EXIT_MACHINE, "the system gives no random numbers");
    session->loop = rpc_loop_create(&session->heap, seed);
    session->tcp = rpc_tcp_create(session->loop, problem);
    if (!session->tcp)
        return false;
    rpc_host_init(&session->host, session->loop, rpc_tcp_transport(session->tcp), "client");
    session->proxy = rpc_proxy_create(rpc_client_create(&session->host), &session->options);
    return true;
}

rpc_session *rpc_session_open(const char *servers, rpc_proxy_options options, rpc_problem *problem)
{
    rpc_session *session = calloc(1, sizeof *session);
    if (!session) {
        rpc_fail(problem, RPC_EXIT_MACHINE, "out of memory");
        return NULL;
    }
    session->options = options;
    if (find_servers(session, servers, problem) && start(session, problem))
        return session;
    rpc_session_close(session);
    return NULL;
}

void rpc_session_close(rpc_session *session)
{
    if (!session)
        return;
    if (session->tcp) {
        rpc_host_sweep(&session->host, RPC_DEATH_PROCESS);
        rpc_tcp_destroy(session->tcp);
    }
    if (session->loop)
        rpc_loop_destroy(session->loop);
    rpc_arena_reset(&session->kept);
    rpc_heap_sweep(&session->heap);
    free(session);
}

/* The clock has stood still since the last call. The first run reads it, and the second fires what
 * fell due meanwhile, such as the close of an idle connection. */
static void catch_up(rpc_session *session)
{
    session->error = (rpc_exception){0};
    session->response = NULL;
    for (int run = 0; run < 2; run++)
        rpc_tcp_run(session->tcp, session->loop->now_ns);
}

/* True if a callback stopped the loop in time. */
static bool run_for(rpc_session *session, int64_t duration_ns)
{
    rpc_loop *loop = session->loop;
    rpc_tcp_run(session->tcp, loop->now_ns + RPC_MIN(duration_ns, RPC_NEVER));
    bool stopped = loop->stopped;
    loop->stopped = false;
    if (loop->problem.status)
        session->error = (rpc_exception){RPC_IO_EXCEPTION, loop->problem.text, false};
    return stopped && !loop->problem.status;
}

/* What a callback is given dies with it, so the response is decoded again to keep it. */
static const void *keep_response(rpc_session *session, const void *response)
{
    const rpc_stub *stub = session->stub;
    size_t size = stub->engine->pack_response(stub, response, NULL);
    if (size == RPC_UNENCODABLE)
        return NULL;
    uint8_t *room = rpc_arena_alloc(&session->kept, size + 1);
    stub->engine->pack_response(stub, response, room);
    return stub->engine->unpack_response(&session->kept, stub, (rpc_bytes){room, size});
}

static void on_done(void *context, const void *response, const rpc_exception *error)
{
    rpc_session *session = context;
    rpc_arena_reset(&session->kept);
    session->loop->stopped = true;
    if (error)
        session->error =
            (rpc_exception){rpc_arena_format(&session->kept, "%s", error->class_name),
                            rpc_arena_format(&session->kept, "%s", error->message), error->remote};
    else
        session->response = keep_response(session, response);
    if (!error && !session->response)
        session->error = (rpc_exception){RPC_IO_EXCEPTION, "the response cannot be kept", false};
}

static const void *call(rpc_session *session, const char *method, const void *request)
{
    session->stub = rpc_binding_find(rpc_bind(session->loop, session->options.protocol), method);
    rpc_call(session->proxy, method, request, on_done, session);
    if (run_for(session, RPC_NEVER))
        return session->response;
    rpc_proxy_cancel(session->proxy);
    return NULL;
}

const void *rpc_session_call(rpc_session *session, const char *method, const void *request)
{
    catch_up(session);
    return call(session, method, request);
}

bool rpc_session_supports(rpc_session *session, const char *method)
{
    const rpc_protocol *protocol = session->options.protocol;
    catch_up(session);
    const void *response =
        call(session, RPC_GET_SIGNATURE, rpc_signature_request(session->loop, protocol));
    return response && rpc_signature_has(session->loop, response, protocol, method);
}

typedef struct probe {
    rpc_host *host;
    rpc_address address;
    rpc_stream *stream;
    rpc_timer pause;
} probe;

static void knock(void *context);

static void on_connected(void *context)
{
    const probe *self = context;
    self->host->loop->stopped = true;
}

static size_t ignore_data(void *context, rpc_bytes bytes)
{
    (void)context;
    return bytes.size;
}

static void on_ended(void *context, rpc_stream_end why)
{
    (void)why;
    probe *self = context;
    rpc_stream_close(self->stream);
    self->stream = NULL;
    rpc_timer_start(self->host, &self->pause, PROBE_INTERVAL_NS, knock, self);
}

static void knock(void *context)
{
    static const rpc_stream_handler handler = {on_connected, ignore_data, on_ended};
    probe *self = context;
    self->stream = rpc_connect(self->host, self->address, &handler, self);
}

bool rpc_session_wait(rpc_session *session, int64_t timeout_ns)
{
    catch_up(session);
    size_t count = session->options.server_count;
    probe *probes = rpc_alloc(&session->heap, count * sizeof *probes);
    for (size_t i = 0; i < count; i++) {
        probes[i] = (probe){.host = &session->host, .address = session->options.servers[i].address};
        knock(&probes[i]);
    }
    bool is_up = run_for(session, timeout_ns);
    for (size_t i = 0; i < count; i++) {
        rpc_timer_stop(&session->host, &probes[i].pause);
        if (probes[i].stream)
            rpc_stream_close(probes[i].stream);
    }
    rpc_free(probes);
    if (!is_up && !session->error.class_name)
        session->error =
            (rpc_exception){RPC_CONNECT_EXCEPTION, "no server took a connection in time", false};
    return is_up;
}

const rpc_exception *rpc_session_error(const rpc_session *session)
{
    return session->error.class_name ? &session->error : NULL;
}

rpc_proxy *rpc_session_proxy(const rpc_session *session)
{
    return session->proxy;
}
