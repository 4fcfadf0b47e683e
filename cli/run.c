#include <time.h>
#include <unistd.h>

#include "cli/cli.h"
#include "reports/report.h"

static const char help[] =
    "Usage: rpcsim run SCENARIO|DIR... [OPTIONS]\n"
    "\n"
    "Runs each scenario and its variants, prints what happened, and appends it to a database.\n"
    "\n"
    "  --seed N              use this seed instead of the scenario's\n"
    "  --transport sim|tcp   simulate (the default), or use loopback TCP in real time\n"
    "  --set KEY=VALUE       a Hadoop key, or a path into the scenario; repeatable\n"
    "  --db FILE             the database (default " DEFAULT_DATABASE ")\n"
    "  --json                print one JSON object per run instead of the summary\n"
    "  --log LEVEL           off, error, warn, info or debug; goes to stderr\n"
    "\n"
    "Example: rpcsim run scenarios/hdfs/namenode-freeze.yaml --set nodes.dn.count=100\n";

typedef struct request {
    scenario_set set;
    run_options options;
    const char *database;
    bool as_json;
} request;

typedef struct progress {
    const char *name;
    time_t last_s;
    bool is_shown;
} progress;

/* At most once a second, so a quick run shows none. */
static void show_progress(void *context, int64_t now_ns, int64_t duration_ns)
{
    progress *shown = context;
    time_t now_s = time(NULL);
    if (now_s <= shown->last_s)
        return;
    shown->last_s = now_s;
    shown->is_shown = true;
    fprintf(stderr, "\r\033[K%.40s: %s of %s (%.0f%%)", shown->name,
            report_duration(now_ns / RPC_US).text, report_duration(duration_ns / RPC_US).text,
            100.0 * (double)now_ns / (double)duration_ns);
}

static int run_one(const request *asked, const scenario *plan, store *results)
{
    progress shown = {plan->name, time(NULL) + 1, false};
    run_options options = asked->options;
    if (isatty(STDERR_FILENO) && options.log_level == RPC_LOG_OFF) {
        options.progress = show_progress;
        options.context = &shown;
    }
    rpc_heap heap = {0};
    run_result result;
    rpc_problem problem;
    bool worked = run_scenario(plan, &options, results, &heap, &result, &problem);
    if (shown.is_shown)
        fputs("\r\033[K", stderr);
    worked = worked && print_result(results, &result, asked->as_json, stdout, &problem);
    rpc_heap_sweep(&heap);
    if (!worked)
        return complain(&problem);
    return result.row.passed ? RPC_EXIT_OK : RPC_EXIT_FAILED;
}

static int run_all(const request *asked)
{
    size_t count = scenario_set_count(&asked->set), failed = 0;
    rpc_problem problem;
    for (size_t i = 0; i < count; i++)
        if (!run_is_possible(scenario_set_at(&asked->set, i), asked->options.transport, &problem))
            return complain(&problem);
    store *results = store_open(asked->database, STORE_APPEND, &problem);
    if (!results)
        return complain(&problem);
    raise_descriptor_limit();
    int status = RPC_EXIT_OK;
    for (size_t i = 0; i < count && status <= RPC_EXIT_FAILED; i++) {
        if (i && !asked->as_json)
            putchar('\n');
        status = run_one(asked, scenario_set_at(&asked->set, i), results);
        failed += status == RPC_EXIT_FAILED;
    }
    store_close(results);
    if (status > RPC_EXIT_FAILED)
        return status;
    if (count > 1 && !asked->as_json)
        printf("\n%zu runs: %zu passed, %zu failed\n", count, count - failed, failed);
    return failed ? RPC_EXIT_FAILED : RPC_EXIT_OK;
}

static int parse_and_run(request *asked, int argc, char **argv)
{
    static const struct option options[] = {
        {"transport", required_argument, NULL, 't'},
        {"db", required_argument, NULL, 'd'},
        {"json", no_argument, NULL, 'j'},
        RUN_OPTIONS,
    };
    int status;
    for (int option;
         (option = next_option(argc, argv, ":h", options, help, &status)) != OPTIONS_END;) {
        if (option == 'd')
            asked->database = optarg;
        else if (option == 'j')
            asked->as_json = true;
        else if (option == OPTIONS_DONE ||
                 (status = take_run_option(argv[0], option, &asked->set, &asked->options)) !=
                     RPC_EXIT_OK)
            return status;
    }
    if (optind == argc)
        return complain_of_usage(argv[0], "name a scenario file or a folder");
    status = scenario_set_load(&asked->set, argv + optind, (size_t)(argc - optind));
    return status == RPC_EXIT_OK ? run_all(asked) : status;
}

int command_run(int argc, char **argv, const node_catalog *catalog)
{
    request asked = {.set.catalog = catalog, .options.log = stderr, .database = DEFAULT_DATABASE};
    int status = parse_and_run(&asked, argc, argv);
    rpc_heap_sweep(&asked.set.heap);
    return status;
}
