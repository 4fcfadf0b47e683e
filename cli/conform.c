/* Runs a command under `rpcsim serve` once for each case. They go in turn, because the command may
 * use files or ports of its own, and because two of the rules measure time. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/conform_cases.h"
#include "cli/serve/serve.h"

#define ROW "%-14s %-12s %-9s %-20s %7s\n"
#define LOG_FILE "output.log"

static const char help[] =
    "Usage: rpcsim conform [OPTIONS] -- COMMAND...\n"
    "\n"
    "Runs COMMAND against a fresh HDFS cluster once for each way that a NameNode can fail, as\n"
    "`rpcsim serve` does. COMMAND should read HADOOP_CONF_DIR, make some calls (a rename among\n"
    "them, and a pause of 300 ms), and exit with 0 only if they all worked.\n"
    "\n"
    "  --only NAMES     these cases, with commas between; `healthy` always runs first\n"
    "  --timeout TIME   for each case; a command that takes longer has hung (default: 60s)\n"
    "  --dir DIR        for each case's log and results (default: a new one)\n"
    "  --json           print one object for each case\n"
    "\n"
    "Cases: refused, silent, frozen, reset, standby-first, both-standby, safe-mode, retriable,\n"
    "idle-close, lost-reply. It exits with 1 if any failed.\n"
    "\n"
    "Example: rpcsim conform --only refused,lost-reply -- ./my-client\n";

typedef struct suite {
    serving place; /* only its heap and directory */
    char **command;
    char *timeout;
    uint64_t chosen; /* a bit for each case; 0: all */
    bool as_json;
} suite;

static int choose(suite *self, char *names)
{
    for (const char *name; (name = strsep(&names, ", "));) {
        size_t i = 0;
        while (conform_cases[i].name && strcasecmp(conform_cases[i].name, name) != 0)
            i++;
        if (conform_cases[i].name)
            self->chosen |= UINT64_C(1) << i;
        else if (*name)
            return complain_of_usage("conform", "there is no case `%s`", name);
    }
    return self->chosen ? RPC_EXIT_OK : complain_of_usage("conform", "--only names no case");
}

static bool write_scenario(const char *directory, const char *path, const char *text)
{
    FILE *file = mkdir(directory, S_IRWXU) == 0 || errno == EEXIST ? fopen(path, "w") : NULL;
    bool written = file && fputs(text, file) >= 0;
    return file && fclose(file) == 0 && written;
}

static _Noreturn void become_serve(suite *self, char **options, size_t option_count, int log)
{
    rpc_buffer arguments = {0};
    rpc_buffer_append(&arguments, &self->place.heap, options, option_count * sizeof *options);
    size_t words = 0;
    while (self->command[words])
        words++;
    rpc_buffer_append(&arguments, &self->place.heap, (char *[]){"--"}, sizeof(char *));
    rpc_buffer_append(&arguments, &self->place.heap, self->command, (words + 1) * sizeof(char *));
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (freopen("/dev/null", "r", stdin) && dup2(log, STDOUT_FILENO) >= 0 &&
        dup2(log, STDERR_FILENO) >= 0)
        execv("/proc/self/exe", (char **)(void *)arguments.bytes);
    _exit(RPC_EXIT_MACHINE);
}

/* What `rpcsim serve` wrote, with the log's path added. The caller owns it. */
static json_t *serve_case(suite *self, const conform_case *one, rpc_problem *problem)
{
    rpc_heap *heap = &self->place.heap;
    char *directory = rpc_format(heap, "%s/%s", self->place.directory, one->name);
    char *path = rpc_format(heap, "%s/%s.yaml", directory, one->name);
    const char *log_path = rpc_format(heap, "%s/" LOG_FILE, directory);
    const char *outcome_path = rpc_format(heap, "%s/" OUTCOME_FILE, directory);
    char *options[] = {"rpcsim",  "serve",     path,          "--dir",
                       directory, "--timeout", self->timeout, "--known-good"};
    unlink(outcome_path);
    int log = write_scenario(directory, path, one->scenario)
                  ? open(log_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR)
                  : -1;
    fflush(NULL);
    pid_t child = log < 0 ? -1 : fork();
    if (child == 0)
        become_serve(self, options, RPC_COUNT(options) - (one == conform_cases), log);
    if (child < 0)
        rpc_fail(problem, RPC_EXIT_MACHINE, "%s: cannot start: %s", directory, strerror(errno));
    if (log >= 0)
        close(log);
    if (child < 0)
        return NULL;
    waitpid(child, NULL, 0);
    json_t *outcome = json_load_file(outcome_path, 0, NULL);
    if (outcome)
        json_object_set_new(outcome, "log", json_text(log_path));
    else
        rpc_fail(problem, RPC_EXIT_MACHINE, "%s: the cluster did not run; this log says why",
                 log_path);
    return outcome;
}

