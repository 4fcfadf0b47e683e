/* How a run was set up: its groups' roles, and its settings. */
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "reports/run/story.h"

typedef struct story_group {
    rpc_map_entry entry;
    const char *role;
    bool elects;
} story_group;

static const char *scalar_of(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static yaml_node_t *member(yaml_document_t *yaml, const yaml_node_t *mapping, const char *key)
{
    if (!mapping || mapping->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++)
        if (strcmp(scalar_of(yaml_document_get_node(yaml, pair->key)), key) == 0)
            return yaml_document_get_node(yaml, pair->value);
    return NULL;
}

static void add_groups(story *run, yaml_document_t *yaml)
{
    const yaml_node_t *groups = member(yaml, yaml_document_get_root_node(yaml), "nodes");
    if (!groups || groups->type != YAML_MAPPING_NODE)
        return;
    for (const yaml_node_pair_t *pair = groups->data.mapping.pairs.start;
         pair < groups->data.mapping.pairs.top; pair++) {
        const char *name =
            text_clean(&run->heap, scalar_of(yaml_document_get_node(yaml, pair->key)));
        const yaml_node_t *keys = yaml_document_get_node(yaml, pair->value);
        if (rpc_map_find(&run->groups, name, strlen(name)))
            continue;
        story_group *group = RPC_NEW(&run->heap, story_group);
        group->role = text_clean(&run->heap, scalar_of(member(yaml, keys, "role")));
        group->elects = strcasecmp(scalar_of(member(yaml, keys, "failover")), "manual") != 0;
        rpc_map_add(&run->groups, &run->heap, group, name, strlen(name));
    }
}

void story_read_groups(story *run, const char *resolved_yaml)
{
    yaml_parser_t parser;
    yaml_document_t yaml;
    if (!resolved_yaml || !yaml_parser_initialize(&parser))
        return;
    yaml_parser_set_input_string(&parser, (const unsigned char *)resolved_yaml,
                                 strlen(resolved_yaml));
    if (yaml_parser_load(&parser, &yaml)) {
        add_groups(run, &yaml);
        yaml_document_delete(&yaml);
    }
    yaml_parser_delete(&parser);
}

const char *story_role_of(story *run, const char *group)
{
    const story_group *found = rpc_map_find(&run->groups, group, strlen(group));
    return found ? found->role : "";
}

bool story_group_elects(story *run, const char *group)
{
    const story_group *found = rpc_map_find(&run->groups, group, strlen(group));
    return found && found->elects;
}

const char *story_setting(story *run, const char *group, const char *key)
{
    sqlite3_stmt *row = story_query(run, "SELECT value FROM file.settings WHERE run_id = ?1 "
                                         "AND key = ?2 AND ifnull(node_group, ?3) = ?3 "
                                         "ORDER BY node_group NOT NULL");
    sqlite3_bind_text(row, 2, key, -1, SQLITE_STATIC);
    sqlite3_bind_text(row, 3, group, -1, SQLITE_STATIC);
    const char *value = "";
    while (store_step(run->results, row))
        value = story_word(run, row, 0);
    return *value ? value : NULL;
}

int64_t story_setting_us(story *run, const char *group, const char *key)
{
    const char *value = story_setting(run, group, key);
    if (!value)
        return -1;
    /* As in Hadoop, a leading 0 does not make it octal. */
    int64_t ms = strtoll(value, NULL, strpbrk(value, "xX") ? 16 : 10);
    return RPC_MAX(RPC_MIN(ms, INT32_MAX), 0) * 1000;
}

const char *story_cite(story *run, const char *group, const char *key, const char *other_key)
{
    const char *const keys[] = {key, other_key};
    const char *list = "";
    for (size_t i = 0; i < RPC_COUNT(keys); i++) {
        const char *value = keys[i] ? story_setting(run, group, keys[i]) : NULL;
        if (value)
            list = rpc_format(&run->heap, "%s%s%s = %s", list, *list ? ", " : "", keys[i], value);
    }
    return *list ? rpc_format(&run->heap, " (%s)", list) : "";
}
