/* A worker process: takes the next task until there is none, under its own watchdog. */
#include <signal.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "cli/sweep/sweep.h"

enum {
    TICKS_PER_S = 10
};

typedef struct watchdog {
    sweep_slot *slot;
    const int64_t *volatile clock_ns;
    uint64_t seen_task;
    int64_t seen_ns;
    uint64_t still_ticks, most_ticks;
} watchdog;

/* Ticks are counted, not timed, so a process that was suspended is not taken for a stalled one. */
static void tick(int signal_number, siginfo_t *info, void *unused)
{
    (void)signal_number, (void)unused;
    if (info->si_code != SI_TIMER)
        return;
    watchdog *self = info->si_value.sival_ptr;
    const int64_t *clock_ns = self->clock_ns;
    uint64_t task = clock_ns ? self->slot->task : SWEEP_NO_TASK;
    if (!clock_ns || task != self->seen_task || *clock_ns != self->seen_ns) {
        self->seen_task = task;
        self->seen_ns = clock_ns ? *clock_ns : 0;
        self->still_ticks = 0;
    } else if (++self->still_ticks >= self->most_ticks) {
        self->slot->reached_ns = self->seen_ns;
        self->slot->has_stalled = true;
        _exit(RPC_EXIT_FAILED);
    }
}

static bool start_watchdog(watchdog *self)
{
    struct sigaction action = {.sa_sigaction = tick, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM, .sigev_value.sival_ptr = self};
    struct timespec period = {.tv_nsec = RPC_SECOND / TICKS_PER_S};
    timer_t timer;
    return sigaction(SIGALRM, &action, NULL) == 0 &&
           timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 &&
           timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL) == 0;
}

static void note_time(void *context, int64_t now_ns, int64_t duration_ns)
{
    (void)duration_ns;
    ((sweep_slot *)context)->reached_ns = now_ns;
}

void sweep_work(const sweep *asked, _Atomic uint64_t *next_task, sweep_slot *slot, int output)
{
    /* A bug may crash thousands of seeds, and any one of them can be run alone for its core. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* What nodes print must stay out of the results. */
    dup2(STDERR_FILENO, STDOUT_FILENO);
    watchdog dog = {.slot = slot, .most_ticks = asked->watchdog_s * TICKS_PER_S};
    run_options options = asked->options;
    options.clock_ns = &dog.clock_ns;
    options.progress = note_time;
    options.context = slot;
    rpc_problem problem;
    store *stage = store_open_stage(&problem);
    FILE *out = fdopen(output, "wb");
    bool is_watched = asked->watchdog_s && options.transport == RUN_SIMULATED;
    if (!stage || !out || (is_watched && !start_watchdog(&dog)))
        _exit(RPC_EXIT_MACHINE);
    rpc_heap heap = {0};
    for (uint64_t task; (task = atomic_fetch_add(next_task, 1)) < sweep_task_count(asked);) {
        slot->reached_ns = 0;
        slot->task = task;
        rpc_bytes message = sweep_task_run(asked, task, &options, stage, &heap);
        slot->task = SWEEP_NO_TASK;
        if (fwrite(message.bytes, message.size, 1, out) != 1 || fflush(out) != 0)
            _exit(RPC_EXIT_MACHINE);
        rpc_heap_sweep(&heap);
    }
    fflush(stdout);
    _exit(RPC_EXIT_OK);
}
