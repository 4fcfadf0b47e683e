/* A group's `params`, against those that its role declares. */
#include "scenarios/engine/load/loader.h"

static param_value load_value(loader *self, const tree_entry *entry, param_type type)
{
    switch (type) {
    case PARAM_BOOL:
        return (param_value){.number = load_bool(self, entry)};
    case PARAM_COUNT:
        return (param_value){.number = load_count(self, entry, 0, INT64_MAX)};
    case PARAM_TIME:
        return (param_value){.number = load_time_ns(self, entry)};
    case PARAM_PERIOD:
        return (param_value){.number = load_positive_time_ns(self, entry)};
    case PARAM_SIZE:
        return (param_value){.number = load_size_bytes(self, entry)};
    case PARAM_RATE:
        return (param_value){.number = load_rate_ppm(self, entry)};
    case PARAM_TEXT:
        break;
    }
    return (param_value){.text = load_exact_text(self, entry)};
}

/* A default is read like a written value, so a mistake in one is refused the same way. */
static param_value load_fallback(loader *self, const tree *group, const node_role *role,
                                 const role_param *param)
{
    if (!param->fallback)
        load_refuse(self, group, "the role %s needs `%s` in `params`", role->name, param->name);
    tree_place place = {.origin = rpc_format(self->heap, "the role %s's default for `%s`",
                                             role->name, param->name)};
    tree_entry entry = {tree_text(self, param->name, place),
                        tree_text(self, param->fallback, place)};
    if (param->type == PARAM_TEXT)
        return (param_value){.text = param->fallback};
    return load_value(self, &entry, param->type);
}

const param_value *load_params(loader *self, const tree_entry *entry, const tree *group,
                               const node_role *role)
{
    if (!role->params)
        return NULL;
    name_list names = {0};
    for (const role_param *param = role->params; param->name; param++)
        names_add(self->heap, &names, param->name);
    const tree *map = entry ? load_map(self, entry->value, "`params`") : NULL;
    const char *what = rpc_format(self->heap, "%s parameter", role->name);
    for (size_t i = 0; map && i < map->count; i++)
        load_choose(self, map->entries[i].key, what, map->entries[i].key->text, names);

    param_value *values = LOAD_ARRAY(self, param_value, names.count);
    for (size_t i = 0; i < names.count; i++) {
        const role_param *param = &role->params[i];
        const tree_entry *given = map ? tree_find(map, param->name) : NULL;
        values[i] = given && given->value->kind != TREE_REMOVED
                        ? load_value(self, given, param->type)
                        : load_fallback(self, group, role, param);
    }
    return values;
}
