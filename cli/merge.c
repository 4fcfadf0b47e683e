#include "cli/cli.h"

static const char help[] =
    "Usage: rpcsim merge OUT.db IN.db...\n"
    "\n"
    "Appends to OUT.db the runs that it lacks, as one command's. The inputs are only read.\n"
    "\n"
    "Example: rpcsim merge rpcsim.db shard-*.db\n";

int command_merge(int argc, char **argv, const node_catalog *catalog)
{
    (void)catalog;
    static const struct option options[] = {{"help", no_argument, NULL, 'h'}, {0}};
    int status;
    if (next_option(argc, argv, ":h", options, help, &status) == OPTIONS_DONE)
        return status;
    if (argc - optind < 2)
        return complain_of_usage(argv[0], "name the database to write, and then those to read");
    const char *output = argv[optind];
    /* A pattern such as *.db names the output too, which has all its own runs. */
    char **inputs = argv + optind + 1;
    size_t input_count = 0;
    for (int i = optind + 1; i < argc; i++)
        if (!is_same_file(output, argv[i]))
            inputs[input_count++] = argv[i];
    rpc_problem problem;
    store_merged counts = {0};
    store *results = store_open(output, STORE_APPEND, &problem);
    bool merged = results && store_merge(results, inputs, input_count, &counts, &problem);
    store_close(results);
    if (!merged)
        return complain(&problem);
    printf("Added %lld runs to %s; it had %lld already\n", (long long)counts.added, output,
           (long long)counts.skipped);
    return RPC_EXIT_OK;
}
