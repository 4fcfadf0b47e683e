#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "cli/cli.h"

void scenario_set_override(scenario_set *set, const char *assignment)
{
    rpc_buffer_append(&set->overrides, &set->heap, &assignment, sizeof assignment);
}

size_t scenario_set_count(const scenario_set *set)
{
    return set->scenarios.size / sizeof(scenario *);
}

const scenario *scenario_set_at(const scenario_set *set, size_t index)
{
    return ((const scenario **)(void *)set->scenarios.bytes)[index];
}

static bool lists(const scenario *plan, const char *line)
{
    for (size_t i = 0; i < plan->ignored_key_count; i++)
        if (strcmp(plan->ignored_keys[i], line) == 0)
            return true;
    return false;
}

static const scenario *load_setting(scenario_set *set, const char *path, const char *text,
                                    size_t setting, rpc_problem *problem)
{
    size_t given_size = set->overrides.size;
    for (size_t i = 0; i < set->varied.key_count; i++)
        scenario_set_override(set, vary_assignment(&set->varied, setting, i, &set->heap));
    scenario_source source = {
        .path = rpc_copy_text(&set->heap, path),
        .overrides = (const void *)set->overrides.bytes,
        .override_count = set->overrides.size / sizeof(char *),
        .varied_count = set->varied.key_count,
        .text = text,
        .catalog = set->catalog,
        .is_for_serving = set->is_for_serving,
    };
    const scenario *base = scenario_load(&source, &set->heap, problem);
    set->overrides.size = given_size;
    return base;
}

int scenario_set_load_file(scenario_set *set, const char *path, const char *text)
{
    rpc_problem problem;
    if (!text && !(path = resolve_scenario(&set->heap, path, &problem)))
        return complain(&problem);
    const scenario *plans[VARY_MAX_SETTINGS] = {0};
    size_t setting_count = vary_setting_count(&set->varied);
    for (size_t i = 0; i < setting_count; i++) {
        if (!(plans[i] = load_setting(set, path, text, i, &problem)))
            return complain(&problem);
    }
    /* Every setting has the same variants. */
    for (const scenario *base = plans[0]; plans[0];) {
        for (size_t i = 0; i < setting_count; i++) {
            const scenario *plan = plans[i];
            rpc_buffer_append(&set->scenarios, &set->heap, &plan, sizeof plan);
            for (size_t at = 0; at < plan->ignored_key_count; at++)
                if (plan == base || !lists(base, plan->ignored_keys[at]))
                    fprintf(stderr, "%s\n", plan->ignored_keys[at]);
            plans[i] = plan->next_variant;
        }
    }
    return RPC_EXIT_OK;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

bool has_yaml_extension(const char *path)
{
    return has_extension(path, ".yaml") || has_extension(path, ".yml");
}

static bool is_scenario_name(const char *name)
{
    return name[0] != '.' && has_yaml_extension(name);
}

/* What was named outright, or cannot be read, goes to the loader, which says what is wrong. */
static int load_path(scenario_set *set, char *path)
{
    FTS *walk = fts_open((char *[]){path, NULL}, FTS_LOGICAL, by_name);
    if (!walk)
        return scenario_set_load_file(set, path, NULL);
    int status = RPC_EXIT_OK;
    size_t found = 0;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        bool is_folder =
            entry->fts_info == FTS_D || entry->fts_info == FTS_DP || entry->fts_info == FTS_DC;
        if (is_folder && entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        if (is_folder || (entry->fts_level > 0 && entry->fts_info != FTS_DNR &&
                          !is_scenario_name(entry->fts_name)))
            continue;
        found++;
        int file_status = scenario_set_load_file(set, entry->fts_path, NULL);
        status = RPC_MAX(status, file_status);
    }
    fts_close(walk);
    if (!found)
        fprintf(stderr, "%s: no .yaml or .yml file in this folder\n", path);
    return found ? status : RPC_EXIT_INPUT;
}

int scenario_set_load(scenario_set *set, char **paths, size_t path_count)
{
    int status = RPC_EXIT_OK;
    for (size_t i = 0; i < path_count; i++) {
        int path_status = load_path(set, paths[i]);
        status = RPC_MAX(status, path_status);
    }
    return status;
}
