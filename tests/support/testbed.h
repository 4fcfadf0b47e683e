/* Two hosts on one back end, and raw streams between them. */
#ifndef TESTS_SUPPORT_TESTBED_H
#define TESTS_SUPPORT_TESTBED_H

#include "rpc/tcp.h"
#include "sim/network.h"
#include "tests/support/testing.h"

typedef enum testbed_kind {
    TESTBED_SIMULATED, /* with no latency, so that times are exact */
    TESTBED_TCP,
    TESTBED_FAULTY_TCP,
    TESTBED_DELAYED_TCP, /* every segment passes the links */
} testbed_kind;

/* One end of a stream, which keeps what it reads. The testbed owns it. */
typedef struct raw_peer {
    struct testbed *bed;
    rpc_stream *stream; /* NULL once closed */
    rpc_buffer received;
    bool connected;
    rpc_stream_end end;
    int callbacks;
    size_t record_bytes; /* if set, it reads only whole records */
    bool pauses;         /* after each record */
    int closes_in;       /* the number of the callback that closes it; 0: none */
    struct raw_peer *next;
} raw_peer;

typedef struct testbed {
    rpc_recorder recorder;
    rpc_heap heap;
    rpc_loop *loop;
    rpc_tcp *tcp;         /* only for TESTBED_TCP */
    sim_network *network; /* for the others */
    rpc_host client, server;
    rpc_buffer marks;
    rpc_listener *listener;
    rpc_address address; /* the listener's */
    raw_peer *peers;
    raw_peer *accepted; /* the latest */
    raw_peer model;     /* what new peers start as */
} testbed;

void testbed_open(testbed *bed, testbed_kind kind);
/* Closes the peers and the listener, and fails if that leaves anything to sweep. */
void testbed_close(testbed *bed);
void testbed_run(testbed *bed, int64_t duration_ns);
int testbed_marks(const testbed *bed, const char *name);
/* A rule between the two hosts, in force until testbed_heal. */
sim_rule *testbed_rule(testbed *bed, fault_kind kind);
void testbed_heal(testbed *bed);

#define AWAIT(bed, condition)                                                                      \
    for (int turns = 0; !(condition); testbed_run(bed, RPC_MS))                                    \
        if (++turns > 60000)                                                                       \
    fail_msg("never happened: %s", #condition)

/* Listens on the server host, on the same address as before if there was one. */
void testbed_listen(testbed *bed);
/* Connects from the client host, without waiting. */
raw_peer *raw_connect(testbed *bed, rpc_address address);
void raw_close(raw_peer *peer);
void raw_reset(raw_peer *peer);

/* Bytes from hex pairs and 'text'. [...] gets an int32 length before it, and (...) one byte. */
rpc_bytes spell_bytes(rpc_heap *heap, const char *spelling);
void raw_send(raw_peer *peer, const char *spelling);
/* Waits for as many bytes, compares them and drops them. */
void raw_expect(raw_peer *peer, const char *spelling);
void raw_drop(raw_peer *peer, size_t size);

#endif
