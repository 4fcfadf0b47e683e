#include "scenarios/engine/assumptions.h"

#include "scenarios/engine/load/lookup.h"

typedef struct settings_scope {
    store *results;
    const char *group;
} settings_scope;

/* A group's rows leave out the defaults, which the scenario's rows give. */
static void add_setting(void *context, const char *key, const char *value, bool is_default)
{
    const settings_scope *scope = context;
    if (!scope->group || !is_default)
        store_add_setting(scope->results, &(store_setting){scope->group, key, value, is_default});
}

static void add_service_times(store *results, const node_group *group, bool uses_defaults)
{
    const rpc_method *method;
    for (size_t i = 0; (method = role_method(group->role, i)); i++) {
        store_service_time row = {group->name, method->name, "constant",
                                  uses_defaults ? method->service_ns : 0, true};
        for (size_t at = 0; at < group->service_time_count; at++) {
            const service_time *set = &group->service_times[at];
            if (set->method != method)
                continue;
            row.distribution = set->drawn_text ? set->drawn_text : "constant";
            row.mean_ns = set->service_ns;
            row.is_default = false;
        }
        store_add_service_time(results, &row);
    }
}

void assumptions_stage(store *results, const node_layout *layout, bool uses_default_service_times)
{
    conf_each(layout->conf, add_setting, &(settings_scope){results, NULL});
    for (const node_group *group = layout->groups; group; group = group->next) {
        if (group->conf != layout->conf && !group->owner)
            conf_each(group->conf, add_setting, &(settings_scope){results, group->name});
        if (!group->addresses)
            add_service_times(results, group, uses_default_service_times);
    }
}
