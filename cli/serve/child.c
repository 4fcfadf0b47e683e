/* Signals, and COMMAND as seen through its keeper. */
#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/serve/serve.h"

#define PATIENCE_NS (5 * RPC_SECOND)

static const int watched_signals[WATCHED_SIGNALS] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};

static void kill_child(void *context)
{
    const serving *self = context;
    if (self->child)
        kill(self->child, KEEPER_KILL_SIGNAL);
}

static void start_patience(void *context)
{
    serving *self = context;
    self->kill_timer = rpc_loop_at(self->loop, self->loop->now_ns + PATIENCE_NS, kill_child, self);
}

void begin_stopping(serving *self, int signal_number)
{
    if (!self->child)
        self->loop->stopped = true;
    else
        kill(self->child, self->stop_signal ? KEEPER_KILL_SIGNAL : signal_number);
    if (self->child && !self->stop_signal)
        rpc_loop_at(self->loop, 0, start_patience, self);
    self->stop_signal = signal_number;
}

static void reap(serving *self, int options)
{
    siginfo_t ended = {0};
    if (!self->child || waitid(P_PID, (id_t)self->child, &ended, WEXITED | options) != 0 ||
        !ended.si_pid)
        return;
    self->child = 0;
    self->child_status =
        ended.si_code == CLD_EXITED ? ended.si_status : SIGNAL_STATUS_BASE + ended.si_status;
    self->loop->stopped = true;
}

static void on_signal(uv_signal_t *handle, int signal_number)
{
    if (signal_number == SIGCHLD)
        reap(handle->data, WNOHANG);
    else
        begin_stopping(handle->data, signal_number);
}

void watch_signals(serving *self)
{
    for (size_t i = 0; i < WATCHED_SIGNALS; i++) {
        uv_signal_init(self->uv, &self->signals[i]);
        self->signals[i].data = self;
        struct sigaction inherited;
        sigaction(watched_signals[i], NULL, &inherited);
        /* Under nohup, a hang-up stays ignored. */
        if (watched_signals[i] != SIGHUP || inherited.sa_handler != SIG_IGN)
            uv_signal_start(&self->signals[i], on_signal, watched_signals[i]);
    }
}

static void on_input(uv_poll_t *handle, int error, int events)
{
    (void)events;
    char ignored[4096];
    ssize_t size = error ? 0 : read(STDIN_FILENO, ignored, sizeof ignored);
    if (size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR)))
        return;
    uv_poll_stop(handle);
    begin_stopping(handle->data, SIGTERM);
}

/* What cannot be polled is a file or /dev/null, which has nobody at its other end. */
void watch_input(serving *self)
{
    self->watches_input = uv_poll_init(self->uv, &self->input, STDIN_FILENO) == 0;
    self->input.data = self;
    if (self->watches_input)
        uv_poll_start(&self->input, UV_READABLE, on_input);
    else
        begin_stopping(self, SIGTERM);
}

/* Signals are blocked over the fork, or the child would pass one on to this process's loop. The
 * pipe closes on exec, by when COMMAND has its own group and can be signalled by it. */
bool child_start(serving *self, rpc_problem *problem)
{
    uv_file started[2];
    int error = uv_pipe(started, 0, 0);
    if (error)
        return rpc_fail(problem, RPC_EXIT_MACHINE, "cannot start a process: %s",
                        uv_strerror(error));
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    fflush(NULL);
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        become_keeper(self, parent, &before);
    error = errno;
    close(started[1]);
    for (char nothing; read(started[0], &nothing, 1) > 0;)
        continue;
    close(started[0]);
    sigprocmask(SIG_SETMASK, &before, NULL);
    self->child = RPC_MAX(child, 0);
    return child > 0 ||
           rpc_fail(problem, RPC_EXIT_MACHINE, "cannot start a process: %s", strerror(error));
}

/* From here a signal is blocked, so that it cannot cost the results that are being stored. */
void stop_watching(serving *self)
{
    sigset_t watched;
    sigemptyset(&watched);
    for (size_t i = 0; i < WATCHED_SIGNALS; i++)
        sigaddset(&watched, watched_signals[i]);
    sigprocmask(SIG_BLOCK, &watched, NULL);
    kill_child(self);
    reap(self, 0);
    for (size_t i = 0; i < WATCHED_SIGNALS; i++)
        uv_close((uv_handle_t *)&self->signals[i], NULL);
    if (self->watches_input)
        uv_close((uv_handle_t *)&self->input, NULL);
}
