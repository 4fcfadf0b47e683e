/* A host's byte streams. Bytes arrive whole and in order, but split and joined anywhere. */
#ifndef RPC_STREAM_H
#define RPC_STREAM_H

#include "rpc/address.h"
#include "rpc/host.h"

typedef struct rpc_stream rpc_stream;
typedef struct rpc_listener rpc_listener;

typedef enum rpc_stream_end {
    RPC_END_NONE,
    RPC_END_EOF,
    RPC_END_RESET,
    RPC_END_REFUSED,
    RPC_END_TIMED_OUT, /* the kernel gave up retransmitting */
    RPC_END_UNREACHABLE,
} rpc_stream_end;

typedef struct rpc_stream_handler {
    /* Only for streams from rpc_connect. */
    void (*connected)(void *context);
    /* Returns how many bytes it used. The rest are offered again, ahead of the next to arrive or
     * when reading resumes. */
    size_t (*data)(void *context, rpc_bytes bytes);
    /* The last callback, after all data. The stream must still be closed. */
    void (*ended)(void *context, rpc_stream_end why);
} rpc_stream_handler;

/* Must either give the stream a handler or close it. */
typedef void rpc_accept_callback(void *context, rpc_stream *stream);

/* Port 0 takes a free port and IP 0 is never every interface; both are written back. NULL and a
 * problem if the address cannot be had. In simulation, connects stall once `backlog` connections
 * wait for a frozen host. */
rpc_listener *rpc_listen(rpc_host *host, rpc_address *address, uint32_t backlog,
                         rpc_accept_callback *accept, void *context, rpc_problem *problem);
void rpc_listener_close(rpc_listener *listener);

/* Never fails at once: `connected` or `ended` follows. `handler` is borrowed. */
rpc_stream *rpc_connect(rpc_host *host, rpc_address address, const rpc_stream_handler *handler,
                        void *context);
void rpc_stream_attach(rpc_stream *stream, const rpc_stream_handler *handler, void *context);

/* Copies the bytes; only once connected. A failure shows up later, as `ended`. */
void rpc_stream_write(rpc_stream *stream, rpc_bytes bytes);
/* Bytes written that the kernel has had no room for yet. */
size_t rpc_stream_unsent(const rpc_stream *stream);
/* For writing much without queueing it all. After each later write, `drained` is called with the
 * stream's context once there is room for more; several writes may share a call. NULL stops it. */
void rpc_stream_watch_drain(rpc_stream *stream, rpc_callback *drained);

/* While paused, neither `data` nor `ended` is called. */
void rpc_stream_pause(rpc_stream *stream);
void rpc_stream_resume(rpc_stream *stream);

rpc_address rpc_stream_local_address(const rpc_stream *stream);
rpc_address rpc_stream_peer_address(const rpc_stream *stream);

/* Both free the stream, and no callback follows. After a close the peer gets all that was
 * written and then EOF; after a reset it gets a reset. */
void rpc_stream_close(rpc_stream *stream);
void rpc_stream_reset(rpc_stream *stream);

#endif
