/* Shared by the server's parts: server.c (port and scans), server_reader.c (bytes to calls),
 * server_queue.c (waiting), server_handlers.c (handlers and lock), server_responder.c (answers),
 * retry_cache.c. */
#ifndef RPC_SERVER_INTERNAL_H
#define RPC_SERVER_INTERNAL_H

#include "proto/ipc.pb-c.h"
#include "rpc/alignment.h"
#include "rpc/engine.h"
#include "rpc/interceptor.h"

#define RPC_SERVER_EXCEPTION RPC_HADOOP "ipc.RpcServerException"
#define RPC_VERSION_MISMATCH RPC_HADOOP "ipc.RPC$VersionMismatch"

TAILQ_HEAD(call_list, rpc_incoming);

typedef struct served_method {
    const rpc_stub *stub;
    void *context;
    int64_t service_ns;
} served_method;

typedef struct served_protocol {
    struct served_protocol *next;
    const rpc_binding *binding;
    served_method methods[]; /* in the order of the binding's stubs */
} served_protocol;

typedef struct server_reader {
    uint32_t blocked_calls;                 /* waiting for room in the queue */
    TAILQ_HEAD(, server_connection) paused; /* have bytes for it */
} server_reader;

/* Freed when it is closed and its last call is gone. */
typedef struct server_connection {
    rpc_server *server;
    rpc_stream *stream; /* NULL once closed */
    enum {
        EXPECT_PREAMBLE,
        EXPECT_SASL,
        EXPECT_CONTEXT,
        EXPECT_CALLS
    } state : 2;
    bool paused : 1;             /* for its reader */
    bool has_forgotten_call : 1; /* so it is never idle */
    uint16_t reader;
    uint32_t references;
    const served_method *last_method;
    const char *user; /* shared */
    rpc_address peer;
    struct server_login *login; /* rpc/server_login.h; or NULL */
    int64_t last_contact_ns;
    uint64_t written_bytes; /* since the last purge */
    TAILQ_ENTRY(server_connection) link;
    union {
        TAILQ_ENTRY(server_connection) paused_link; /* if `paused` */
        rpc_timer drain_check; /* if not; runs while its unread replies hold it up */
    };
} server_connection;

typedef struct call_failure {
    Ipc__Status status;
    Ipc__ErrorCode code;
    const char *class_name;
    const char *message;
} call_failure;

/* What an engine finds in a call's bytes. */
typedef struct call_target {
    const served_method *method;
    rpc_bytes request;
    call_failure failure; /* the answer, if its class is set; the message is in scratch memory */
} call_target;

struct rpc_incoming {
    server_connection *connection;
    const served_method *method; /* NULL if there is no such method */
    rpc_call_identity identity;
    int64_t awaited_state_id; /* only on a server with an alignment */
    rpc_bytes request;
    rpc_caller_context *caller; /* its own; or NULL */
    rpc_queued_call queued;
    int64_t queued_at_ns, taken_at_ns;

    /* The answer: a failure if its class is set. Both strings are the call's own. */
    bool answered;
    rpc_buffer result;
    call_failure failure;

    bool has_handler, has_lock, keeps_handler, in_handler;
    bool dropped; /* the server has stopped since it arrived */
    uint32_t holds;
    rpc_timer timer;
    int64_t service_ns;
    rpc_work work;
    rpc_stage stage;
    void *interceptor_note;
    struct cache_entry *cache_entry;
    TAILQ_ENTRY(rpc_incoming) link; /* in whichever list it waits on */
    LIST_ENTRY(rpc_incoming) all_link;
    uint8_t bytes[]; /* the client id, then the request */
};

typedef struct server_queue server_queue;

typedef struct server_lock {
    struct call_list waiters;
    uint32_t readers;
    bool is_written;
} server_lock;

