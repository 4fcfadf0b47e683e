/* An outside client with many connections and bad manners, on plain sockets to 127.0.0.1.
 * Usage: rough_client MANNER PORT COUNT [COMMAND...]
 *
 *   hold     makes a call on each of COUNT connections, and prints how many were answered
 *   half     begins a frame of 100 MiB on each
 *   packet   begins a data transfer request of 1 MiB on each
 *   deaf     calls on each, and reads no reply, until the server stops reading
 *   churn    for COUNT seconds, opens connections, calls, and leaves in every way
 *
 * With its connections still open it runs COMMAND, whose failure is its own. After that, each of
 * those that `hold` counted must answer again. */
#include <errno.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "proto/ipc.pb-c.h"
#include "rpc/address.h"
#include "rpc/frame.h"

#define TEXT(text) ((rpc_bytes){(const uint8_t *)(text), sizeof(text) - 1})
#define PREAMBLE TEXT("hrpc\x09\0\0")
#define HUGE_FRAME_START TEXT("\x06\x40\0\0some bytes")
#define HUGE_OP_START TEXT("\0\x1c\x50\x80\x80\x40some bytes")
#define PROTOCOL "org.apache.hadoop.hdfs.protocol.ClientProtocol"
/* Requests, encoded. */
#define ROOT TEXT("\x0a\x01/")
#define LIST_ROOT TEXT("\x0a\x01/\x12\0\x18\0")
#define MAKE_DIRECTORY TEXT("\x0a\x06/tmp/d\x12\x03\x08\xed\x03\x18\x01")
#define DELETE_DIRECTORY TEXT("\x0a\x06/tmp/d\x10\x01")

enum {
    DEAF_PATIENCE_MS = 200,
    CHURN_CONNECTIONS = 200,
    CHURN_PAUSE_US = 10000,
};

typedef struct client {
    rpc_loop *loop;
    uint16_t port;
    int32_t next_call_id;
    uint8_t id[RPC_CLIENT_ID_BYTES];
} client;

static _Noreturn void give_up(const char *why)
{
    fprintf(stderr, "rough_client: %s (%s)\n", why, strerror(errno));
    exit(1);
}

static bool put(int socket, rpc_bytes bytes)
{
    return send(socket, bytes.bytes, bytes.size, MSG_NOSIGNAL) == (ssize_t)bytes.size;
}

/* -1 if it is refused. */
static int dial(const client *self)
{
    int opened = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (opened < 0)
        give_up("cannot open a socket");
    struct sockaddr_in name = {.sin_family = AF_INET,
                               .sin_port = htons(self->port),
                               .sin_addr.s_addr = htonl(RPC_LOOPBACK)};
    if (connect(opened, (const struct sockaddr *)&name, sizeof name) == 0)
        return opened;
    close(opened);
    return -1;
}

static void begin_frame(client *self, int32_t call_id)
{
    Ipc__RpcRequestHeader header = IPC__RPC_REQUEST_HEADER__INIT;
    header.has_kind = header.has_operation = true;
    header.kind = IPC__RPC_KIND__RPC_PROTOCOL_BUFFER;
    header.call_id = call_id;
    header.client_id = (ProtobufCBinaryData){sizeof self->id, self->id};
    rpc_frame_begin(self->loop);
    rpc_frame_add_message(self->loop, &header);
}

static int greet(client *self)
{
    int socket = dial(self);
    begin_frame(self, RPC_CALL_ID_CONTEXT);
    rpc_frame_add_encoded(self->loop, TEXT("\x12\x07\x0a\x05rough\x1a\x2e" PROTOCOL));
    put(socket, PREAMBLE);
    put(socket, rpc_frame_end(self->loop));
    return socket;
}

static bool call(client *self, int socket, const char *method, rpc_bytes request)
{
    char header[100];
    int size = snprintf(header, sizeof header, "\x0a%c%s\x12\x2e" PROTOCOL "\x18\x01",
                        (int)strlen(method), method);
    begin_frame(self, self->next_call_id++);
    rpc_frame_add_encoded(self->loop, (rpc_bytes){(const uint8_t *)header, (size_t)size});
    rpc_frame_add_encoded(self->loop, request);
    return put(socket, rpc_frame_end(self->loop));
}

