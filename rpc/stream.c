#include <string.h>

#include "rpc/transport.h"

/* On the stack while a stream's callbacks run. Over a back end that is built on another, they nest.
 */
typedef struct rpc_delivery {
    rpc_stream *stream; /* cleared by a close */
    struct rpc_delivery *outer;
} rpc_delivery;

static void set_reading(rpc_stream *stream, bool reading)
{
    const rpc_transport *transport = stream->host->transport;
    if (stream->held_back != reading)
        return;
    stream->held_back = !reading;
    if (transport->set_reading)
        transport->set_reading(stream, reading);
}

static void keep_unread(rpc_stream *stream, rpc_bytes bytes)
{
    if (!bytes.size)
        return;
    if (!stream->inbox)
        stream->inbox = RPC_NEW(&stream->host->heap, rpc_inbox);
    rpc_buffer_append(&stream->inbox->buffer, &stream->host->heap, bytes.bytes, bytes.size);
}

static void free_inbox(rpc_inbox *inbox)
{
    if (inbox)
        rpc_buffer_free(&inbox->buffer);
    rpc_free(inbox);
}

static void release(rpc_stream *stream, rpc_close_mode mode)
{
    rpc_host *host = stream->host;
    for (rpc_delivery *each = host->loop->delivery; each; each = each->outer)
        if (each->stream == stream)
            each->stream = NULL;
    if (stream->owes_accept)
        stream->listener->waiting--;
    rpc_loop_cancel(host->loop, &stream->wake);
    free_inbox(stream->inbox);
    stream->inbox = NULL;
    stream->drained = NULL;
    TAILQ_REMOVE(&host->streams, stream, link);
    host->transport->close(stream, mode);
}

/* The inbox is moved out first, because the callback may close the stream and go on reading. */
static void offer_inbox(const rpc_delivery *delivery)
{
    rpc_stream *stream = delivery->stream;
    rpc_bytes unread = rpc_stream_unread(stream);
    rpc_inbox *inbox = stream->inbox;
    stream->inbox = NULL;
    unread = rpc_bytes_after(unread, stream->handler->data(stream->context, unread));
    if (!delivery->stream || !unread.size) {
        free_inbox(inbox);
        return;
    }
    /* Moving the rest every time would be quadratic for a reader that takes one frame a turn. */
    if (unread.size < inbox->buffer.size / 2) {
        memmove(inbox->buffer.bytes, unread.bytes, unread.size);
        inbox->buffer.size = unread.size;
    }
    stream->inbox = inbox;
    inbox->used = inbox->buffer.size - unread.size;
}

static bool can_read(const rpc_stream *stream)
{
    return !stream->paused && !stream->host->freezes;
}

/* Tells the node, in order, whatever it has not heard yet. */
static void deliver(void *context)
{
    rpc_stream *stream = context;
    if (stream->host->freezes)
        return;
    rpc_loop *loop = stream->host->loop;
    rpc_delivery delivery = {stream, loop->delivery};
    loop->delivery = &delivery;
    if (stream->owes_accept) {
        rpc_listener *listener = stream->listener;
        stream->owes_accept = false;
        listener->waiting--;
        listener->accept(listener->context, stream);
    } else if (stream->owes_connected) {
        stream->owes_connected = false;
        stream->handler->connected(stream->context);
    }
    if (delivery.stream && stream->owes_drained) {
        stream->owes_drained = false;
        if (stream->drained)
            stream->drained(stream->context);
    }
    if (delivery.stream && can_read(stream) && stream->inbox)
        offer_inbox(&delivery);
    if (delivery.stream && can_read(stream)) {
        set_reading(stream, true);
        if (stream->end && !stream->told_end) {
            stream->told_end = true;
            stream->handler->ended(stream->context, stream->end);
        }
    }
    loop->delivery = delivery.outer;
}

static void deliver_at(rpc_stream *stream, int64_t due_ns)
{
    rpc_loop_cancel(stream->host->loop, &stream->wake);
    stream->wake = rpc_loop_at(stream->host->loop, due_ns, deliver, stream);
}

static bool has_news(const rpc_stream *stream)
{
    return stream->owes_accept || stream->owes_connected || stream->inbox || stream->end;
}

void rpc_stream_adopt(rpc_host *host, rpc_stream *stream)
{
    stream->host = host;
    TAILQ_INSERT_TAIL(&host->streams, stream, link);
}

void rpc_stream_on_accepted(rpc_listener *listener, rpc_stream *stream)
{
    rpc_stream_adopt(listener->host, stream);
    stream->owes_accept = true;
    stream->listener = listener;
    listener->waiting++;
    deliver(stream);
}

void rpc_stream_on_connected(rpc_stream *stream)
{
    stream->owes_connected = true;
    deliver(stream);
}

