/* Usage: tcp_client PORT SERVER_PID CONNECTIONS IN_FLIGHT METHOD FIRST_FILE FILES CALLS
 * Calls a server on loopback with IN_FLIGHT calls on each connection, and checks every reply.
 * Prints the server's CPU microseconds per call, and calls per second. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "rpc/proxy.h"
#include "rpc/tcp.h"
#include "tests/bench/tcp_workload.h"

enum {
    DIRECTORIES = 251,
    PATH_BYTES = 80
};

typedef struct caller caller;

typedef struct load {
    rpc_loop *loop;
    void (*send)(caller *self, char *path);
    uint64_t first_file, files, calls;
    uint64_t sent, answered;
} load;

struct caller {
    load *load;
    rpc_proxy *proxy;
    uint64_t file;
};

static void name_file(char path[PATH_BYTES], const char *name, uint64_t file)
{
    snprintf(path, PATH_BYTES, "/user/bench/job-%" PRIu64 "/%s-%08" PRIu64, file % DIRECTORIES,
             name, file);
}

static void call_next(caller *self)
{
    load *all = self->load;
    if (all->sent == all->calls)
        return;
    self->file = all->first_file + all->sent++ % all->files;
    char path[PATH_BYTES];
    name_file(path, "part", self->file);
    all->send(self, path);
}

static void count_reply(caller *self, bool is_right, const rpc_exception *error)
{
    load *all = self->load;
    if (!is_right)
        rpc_fail(&all->loop->problem, RPC_EXIT_FAILED, "file %" PRIu64 ": %s", self->file,
                 error ? error->message : "the reply is wrong");
    if (!is_right || ++all->answered == all->calls)
        all->loop->stopped = true;
    call_next(self);
}

static bool describes(const Hdfs__HdfsFileStatus *status, const caller *self)
{
    return status && status->blocksize == block_size_of(self->file) &&
           strcmp(status->owner, BENCH_USER) == 0;
}

static void on_file_info(void *self, const void *message, const rpc_exception *error)
{
    const Hdfs__GetFileInfoResponse *response = message;
    count_reply(self, response && describes(response->fs, self), error);
}

static void on_created(void *self, const void *message, const rpc_exception *error)
{
    const Hdfs__CreateResponse *response = message;
    count_reply(self, response && describes(response->fs, self), error);
}

static void on_renamed(void *self, const void *message, const rpc_exception *error)
{
    const Hdfs__RenameResponse *response = message;
    count_reply(self, response && response->result, error);
}

static void send_get_file_info(caller *self, char *path)
{
    Hdfs__GetFileInfoRequest request = HDFS__GET_FILE_INFO_REQUEST__INIT;
    request.src = path;
    rpc_call(self->proxy, "getFileInfo", &request, on_file_info, self);
}

static void send_create(caller *self, char *path)
{
    Hdfs__FsPermission mode = HDFS__FS_PERMISSION__INIT;
    mode.perm = 0644;
    Hdfs__CreateRequest request = HDFS__CREATE_REQUEST__INIT;
    request.src = path;
    request.masked = &mode;
    request.client_name = "DFSClient_NONMAPREDUCE_1234567890_1";
    request.create_flag = HDFS__CREATE_FLAG__CREATE;
    request.create_parent = true;
    request.replication = 3;
    request.block_size = block_size_of(self->file);
    rpc_call(self->proxy, "create", &request, on_created, self);
}

/* Into the next directory. */
static void send_rename(caller *self, char *path)
{
    char target[PATH_BYTES];
    name_file(target, "done", self->file + 1);
    Hdfs__RenameRequest request = HDFS__RENAME_REQUEST__INIT;
    request.src = path;
    request.dst = target;
    rpc_call(self->proxy, "rename", &request, on_renamed, self);
}

static double read_clock_s(clockid_t clock)
{
    struct timespec now;
    if (clock_gettime(clock, &now)) {
        perror("tcp_client: the server's CPU time");
        exit(RPC_EXIT_MACHINE);
    }
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static uint64_t number(const char *text)
{
    return strtoull(text, NULL, 10);
}

static void start_callers(load *all, rpc_host *host, uint16_t port, uint64_t connections,
                          uint64_t in_flight)
{
    static const rpc_method methods[] = {
        {.name = "getFileInfo"}, {.name = "create"}, {.name = "rename"}};
    static const rpc_protocol protocol = {.name = BENCH_PROTOCOL,
                                          .version = 1,
                                          .service = &hdfs__client_namenode_protocol__descriptor,
                                          .methods = methods,
                                          .method_count = RPC_COUNT(methods)};
    rpc_proxy_options options = rpc_proxy_defaults(&protocol, BENCH_USER);
    options.servers = &(rpc_endpoint){.name = "server", .address = {RPC_LOOPBACK, port}};
    options.server_count = 1;
    while (connections--) {
        rpc_proxy *proxy = rpc_proxy_create(rpc_client_create(host), &options);
        for (uint64_t i = 0; i < in_flight; i++)
            call_next(rpc_copy(&host->heap, &(caller){all, proxy, 0}, sizeof(caller)));
    }
}

int main(int argc, char **argv)
{
    clockid_t server_cpu;
    if (argc != 9 || clock_getcpuclockid((pid_t)number(argv[2]), &server_cpu))
        return RPC_EXIT_INPUT;
    rpc_heap heap = {0};
    /* Client ids come from the seed, and the retry cache must not have seen them. */
    rpc_loop *loop = rpc_loop_create(&heap, (uint64_t)(read_clock_s(CLOCK_MONOTONIC) * 1e9));
    load all = {.loop = loop,
                .send = strcmp(argv[5], "create") == 0   ? send_create
                        : strcmp(argv[5], "rename") == 0 ? send_rename
                                                         : send_get_file_info,
                .first_file = number(argv[6]),
                .files = number(argv[7]),
                .calls = number(argv[8])};
    rpc_tcp *tcp = rpc_tcp_create(loop, &loop->problem);
    if (!tcp || !all.files)
        return RPC_EXIT_MACHINE;
    rpc_host host;
    rpc_host_init(&host, loop, rpc_tcp_transport(tcp), "client");
    double began_cpu_s = read_clock_s(server_cpu), began_s = read_clock_s(CLOCK_MONOTONIC);
    start_callers(&all, &host, (uint16_t)number(argv[1]), number(argv[3]), number(argv[4]));
    rpc_tcp_run(tcp, 2 * RPC_MINUTE);
    if (all.answered < all.calls) {
        fprintf(stderr, "tcp_client: stopped after %" PRIu64 " replies. %s\n", all.answered,
                loop->problem.text);
        return RPC_EXIT_FAILED;
    }
    printf("%.3f %.0f\n", (read_clock_s(server_cpu) - began_cpu_s) * 1e6 / (double)all.calls,
           (double)all.calls / (read_clock_s(CLOCK_MONOTONIC) - began_s));
    return RPC_EXIT_OK;
}
