#include "tests/support/testbed.h"

#include "sim/pointers.h"

#include <arpa/inet.h>
#include <stdlib.h>

static void ignore_step(rpc_recorder *self, rpc_host *host, const rpc_call_identity *call,
                        rpc_server_step step, rpc_server_load load)
{
    (void)self, (void)host, (void)call, (void)step, (void)load;
}

static void note_mark(rpc_recorder *self, rpc_host *host, const char *name)
{
    (void)host;
    testbed *bed = (testbed *)self;
    rpc_buffer_append(&bed->marks, &bed->heap, &name, sizeof name);
}

int testbed_marks(const testbed *bed, const char *name)
{
    const char *const *marks = (const void *)bed->marks.bytes;
    int count = 0;
    for (size_t i = 0; i < bed->marks.size / sizeof *marks; i++)
        count += strcmp(marks[i], name) == 0;
    return count;
}

void testbed_open(testbed *bed, testbed_kind kind)
{
    *bed = (testbed){.recorder = {.server_step = ignore_step, .mark = note_mark}};
    rpc_loop *loop = bed->loop = rpc_loop_create(&bed->heap, 1);
    loop->recorder = &bed->recorder;
    if (kind == TESTBED_TCP) {
        bed->tcp = rpc_tcp_create(loop, &loop->problem);
        assert_non_null(bed->tcp);
        rpc_host_init(&bed->client, loop, rpc_tcp_transport(bed->tcp), "client");
        rpc_host_init(&bed->server, loop, rpc_tcp_transport(bed->tcp), "server");
        return;
    }
    bed->network = kind == TESTBED_SIMULATED ? sim_network_simulated(loop, 2)
                                             : sim_network_over_tcp(loop, 2, &loop->problem);
    assert_non_null(bed->network);
    bed->network->links.latency_ns = kind == TESTBED_DELAYED_TCP ? RPC_MS : 0;
    sim_network_join(bed->network, &bed->client, "client");
    sim_network_join(bed->network, &bed->server, "server");
}

void testbed_close(testbed *bed)
{
    for (raw_peer *peer = bed->peers; peer; peer = peer->next)
        raw_close(peer);
    if (bed->listener)
        rpc_listener_close(bed->listener);
    assert_int_equal(rpc_host_sweep(&bed->client, RPC_DEATH_PROCESS), 0);
    assert_int_equal(rpc_host_sweep(&bed->server, RPC_DEATH_PROCESS), 0);
    if (bed->tcp)
        rpc_tcp_destroy(bed->tcp);
    else
        sim_network_destroy(bed->network);
    rpc_loop_destroy(bed->loop);
    rpc_heap_sweep(&bed->heap);
}

void testbed_run(testbed *bed, int64_t duration_ns)
{
    if (bed->tcp)
        rpc_tcp_run(bed->tcp, bed->loop->now_ns + duration_ns);
    else
        sim_network_run(bed->network, bed->loop->now_ns + duration_ns);
    assert_string_equal(bed->loop->problem.text, "");
}

sim_rule *testbed_rule(testbed *bed, fault_kind kind)
{
    static const sim_named named[] = {{0, SIM_SIDE_A}, {1, SIM_SIDE_B}};
    sim_rule *rule = RPC_NEW(&bed->heap, sim_rule);
    rule->kind = kind;
    rule->sides = (sim_sides){rpc_copy(&bed->heap, named, sizeof named), RPC_COUNT(named), 0};
    sim_links_impose(&bed->network->links, &bed->loop->heap, rule);
    return rule;
}

void testbed_heal(testbed *bed)
{
    sim_links *links = &bed->network->links;
    for (size_t host = 0; links->rule_count; host++)
        while (sim_pointers_count(&links->by_host[host]))
            sim_links_lift(links, sim_pointers_at(&links->by_host[host], 0));
}

static void count_callback(raw_peer *peer)
{
    assert_non_null(peer->stream);
    if (++peer->callbacks == peer->closes_in)
        raw_close(peer);
}

static void on_connected(void *context)
{
    raw_peer *peer = context;
    peer->connected = true;
    count_callback(peer);
}

