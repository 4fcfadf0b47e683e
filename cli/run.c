#include <sched.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "cli/sweep/sweep.h"
#include "reports/report.h"

static const char help[] =
    "Usage: rpcsim run SCENARIO|DIR... [OPTIONS]\n"
    "\n"
    "Runs each scenario and its variants, prints what happened, and appends it to a database.\n"
    "SCENARIO is a file, or a name that `rpcsim scenarios` lists.\n"
    "\n"
    "  --seed N              use this seed instead of the scenario's\n"
    "  --transport sim|tcp   simulate (the default), or use loopback TCP in real time\n"
    "  --set KEY=VALUE       a Hadoop key, or a path into the scenario; repeatable\n"
    "  --db FILE             the database (default " DEFAULT_DATABASE ")\n"
    "  --json                print one JSON object per run instead of the summary\n"
    "  --log LEVEL           off, error, warn, info or debug; goes to stderr\n"
    "  --check-determinism   run twice, and name the first event that differs\n"
    "  --trace               store every message, in the table `messages`\n"
    "  --pcap FILE.pcap      write one simulated run's packets, for Wireshark\n"
    "  --break-at TIME       stop there under a debugger\n"
    "\n"
    "Any of these makes a sweep, which runs in worker processes and prints one summary:\n"
    "\n"
    "  --seeds A..B          run each of these seeds; only failing runs keep their detail\n"
    "  --vary KEY=V1,V2      run each value on the same seeds, and compare them; repeatable.\n"
    "                        A value with commas goes in [brackets] or \"quotes\"\n"
    "  --jobs N              this many at once (default: all cores)\n"
    "  --shard K/N           run only the Kth of every N runs; see `rpcsim merge`\n"
    "  --junit FILE.xml      also write the results as JUnit XML\n"
    "  --watchdog SECONDS    fail a run whose time stands still this long (default 10; 0: never)\n"
    "\n"
    "Example: rpcsim run namenode-freeze --set nodes.dn.count=100\n"
    "         rpcsim run mine.yaml --vary ipc.client.rpc-timeout.ms=120000,10000 --seeds 1..50\n";

enum {
    MAX_JOBS = 1024,
    MAX_SEEDS = 1000000000,
    MAX_WATCHDOG_S = 86400,
    DEFAULT_WATCHDOG_S = 10,
};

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

static int run_one(const sweep *asked, const scenario *plan, store *results)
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

static int run_in_process(const sweep *asked, store *results)
{
    size_t count = scenario_set_count(&asked->set), failed = 0;
    for (size_t i = 0; i < count; i++) {
        if (i && !asked->as_json)
            putchar('\n');
        int status = run_one(asked, scenario_set_at(&asked->set, i), results);
        if (status > RPC_EXIT_FAILED)
            return status;
        failed += status == RPC_EXIT_FAILED;
    }
    if (count > 1 && !asked->as_json)
        printf("\n%zu runs: %zu passed, %zu failed\n", count, count - failed, failed);
    return failed ? RPC_EXIT_FAILED : RPC_EXIT_OK;
}

static int run_all(const sweep *asked, bool is_sweep)
{
    rpc_problem problem;
    for (size_t i = 0; i < scenario_set_count(&asked->set); i++) {
        const scenario *plan = scenario_set_at(&asked->set, i);
        if (!run_is_possible(plan, asked->options.transport, &problem) ||
            !break_is_reached(&asked->options, plan, &problem))
            return complain(&problem);
    }
    if (asked->options.capture_path && (is_sweep || scenario_set_count(&asked->set) > 1))
        return complain_of_usage("run", "--pcap holds one run; store these, and choose one with "
                                        "`rpcsim replay RUN_ID --pcap FILE.pcap`");
    store *results = store_open(asked->database, STORE_APPEND, &problem);
    if (!results)
        return complain(&problem);
    raise_descriptor_limit();
    int status = is_sweep ? sweep_run(asked, results) : run_in_process(asked, results);
    store_close(results);
    return status;
}

/* Those that this process may use, which under a scheduler are fewer than the machine's. */
static uint64_t core_count(void)
{
    cpu_set_t cores;
    bool is_known = sched_getaffinity(0, sizeof cores, &cores) == 0;
    return (uint64_t)(is_known ? CPU_COUNT(&cores) : sysconf(_SC_NPROCESSORS_ONLN));
}

