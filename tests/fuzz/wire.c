/* The targets for bytes on the wire. Each runs a small simulated cluster, and sends the input in
 * place of one write, so that it meets a real node in the middle of a real conversation. The seeds
 * are the writes of an undisturbed run, and a call of each method that its servers have. */
#include <string.h>

#include "nodes/hadoop.h"
#include "proto/ipc.pb-c.h"
#include "rpc/frame.h"
#include "scenarios/engine/run.h"
#include "sim/socket.h"
#include "tests/fuzz/fuzz.h"

#define FILES "files: [{path: /d/f, size: 2000}]\n"
#define HDFS_OPS                                                                                   \
    "{steps: [{op: write, size: 700}, {op: read, path: /d/f}, getListing, rename], at: 200ms}"

static const char whole_cluster[] =
    "duration: 4s\nconf: {dfs.replication: 1}\n" FILES
    "nodes: {nn: {role: namenode}, dn: {role: datanode}, rm: {role: resourcemanager},\n"
    "  nm: {role: nodemanager}, app: {role: client, user: hdfs, workload: [" HDFS_OPS ",\n"
    "  {op: runApplication, containers: 1, container_time: 1s, at: 100ms}]}}";

static const char storage_cluster[] =
    "duration: 1s\nconf: {dfs.replication: 2}\n" FILES
    "nodes: {nn: {role: namenode}, dn: {role: datanode, count: 2},\n"
    "  app: {role: client, user: hdfs, workload: [" HDFS_OPS "]}}";

static const char secure_cluster[] =
    "duration: 1s\n"
    "conf: {hadoop.security.authentication: kerberos, hadoop.rpc.protection: integrity}\n"
    "nodes: {nn: {role: namenode},\n"
    "  owner: {role: client, workload: [{op: getDelegationToken, at: 100ms}]},\n"
    "  task: {role: client, token: true, workload: [{op: mkdirs, at: 200ms}]}}";

enum {
    TO_SERVER = 1,
    TO_CLIENT = 2,
    DATA_TRANSFER = 4,
};

typedef struct seen_write {
    const node_role *server_role;
    bool is_to_first_port;
    rpc_bytes bytes;
} seen_write;

typedef struct wire {
    const char *yaml;
    unsigned kinds; /* of the writes that count */
    rpc_heap *heap;
    size_t write_count;
    size_t replaced; /* SIZE_MAX: none, and `seen` is filled */
    rpc_bytes replacement;
    rpc_buffer seen;
    void (*write)(rpc_stream *stream, rpc_bytes bytes);
} wire;

/* A transport's functions take no context. */
static wire current;

static void write_or_replace(rpc_stream *stream, rpc_bytes bytes)
{
    const sim_socket *socket = (sim_socket *)stream;
    const node *server =
        RPC_OWNER(socket->is_server ? socket->stream.host : socket->peer_host, node, host);
    const node_role *role = server->group->role;
    bool is_first_port =
        (socket->is_server ? stream->local : rpc_stream_peer_address(stream)).port ==
        server->addresses[0].port;
    unsigned kind = role == &datanode_role && is_first_port ? DATA_TRANSFER
                    : socket->is_server                     ? TO_CLIENT
                                                            : TO_SERVER;
    /* A NameNode's disk is no peer. */
    if (kind & current.kinds && role != &disk_role) {
        if (current.replaced == SIZE_MAX) {
            seen_write seen = {
                role, is_first_port, {rpc_copy(current.heap, bytes.bytes, bytes.size), bytes.size}};
            rpc_buffer_append(&current.seen, current.heap, &seen, sizeof seen);
        }
        if (current.write_count++ == current.replaced)
            bytes = current.replacement;
    }
    current.write(stream, bytes);
}

