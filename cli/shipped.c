/* The shipped scenarios: `rpcsim scenarios`, and the short names that other commands take. */
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "cli/cli.h"
#include "cli/installed.h"

static const char help[] =
    "Usage: rpcsim scenarios [SCENARIO]\n"
    "\n"
    "Lists the shipped scenarios, or prints the path of one. Any command takes such a name, or\n"
    "what follows its slash, in place of a file.\n"
    "\n"
    "Example: cp \"$(rpcsim scenarios rm-failover)\" mine.yaml\n";

typedef struct shipped {
    const char *path;
    const char *name; /* GROUP/STEM */
} shipped;

/* Ends with a zeroed entry. */
static const shipped *list_shipped(rpc_heap *heap)
{
    const char *folder = installed_scenarios(heap);
    if (!folder)
        return RPC_NEW(heap, shipped);
    /* Escaped, since the folder's own name may hold `[` or `*`. */
    rpc_buffer pattern = {0};
    for (const char *at = folder; *at; at++)
        rpc_buffer_append(&pattern, heap, (char[]){'\\', *at}, 2);
    rpc_buffer_append(&pattern, heap, "/*/*.yaml", sizeof "/*/*.yaml");
    glob_t files = {0};
    glob((const char *)pattern.bytes, 0, NULL, &files);
    shipped *all = rpc_alloc(heap, (files.gl_pathc + 1) * sizeof *all);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const char *name = files.gl_pathv[i] + strlen(folder) + 1;
        all[i] = (shipped){rpc_copy_text(heap, files.gl_pathv[i]),
                           rpc_format(heap, "%.*s", (int)(strlen(name) - strlen(".yaml")), name)};
    }
    globfree(&files);
    return all;
}

const char *resolve_scenario(rpc_heap *heap, const char *argument, rpc_problem *problem)
{
    struct stat file;
    if (lstat(argument, &file) == 0 || strchr(argument, '.'))
        return argument;
    const shipped *found = NULL;
    for (const shipped *each = list_shipped(heap); each->name; each++) {
        if (strcasecmp(argument, each->name) != 0 &&
            strcasecmp(argument, strchr(each->name, '/') + 1) != 0)
            continue;
        if (found) {
            rpc_fail(problem, RPC_EXIT_INPUT, "%s: this could be %s or %s; write one of those",
                     argument, found->name, each->name);
            return NULL;
        }
        found = each;
    }
    if (!found)
        rpc_fail(problem, RPC_EXIT_INPUT,
                 "%s: No such file or directory, and `rpcsim scenarios` lists no such name",
                 argument);
    return found ? found->path : NULL;
}

static int show(rpc_heap *heap, const char *name)
{
    rpc_problem problem;
    const shipped *all = list_shipped(heap);
    if (!all->name) {
        fputs("rpcsim scenarios: none are installed with this program\n", stderr);
        return RPC_EXIT_MACHINE;
    }
    if (!name) {
        for (; all->name; all++)
            puts(all->name);
        return RPC_EXIT_OK;
    }
    const char *path = resolve_scenario(heap, name, &problem);
    if (!path)
        return complain(&problem);
    if (path == name)
        return complain_of_usage("scenarios", "`%s` is a path, not a shipped scenario", name);
    puts(path);
    return RPC_EXIT_OK;
}

int command_scenarios(int argc, char **argv, const node_catalog *catalog)
{
    (void)catalog;
    static const struct option options[] = {{"help", no_argument, NULL, 'h'}, {0}};
    int status;
    if (next_option(argc, argv, ":h", options, help, &status) == OPTIONS_DONE)
        return status;
    if (argc - optind > 1)
        return complain_of_usage(argv[0], "name at most one scenario");
    rpc_heap heap = {0};
    status = show(&heap, argv[optind]);
    rpc_heap_sweep(&heap);
    return status;
}
