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

/* The scenario is read as events, since a whole document takes thirty times its text. */
typedef struct reader {
    story *run;
    yaml_parser_t parser;
    yaml_event_t event; /* YAML_NO_EVENT at the end, or after an error */
} reader;

static void advance(reader *self)
{
    yaml_event_delete(&self->event);
    yaml_parser_parse(&self->parser, &self->event);
}

static const char *scalar(const reader *self)
{
    return self->event.type == YAML_SCALAR_EVENT ? (const char *)self->event.data.scalar.value : "";
}

static void skip_value(reader *self)
{
    int64_t depth = 0;
    do {
        yaml_event_type_t type = self->event.type;
        depth += type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
        advance(self);
    } while (depth > 0 && self->event.type != YAML_NO_EVENT);
}

/* Steps into a map, or else over the value. */
static bool enter_map(reader *self)
{
    bool is_map = self->event.type == YAML_MAPPING_START_EVENT;
    if (is_map)
        advance(self);
    else
        skip_value(self);
    return is_map;
}

/* Whether a key comes next. If not, it steps out of the map. */
static bool has_key(reader *self)
{
    if (self->event.type != YAML_MAPPING_END_EVENT)
        return self->event.type != YAML_NO_EVENT;
    advance(self);
    return false;
}

static void read_group(reader *self)
{
    rpc_heap *heap = &self->run->heap;
    char *name = text_clean(heap, scalar(self));
    story_group *group = RPC_MAP_NAMED(&self->run->groups, heap, story_group, name);
    rpc_free(name);
    group->role = "";
    group->elects = true;
    skip_value(self);
    for (bool is_map = enter_map(self); is_map && has_key(self); skip_value(self)) {
        bool is_role = strcmp(scalar(self), "role") == 0;
        bool is_failover = strcmp(scalar(self), "failover") == 0;
        skip_value(self);
        if (is_role)
            group->role = text_clean(heap, scalar(self));
        if (is_failover)
            group->elects = strcasecmp(scalar(self), "manual") != 0;
    }
}

static bool enter_nodes(reader *self)
{
    for (bool is_map = enter_map(self); is_map && has_key(self); skip_value(self)) {
        bool is_nodes = strcmp(scalar(self), "nodes") == 0;
        skip_value(self);
        if (is_nodes)
            return enter_map(self);
    }
    return false;
}

void story_read_groups(story *run, const char *resolved_yaml)
{
    reader self = {.run = run};
    if (!resolved_yaml || !yaml_parser_initialize(&self.parser))
        return;
    yaml_parser_set_input_string(&self.parser, (const unsigned char *)resolved_yaml,
                                 strlen(resolved_yaml));
    do
        advance(&self);
    while (self.event.type == YAML_STREAM_START_EVENT ||
           self.event.type == YAML_DOCUMENT_START_EVENT);
    for (bool has_nodes = enter_nodes(&self); has_nodes && has_key(&self);)
        read_group(&self);
    yaml_event_delete(&self.event);
    yaml_parser_delete(&self.parser);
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