static void play(wire setup)
{
    static rpc_heap lasting;
    static const scenario *plan;
    static store *stage;
    rpc_problem problem;
    if (!plan) {
        plan = fuzz_load(&lasting, setup.yaml);
        stage = store_open_stage(&problem);
    }
    run_options options = {.transport = RUN_SIMULATED};
    run *playing = stage ? run_begin(plan, &options, stage, setup.heap, &problem) : NULL;
    if (!playing)
        fuzz_fail("the run did not begin", problem.text);
    rpc_transport *transport = &run_cluster(playing)->network->transport;
    current = setup;
    current.write = transport->write;
    transport->write = write_or_replace;
    run_start_script(playing);
    run_until(playing, plan->duration_ns);
    run_result result;
    if (!run_end(playing, &result, &problem))
        fuzz_fail("the run did not end", problem.text);
    /* A forged message may well break an invariant, but it must leak nothing. */
    for (const run_failure *each = result.failures; each; each = each->next)
        if (setup.replaced == SIZE_MAX || strcmp(each->name, "clean shutdown") == 0)
            fuzz_fail(each->name, each->measured);
}

static void try_write(rpc_heap *heap, rpc_bytes input, const char *yaml, unsigned kinds)
{
    if (input.size > FUZZ_WRITE_NUMBER_BYTES)
        play((wire){.yaml = yaml,
                    .kinds = kinds,
                    .heap = heap,
                    .replaced = (size_t)input.bytes[0] << 8 | input.bytes[1],
                    .replacement = rpc_bytes_after(input, FUZZ_WRITE_NUMBER_BYTES)});
}

static void add_seed(size_t write_number, rpc_bytes bytes)
{
    rpc_buffer seed = {0};
    rpc_buffer_append(&seed, current.heap,
                      (uint8_t[]){(uint8_t)(write_number >> 8), (uint8_t)write_number},
                      FUZZ_WRITE_NUMBER_BYTES);
    rpc_buffer_append(&seed, current.heap, bytes.bytes, bytes.size);
    fuzz_add_seed(rpc_buffer_bytes(&seed));
}

static const seen_write *seed_with_writes(rpc_heap *heap, const char *yaml, unsigned kinds)
{
    play((wire){.yaml = yaml, .kinds = kinds, .heap = heap, .replaced = SIZE_MAX});
    const seen_write *seen = (const void *)current.seen.bytes;
    for (size_t i = 0; i < current.write_count; i++)
        add_seed(i, seen[i].bytes);
    return seen;
}