/* A refusal leaves no trace, so there a call that reached the active has to do. */
static const char *result_of(const conform_case *one, const json_t *outcome)
{
    bool is_healthy = one == conform_cases;
    bool has_called = outcome_number(outcome, "outside_calls") > 0;
    if (!outcome_flag(outcome, "passed") || outcome_flag(outcome, "timed_out") ||
        outcome_number(outcome, "command_status") || (is_healthy && !has_called))
        return "failed";
    bool is_traceless = is_healthy || strcmp(one->name, "refused") == 0;
    bool was_met = has_called && !outcome_number(outcome, "unfired_faults") &&
                   (is_traceless || outcome_number(outcome, "setbacks"));
    return was_met ? "passed" : "not reached";
}

static const char *broken_rules(rpc_heap *heap, const json_t *outcome)
{
    const char *rules = NULL, *rule;
    const json_t *finding;
    json_object_foreach(json_object_get(outcome, "verdict"), rule, finding)
        if (outcome_number(finding, "offences"))
            rules = rules ? rpc_format(heap, "%s, %s", rules, rule) : rule;
    return rules ? rules : "-";
}

static void print_row(rpc_heap *heap, const json_t *outcome)
{
    json_int_t status = outcome_number(outcome, "command_status");
    printf(ROW, outcome_text(outcome, "case"), outcome_text(outcome, "result"),
           outcome_flag(outcome, "timed_out") ? "hung"
           : status                           ? rpc_format(heap, "exit %lld", (long long)status)
                                              : "ok",
           broken_rules(heap, outcome),
           rpc_format(heap, "%.1f s", json_number_value(json_object_get(outcome, "wall_s"))));
}

static const char *add_evidence(rpc_heap *heap, const char *text, const json_t *outcome)
{
    text = rpc_format(heap, "%s\n%s: see %s\n", text, outcome_text(outcome, "case"),
                      outcome_text(outcome, "log"));
    size_t index;
    const json_t *failure;
    json_array_foreach(json_object_get(outcome, "failures"), index, failure)
        text = rpc_format(heap, "%s  %s: %s\n", text, outcome_text(failure, "name"),
                          outcome_text(failure, "measured"));
    return text;
}

static int run_suite(suite *self)
{
    rpc_heap *heap = &self->place.heap;
    const char *evidence = "";
    if (!self->as_json)
        printf(ROW, "case", "result", "command", "rules broken", "time");
    for (size_t i = 0; conform_cases[i].name; i++) {
        if (i && self->chosen && !(self->chosen >> i & 1))
            continue;
        rpc_problem problem;
        json_t *outcome = serve_case(self, &conform_cases[i], &problem);
        if (!outcome)
            return complain(&problem);
        const char *result = result_of(&conform_cases[i], outcome);
        bool failed = strcmp(result, "failed") == 0;
        json_object_update_new(outcome,
                               json_pack("{s:s, s:s, s:b}", "case", conform_cases[i].name, "result",
                                         result, "passed", strcmp(result, "passed") == 0));
        if (failed)
            evidence = add_evidence(heap, evidence, outcome);
        if (self->as_json)
            print_json_line(json_incref(outcome));
        else
            print_row(heap, outcome);
        json_decref(outcome);
        if (failed && !i) {
            fflush(stdout);
            fprintf(stderr, "rpcsim conform: the command must call a healthy cluster and exit with "
                            "0, so no other case was run\n");
            break;
        }
    }
    if (!self->as_json)
        printf("%s\nLogs and results are in %s\n", evidence, self->place.directory);
    return *evidence ? RPC_EXIT_FAILED : RPC_EXIT_OK;
}

int command_conform(int argc, char **argv, const node_catalog *catalog)
{
    (void)catalog;
    static const struct option options[] = {
        {"only", required_argument, NULL, 'o'}, {"timeout", required_argument, NULL, 'T'},
        {"dir", required_argument, NULL, 'd'},  {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},       {0}};
    suite self = {.timeout = "60s"};
    const char *directory = NULL;
    argc = cut_command(argc, argv, &self.command);
    int status = RPC_EXIT_OK;
    for (int option;
         (option = next_option(argc, argv, ":h", options, help, &status)) != OPTIONS_END;) {
        if (option == 'o')
            status = choose(&self, optarg);
        else if (option == 'T')
            status = take_timeout(argv[0], self.timeout = optarg, &self.place.timeout_ns);
        directory = option == 'd' ? optarg : directory;
        self.as_json |= option == 'j';
        if (option == OPTIONS_DONE || status != RPC_EXIT_OK)
            return status;
    }
    if (optind < argc || !self.command || !self.command[0])
        return complain_of_usage(argv[0], "give the client's command after `--`");
    rpc_problem problem;
    status =
        directory_take(&self.place, directory, &problem) ? run_suite(&self) : complain(&problem);
    rpc_heap_sweep(&self.place.heap);
    return status;
}
