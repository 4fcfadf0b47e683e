/* An outside HDFS client for testing the verdict: mkdirs and rename, a pause, and both again.
 * Usage: rpcsim ctl status --json | flawed_client FLAW */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "nodes/hadoop.h"
#include "proto/hdfs_client.pb-c.h"
#include "rpc/tcp.h"

enum {
    STEPS = 4,
    CROWD = 150
};

typedef struct session {
    rpc_host host;
    rpc_proxy *proxy;
    rpc_timer pause;
    int step, callers, failures;
} session;

static void take_step(void *context);

static void on_reply(void *context, const void *response, const rpc_exception *error)
{
    session *self = context;
    const ProtobufCMessage *reply = response;
    bool is_rename = reply && reply->descriptor == &hdfs__rename_response__descriptor;
    if (error || (is_rename && !((const Hdfs__RenameResponse *)response)->result)) {
        fprintf(stderr, "step %d: %s\n", self->step, error ? error->class_name : "false");
        self->failures++;
    }
    if (--self->callers)
        return;
    if (self->failures || ++self->step == STEPS)
        self->host.loop->stopped = true;
    else
        rpc_timer_start(&self->host, &self->pause, self->step == 2 ? 400 * RPC_MS : 0, take_step,
                        self);
}

static void take_step(void *context)
{
    session *self = context;
    rpc_arena *arena = rpc_scratch(&self->host);
    char *path = rpc_arena_format(arena, "/made-%d-%d", getpid(), self->step / 2);
    Hdfs__FsPermission mode = HDFS__FS_PERMISSION__INIT;
    Hdfs__MkdirsRequest mkdirs = HDFS__MKDIRS_REQUEST__INIT;
    Hdfs__RenameRequest rename = HDFS__RENAME_REQUEST__INIT;
    mkdirs.src = rename.src = path;
    mkdirs.masked = &mode;
    rename.dst = rpc_arena_format(arena, "%s-moved", path);
    self->callers++;
    if (self->step % 2)
        rpc_call(self->proxy, "rename", &rename, on_reply, self);
    else
        rpc_call(self->proxy, "mkdirs", &mkdirs, on_reply, self);
}

static rpc_endpoint find_namenode(const json_t *status, const char *name)
{
    const json_t *found = json_object_get(json_object_get(status, "nodes"), name);
    const char *address = json_string_value(json_object_get(found, "address"));
    uint16_t port = address ? (uint16_t)strtol(strchr(address, ':') + 1, NULL, 10) : 0;
    return (rpc_endpoint){{RPC_LOOPBACK, port}, name};
}

static rpc_proxy_options options_with(const char *flaw, const rpc_endpoint *servers)
{
    rpc_proxy_options options = rpc_proxy_defaults(&hdfs_client_protocol, getenv("CLIENT_USER"));
    bool stays = strcmp(flaw, "stays") == 0, gives_up = strcmp(flaw, "gives-up") == 0;
    options.servers = servers;
    options.server_count = stays || gives_up || !servers[1].address.port ? 1 : 2;
    options.renumbers_retries = strcmp(flaw, "renumbers") == 0;
    options.connection.connect_policy = (rpc_retry_policy){0};
    options.connection.rpc_timeout_ns = strcmp(flaw, "waits") == 0 ? 0 : 1500 * RPC_MS;
    options.policy = (rpc_retry_policy){
        .kind = gives_up ? RPC_RETRY_NEVER : RPC_RETRY_FAILOVER,
        .max_failovers = stays ? 12 : INT32_MAX,
        .max_retries = INT32_MAX,
        .sleep_ns = strcmp(flaw, "hurries") == 0 ? 0 : 50 * RPC_MS,
        .max_sleep_ns = stays ? 50 * RPC_MS : 400 * RPC_MS,
    };
    return options;
}

int main(int argc, char **argv)
{
    json_t *status = json_loadf(stdin, 0, NULL);
    rpc_endpoint servers[] = {find_namenode(status, "nn1"), find_namenode(status, "nn2")};
    json_decref(status);
    if (argc != 2 || !servers[0].address.port || !getenv("CLIENT_USER"))
        return RPC_EXIT_INPUT;
    rpc_heap heap = {0};
    rpc_loop *loop = rpc_loop_create(&heap, (uint64_t)getpid());
    rpc_tcp *tcp = rpc_tcp_create(loop, &loop->problem);
    session self = {0};
    rpc_host_init(&self.host, loop, rpc_tcp_transport(tcp), "client");
    rpc_proxy_options options = options_with(argv[1], servers);
    self.proxy = rpc_proxy_create(rpc_client_create(&self.host), &options);
    /* No flaw: many threads that happen to begin with the same call. */
    for (int i = strcmp(argv[1], "crowd") == 0 ? CROWD : 1; i > 0; i--)
        take_step(&self);
    rpc_tcp_run(tcp, RPC_NEVER);
    rpc_host_sweep(&self.host, RPC_DEATH_PROCESS);
    rpc_tcp_destroy(tcp);
    rpc_loop_destroy(loop);
    rpc_heap_sweep(&heap);
    return self.failures > 0;
}
