#include "rpc/host.h"

#include <assert.h>

#include "rpc/transport.h"

void rpc_host_init(rpc_host *host, rpc_loop *loop, rpc_transport *transport, const char *name)
{
    *host = (rpc_host){
        .loop = loop,
        .transport = transport,
        .name = name,
        .random = rpc_random_stream(loop->seed, "node", name),
        .work_ppm = RPC_PPM,
    };
    TAILQ_INIT(&host->streams);
}

void rpc_timer_start(rpc_host *host, rpc_timer *timer, int64_t delay_ns, rpc_callback *callback,
                     void *context)
{
    rpc_loop *loop = host->loop;
    rpc_loop_cancel(loop, timer);
    host->timer_count++;
    delay_ns = RPC_MIN(RPC_MAX(delay_ns, 0), RPC_NEVER);
    *timer = rpc_timers_add(&loop->timers, loop->now_ns, loop->now_ns + delay_ns, host, callback,
                            context);
}

void rpc_timer_stop(rpc_host *host, rpc_timer *timer)
{
    rpc_loop_cancel(host->loop, timer);
}

bool rpc_timer_running(const rpc_host *host, rpc_timer timer)
{
    return timer >= host->first_timer && rpc_timers_find(&host->loop->timers, timer);
}

void rpc_mark(rpc_host *host, const char *name)
{
    rpc_recorder *recorder = host->loop->recorder;
    if (recorder)
        recorder->mark(recorder, host, name);
}

void rpc_log_always(rpc_host *host, rpc_log_level level, const char *format, ...)
{
    rpc_recorder *recorder = host->loop->recorder;
    if (!recorder)
        return;
    va_list arguments;
    va_start(arguments, format);
    recorder->log(recorder, host, level, rpc_arena_vformat(rpc_scratch(host), format, arguments));
    va_end(arguments);
}

/* They keep their old times, so they fire first and in their old order. */
static void requeue_late_timers(rpc_host *host)
{
    if (!host->late_timers)
        return;
    const rpc_timer_entry *late = (const void *)host->late_timers->bytes;
    for (size_t i = 0; i < host->late_timers->size / sizeof *late; i++)
        rpc_timers_put_back(&host->loop->timers, late[i]);
    rpc_buffer_free(host->late_timers);
    rpc_free(host->late_timers);
    host->late_timers = NULL;
}

void rpc_cleanup_add(rpc_host *host, rpc_cleanup *cleanup, void (*release)(rpc_cleanup *self))
{
    cleanup->release = release;
    LIST_INSERT_HEAD(&host->cleanups, cleanup, link);
}

void rpc_cleanup_run(rpc_cleanup *cleanup)
{
    LIST_REMOVE(cleanup, link);
    cleanup->release(cleanup);
}

size_t rpc_host_sweep(rpc_host *host, rpc_death death)
{
    size_t swept = rpc_streams_sweep(host, death) + host->timer_count;
    while (!LIST_EMPTY(&host->cleanups))
        rpc_cleanup_run(LIST_FIRST(&host->cleanups));
    /* The loop drops a dead incarnation's timers as they fall due. */
    requeue_late_timers(host);
    host->first_timer = rpc_timers_watermark(&host->loop->timers);
    host->timer_count = 0;
    host->incarnation++;
    host->freezes = 0;
    host->halted = false;
    host->next_call_id = 0;
    return swept + rpc_heap_sweep(&host->heap);
}

void rpc_host_halt(rpc_host *host)
{
    host->halted = true;
    rpc_host_freeze(host);
}

void rpc_host_freeze(rpc_host *host)
{
    host->freezes++;
}

void rpc_host_thaw(rpc_host *host)
{
    assert(host->freezes > 0);
    if (--host->freezes)
        return;
    rpc_streams_wake(host);
    requeue_late_timers(host);
}

static void continue_work(void *work)
{
    rpc_work_start(work);
}

void rpc_work_start(rpc_work *work)
{
    rpc_host *host = work->host;
    int64_t needed_ns = rpc_work_ns(host, work->left_ns);
    if (host->work_ppm <= RPC_PPM || needed_ns <= RPC_SECOND) {
        rpc_timer_start(host, work->timer, needed_ns, work->done, work->context);
        return;
    }
    work->left_ns -= RPC_SECOND * RPC_PPM / host->work_ppm;
    rpc_timer_start(host, work->timer, RPC_SECOND, continue_work, work);
}
