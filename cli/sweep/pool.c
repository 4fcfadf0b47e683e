/* The worker processes, as their parent sees them. One that dies in a run is replaced. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/sweep/sweep.h"
#include "reports/report.h"

enum {
    PIPE_BYTES = 1 << 20, /* so that workers go on while their parent writes to the disk */
    READ_BYTES = 1 << 16,
};

typedef struct shared {
    _Atomic uint64_t next_task;
    sweep_slot slots[];
} shared;

typedef struct worker {
    pid_t pid; /* 0 once it has ended */
    rpc_buffer input;
} worker;

struct sweep_pool {
    const sweep *asked;
    sweep_receiver *receive;
    void *context;
    rpc_heap *heap;
    rpc_problem *problem;
    shared *shared;
    size_t size, running;
    worker *workers;
    struct pollfd *sources; /* each worker's pipe, and then the signals */
    sigset_t usual_mask;
    int interruption;
};

static size_t shared_size(const sweep_pool *self)
{
    return sizeof(shared) + self->size * sizeof(sweep_slot);
}

static bool cannot_start(sweep_pool *self)
{
    return rpc_fail(self->problem, RPC_EXIT_MACHINE, "cannot start a worker: %s", strerror(errno));
}

static void start_worker(sweep_pool *self, size_t index)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        cannot_start(self);
        return;
    }
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
    self->shared->slots[index] = (sweep_slot){.task = SWEEP_NO_TASK};
    fflush(NULL);
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        /* It keeps the interrupting signals blocked, and is ended by its parent. */
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
            _exit(RPC_EXIT_MACHINE);
        sweep_work(self->asked, &self->shared->next_task, &self->shared->slots[index], ends[1]);
    }
    if (pid < 0) {
        cannot_start(self);
        close(ends[0]);
    } else {
        self->workers[index].pid = pid;
        self->sources[index].fd = ends[0];
        self->running++;
    }
    close(ends[1]);
}

sweep_pool *sweep_pool_start(const sweep *asked, sweep_receiver *receive, void *context,
                             rpc_heap *heap, rpc_problem *problem)
{
    sweep_pool *self = RPC_NEW(heap, sweep_pool);
    *self = (sweep_pool){.asked = asked,
                         .receive = receive,
                         .context = context,
                         .heap = heap,
                         .problem = problem,
                         .size = RPC_MIN(asked->jobs, sweep_task_count(asked))};
    self->shared =
        mmap(NULL, shared_size(self), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (self->shared == MAP_FAILED) {
        cannot_start(self);
        return NULL;
    }
    self->workers = rpc_alloc(heap, self->size * sizeof(worker));
    self->sources = rpc_alloc(heap, (self->size + 1) * sizeof(struct pollfd));
    for (size_t i = 0; i <= self->size; i++)
        self->sources[i] = (struct pollfd){.fd = -1, .events = POLLIN};
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, there would be no status to wait for */
    sigset_t interrupting;
    sigemptyset(&interrupting);
    sigaddset(&interrupting, SIGINT);
    sigaddset(&interrupting, SIGTERM);
    sigprocmask(SIG_BLOCK, &interrupting, &self->usual_mask);
    self->sources[self->size].fd = signalfd(-1, &interrupting, SFD_CLOEXEC | SFD_NONBLOCK);
    if (self->sources[self->size].fd < 0)
        cannot_start(self);
    for (size_t i = 0; i < self->size && problem->status == RPC_EXIT_OK; i++)
        start_worker(self, i);
    return self;
}

/* False at the end of the worker's output. */
static bool read_from(sweep_pool *self, size_t index)
{
    rpc_buffer *input = &self->workers[index].input;
    uint8_t *space = rpc_buffer_extend(input, self->heap, READ_BYTES);
    ssize_t got = read(self->sources[index].fd, space, READ_BYTES);
    input->size -= READ_BYTES - (size_t)RPC_MAX(got, 0);
    rpc_bytes rest = rpc_buffer_bytes(input);
    for (sweep_header header; rest.size >= sizeof header;) {
        memcpy(&header, rest.bytes, sizeof header);
        size_t size = sizeof header + header.outcome_size + header.parcel_size;
        if (rest.size < size)
            break;
        self->receive(self->context, (rpc_bytes){rest.bytes, size});
        rest = rpc_bytes_after(rest, size);
    }
    if (rest.size < input->size)
        memmove(input->bytes, rest.bytes, rest.size);
    input->size = rest.size;
    return got > 0 || (got < 0 && errno == EINTR);
}

/* Returns its status, as from waitpid. */
static int reap(sweep_pool *self, size_t index)
{
    int status = 0;
    waitpid(self->workers[index].pid, &status, 0);
    close(self->sources[index].fd);
    self->sources[index].fd = -1;
    self->workers[index].pid = 0;
    self->workers[index].input.size = 0;
    self->running--;
    return status;
}

static void worker_ended(sweep_pool *self, size_t index)
{
    int status = reap(self, index);
    const sweep_slot *slot = &self->shared->slots[index];
    rpc_heap heap = {0};
    const char *how = WIFSIGNALED(status)
                          ? rpc_format(&heap, "died of signal %d (%s)", WTERMSIG(status),
                                       strsignal(WTERMSIG(status)))
                          : rpc_format(&heap, "exited with status %d", WEXITSTATUS(status));
    if (slot->task != SWEEP_NO_TASK) {
        report_text reached = report_duration(slot->reached_ns / RPC_US);
        store_check cause = {"process survives",
                             rpc_format(&heap, "%s at or after %s", how, reached.text), false};
        if (slot->has_stalled)
            cause = (store_check){"time advances", rpc_format(&heap, "stuck at %s", reached.text),
                                  false};
        self->receive(self->context,
                      sweep_task_fail(self->asked, slot->task, cause, slot->reached_ns, &heap));
        start_worker(self, index);
    } else if (status != 0) {
        rpc_fail(self->problem, RPC_EXIT_MACHINE, "a worker %s between runs", how);
    }
    rpc_heap_sweep(&heap);
}

static void take_signals(sweep_pool *self)
{
    for (struct signalfd_siginfo info; read(self->sources[self->size].fd, &info, sizeof info) > 0;)
        self->interruption = (int)info.ssi_signo;
}

bool sweep_pool_wait(sweep_pool *self, int timeout_ms)
{
    if (!self->running || self->problem->status != RPC_EXIT_OK)
        return false;
    if (poll(self->sources, self->size + 1, timeout_ms) < 0)
        return errno == EINTR || rpc_fail(self->problem, RPC_EXIT_MACHINE,
                                          "cannot wait for the workers: %s", strerror(errno));
    if (self->sources[self->size].revents) {
        take_signals(self);
        return false;
    }
    for (size_t i = 0; i < self->size; i++)
        if (self->sources[i].revents && !read_from(self, i))
            worker_ended(self, i);
    return true;
}

void sweep_pool_stop(sweep_pool *self)
{
    for (size_t i = 0; i < self->size; i++)
        if (self->workers[i].pid)
            kill(self->workers[i].pid, SIGKILL);
    for (size_t i = 0; i < self->size; i++) {
        if (!self->workers[i].pid)
            continue;
        while (read_from(self, i))
            continue;
        reap(self, i);
    }
}

int sweep_pool_release(sweep_pool *self)
{
    take_signals(self);
    close(self->sources[self->size].fd);
    sigprocmask(SIG_SETMASK, &self->usual_mask, NULL);
    munmap(self->shared, shared_size(self));
    return self->interruption;
}