void rpc_stream_on_data(rpc_stream *stream, rpc_bytes bytes)
{
    if (stream->end)
        return;
    if (has_news(stream) || !can_read(stream)) {
        keep_unread(stream, bytes);
        if (can_read(stream))
            deliver(stream);
        else
            set_reading(stream, false);
        return;
    }
    /* The usual case copies nothing. */
    rpc_loop *loop = stream->host->loop;
    rpc_delivery delivery = {stream, loop->delivery};
    loop->delivery = &delivery;
    size_t used = stream->handler->data(stream->context, bytes);
    loop->delivery = delivery.outer;
    if (delivery.stream)
        keep_unread(stream, rpc_bytes_after(bytes, used));
}

void rpc_stream_on_end(rpc_stream *stream, rpc_stream_end why)
{
    if (stream->end)
        return;
    stream->end = (uint8_t)why;
    deliver_at(stream, rpc_now_ns(stream->host));
}

void rpc_stream_on_drained(rpc_stream *stream)
{
    if (!stream->drained || stream->owes_drained)
        return;
    stream->owes_drained = true;
    deliver_at(stream, rpc_now_ns(stream->host));
}

rpc_listener *rpc_listen(rpc_host *host, rpc_address *address, uint32_t backlog,
                         rpc_accept_callback *accept, void *context, rpc_problem *problem)
{
    backlog = RPC_MIN(backlog, RPC_MAX_BACKLOG);
    rpc_listener *listener = host->transport->listen(host, address, backlog, problem);
    if (!listener)
        return NULL;
    *listener = (rpc_listener){.host = host,
                               .accept = accept,
                               .context = context,
                               .backlog = backlog & RPC_MAX_BACKLOG,
                               .port = address->port};
    SLIST_INSERT_HEAD(&host->listeners, listener, link);
    return listener;
}

void rpc_listener_close(rpc_listener *listener)
{
    rpc_host *host = listener->host;
    for (rpc_stream *stream = TAILQ_FIRST(&host->streams), *next; stream && listener->waiting;
         stream = next) {
        next = TAILQ_NEXT(stream, link);
        if (stream->owes_accept && stream->listener == listener)
            release(stream, RPC_CLOSE_RESET);
    }
    SLIST_REMOVE(&host->listeners, listener, rpc_listener, link);
    host->transport->unlisten(listener);
}

rpc_stream *rpc_connect(rpc_host *host, rpc_address address, const rpc_stream_handler *handler,
                        void *context)
{
    rpc_stream *stream = host->transport->connect(host, address);
    rpc_stream_attach(stream, handler, context);
    return stream;
}

void rpc_stream_attach(rpc_stream *stream, const rpc_stream_handler *handler, void *context)
{
    stream->handler = handler;
    stream->context = context;
}

void rpc_stream_write(rpc_stream *stream, rpc_bytes bytes)
{
    /* After EOF the peer may only have finished writing, and still be reading. */
    if (bytes.size && !stream->host->halted && stream->end <= RPC_END_EOF)
        stream->host->transport->write(stream, bytes);
}

size_t rpc_stream_unsent(const rpc_stream *stream)
{
    return stream->host->transport->unsent(stream);
}

void rpc_stream_watch_drain(rpc_stream *stream, rpc_callback *drained)
{
    stream->drained = drained;
}

void rpc_stream_pause(rpc_stream *stream)
{
    stream->paused = true;
}

void rpc_stream_resume(rpc_stream *stream)
{
    stream->paused = false;
    deliver_at(stream, rpc_now_ns(stream->host));
}

rpc_address rpc_stream_local_address(const rpc_stream *stream)
{
    return stream->local;
}

rpc_address rpc_stream_peer_address(const rpc_stream *stream)
{
    return stream->host->transport->peer(stream);
}

void rpc_stream_close(rpc_stream *stream)
{
    release(stream, RPC_CLOSE_ORDERLY);
}

void rpc_stream_reset(rpc_stream *stream)
{
    release(stream, RPC_CLOSE_RESET);
}

size_t rpc_streams_sweep(rpc_host *host, rpc_death death)
{
    size_t swept = 0;
    for (rpc_stream *stream; (stream = TAILQ_FIRST(&host->streams)); swept++) {
        /* A kernel resets a dead process's connections if it left bytes unread. */
        bool unread = stream->inbox || stream->owes_accept;
        release(stream, death == RPC_DEATH_POWER ? RPC_CLOSE_SILENT
                        : unread                 ? RPC_CLOSE_RESET
                                                 : RPC_CLOSE_ORDERLY);
    }
    for (; !SLIST_EMPTY(&host->listeners); swept++)
        rpc_listener_close(SLIST_FIRST(&host->listeners));
    return swept;
}

/* At time 0, so that waiting bytes are read before late timeouts fire, as a woken poll would. */
void rpc_streams_wake(rpc_host *host)
{
    rpc_stream *stream;
    TAILQ_FOREACH(stream, &host->streams, link)
        if (has_news(stream) || stream->held_back || stream->owes_drained)
            deliver_at(stream, 0);
}
