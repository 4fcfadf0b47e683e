#include <string.h>

#include "cli/cli.h"
#include "reports/many/cohort.h"

static const char help[] =
    "Usage: rpcsim replay RUN_ID [OPTIONS]\n"
    "\n"
    "Simulates a stored run again, appends it in full detail, and verifies its digest.\n"
    "The exit status is 1 if a check fails or the digest differs.\n"
    "\n"
    "  --db FILE         the database (default " DEFAULT_DATABASE ")\n"
    "  --trace           store every message, in the table `messages`\n"
    "  --pcap FILE.pcap  write the run's packets, for Wireshark\n"
    "  --break-at TIME   stop there under a debugger\n"
    "  --json            print one JSON object instead of the summary\n"
    "  --log LEVEL       off, error, warn, info or debug; goes to stderr\n"
    "\n"
    "Example: rpcsim replay 412 --log info\n";

typedef struct request {
    scenario_set set;
    run_options options;
    const char *database;
    bool as_json;
    uint64_t run_id;
} request;

/* False if they differ. */
static bool compare(const request *asked, const store_run *stored, const store_run *replayed)
{
    FILE *out = asked->as_json ? stderr : stdout;
    unsigned long long id = asked->run_id;
    if (strcmp(stored->digest, replayed->digest) == 0) {
        fprintf(out, "\nThe digest matches run %llu.\n", id);
        if (stored->passed != replayed->passed)
            fprintf(out, "But that run %s, so it was judged by other checks or code.\n",
                    stored->passed ? "passed" : "failed");
        return true;
    }
    if (!*stored->digest) {
        fprintf(out, "\nThis differs from run %llu, which never reached its end.\n", id);
    } else {
        fprintf(out, "\nThis differs from run %llu, which had digest %s and %lld RPCs.\n", id,
                stored->digest, (long long)stored->rpcs);
    }
    if (strcmp(stored->version, replayed->version) != 0 || stored->format < STORE_VERSION)
        fprintf(
            out,
            "That run was made by rpcsim %s (results format %lld), and this is %s (format %d).\n"
            "Only the version that made a run is sure to repeat it. Its stored results stand.\n",
            stored->version, (long long)stored->format, replayed->version, STORE_VERSION);
    fputs("Possible causes:\n  - The code of a node, or of rpcsim, has changed since.\n", out);
    if (strstr(stored->resolved, "from:"))
        fprintf(out, "  - A file that %s preloads with `from:` has changed.\n", stored->path);
    fputs("  - A node depends on a real clock, a global or an address. `run --check-determinism`\n"
          "    looks for that.\n",
          out);
    return false;
}

static int replay(request *asked, store *results)
{
    rpc_heap *heap = &asked->set.heap;
    rpc_problem problem;
    store_run stored;
    if (!store_read_run(results, (int64_t)asked->run_id, &stored, heap, &problem))
        return complain(&problem);
    if (strcmp(stored.transport, run_transport_name(RUN_SIMULATED)) != 0)
        return complain_of_usage("replay", "that run was in real time, so it cannot be repeated");
    /* The path only says where `from:` files are. */
    scenario_source source = {
        .path = stored.path, .text = stored.resolved, .catalog = asked->set.catalog};
    const scenario *plan = scenario_load(&source, heap, &problem);
    if (!plan) {
        fprintf(stderr,
                "Run %llu's scenario no longer loads. It needs its `from:` files and audit logs as "
                "they were, "
                "and the program whose nodes it names.\nThe place below is in `runs.resolved`.\n",
                (unsigned long long)asked->run_id);
        return complain(&problem);
    }
    if (!break_is_reached(&asked->options, plan, &problem))
        return complain(&problem);
    if (!*stored.digest)
        fputs("That run crashed or got stuck, and so may this process.\n", stderr);
    asked->options.varied =
        cohort_varied(results, (int64_t)asked->run_id, &asked->options.varied_count, heap);
    run_result result;
    if (!run_scenario(plan, &asked->options, results, heap, &result, &problem) ||
        !print_result(results, &result, asked->as_json, stdout, &problem))
        return complain(&problem);
    return compare(asked, &stored, &result.row) && result.row.passed ? RPC_EXIT_OK
                                                                     : RPC_EXIT_FAILED;
}

static int parse_and_replay(request *asked, int argc, char **argv)
{
    static const struct option options[] = {
        {"db", required_argument, NULL, 'd'},       {"json", no_argument, NULL, 'j'},
        {"trace", no_argument, NULL, 'M'},          {"pcap", required_argument, NULL, 'P'},
        {"break-at", required_argument, NULL, 'b'}, {"log", required_argument, NULL, 'l'},
        {"help", no_argument, NULL, 'h'},           {0},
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
    if (argc - optind != 1 || !read_numbers(argv[optind], NULL, &asked->run_id, NULL))
        return complain_of_usage(argv[0], "give one run's id, such as 412");
    if (asked->options.capture_path && has_extension(asked->database, ".pcap"))
        return complain_of_usage(argv[0], "--pcap could write over a --db that ends in .pcap");
    rpc_problem problem;
    store *results = store_open(asked->database, STORE_APPEND, &problem);
    status = results ? replay(asked, results) : complain(&problem);
    store_close(results);
    return status;
}

int command_replay(int argc, char **argv, const node_catalog *catalog)
{
    request asked = {.set.catalog = catalog, .options.log = stderr, .database = DEFAULT_DATABASE};
    int status = parse_and_replay(&asked, argc, argv);
    rpc_heap_sweep(&asked.set.heap);
    return status;
}
