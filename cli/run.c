#include <jansson.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "cli/cli.h"
#include "reports/report.h"
#include "scenarios/engine/run.h"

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

/* A file's name need not be UTF-8, and that must not cost the whole line. */
static json_t *json_text(const char *text)
{
    json_t *value = json_string(text);
    return value ? value : json_string("(not UTF-8)");
}

static void print_json(const run_result *result)
{
    const store_run *row = &result->row;
    json_t *failures = json_array();
    for (const run_failure *failure = result->failures; failure; failure = failure->next)
        json_array_append_new(failures, json_pack("{s:o, s:o}", "name", json_text(failure->name),
                                                  "measured", json_text(failure->measured)));
    json_t *line = json_pack("{s:o, s:I, s:s, s:b, s:o, s:s, s:I, s:f, s:f, s:I}", "scenario",
                             json_text(row->scenario), "seed", (json_int_t)row->seed, "transport",
                             row->transport, "passed", row->passed, "failures", failures, "digest",
                             row->digest, "rpcs", (json_int_t)row->rpcs, "simulated_s",
                             (double)row->duration_us / 1e6, "wall_s", (double)row->wall_us / 1e6,
                             "run_id", (json_int_t)result->run_id);
    json_dumpf(line, stdout, JSON_COMPACT | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(line);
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
    const char *no_colour = getenv("NO_COLOR");
    if (worked && asked->as_json)
        print_json(&result);
    else if (worked)
        worked =
            report_print_summary(results, result.run_id, stdout,
                                 isatty(STDOUT_FILENO) && !(no_colour && *no_colour), &problem);
    fflush(stdout);
    rpc_heap_sweep(&heap);
    if (!worked)
        return complain(&problem);
    return result.row.passed ? RPC_EXIT_OK : RPC_EXIT_FAILED;
}

/* Over TCP every node and connection takes a descriptor. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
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

/* The word's place in a list that ends with NULL, or -1. */
static int find_word(const char *word, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (strcasecmp(word, words[i]) == 0)
            return i;
    return -1;
}

static int take_option(request *asked, int option)
{
    int found;
    switch (option) {
    case 's':
        scenario_set_override(&asked->set, rpc_format(&asked->set.heap, "seed=%s", optarg));
        break;
    case 'S':
        scenario_set_override(&asked->set, optarg);
        break;
    case 'd':
        asked->database = optarg;
        break;
    case 'j':
        asked->as_json = true;
        break;
    case 't':
        found = find_word(optarg, (const char *[]){run_transport_name(RUN_SIMULATED),
                                                   run_transport_name(RUN_OVER_TCP), NULL});
        if (found < 0)
            return complain_of_usage("run", "--transport is sim or tcp, not `%s`", optarg);
        asked->options.transport = (run_transport)found;
        break;
    default:
        found = find_word(optarg, (const char *[]){"off", "error", "warn", "info", "debug", NULL});
        if (found < 0)
            return complain_of_usage("run", "--log is off, error, warn, info or debug, not `%s`",
                                     optarg);
        asked->options.log_level = (rpc_log_level)found;
    }
    return RPC_EXIT_OK;
}

static int parse_and_run(request *asked, int argc, char **argv)
{
    static const struct option options[] = {
        {"seed", required_argument, NULL, 's'}, {"transport", required_argument, NULL, 't'},
        {"set", required_argument, NULL, 'S'},  {"db", required_argument, NULL, 'd'},
        {"json", no_argument, NULL, 'j'},       {"log", required_argument, NULL, 'l'},
        {"help", no_argument, NULL, 'h'},       {0},
    };
    int status;
    for (int option;
         (option = next_option(argc, argv, ":h", options, help, &status)) != OPTIONS_END;)
        if (option == OPTIONS_DONE || (status = take_option(asked, option)) != RPC_EXIT_OK)
            return status;
    if (optind == argc)
        return complain_of_usage(argv[0], "name a scenario file or a folder");
    status = scenario_set_load(&asked->set, argv + optind, (size_t)(argc - optind));
    return status == RPC_EXIT_OK ? run_all(asked) : status;
}

int command_run(int argc, char **argv)
{
    request asked = {.options.log = stderr, .database = DEFAULT_DATABASE};
    int status = parse_and_run(&asked, argc, argv);
    rpc_heap_sweep(&asked.set.heap);
    return status;
}
