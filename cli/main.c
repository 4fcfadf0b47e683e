#include <malloc.h>
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/installed.h"
#include "cli/rpcsim.h"

static const char help[] =
    "rpcsim runs master/worker RPC clusters under faults, simulated or over TCP.\n"
    "\n"
    "Usage: rpcsim COMMAND [OPTIONS]\n"
    "\n"
    "  run SCENARIO|DIR...     run scenarios and store the results\n"
    "  check SCENARIO|DIR...   validate scenarios without running them\n"
    "  init [CONF_DIR]         print a first scenario, for the cluster of your site files\n"
    "  conf DIR [KEY]          show what is read from site files\n"
    "  shrink SCENARIO         make a failing seed into a small, plain scenario\n"
    "  report                  write an HTML report from the results\n"
    "  compare BASE.db NEW.db  fail if latency rose by more than a threshold\n"
    "  replay RUN_ID           simulate a stored run again, and verify its digest\n"
    "  merge OUT.db IN.db...   gather the results of a sweep's shards\n"
    "  serve [SCENARIO]        run a cluster on loopback for real clients\n"
    "  ctl REQUEST             inject a fault into a served cluster, ask about it, or stop it\n"
    "  conform -- COMMAND...   test an HDFS client against each way that a NameNode fails\n"
    "  scenarios [SCENARIO]    list the shipped scenarios, or print the path of one\n"
    "  schema                  print the JSON Schema of a scenario, for editors\n"
    "\n"
    "`rpcsim COMMAND --help` lists a command's options; `rpcsim --version` gives the version.\n"
    "Exit status: 0 all held, 1 a check failed, 2 bad usage or input, 3 the machine failed.\n"
    "\n"
    "Example: rpcsim run rm-failover && rpcsim report\n";

static int dispatch(int argc, char **argv, const node_catalog *catalog)
{
    static const struct {
        const char *name;
        int (*run)(int argc, char **argv, const node_catalog *catalog);
    } commands[] = {{"run", command_run},         {"check", command_check},
                    {"report", command_report},   {"replay", command_replay},
                    {"merge", command_merge},     {"shrink", command_shrink},
                    {"serve", command_serve},     {"ctl", command_ctl},
                    {"conform", command_conform}, {"conf", command_conf},
                    {"init", command_init},       {"compare", command_compare},
                    {"schema", command_schema},   {"scenarios", command_scenarios}};

    const char *name = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < RPC_COUNT(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1, catalog);
    if (strcmp(name, "--version") == 0) {
        puts("rpcsim " RPCSIM_VERSION);
        return RPC_EXIT_OK;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        fputs(help, stdout);
        return RPC_EXIT_OK;
    }
    if (argc > 1)
        fprintf(stderr, "rpcsim: unknown command `%s`\n\n", name);
    fputs(help, stderr);
    return RPC_EXIT_INPUT;
}

/* Left alone, glibc comes to grow large arrays among small blocks, where they leave holes, and
 * merges its smallest free blocks whenever a large one is wanted. */
static void tune_malloc(void)
{
    enum {
        MAPPED_BYTES = 1536 << 10, /* above a replica's page, which is often reused */
        KEPT_FREE_BYTES = 32 << 20
    };
    mallopt(M_MMAP_THRESHOLD, MAPPED_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_FREE_BYTES);
    mallopt(M_MXFAST, 0);
}

int rpcsim_main(int argc, char **argv, const node_catalog *additions)
{
    rpc_heap heap = {0};
    rpc_problem problem;
    tune_malloc();
    installed_use_plugins();
    const node_catalog *catalog = catalog_extend(additions, &heap, &problem);
    int status = catalog ? dispatch(argc, argv, catalog) : complain(&problem);
    rpc_heap_sweep(&heap);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    perror("rpcsim: cannot write the output");
    return RPC_EXIT_MACHINE;
}
