/* A client and two servers of HAServiceProtocol in simulation, whose handler the test steers. */
#ifndef TESTS_SUPPORT_RPC_RIG_H
#define TESTS_SUPPORT_RPC_RIG_H

#include "proto/ha.pb-c.h"
#include "proto/ipc.pb-c.h"
#include "rpc/marks.h"
#include "rpc/proxy.h"
#include "rpc/retry_cache.h"
#include "tests/support/testbed.h"

#define RIG_READ "monitorHealth"       /* unmarked; takes the read lock */
#define RIG_STATUS "getServiceStatus"  /* idempotent; takes no lock */
#define RIG_WRITE "transitionToActive" /* at most once; takes the write lock */
#define RIG_UNSERVED "transitionToStandby"

/* Frames, for spell_bytes. Call ids and retry counts are zigzag, except a reply's call id. */
#define WIRE_ID "'0123456789abcdef'"
#define WIRE_NAME "'org.apache.hadoop.ha.HAServiceProtocol'"
#define WIRE_PREAMBLE "'hrpc' 09 00 00"
#define WIRE_HEADER(call, retry) "(08 02 10 00 18 " call " 22 (" WIRE_ID ") 28 " retry ")"
#define WIRE_CONTEXT "[" WIRE_HEADER("05", "01") "(12 (0a ('al')) 1a (" WIRE_NAME "))]"
#define WIRE_HELLO WIRE_PREAMBLE WIRE_CONTEXT
#define WIRE_METHOD(method) "(0a ('" method "') 12 (" WIRE_NAME ") 18 01)"
#define WIRE_CALL(call) "[" WIRE_HEADER(call, "00") WIRE_METHOD(RIG_STATUS) "()]"
#define WIRE_SUCCESS(call) "(08 " call " 10 00 18 09 3a (" WIRE_ID ") 40 00)"
#define WIRE_REPLY(call) "[" WIRE_SUCCESS(call) "(08 01 10 01)]"

extern const rpc_protocol rig_protocol;

/* One run of the handler function. */
typedef struct rig_run {
    rpc_incoming *call;
    int64_t at_ns;
    int32_t call_id, retry_count;
} rig_run;

typedef struct rig_service {
    rpc_host *host;
    rpc_server *server;
    enum {
        RIG_REPLIES,
        RIG_DEFERS,
        RIG_KEEPS_HANDLER,
        RIG_HOLDS_REPLY
    } manner;
    const char *throws; /* instead of a reply */
    const char *reason; /* goes into status replies */
    rpc_retry_cache *cache;
    rpc_buffer runs;
} rig_service;

typedef struct rig_outcome {
    rpc_host *host;
    bool done;
    int64_t at_ns;
    char error[100]; /* the class; empty on success */
    bool remote;
    char reason[16];
} rig_outcome;

typedef struct rpc_rig {
    testbed bed;
    rpc_server_options server_options; /* for the next rig_serve */
    int64_t service_ns;
    rig_service services[2];
    rpc_endpoint endpoints[2];
    rpc_proxy_options options; /* for the next rig_proxy; the first server only, at the start */
    rpc_client *client;
    rpc_buffer proxies;
    rpc_proxy *proxy; /* the latest */
} rpc_rig;

/* Closing fails if a clean shutdown leaves anything to sweep. */
rpc_rig *rig_open(void);
void rig_close(rpc_rig *rig);
int rig_set_up(void **state);
int rig_tear_down(void **state);
#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, rig_set_up, rig_tear_down)

/* Starts the next server. */
rig_service *rig_serve(rpc_rig *rig);
/* Puts the testbed's raw listener in the first server's place. */
void rig_serve_raw(rpc_rig *rig);
size_t rig_run_count(const rig_service *service);
rig_run rig_run_at(const rig_service *service, size_t index);
void rig_answer(rig_service *service, size_t index);

rpc_proxy *rig_proxy(rpc_rig *rig);
/* Through the latest proxy, or a new one if there is none. */
rig_outcome *rig_call(rpc_rig *rig, const char *method);
/* Runs until the call has ended, and compares the class of its error; "" is success. */
#define assert_outcome(rig, outcome, error) assert_string_equal(rig_await(rig, outcome), error)
const char *rig_await(rpc_rig *rig, const rig_outcome *outcome);

/* A raw connection to the first server, which has sent `spelling`. */
raw_peer *rig_dial(rpc_rig *rig, const char *spelling);
/* Takes a reply off what the peer has read. The header lasts until the loop runs again. */
const Ipc__RpcResponseHeader *rig_take_reply(raw_peer *peer);

#endif