struct rpc_server {
    rpc_host *host;
    rpc_server_options options;
    served_protocol *protocols;
    rpc_listener *listener;
    TAILQ_HEAD(, server_connection) connections;
    uint32_t connection_count;
    rpc_timer idle_scan, purge;
    LIST_HEAD(, rpc_incoming) calls;

    rpc_server_load load, recorded_load;
    server_queue *queue, *oldest_queue; /* they differ while a replaced one has calls */
    rpc_scheduler *scheduler;           /* or NULL */
    server_lock own_lock, *lock;
    rpc_server *next_sharer; /* a ring of the servers that have this lock */
    rpc_timer dispatch;

    rpc_alignment *alignment; /* or NULL */
    struct call_list ahead;   /* of the server's state id */
    rpc_timer requeue;

    uint16_t next_reader;
    server_reader readers[];
};

static inline server_reader *rpc_server_reader_of(const server_connection *connection)
{
    return &connection->server->readers[connection->reader];
}

/* server.c */
void rpc_server_close_connection(server_connection *connection);
void rpc_server_unreference(server_connection *connection);
void rpc_server_free_call(rpc_incoming *call);

/* server_protocols.c. Both failures return true, which is what an engine's `resolve` then returns.
 */
bool rpc_target_fail(rpc_server *server, call_target *target, Ipc__ErrorCode code,
                     const char *class_name, const char *format, ...) RPC_PRINTF(5, 6);
bool rpc_target_refuse_kind(rpc_server *server, call_target *target);
/* Of any name if `name` is NULL. */
const served_protocol *rpc_server_find_newest(const rpc_server *server, const rpc_engine *engine,
                                              const char *name);
/* If there are only other versions, it also fails `target`. */
const served_protocol *rpc_server_find_version(rpc_server *server, const rpc_engine *engine,
                                               const char *name, uint64_t version,
                                               call_target *target);

/* server_reader.c */
extern const rpc_stream_handler rpc_server_stream_handler;
void rpc_server_wake_reader(server_reader *reader);

/* server_queue.c */
void rpc_server_start_queue(rpc_server *server);
void rpc_server_end_queue(rpc_server *server);
/* False if the call was refused, and so freed. */
bool rpc_server_put_call(rpc_server *server, rpc_incoming *call);
/* There must be one. */
rpc_incoming *rpc_server_take_call(rpc_server *server);
/* Tells the scheduler, which there must be, that the call's handler is free. */
void rpc_server_count_handled(rpc_server *server, const rpc_incoming *call);

/* server_handlers.c */
void rpc_server_enqueue(rpc_incoming *call);
void rpc_server_release_handler(rpc_incoming *call);
/* Keeps the call's handler but not its lock, until rpc_server_run_again starts it afresh. */
void rpc_server_wait_in_handler(rpc_incoming *call);
void rpc_server_run_again(rpc_incoming *call);
void rpc_server_record(rpc_incoming *call, rpc_server_step step);
void rpc_server_record_load(rpc_server *server);

/* server_responder.c */
void rpc_server_write(server_connection *connection, rpc_bytes bytes);
/* Writes one response frame, and closes the connection after a fatal one. */
void rpc_server_respond(server_connection *connection, const rpc_call_identity *identity,
                        const call_failure *failure, rpc_bytes result);
void rpc_server_set_failure(rpc_incoming *call, Ipc__ErrorCode code, const char *class_name,
                            const char *message);
/* Sends the answer if nothing holds it back. */
void rpc_server_settle(rpc_incoming *call);
/* Offers the call to the interceptor, and unless it is taken, moves it on from `stage`. */
void rpc_server_reach(rpc_incoming *call, rpc_stage stage);

/* server_alignment.c, for a server with an alignment. */
/* False if the call is refused, and so freed. */
bool rpc_server_receive_state(rpc_incoming *call, const Ipc__RpcRequestHeader *header);
/* True if the call must wait for the server to catch up. */
bool rpc_server_set_aside(rpc_incoming *call);

/* retry_cache.c */
void rpc_retry_cache_complete(rpc_incoming *call);

#endif
