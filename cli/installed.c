#include "cli/installed.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *variable;
    const char *folder;
} plugins[] = {{"SASL_PATH", BIN_TO_BUNDLED "/sasl2"},
               {"OPENSSL_MODULES", BIN_TO_BUNDLED "/ossl-modules"}};

static bool find_beside_program(const char *relative, char found[PATH_MAX])
{
    char program[PATH_MAX], joined[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return false;
    snprintf(joined, sizeof joined, "%s/%s", dirname(program), relative);
    return realpath(joined, found) != NULL;
}

const char *installed_scenarios(rpc_heap *heap)
{
    char found[PATH_MAX];
    /* The first is a build tree's link to its checkout. */
    return find_beside_program("shipped-scenarios", found) ||
                   find_beside_program(BIN_TO_SCENARIOS, found)
               ? rpc_copy_text(heap, found)
               : NULL;
}

void installed_use_plugins(void)
{
    char found[PATH_MAX];
    for (size_t i = 0; i < RPC_COUNT(plugins); i++)
        if (find_beside_program(plugins[i].folder, found))
            setenv(plugins[i].variable, found, false);
}

void installed_hide_plugins(void)
{
    char found[PATH_MAX];
    for (size_t i = 0; i < RPC_COUNT(plugins); i++) {
        const char *value = getenv(plugins[i].variable);
        if (value && find_beside_program(plugins[i].folder, found) && strcmp(value, found) == 0)
            unsetenv(plugins[i].variable);
    }
}
