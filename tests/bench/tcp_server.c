/* Usage: tcp_server rpc|echo
 * Prints its port, and answers every getFileInfo with the status of file 0.
 * `rpc` is our server. `echo` is the floor beside it: bare libuv, which reads only each frame's
 * length and call id, and writes a ready-made reply of the same size. */
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#include "proto/ipc.pb-c.h"
#include "rpc/frame.h"
#include "rpc/server.h"
#include "rpc/tcp.h"
#include "tests/bench/tcp_workload.h"

enum {
    CALL_ID_AT = 6, /* in a request: after the header's length, two fields and a tag */
    REPLY_CALL_ID_AT = RPC_LENGTH_BYTES + 2,
    CALL_ID_BYTES = 3, /* enough for two million calls */
};

static const Hdfs__GetFileInfoResponse *new_response(rpc_heap *heap)
{
    Hdfs__FsPermission mode = HDFS__FS_PERMISSION__INIT;
    mode.perm = 0644;
    Hdfs__HdfsFileStatus status = HDFS__HDFS_FILE_STATUS__INIT;
    status.file_type = HDFS__HDFS_FILE_STATUS__FILE_TYPE__IS_FILE;
    status.permission = &mode;
    status.owner = BENCH_USER;
    status.group = "supergroup";
    status.modification_time = status.access_time = 1700000000000;
    status.has_blocksize = true;
    status.blocksize = block_size_of(0);
    Hdfs__GetFileInfoResponse response = HDFS__GET_FILE_INFO_RESPONSE__INIT;
    response.fs = &status;
    return rpc_message_keep(heap, &response);
}

static void get_file_info(void *response, rpc_incoming *call, const void *request)
{
    (void)request;
    rpc_reply(call, response);
}

static bool listen_as_rpc(rpc_host *host, rpc_address *address)
{
    static const rpc_method methods[] = {{.name = "getFileInfo", .handler = get_file_info}};
    static const rpc_protocol protocol = {.name = BENCH_PROTOCOL,
                                          .version = 1,
                                          .service = &hdfs__client_namenode_protocol__descriptor,
                                          .methods = methods,
                                          .method_count = RPC_COUNT(methods)};
    rpc_server_options options = rpc_server_defaults();
    rpc_server *server = rpc_server_create(host, &options);
    rpc_server_add(server, &protocol, (void *)new_response(&host->heap));
    return rpc_server_listen(server, address, &host->loop->problem);
}

typedef struct echo {
    uv_tcp_t socket;
    rpc_heap *heap;
    uv_buf_t reply;
    bool is_past_preamble;
    size_t held;
    uint8_t input[4096];
} echo;

static void lend_input(uv_handle_t *socket, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    echo *self = (echo *)socket;
    *buffer = (uv_buf_t){(char *)self->input + self->held, sizeof self->input - self->held};
}

static void free_echo(uv_handle_t *socket)
{
    rpc_free(socket);
}

/* A request's id is zigzag coded: shifted left, with the low bit set if it is not a call's. */
static void answer(echo *self, const uint8_t *id)
{
    if (id[0] & 1)
        return;
    uint32_t zigzag = id[0] & 0x7fU;
    for (int i = 1; id[i - 1] & 0x80; i++)
        zigzag |= (id[i] & 0x7fU) << 7 * i;
    uint8_t *into = (uint8_t *)self->reply.base + REPLY_CALL_ID_AT;
    for (int i = 0; i < CALL_ID_BYTES; i++)
        into[i] = (uint8_t)((into[i] & 0x80U) | (zigzag >> (1 + 7 * i) & 0x7f));
    uv_try_write((uv_stream_t *)self, &self->reply, 1);
}

static void on_echo_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer)
{
    (void)buffer;
    echo *self = (echo *)socket;
    if (size < 0) {
        uv_close((uv_handle_t *)socket, free_echo);
        return;
    }
    rpc_bytes input = {self->input, self->held + (size_t)size}, frame;
    if (!self->is_past_preamble && input.size >= RPC_PREAMBLE_BYTES) {
        input = rpc_bytes_after(input, RPC_PREAMBLE_BYTES);
        self->is_past_preamble = true;
    }
    while (rpc_frame_take(&input, sizeof self->input, &frame) == RPC_FRAME_WHOLE)
        answer(self, frame.bytes + CALL_ID_AT);
    memmove(self->input, input.bytes, input.size);
    self->held = input.size;
}

static void on_echo_connection(uv_stream_t *listener, int error)
{
    const echo *pattern = (echo *)listener;
    echo *self = RPC_NEW(pattern->heap, echo);
    self->reply = pattern->reply;
    if (error || uv_tcp_init(listener->loop, &self->socket) ||
        uv_accept(listener, (uv_stream_t *)self) || uv_tcp_nodelay(&self->socket, 1) ||
        uv_read_start((uv_stream_t *)self, lend_input, on_echo_read))
        exit(RPC_EXIT_MACHINE);
}

/* It cannot give the caller's client id back, so as many bytes go in a field that is not read. */
static uv_buf_t make_reply(rpc_host *host)
{
    Ipc__RpcResponseHeader header = IPC__RPC_RESPONSE_HEADER__INIT;
    header.call_id = 1U << 7 * (CALL_ID_BYTES - 1);
    header.status = IPC__STATUS__SUCCESS;
    header.exception_class = "20 bytes of padding.";
    rpc_frame_begin(host->loop);
    rpc_frame_add_message(host->loop, &header);
    rpc_frame_add_message(host->loop, new_response(&host->heap));
    rpc_bytes frame = rpc_frame_end(host->loop);
    return (uv_buf_t){rpc_copy(&host->heap, frame.bytes, frame.size), frame.size};
}

static bool listen_as_echo(rpc_host *host, uv_loop_t *uv, rpc_address *address)
{
    echo *listener = RPC_NEW(&host->heap, echo);
    listener->heap = &host->heap;
    listener->reply = make_reply(host);
    struct sockaddr_in name = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(address->ip)};
    if (uv_tcp_init(uv, &listener->socket) ||
        uv_tcp_bind(&listener->socket, (struct sockaddr *)&name, 0) ||
        uv_listen((uv_stream_t *)listener, SOMAXCONN, on_echo_connection) ||
        uv_tcp_getsockname(&listener->socket, (struct sockaddr *)&name, &(int){sizeof name}))
        return false;
    address->port = ntohs(name.sin_port);
    return true;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return RPC_EXIT_INPUT;
    bool is_echo = strcmp(argv[1], "echo") == 0;
    rpc_heap heap = {0};
    rpc_loop *loop = rpc_loop_create(&heap, 1);
    rpc_tcp *tcp = rpc_tcp_create(loop, &loop->problem);
    if (!tcp)
        return RPC_EXIT_MACHINE;
    rpc_host host;
    rpc_host_init(&host, loop, rpc_tcp_transport(tcp), "server");
    rpc_address address = {RPC_LOOPBACK, 0};
    if (is_echo ? !listen_as_echo(&host, uv_default_loop(), &address)
                : !listen_as_rpc(&host, &address))
        return RPC_EXIT_MACHINE;
    printf("ports %d\n", address.port);
    fflush(stdout);
    if (is_echo)
        uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    else
        rpc_tcp_run(tcp, RPC_NEVER);
    return RPC_EXIT_FAILED;
}