/* Returns what the option takes if its value is not that, or else NULL. */
static const char *take_sweep_option(sweep *asked, int option)
{
    uint64_t last;
    switch (option) {
    case 'R':
        if (!read_numbers(optarg, "..", &asked->first_seed, &last) || last < asked->first_seed ||
            last - asked->first_seed >= MAX_SEEDS)
            return "--seeds takes a range of up to a billion, such as 1..1000";
        asked->seed_count = last - asked->first_seed + 1;
        return NULL;
    case 'J':
        return read_numbers(optarg, NULL, &asked->jobs, NULL) && asked->jobs &&
                       asked->jobs <= MAX_JOBS
                   ? NULL
                   : "--jobs takes a number from 1 to 1024";
    case 'K':
        if (!read_numbers(optarg, "/", &asked->shard, &asked->shard_count) || !asked->shard ||
            asked->shard > asked->shard_count)
            return "--shard takes K/N with K from 1 to N, such as 2/8";
        asked->shard--;
        return NULL;
    case 'W':
        return read_numbers(optarg, NULL, &asked->watchdog_s, NULL) &&
                       asked->watchdog_s <= MAX_WATCHDOG_S
                   ? NULL
                   : "--watchdog takes whole seconds, up to 86400";
    default:
        /* So that a forgotten value does not overwrite the scenario that follows it. */
        asked->junit = optarg;
        return has_extension(optarg, ".xml") ? NULL : "--junit takes a name that ends in .xml";
    }
}

static const char *find_conflict(sweep *asked, bool is_sweep, bool has_seed)
{
    const run_options *options = &asked->options;
    const char *const *overrides = (const void *)asked->set.overrides.bytes;
    for (size_t i = 0; i < asked->set.overrides.size / sizeof *overrides; i++) {
        const char *key = vary_find_key(&asked->set.varied, overrides[i]);
        if (key)
            return rpc_format(&asked->set.heap, "give %s to --set or to --vary, not both", key);
    }
    if (has_seed && asked->seed_count)
        return "give --seed or --seeds, not both";
    if (asked->junit && has_extension(asked->database, ".xml"))
        return "--junit could write over a --db that ends in .xml; give the database another name";
    if (is_sweep && (options->breaks || options->log_level != RPC_LOG_OFF))
        return "--break-at and --log are not for sweeps; choose one run with --seed";
    if (options->capture_path && options->transport != RUN_SIMULATED)
        return "--pcap is for simulated runs; over TCP, capture the loopback interface";
    if (options->capture_path && has_extension(asked->database, ".pcap"))
        return "--pcap could write over a --db that ends in .pcap; give the database another name";
    if (options->transport != RUN_SIMULATED && (options->breaks || options->checks_determinism))
        return "--break-at and --check-determinism need simulated time";
    return NULL;
}

static int parse_and_run(sweep *asked, int argc, char **argv)
{
    static const struct option options[] = {
        {"transport", required_argument, NULL, 't'},
        {"db", required_argument, NULL, 'd'},
        {"json", no_argument, NULL, 'j'},
        {"check-determinism", no_argument, NULL, 'c'},
        {"trace", no_argument, NULL, 'M'},
        {"pcap", required_argument, NULL, 'P'},
        {"break-at", required_argument, NULL, 'b'},
        {"seeds", required_argument, NULL, 'R'},
        {"vary", required_argument, NULL, 'V'},
        {"jobs", required_argument, NULL, 'J'},
        {"shard", required_argument, NULL, 'K'},
        {"watchdog", required_argument, NULL, 'W'},
        {"junit", required_argument, NULL, 'U'},
        RUN_OPTIONS,
    };
    bool is_sweep = false, has_seed = false;
    int status;
    for (int option;
         (option = next_option(argc, argv, ":h", options, help, &status)) != OPTIONS_END;) {
        has_seed = has_seed || option == 's';
        if (option == 'd') {
            asked->database = optarg;
        } else if (option == 'j') {
            asked->as_json = true;
        } else if (option == 'c') {
            asked->options.checks_determinism = true;
        } else if (option == 'V') {
            is_sweep = true;
            const char *wrong = vary_add(&asked->set.varied, optarg, &asked->set.heap);
            if (wrong)
                return complain_of_usage(argv[0], "--vary %.300s: %s", optarg, wrong);
        } else if (option > 0 && strchr("RJKWU", option)) {
            is_sweep = true;
            const char *wanted = take_sweep_option(asked, option);
            if (wanted)
                return complain_of_usage(argv[0], "%s, not `%s`", wanted, optarg);
        } else if (option == OPTIONS_DONE ||
                   (status = take_run_option(argv[0], option, &asked->set, &asked->options)) !=
                       RPC_EXIT_OK) {
            return status;
        }
    }
    const char *conflict = find_conflict(asked, is_sweep, has_seed);
    if (conflict)
        return complain_of_usage(argv[0], "%s", conflict);
    if (optind == argc)
        return complain_of_usage(argv[0], "name a scenario file or a folder");
    status = scenario_set_load(&asked->set, argv + optind, (size_t)(argc - optind));
    return status == RPC_EXIT_OK ? run_all(asked, is_sweep) : status;
}

int command_run(int argc, char **argv, const node_catalog *catalog)
{
    sweep asked = {.set.catalog = catalog,
                   .options.log = stderr,
                   .database = DEFAULT_DATABASE,
                   .shard_count = 1,
                   .jobs = core_count(),
                   .watchdog_s = DEFAULT_WATCHDOG_S};
    int status = parse_and_run(&asked, argc, argv);
    rpc_heap_sweep(&asked.set.heap);
    return status;
}
