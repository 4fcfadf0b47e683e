#include <string.h>

#include "cli/cli.h"
#include "reports/report.h"

#define DEFAULT_REPORT "rpcsim-report.html"

enum {
    MAX_RUNS = 100000
};

static const char help[] =
    "Usage: rpcsim report [--db FILE] [--runs IDS] [-o FILE] [--scripts DIR]\n"
    "\n"
    "Explains stored runs: what broke, how long clients waited, and why.\n"
    "\n"
    "  --db FILE          the database (default " DEFAULT_DATABASE ")\n"
    "  --runs IDS         run ids, such as 3 or 1,4..6 (default: the latest command's runs)\n"
    "  -o, --output FILE  .html, which needs gnuplot; .md; or .csv (default " DEFAULT_REPORT ")\n"
    "  --scripts DIR      also write each chart's gnuplot script, with its data\n"
    "\n"
    "Example: rpcsim report --runs 1..3 -o failover.html\n";

static bool read_ids(const char *text, rpc_buffer *ids, rpc_heap *heap)
{
    do {
        uint64_t first;
        text = read_number(text, &first);
        uint64_t last = first;
        if (text && strncmp(text, "..", 2) == 0)
            text = read_number(text + 2, &last);
        if (!text || last < first || last - first + ids->size / sizeof first >= MAX_RUNS)
            return false;
        for (uint64_t id = first; id <= last; id++)
            rpc_buffer_append(ids, heap, &id, sizeof id);
    } while (*text++ == ',');
    return text[-1] == '\0';
}

/* For a run that a sweep kept no detail of. */
static bool replay(const void *catalog, const store_run *stored, store *into, rpc_problem *problem)
{
    rpc_heap heap = {0};
    scenario_source source = {.path = stored->path, .text = stored->resolved, .catalog = catalog};
    const scenario *plan = scenario_load(&source, &heap, &(rpc_problem){0});
    run_result result;
    bool good =
        plan ? run_scenario(plan, &(run_options){.log = stderr}, into, &heap, &result, problem)
             : rpc_fail(problem, RPC_EXIT_INPUT,
                        "its scenario does not load in this program, "
                        "or without the files that it names");
    if (good && plan && strcmp(result.row.digest, stored->digest) != 0)
        good = rpc_fail(problem, RPC_EXIT_FAILED, "this program does not repeat it exactly");
    rpc_heap_sweep(&heap);
    return good;
}

static int report(rpc_heap *heap, int argc, char **argv, const node_catalog *catalog)
{
    static const struct option options[] = {
        {"db", required_argument, NULL, 'd'},     {"runs", required_argument, NULL, 'r'},
        {"output", required_argument, NULL, 'o'}, {"scripts", required_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},         {0},
    };
    const char *database = DEFAULT_DATABASE;
    report_output output = {
        .path = DEFAULT_REPORT, .marks = catalog->marks, .replay = replay, .context = catalog};
    rpc_buffer ids = {0};
    int status;
    for (int option;
         (option = next_option(argc, argv, ":ho:", options, help, &status)) != OPTIONS_END;) {
        if (option == OPTIONS_DONE)
            return status;
        if (option == 'd')
            database = optarg;
        else if (option == 'o')
            output.path = optarg;
        else if (option == 's')
            output.scripts = optarg;
        else if (!read_ids(optarg, &ids, heap))
            return complain_of_usage(argv[0],
                                     "--runs takes up to %d ids, such as 3 or 1,4..6, not `%s`",
                                     MAX_RUNS, optarg);
    }
    if (optind < argc)
        return complain_of_usage(argv[0], "unexpected `%s`; name the database with --db",
                                 argv[optind]);
    if (!choose_format(&output))
        return complain_of_usage(argv[0], "`%s` must end in .html, .md or .csv", output.path);

    rpc_problem problem;
    store *results = store_open(database, STORE_READ, &problem);
    if (!results)
        return complain(&problem);
    bool written = report_write(results, (const void *)ids.bytes, ids.size / sizeof(int64_t),
                                output, &problem);
    store_close(results);
    if (!written)
        return complain(&problem);
    printf("Wrote %s\n", output.path);
    return RPC_EXIT_OK;
}

int command_report(int argc, char **argv, const node_catalog *catalog)
{

    rpc_heap heap = {0};
    int status = report(&heap, argc, argv, catalog);
    rpc_heap_sweep(&heap);
    return status;
}
