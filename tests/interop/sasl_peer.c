/* A client or a server for SaslTest.java: sasl_peer serve|call KEY=VALUE...
 * Its one method, createSnapshot, answers with who called and then the request's path.
 * A token's identifier is "OWNER EXPIRY_MS". */
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#include "proto/hdfs_client.pb-c.h"
#include "rpc/proxy.h"
#include "rpc/secret.h"
#include "rpc/server.h"
#include "rpc/tcp.h"

#define LIFETIME_NS (2 * RPC_MINUTE)

typedef struct peer {
    char **settings;
    rpc_host host;
    int waiting;
    uv_signal_t termination;
} peer;

static const char *setting(const peer *self, const char *key)
{
    for (char **next = self->settings; *next; next++)
        if (strncmp(*next, key, strlen(key)) == 0 && (*next)[strlen(key)] == '=')
            return *next + strlen(key) + 1;
    return NULL;
}

static unsigned number(const peer *self, const char *key)
{
    const char *text = setting(self, key);
    return text ? (unsigned)strtoul(text, NULL, 10) : 0;
}

static rpc_bytes hex_setting(peer *self, const char *key)
{
    const char *text = setting(self, key);
    size_t size = text ? strlen(text) / 2 : 0;
    uint8_t *bytes = rpc_alloc(&self->host.heap, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)strtoul((char[]){text[2 * i], text[2 * i + 1], 0}, NULL, 16);
    return (rpc_bytes){bytes, size};
}

static bool find_token(void *context, rpc_bytes identifier, rpc_token_secret *secret,
                       rpc_exception *refusal)
{
    peer *self = context;
    char *expiry =
        rpc_arena_format(rpc_scratch(&self->host), "%.*s", (int)identifier.size, identifier.bytes);
    secret->user = strsep(&expiry, " ");
    rpc_secret_sign(hex_setting(self, "key"), identifier, secret);
    refusal->message = "token is expired";
    return expiry && strtoll(expiry, NULL, 10) > rpc_wall_ms(&self->host);
}

/* hue may act as bob, and mallory may not call. */
static bool authorize(void *context, const rpc_caller *caller, const char *protocol,
                      rpc_exception *refusal)
{
    rpc_arena *arena = rpc_scratch(&((peer *)context)->host);
    if (caller->real_user &&
        (strcmp(caller->real_user, "hue") != 0 || strcmp(caller->user, "bob") != 0)) {
        refusal->message = rpc_arena_format(arena, "User: %s is not allowed to impersonate %s",
                                            caller->principal, caller->user);
        return false;
    }
    refusal->message = rpc_arena_format(arena, "User %s is not authorized for protocol %s",
                                        caller->user, protocol);
    return strcmp(caller->user, "mallory") != 0;
}

static void describe_caller(void *context, rpc_incoming *call, const void *request)
{
    peer *self = context;
    const char *path = ((const Hdfs__CreateSnapshotRequest *)request)->snapshot_root;
    rpc_caller caller = rpc_incoming_caller(call);
    Hdfs__CreateSnapshotResponse response = HDFS__CREATE_SNAPSHOT_RESPONSE__INIT;
    response.snapshot_path =
        rpc_arena_format(rpc_scratch(&self->host), "%s %s %s %u %s", caller.user,
                         caller.real_user ? caller.real_user : "-",
                         rpc_auth_method_name(caller.method), caller.protection, path);
    puts("ran");
    rpc_reply(call, &response);
}

static const rpc_method methods[] = {{.name = "createSnapshot", .handler = describe_caller}};
static const rpc_protocol protocol = {
    .name = RPC_HADOOP "hdfs.protocol.ClientProtocol",
    .version = 1,
    .service = &hdfs__client_namenode_protocol__descriptor,
    .methods = methods,
    .method_count = RPC_COUNT(methods),
};

static void stop(uv_signal_t *termination, int signal_number)
{
    (void)signal_number;
    RPC_OWNER(termination, peer, termination)->host.loop->stopped = true;
}

static void serve(peer *self, rpc_tcp *tcp)
{
    rpc_security security = {.methods = number(self, "methods"),
                             .protections = number(self, "protections"),
                             .context = self,
                             .find_token = find_token,
                             .principal = setting(self, "principal"),
                             .keytab = setting(self, "keytab"),
                             .authorize = authorize};
    rpc_server_options options = rpc_server_defaults();
    options.security = &security;
    rpc_server *server = rpc_server_create(&self->host, &options);
    rpc_server_add(server, &protocol, self);
    rpc_address address = {RPC_LOOPBACK, 0};
    if (!rpc_server_listen(server, &address, &self->host.loop->problem))
        return;
    uv_signal_init(rpc_tcp_uv_loop(tcp), &self->termination);
    uv_signal_start(&self->termination, stop, SIGTERM);
    printf("%u\n", address.port);
    rpc_tcp_run(tcp, LIFETIME_NS);
    uv_close((uv_handle_t *)&self->termination, NULL);
}

static void print_answer(void *context, const void *response, const rpc_exception *error)
{
    peer *self = context;
    if (error)
        printf("%s: %s\n", error->class_name, error->message);
    else
        puts(((const Hdfs__CreateSnapshotResponse *)response)->snapshot_path);
    self->host.loop->stopped = --self->waiting == 0;
}

/* Sends a short path and one of `bytes` together. */
static void call(peer *self, rpc_tcp *tcp)
{
    rpc_credentials credentials = {
        .real_user = setting(self, "real_user"),
        .token = {hex_setting(self, "identifier"), hex_setting(self, "password")},
        .protections = number(self, "protections"),
        .allow_simple_fallback = number(self, "fallback"),
        .server_principal = setting(self, "server_principal"),
        .principal = setting(self, "principal"),
        .keytab = setting(self, "keytab"),
    };
    rpc_proxy_options options = rpc_proxy_defaults(&protocol, setting(self, "user"));
    rpc_endpoint server = {{RPC_LOOPBACK, (uint16_t)number(self, "port")}, "server"};
    options.servers = &server;
    options.server_count = 1;
    options.connection.credentials = &credentials;
    rpc_proxy *proxy = rpc_proxy_create(rpc_client_create(&self->host), &options);
    Hdfs__CreateSnapshotRequest request = HDFS__CREATE_SNAPSHOT_REQUEST__INIT;
    for (self->waiting = 0; self->waiting < 2; self->waiting++) {
        size_t size = self->waiting ? number(self, "bytes") : 1;
        request.snapshot_root = memset(rpc_alloc(&self->host.heap, size + 1), 'x', size);
        rpc_call(proxy, methods[0].name, &request, print_answer, self);
    }
    rpc_tcp_run(tcp, LIFETIME_NS);
}

/* It ends as a crash does, so the sweep must give back what Cyrus and Kerberos hold. */
int main(int count, char **arguments)
{
    if (count < 2)
        return RPC_EXIT_INPUT;
    setvbuf(stdout, NULL, _IOLBF, 0);
    rpc_heap heap = {0};
    rpc_loop *loop = rpc_loop_create(&heap, 1);
    rpc_tcp *tcp = rpc_tcp_create(loop, &loop->problem);
    if (!tcp)
        return RPC_EXIT_MACHINE;
    peer self = {.settings = arguments + 2};
    rpc_host_init(&self.host, loop, rpc_tcp_transport(tcp), "peer");
    (strcmp(arguments[1], "serve") == 0 ? serve : call)(&self, tcp);
    rpc_host_sweep(&self.host, RPC_DEATH_PROCESS);
    rpc_tcp_destroy(tcp);
    rpc_loop_destroy(loop);
    return RPC_EXIT_OK;
}