/* A message whose numbers are 1 and whose texts are `text`. */
static rpc_bytes fill(const ProtobufCMessageDescriptor *type, const char *text, bool has_optional)
{
    rpc_buffer out = {0};
    for (unsigned i = 0; i < type->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &type->fields[i];
        if (!has_optional && field->label != PROTOBUF_C_LABEL_REQUIRED)
            continue;
        uint64_t tag = (uint64_t)field->id << 3;
        ProtobufCType kind = field->type;
        if (kind >= PROTOBUF_C_TYPE_STRING) {
            fuzz_append_varint(&out, current.heap, tag | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
            fuzz_append_delimited(&out, current.heap,
                                  kind == PROTOBUF_C_TYPE_MESSAGE
                                      ? fill(field->descriptor, text, has_optional)
                                      : (rpc_bytes){(const uint8_t *)text, strlen(text)});
        } else if (kind == PROTOBUF_C_TYPE_ENUM) {
            const ProtobufCEnumDescriptor *values = field->descriptor;
            fuzz_append_varint(&out, current.heap, tag);
            fuzz_append_varint(&out, current.heap, (uint64_t)values->values[0].value);
        } else if (kind != PROTOBUF_C_TYPE_FLOAT && kind != PROTOBUF_C_TYPE_DOUBLE &&
                   kind != PROTOBUF_C_TYPE_FIXED32 && kind != PROTOBUF_C_TYPE_FIXED64) {
            fuzz_append_varint(&out, current.heap, tag);
            fuzz_append_varint(&out, current.heap, 1);
        }
    }
    return rpc_buffer_bytes(&out);
}

static void seed_with_calls(size_t write_number, const rpc_protocol *protocol)
{
    rpc_loop *loop = rpc_loop_create(current.heap, 1);
    const rpc_binding *binding = rpc_bind(loop, protocol);
    Ipc__RpcRequestHeader header = IPC__RPC_REQUEST_HEADER__INIT;
    header.has_kind = header.has_operation = true;
    header.kind = IPC__RPC_KIND__RPC_PROTOCOL_BUFFER;
    header.client_id = (ProtobufCBinaryData){RPC_CLIENT_ID_BYTES, (uint8_t *)"0123456789abcdef"};
    for (const rpc_stub *stub = binding->stubs; stub < binding->stubs + binding->stub_count;
         stub++) {
        rpc_buffer frames = {0};
        /* About a directory and about a file, each without the optional fields and with them. */
        for (header.call_id = 0; stub->method && header.call_id < 4; header.call_id++) {
            rpc_frame_begin(loop);
            rpc_frame_add_message(loop, &header);
            rpc_frame_add_encoded(loop, stub->header);
            rpc_frame_add_encoded(loop, fill(stub->types->input, header.call_id & 2 ? "/d/f" : "/d",
                                             header.call_id & 1));
            rpc_bytes frame = rpc_frame_end(loop);
            rpc_buffer_append(&frames, current.heap, frame.bytes, frame.size);
        }
        if (frames.size)
            add_seed(write_number, rpc_buffer_bytes(&frames));
    }
    rpc_loop_destroy(loop);
}

/* The last write that names the protocol, or else the last to the role's first port. */
static size_t write_for(const seen_write *seen, const node_role *role, const char *protocol)
{
    size_t fallback = 0;
    for (size_t i = current.write_count; i--;) {
        if (memmem(seen[i].bytes.bytes, seen[i].bytes.size, protocol, strlen(protocol)))
            return i;
        if (!fallback && seen[i].server_role == role && seen[i].is_to_first_port)
            fallback = i;
    }
    return fallback;
}

static void seed_server(rpc_heap *heap)
{
    static const node_role *const roles[] = {&namenode_role, &resourcemanager_role,
                                             &nodemanager_role};
    const seen_write *seen = seed_with_writes(heap, whole_cluster, TO_SERVER);
    for (size_t i = 0; i < RPC_COUNT(roles); i++)
        for (const rpc_protocol *const *each = roles[i]->protocols; *each; each++)
            seed_with_calls(write_for(seen, roles[i], (*each)->name), *each);
}

static void try_server(rpc_heap *heap, rpc_bytes input)
{
    try_write(heap, input, whole_cluster, TO_SERVER);
}

static void seed_client(rpc_heap *heap)
{
    seed_with_writes(heap, whole_cluster, TO_CLIENT);
}

static void try_client(rpc_heap *heap, rpc_bytes input)
{
    try_write(heap, input, whole_cluster, TO_CLIENT);
}

static void seed_sasl(rpc_heap *heap)
{
    seed_with_writes(heap, secure_cluster, TO_SERVER | TO_CLIENT);
}

static void try_sasl(rpc_heap *heap, rpc_bytes input)
{
    try_write(heap, input, secure_cluster, TO_SERVER | TO_CLIENT);
}

static void seed_transfer(rpc_heap *heap)
{
    seed_with_writes(heap, storage_cluster, DATA_TRANSFER);
}

static void try_transfer(rpc_heap *heap, rpc_bytes input)
{
    try_write(heap, input, storage_cluster, DATA_TRANSFER);
}

const fuzz_target fuzz_server = {"server", seed_server, try_server, true};
const fuzz_target fuzz_client = {"client", seed_client, try_client, true};
const fuzz_target fuzz_sasl = {"sasl", seed_sasl, try_sasl, true};
const fuzz_target fuzz_transfer = {"transfer", seed_transfer, try_transfer, true};