static bool succeeds(client *self, int socket)
{
    uint8_t reply[1024];
    uint32_t length;
    if (recv(socket, &length, sizeof length, MSG_WAITALL) != sizeof length)
        return false;
    rpc_bytes frame = {reply, ntohl(length)};
    if (frame.size > sizeof reply ||
        recv(socket, reply, frame.size, MSG_WAITALL) != (ssize_t)frame.size)
        return false;
    rpc_arena_reset(&self->loop->arena);
    const Ipc__RpcResponseHeader *header =
        rpc_frame_take_message(self->loop, &frame, &ipc__rpc_response_header__descriptor);
    return header && header->status == IPC__STATUS__SUCCESS;
}

/* Keeps the sockets that answer, and returns their number. */
static size_t call_on_each(client *self, int *sockets, size_t count)
{
    size_t answered = 0;
    for (size_t i = 0; i < count; i++)
        call(self, sockets[i], "getFileInfo", ROOT);
    for (size_t i = 0; i < count; i++)
        if (succeeds(self, sockets[i]))
            sockets[answered++] = sockets[i];
    return answered;
}

static void call_without_reading(client *self, int socket)
{
    setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &(int){16384}, sizeof(int));
    while (poll(&(struct pollfd){socket, POLLOUT, 0}, 1, DEAF_PATIENCE_MS) > 0)
        if (!call(self, socket, "getListing", LIST_ROOT))
            give_up("the server hung up on a slow reader");
}

static void churn(client *self, time_t seconds)
{
    int sockets[CHURN_CONNECTIONS];
    memset(sockets, -1, sizeof sockets);
    size_t round = 0, answered = 0;
    for (time_t end = time(NULL) + seconds; time(NULL) < end; round++) {
        int *socket = &sockets[round % CHURN_CONNECTIONS];
        close(*socket);
        memcpy(self->id, &round, sizeof round);
        *socket = greet(self);
        setsockopt(*socket, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){1, 0},
                   sizeof(struct timeval));
        call(self, *socket, "mkdirs", MAKE_DIRECTORY);
        call(self, *socket, "getFileInfo", ROOT);
        call(self, *socket, "delete", DELETE_DIRECTORY);
        for (int i = 0; i < 3; i++)
            answered += succeeds(self, *socket);
        if (round % 3 == 1)
            put(*socket, HUGE_FRAME_START);
        if (round % 3 == 2) /* unread, so that the close is a reset */
            call(self, *socket, "getListing", LIST_ROOT);
        usleep(CHURN_PAUSE_US);
    }
    printf("%zu connections, %zu calls answered with success\n", round, answered);
}

static void run_command(char **command)
{
    pid_t child;
    int status;
    fflush(stdout);
    if (*command && (posix_spawnp(&child, *command, NULL, NULL, command, environ) != 0 ||
                     waitpid(child, &status, 0) != child || status != 0))
        give_up("the command failed");
}

static int open_in_manner(client *self, const char *manner)
{
    bool is_packet = strcmp(manner, "packet") == 0;
    int socket = is_packet ? dial(self) : greet(self);
    if (socket < 0 && strcmp(manner, "hold") != 0)
        give_up("cannot connect");
    if (is_packet || strcmp(manner, "half") == 0)
        put(socket, is_packet ? HUGE_OP_START : HUGE_FRAME_START);
    else if (strcmp(manner, "deaf") == 0)
        call_without_reading(self, socket);
    return socket;
}

int main(int count, char **arguments)
{
    if (count < 4)
        give_up("usage: rough_client MANNER PORT COUNT [COMMAND...]");
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    rpc_heap heap = {0};
    client self = {.loop = rpc_loop_create(&heap, 1),
                   .port = (uint16_t)strtoul(arguments[2], NULL, 10)};
    pid_t process = getpid();
    memcpy(self.id + sizeof self.id - sizeof process, &process, sizeof process);
    const char *manner = arguments[1];
    size_t wanted = strtoul(arguments[3], NULL, 10), held = 0;
    int *sockets = rpc_alloc(&heap, wanted * sizeof *sockets);
    if (strcmp(manner, "churn") == 0)
        churn(&self, (time_t)wanted);
    else
        for (size_t i = 0; i < wanted; i++)
            sockets[i] = open_in_manner(&self, manner);
    if (strcmp(manner, "hold") == 0) {
        held = call_on_each(&self, sockets, wanted);
        printf("%zu answered\n", held);
    }
    run_command(arguments + 4);
    if (call_on_each(&self, sockets, held) != held)
        give_up("a connection was lost");
    rpc_loop_destroy(self.loop);
    rpc_heap_sweep(&heap);
    return 0;
}
