#include "scenarios/engine/shrink/shrink.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"
#include "reports/report.h"

static const char help[] =
    "Usage: rpcsim shrink SCENARIO [--seed N] -o FILE [--set KEY=VALUE] [--check NAME]\n"
    "\n"
    "Removes faults, nodes, workload and time while the same check still fails, and writes what "
    "is\n"
    "left as a plain scenario. Of a scenario and its variants, it takes the first that fails.\n"
    "\n"
    "  --seed N            the seed that fails\n"
    "  -o, --output FILE   where to write the small scenario\n"
    "  --set KEY=VALUE     as for `rpcsim run`\n"
    "  --check NAME        the failed check to keep, or the start of its name (default: the "
    "first)\n"
    "  --variant NAME      only that variant\n"
    "\n"
    "Exit status: 0 if FILE was written, 2 if the seed does not fail.\n"
    "Example: rpcsim shrink lean --set dfs.namenode.enable.retrycache=false --seed 8 "
    "-o small.yaml\n";

typedef struct request {
    scenario_set set;
    shrink_options options;
    const char *output;
    const char *variant;
} request;

static void print_size(FILE *out, shrink_size size)
{
    fprintf(out, "faults %zu, nodes %" PRIu32 ", callers %" PRIu64 ", duration %s", size.faults,
            size.nodes, size.callers, report_duration(size.duration_ns / RPC_US).text);
}

static void show_progress(void *context, shrink_size size, size_t runs)
{
    (void)context;
    fprintf(stderr, "\r\033[Krun %zu: ", runs);
    print_size(stderr, size);
}

static int cannot_write(const char *path)
{
    fprintf(stderr, "%s: cannot write: %s\n", path, strerror(errno));
    return RPC_EXIT_MACHINE;
}

/* Before the work, so that none is wasted. */
static int check_output(request *self, const char *command)
{
    struct stat input, output;
    if (stat(self->options.path, &input) == 0 && S_ISDIR(input.st_mode))
        return complain_of_usage(command, "%s is a folder; name one scenario file",
                                 self->options.path);
    if (stat(self->output, &output) != 0)
        return access(dirname(rpc_copy_text(&self->set.heap, self->output)), W_OK | X_OK) == 0
                   ? RPC_EXIT_OK
                   : cannot_write(self->output);
    if (is_same_file(self->options.path, self->output))
        return complain_of_usage(command, "-o %s is the scenario itself; name another file",
                                 self->output);
    if (S_ISDIR(output.st_mode))
        return complain_of_usage(command, "-o %s is a folder; name a file", self->output);
    if (S_ISREG(output.st_mode) && output.st_size > 0 && !has_yaml_extension(self->output))
        return complain_of_usage(command, "-o %s exists and is not a .yaml file; name another file",
                                 self->output);
    return access(self->output, W_OK) == 0 ? RPC_EXIT_OK : cannot_write(self->output);
}

static int write_result(const request *self, const scenario *plan, const shrink_result *result)
{
    FILE *file = fopen(self->output, "w");
    bool wrote = file && fputs(result->text, file) >= 0;
    if (!file || fclose(file) != 0 || !wrote)
        return cannot_write(self->output);
    printf("%s, seed %" PRIu64 ", fails %s: %s\n  before: ", plan->name, plan->seed, result->check,
           result->measured);
    print_size(stdout, result->before);
    printf("\n  after:  ");
    print_size(stdout, result->after);
    printf("\nWrote %s after %zu runs.\n", self->output, result->runs);
    return RPC_EXIT_OK;
}

static int shrink_first_failure(request *self, const char *command)
{
    const scenario *base = scenario_set_at(&self->set, 0);
    const scenario *tried = NULL;
    for (const scenario *plan = base; plan; plan = plan->next_variant) {
        if (self->variant &&
            (plan == base || strcasecmp(plan->name + strlen(base->name) + 1, self->variant) != 0))
            continue;
        tried = tried ? tried : plan;
        shrink_result result;
        rpc_problem problem;
        bool worked = shrink_scenario(plan, &self->options, &self->set.heap, &result, &problem);
        if (self->options.progress)
            fputs("\r\033[K", stderr);
        if (!worked)
            return complain(&problem);
        if (result.text)
            return write_result(self, plan, &result);
    }
    if (!tried)
        return complain_of_usage(command, "%s has no variant `%s`", self->options.path,
                                 self->variant);
    const char *check = self->options.check;
    fprintf(stderr, "%s does not fail%s with seed %" PRIu64 ", so there is nothing to shrink.\n",
            tried->name, check ? rpc_format(&self->set.heap, " `%s`", check) : "", tried->seed);
    return RPC_EXIT_INPUT;
}

static int shrink(request *self, int argc, char **argv)
{
    static const struct option options[] = {{"seed", required_argument, NULL, 's'},
                                            {"set", required_argument, NULL, 'S'},
                                            {"output", required_argument, NULL, 'o'},
                                            {"check", required_argument, NULL, 'c'},
                                            {"variant", required_argument, NULL, 'v'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    int status;
    for (int option;
         (option = next_option(argc, argv, ":ho:", options, help, &status)) != OPTIONS_END;) {
        if (option == OPTIONS_DONE)
            return status;
        if (option == 'o')
            self->output = optarg;
        else if (option == 'c')
            self->options.check = optarg;
        else if (option == 'v')
            self->variant = optarg;
        else
            take_run_option(argv[0], option, &self->set, NULL);
    }
    if (argc - optind != 1)
        return complain_of_usage(argv[0], "name one scenario file");
    if (!self->output || !*self->output)
        return complain_of_usage(argv[0], "say where to write the small scenario, with -o FILE");
    rpc_problem problem;
    if (!(self->options.path = resolve_scenario(&self->set.heap, argv[optind], &problem)))
        return complain(&problem);
    status = check_output(self, argv[0]);
    if (status == RPC_EXIT_OK)
        status = scenario_set_load_file(&self->set, self->options.path, NULL);
    return status == RPC_EXIT_OK ? shrink_first_failure(self, argv[0]) : status;
}

int command_shrink(int argc, char **argv, const node_catalog *catalog)
{
    request self = {
        .set.catalog = catalog,
        .options = {.catalog = catalog, .progress = isatty(STDERR_FILENO) ? show_progress : NULL},
    };
    int status = shrink(&self, argc, argv);
    rpc_heap_sweep(&self.set.heap);
    return status;
}