static size_t on_data(void *context, rpc_bytes bytes)
{
    raw_peer *peer = context;
    assert_int_equal(peer->end, RPC_END_NONE);
    size_t used = bytes.size - (peer->record_bytes ? bytes.size % peer->record_bytes : 0);
    if (peer->pauses && used) {
        used = peer->record_bytes;
        rpc_stream_pause(peer->stream);
    }
    count_callback(peer);
    rpc_buffer_append(&peer->received, &peer->bed->heap, bytes.bytes, used);
    return used;
}

static void on_ended(void *context, rpc_stream_end why)
{
    raw_peer *peer = context;
    assert_int_equal(peer->end, RPC_END_NONE);
    peer->end = why;
    count_callback(peer);
}

static const rpc_stream_handler handler = {on_connected, on_data, on_ended};

static raw_peer *new_peer(testbed *bed)
{
    raw_peer *peer = rpc_copy(&bed->heap, &bed->model, sizeof bed->model);
    peer->bed = bed;
    peer->next = bed->peers;
    return bed->peers = peer;
}

static void on_accept(void *context, rpc_stream *stream)
{
    testbed *bed = context;
    bed->accepted = new_peer(bed);
    bed->accepted->stream = stream;
    rpc_stream_attach(stream, &handler, bed->accepted);
    on_connected(bed->accepted);
}

void testbed_listen(testbed *bed)
{
    bed->address.ip = RPC_LOOPBACK;
    /* The port stays ours while nobody listens, so a refused connect can reach no other program. */
    if (bed->tcp && !bed->address.port)
        assert_true(rpc_tcp_reserve(bed->tcp, &bed->address, &bed->loop->problem));
    bed->listener = rpc_listen(&bed->server, &bed->address, 2, on_accept, bed, &bed->loop->problem);
    assert_non_null(bed->listener);
}

raw_peer *raw_connect(testbed *bed, rpc_address address)
{
    raw_peer *peer = new_peer(bed);
    peer->stream = rpc_connect(&bed->client, address, &handler, peer);
    return peer;
}

void raw_close(raw_peer *peer)
{
    if (peer->stream)
        rpc_stream_close(peer->stream);
    peer->stream = NULL;
}

void raw_reset(raw_peer *peer)
{
    rpc_stream_reset(peer->stream);
    peer->stream = NULL;
}

static const char *spell(rpc_buffer *out, rpc_heap *heap, const char *next)
{
    while (*next && *next != ']' && *next != ')') {
        if (*next == ' ') {
            next++;
        } else if (*next == '\'') {
            size_t size = strcspn(++next, "'");
            rpc_buffer_append(out, heap, next, size);
            next += size + 1;
        } else if (*next == '[' || *next == '(') {
            size_t width = *next == '[' ? 4 : 1;
            rpc_buffer inner = {0};
            next = spell(&inner, heap, next + 1) + 1;
            assert_true(width == 4 || inner.size < 0x80);
            uint32_t length = htonl((uint32_t)inner.size);
            rpc_buffer_append(out, heap, (uint8_t *)&length + sizeof length - width, width);
            rpc_buffer_append(out, heap, inner.bytes, inner.size);
        } else {
            *rpc_buffer_extend(out, heap, 1) =
                (uint8_t)strtol((char[]){next[0], next[1], 0}, NULL, 16);
            next += 2;
        }
    }
    return next;
}

rpc_bytes spell_bytes(rpc_heap *heap, const char *spelling)
{
    rpc_buffer out = {0};
    assert_string_equal(spell(&out, heap, spelling), "");
    return rpc_buffer_bytes(&out);
}

void raw_send(raw_peer *peer, const char *spelling)
{
    AWAIT(peer->bed, peer->connected);
    rpc_stream_write(peer->stream, spell_bytes(&peer->bed->heap, spelling));
}

void raw_expect(raw_peer *peer, const char *spelling)
{
    rpc_bytes expected = spell_bytes(&peer->bed->heap, spelling);
    AWAIT(peer->bed, peer->received.size >= expected.size);
    assert_memory_equal(peer->received.bytes, expected.bytes, expected.size);
    raw_drop(peer, expected.size);
}

void raw_drop(raw_peer *peer, size_t size)
{
    peer->received.size -= size;
    memmove(peer->received.bytes, peer->received.bytes + size, peer->received.size);
}
