#include "scenarios/engine/shrink/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "nodes/invariant.h"
#include "scenarios/engine/run.h"

#define VIOLATIONS "violations."

/* Shared with the child. */
typedef struct trial_page {
    trial outcome;
    int64_t patience_ns;
    bool is_complete;
} trial_page;

static bool starts_with(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

static shrink_size size_of(const scenario *plan)
{
    shrink_size size = {.nodes = plan->layout.node_count, .duration_ns = plan->duration_ns};
    for (size_t i = 0; i < plan->fault_count; i++)
        size.faults += plan->faults[i].actions[0] != FAULT_HEAL;
    for (const node_group *group = plan->layout.groups; group; group = group->next)
        size.callers += (uint64_t)group->count * group->threads * group->workload_count;
    return size;
}

/* Processor time, so that a busy machine does not look like a spin. */
static void rewind_watchdog(void *context, int64_t now_ns, int64_t duration_ns)
{
    (void)now_ns;
    (void)duration_ns;
    trial_page *page = context;
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    page->outcome.busy_ns = used.tv_sec * RPC_SECOND + used.tv_nsec;
    struct itimerval timer = {
        .it_value = {page->patience_ns / RPC_SECOND, page->patience_ns % RPC_SECOND / RPC_US}};
    setitimer(ITIMER_PROF, &timer, NULL);
}

static void set_failure(trial *outcome, const char *check, const char *measured)
{
    outcome->ending = TRIAL_FAILED;
    snprintf(outcome->check, sizeof outcome->check, "%s", check);
    snprintf(outcome->measured, sizeof outcome->measured, "%s", measured);
}

static trial_miss miss_of(const expectation *expected, const char *measured)
{
    char *end;
    double value = strtod(measured, &end);
    if (end == measured)
        return MISS_NO_NUMBER;
    bool is_high =
        expected->comparison == COMPARE_EQUAL
            ? value > expected->value
            : expected->comparison == COMPARE_LESS || expected->comparison == COMPARE_AT_MOST;
    return is_high ? MISS_TOO_HIGH : MISS_TOO_LOW;
}

/* Whether going over the limit cannot be made good by running on. */
static bool only_grows(const expectation *expected)
{
    switch (expected->metric) {
    case METRIC_OPS_LATENCY:
        return expected->rank_ppm == RPC_PPM;
    case METRIC_OPS_PENDING:
    case METRIC_WORKERS_LIVE:
    case METRIC_WORKERS_STALE:
    case METRIC_WORKERS_DEAD:
    case METRIC_SQL:
        return false;
    default:
        return true;
    }
}

/* The invariant that a check such as "violations.recovers == 0" is about, or NULL. */
static const node_invariant *invariant_of(const char *check, const node_catalog *catalog)
{
    if (!starts_with(check, VIOLATIONS))
        return NULL;
    const char *name = check + strlen(VIOLATIONS);
    for (const node_invariant *const *each = catalog->invariants; each && *each; each++)
        if (starts_with(name, (*each)->name) && strlen((*each)->name) == strcspn(name, " "))
            return *each;
    return NULL;
}

static void classify(trial *outcome, const run_failure *failure, const scenario *plan,
                     const node_catalog *catalog)
{
    const node_invariant *invariant = invariant_of(failure->name, catalog);
    outcome->is_judged_at_end = !invariant || invariant->finish;
    for (size_t i = 0; i < plan->expectation_count; i++) {
        const expectation *expected = &plan->expectations[i];
        if (strcmp(expected->text, failure->name) != 0)
            continue;
        trial_miss miss = miss_of(expected, failure->measured);
        if (invariant && miss == MISS_TOO_HIGH)
            return;
        outcome->is_expectation = true;
        outcome->miss = miss;
        outcome->is_judged_at_end = miss != MISS_TOO_HIGH || !only_grows(expected);
    }
}

/* A whole name wins over one that only starts so. */
static const run_failure *find_failure(const run_failure *failures, const char *check)
{
    const run_failure *found = NULL;
    for (const run_failure *each = failures; each; each = each->next) {
        if (!check || strcasecmp(each->name, check) == 0)
            return each;
        if (!found && starts_with(each->name, check))
            found = each;
    }
    return found;
}

/* The process ends right after, so nothing is freed. */
static void judge(const char *yaml, const shrink_options *options, trial_page *page)
{
    trial *outcome = &page->outcome;
    rpc_heap heap = {0};
    scenario_source source = {.path = options->path, .text = yaml, .catalog = options->catalog};
    const scenario *plan = scenario_load(&source, &heap, &outcome->refusal);
    store *results = plan ? store_open_stage(&outcome->refusal) : NULL;
    if (!results)
        return;
    outcome->size = size_of(plan);
    run_options how = {.log = stderr, .progress = rewind_watchdog, .context = page};
    rewind_watchdog(page, 0, 0);
    run_result result;
    if (!run_scenario(plan, &how, results, &heap, &result, &outcome->refusal))
        return;
    outcome->ending = TRIAL_PASSED;
    const run_failure *failure = find_failure(result.failures, options->check);
    if (failure) {
        set_failure(outcome, failure->name, failure->measured);
        classify(outcome, failure, plan, options->catalog);
    }
}

/* The handlers of a test framework would carry on with its next test in the child. */
static _Noreturn void be_child(const char *yaml, const shrink_options *options, trial_page *page,
                               int last_words)
{
    static const int fatal[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGPROF};
    for (size_t i = 0; i < RPC_COUNT(fatal); i++)
        signal(fatal[i], SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
    dup2(last_words, STDERR_FILENO);
    judge(yaml, options, page);
    page->is_complete = true;
    _exit(0);
}

/* A failed assertion's own line tells one crash from another. */
static void explain_death(trial *outcome, int status, int last_words, const char *check)
{
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF) {
        set_failure(outcome, "time advances", "the run's clock stopped advancing");
    } else {
        char said[TRIAL_TEXT_BYTES / 2] = "";
        off_t start = RPC_MAX(lseek(last_words, 0, SEEK_END) - (off_t)sizeof said + 1, 0);
        const char *assertion =
            pread(last_words, said, sizeof said - 1, start) > 0 ? strstr(said, "Assertion") : NULL;
        set_failure(outcome, "process survives",
                    assertion             ? assertion
                    : WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                          : "the process exited");
        outcome->measured[strcspn(outcome->measured, "\n")] = '\0';
    }
    outcome->is_expectation = outcome->is_judged_at_end = false;
    if (check && !starts_with(outcome->check, check)) {
        outcome->ending = TRIAL_REFUSED;
        rpc_fail(&outcome->refusal, RPC_EXIT_INPUT,
                 "the run fails `%.20s` before `%.200s` is checked", outcome->check, check);
    }
}

static bool await_child(pid_t child, int *status)
{
    while (child > 0 && waitpid(child, status, 0) < 0)
        if (errno != EINTR)
            return false;
    return child > 0;
}

bool trial_run(const char *yaml, const shrink_options *options, trial *outcome,
               rpc_problem *problem)
{
    trial_page *page =
        mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return rpc_fail(problem, RPC_EXIT_MACHINE, "cannot map memory: %s", strerror(errno));
    page->patience_ns = options->patience_ns;
    int last_words = memfd_create("stderr", 0);
    fflush(NULL);
    pid_t child = last_words < 0 ? -1 : fork();
    if (child == 0)
        be_child(yaml, options, page, last_words);
    int status = 0;
    bool worked = await_child(child, &status) ||
                  rpc_fail(problem, RPC_EXIT_MACHINE, "cannot run a process: %s", strerror(errno));
    *outcome = page->outcome;
    if (worked && !page->is_complete)
        explain_death(outcome, status, last_words, options->check);
    if (last_words >= 0)
        close(last_words);
    munmap(page, sizeof *page);
    return worked;
}
