/* COMMAND runs in a session of its own, so that all it starts can be ended together. */
#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/serve/serve.h"

#define PATIENCE_NS (5 * RPC_SECOND)

static void kill_child(void *context)
{
    const serving *self = context;
    if (self->child)
        kill(-self->child, SIGKILL);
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
        kill(-self->child, self->stop_signal ? SIGKILL : signal_number);
    if (self->child && !self->stop_signal)
        rpc_loop_at(self->loop, 0, start_patience, self);
    self->stop_signal = signal_number;
}

/* The group is killed while its leader is still a zombie, so its id cannot have been reused. */
static void reap(serving *self)
{
    siginfo_t ended = {0};
    if (!self->child ||
        waitid(P_PID, (id_t)self->child, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || !ended.si_pid)
        return;
    kill_child(self);
    waitpid(self->child, NULL, 0);
    self->child = 0;
    self->child_status =
        ended.si_code == CLD_EXITED ? ended.si_status : SIGNAL_STATUS_BASE + ended.si_status;
    self->loop->stopped = true;
}

static void on_signal(uv_signal_t *handle, int signal_number)
{
    if (signal_number == SIGCHLD)
        reap(handle->data);
    else
        begin_stopping(handle->data, signal_number);
}

void watch_signals(serving *self)
{
    static const int numbers[WATCHED_SIGNALS] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < WATCHED_SIGNALS; i++) {
        uv_signal_init(self->uv, &self->signals[i]);
        self->signals[i].data = self;
        uv_signal_start(&self->signals[i], on_signal, numbers[i]);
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

static _Noreturn void become_command(const serving *self, const sigset_t *mask)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (size_t i = 0; i < WATCHED_SIGNALS; i++)
        signal(self->signals[i].signum, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    if (self->watches_input && !freopen("/dev/null", "r", stdin))
        _exit(CANNOT_RUN_STATUS);
    setenv("HADOOP_CONF_DIR", self->directory, true);
    setenv(DIRECTORY_VARIABLE, self->directory, true);
    execvp(self->command[0], self->command);
    int error = errno;
    fprintf(stderr, "rpcsim serve: cannot run `%s`: %s\n", self->command[0], strerror(error));
    _exit(error == ENOENT ? NOT_FOUND_STATUS : CANNOT_RUN_STATUS);
}

/* Signals are blocked over the fork, or the child would pass one on to this process's loop. The
 * pipe closes on exec, by when the child has its own group and can be signalled by it. */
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
    pid_t child = fork();
    if (child == 0)
        become_command(self, &before);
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

/* From here a signal is ignored, so that it cannot cost the results that are being stored. */
void stop_watching(serving *self)
{
    kill_child(self);
    for (size_t i = 0; i < WATCHED_SIGNALS; i++) {
        int signal_number = self->signals[i].signum;
        uv_close((uv_handle_t *)&self->signals[i], NULL);
        if (signal_number != SIGCHLD)
            signal(signal_number, SIG_IGN);
    }
    if (self->watches_input)
        uv_close((uv_handle_t *)&self->input, NULL);
}
