#include <stdio.h>

#include "cli/cli.h"

static const char help[] =
    "Usage: rpcsim check SCENARIO|DIR... [--set KEY=VALUE] [--serve]\n"
    "\n"
    "Validates scenarios and their variants without running them.\n"
    "\n"
    "  --set KEY=VALUE   as for `rpcsim run`\n"
    "  --serve           as `rpcsim serve` reads them, with `duration` and `nodes` optional\n"
    "\n"
    "Example: rpcsim check scenarios\n";

static int check(scenario_set *set, int argc, char **argv)
{
    static const struct option options[] = {{"set", required_argument, NULL, 'S'},
                                            {"serve", no_argument, NULL, 'v'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    int status;
    for (int option;
         (option = next_option(argc, argv, ":h", options, help, &status)) != OPTIONS_END;) {
        if (option == OPTIONS_DONE)
            return status;
        if (option == 'v')
            set->is_for_serving = true;
        else
            scenario_set_override(set, optarg);
    }
    if (optind == argc)
        return complain_of_usage(argv[0], "name a scenario file or a folder");
    status = scenario_set_load(set, argv + optind, (size_t)(argc - optind));
    for (size_t i = 0; i < scenario_set_count(set); i++) {
        const scenario *plan = scenario_set_at(set, i);
        printf("ok  %s: %u nodes, %zu faults, %zu expectations\n", plan->name,
               plan->layout.node_count, plan->fault_count, plan->expectation_count);
    }
    return status;
}

int command_check(int argc, char **argv, const node_catalog *catalog)
{
    scenario_set set = {.catalog = catalog};
    int status = check(&set, argc, argv);
    rpc_heap_sweep(&set.heap);
    return status;
}
