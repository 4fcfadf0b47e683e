/* What a back end implements, and what it calls. It only moves bytes: ownership, freezing and
 * buffering are done once, above it, in stream.c. */
#ifndef RPC_TRANSPORT_H
#define RPC_TRANSPORT_H

#include "rpc/stream.h"

typedef struct rpc_inbox {
    rpc_buffer buffer;
    size_t used;
} rpc_inbox;

/* A back end embeds these two in structs of its own, zeroed, and frees them some time after
 * `close` and `unlisten`. */
struct rpc_stream {
    rpc_host *host;
    const rpc_stream_handler *handler;
    union {
        void *context;
        rpc_listener *listener; /* while it `owes_accept` */
    };
    rpc_callback *drained;
    rpc_inbox *inbox; /* NULL unless there are unread bytes */
    bool paused;
    bool held_back; /* the back end has been told to stop reading */
    bool owes_accept;
    bool owes_connected;
    bool owes_drained;
    bool told_end;
    bool concealed; /* its bytes differ from run to run, so only their number may count */
    uint8_t end;    /* an rpc_stream_end */
    rpc_timer wake;
    rpc_address local;            /* set by the back end */
    TAILQ_ENTRY(rpc_stream) link; /* the back end's to use while no host holds it */
};

enum {
    RPC_BACKLOG_BITS = 24, /* as many as there can be timers, so a longer one would never fill */
    RPC_MAX_BACKLOG = (1 << RPC_BACKLOG_BITS) - 1
};

struct rpc_listener {
    rpc_host *host;
    rpc_accept_callback *accept;
    void *context;
    uint64_t backlog : RPC_BACKLOG_BITS, waiting : RPC_BACKLOG_BITS, port : 16;
    SLIST_ENTRY(rpc_listener) link;
};

typedef enum rpc_close_mode {
    RPC_CLOSE_ORDERLY,
    RPC_CLOSE_RESET,
    RPC_CLOSE_SILENT, /* the machine is gone */
} rpc_close_mode;

typedef enum rpc_revealed {
    RPC_PLAIN_OUT, /* written as it is, on a concealed stream */
    RPC_WRAPPED_OUT,
    RPC_WRAPPED_IN,
} rpc_revealed;

struct rpc_transport {
    rpc_listener *(*listen)(rpc_host *host, rpc_address *address, uint32_t backlog,
                            rpc_problem *problem);
    void (*unlisten)(rpc_listener *listener);
    /* Calls rpc_stream_adopt on the stream that it returns. */
    rpc_stream *(*connect)(rpc_host *host, rpc_address address);
    void (*write)(rpc_stream *stream, rpc_bytes bytes);
    rpc_address (*peer)(const rpc_stream *stream);
    size_t (*unsent)(const rpc_stream *stream);
    /* A hint, for backpressure: bytes that arrive all the same are kept. May be NULL. */
    void (*set_reading)(rpc_stream *stream, bool reading);
    void (*close)(rpc_stream *stream, rpc_close_mode mode);
    /* Shows what a concealed stream carries, for the digest and for watchers. May be NULL. */
    void (*reveal)(rpc_stream *stream, rpc_revealed kind, rpc_bytes plain);
};

static inline rpc_bytes rpc_stream_unread(const rpc_stream *stream)
{
    const rpc_inbox *inbox = stream->inbox;
    return inbox ? rpc_bytes_after(rpc_buffer_bytes(&inbox->buffer), inbox->used) : (rpc_bytes){0};
}

void rpc_stream_adopt(rpc_host *host, rpc_stream *stream);

/* These three run the node's callbacks, which may close any stream. */
void rpc_stream_on_accepted(rpc_listener *listener, rpc_stream *stream);
void rpc_stream_on_connected(rpc_stream *stream);
void rpc_stream_on_data(rpc_stream *stream, rpc_bytes bytes);
/* This one runs nothing now, so it is safe anywhere. The first end wins. */
void rpc_stream_on_end(rpc_stream *stream, rpc_stream_end why);
/* Nor does this one, which says that the kernel has taken all that was written. */
void rpc_stream_on_drained(rpc_stream *stream);

/* For host.c. */
size_t rpc_streams_sweep(rpc_host *host, rpc_death death);
void rpc_streams_wake(rpc_host *host);

#endif
