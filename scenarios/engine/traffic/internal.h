#ifndef SCENARIOS_ENGINE_TRAFFIC_INTERNAL_H
#define SCENARIOS_ENGINE_TRAFFIC_INTERNAL_H

#include "rpc/map.h"
#include "scenarios/engine/traffic/traffic.h"
#include "sim/watcher.h"

/* One direction of a connection. */
typedef struct flow {
    struct conversation *conversation;
    struct flow *back;
    const rpc_host *sender;
    rpc_address from;
    const sim_socket *socket;   /* the sender's, from when it is first seen until it is freed */
    rpc_buffer held, unwrapped; /* the start of a frame */
    uint32_t next_seq, acknowledged_seq;
} flow;

typedef struct conversation {
    rpc_map_entry entry;
    uint64_t key[2];
    int64_t number;
    flow flows[2];
    const flow *requests; /* the one that spoke first, or NULL */
    bool is_rpc;
    bool was_reset;
    rpc_heap heap;
    rpc_map calls; /* that await their replies */
} conversation;

struct traffic {
    sim_watcher watcher;
    rpc_heap *heap;
    sim_network *network;
    store *results;
    struct capture *capture;
    rpc_map conversations;
    int64_t conversation_count;
    rpc_buffer blanked;
};

/* messages.c */

/* Stores the messages that `bytes` completes. `shown` is NULL, or as many zeroes, into which it
 * copies all that is known to be no secret. */
void messages_read(traffic *self, flow *way, rpc_bytes bytes, uint8_t *shown);
void messages_read_unwrapped(traffic *self, flow *way, rpc_bytes plain);

/* secrets.c */

/* Zeroes the values in an encoded message that may be secret. */
void secrets_blank(const ProtobufCMessageDescriptor *type, uint8_t *bytes, size_t size);

/* capture.c */

typedef struct capture capture;
capture *capture_open(rpc_heap *heap, const rpc_loop *loop, const char *path, rpc_problem *problem);
void capture_add(capture *self, flow *way, sim_segment_kind kind, rpc_bytes bytes);
void capture_close(capture *self, rpc_problem *problem);

#endif
