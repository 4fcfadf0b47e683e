#include "scenarios/engine/load/keys.h"

#include <string.h>

static const char *const key_names[KEY_LIMIT] = {
    [KEY_NAME] = "name",
    [KEY_SEED] = "seed",
    [KEY_DURATION] = "duration",
    [KEY_NETWORK] = "network",
    [KEY_CONF] = "conf",
    [KEY_HADOOP_CONF] = "hadoop_conf",
    [KEY_NAMESERVICE] = "nameservice",
    [KEY_NODES] = "nodes",
    [KEY_FAULTS] = "faults",
    [KEY_CHAOS] = "chaos",
    [KEY_KINDS] = "kinds",
    [KEY_EXPECT] = "expect",
    [KEY_VARIANTS] = "variants",
    [KEY_LATENCY] = "latency",
    [KEY_JITTER] = "jitter",
    [KEY_ROLE] = "role",
    [KEY_COUNT] = "count",
    [KEY_STARTUP] = "startup",
    [KEY_SERVICE_TIME] = "service_time",
    [KEY_ADDRESS] = "address",
    [KEY_ACTIVE] = "active",
    [KEY_FAILOVER] = "failover",
    [KEY_FENCING] = "fencing",
    [KEY_OBSERVERS] = "observers",
    [KEY_APPLICATION_TIME] = "application_time",
    [KEY_THREADS] = "threads",
    [KEY_USER] = "user",
    [KEY_REAL_USER] = "real_user",
    [KEY_KEYTAB] = "keytab",
    [KEY_TOKEN] = "token",
    [KEY_CALLER_CONTEXT] = "caller_context",
    [KEY_WORKLOAD] = "workload",
    [KEY_PARAMS] = "params",
    [KEY_OP] = "op",
    [KEY_STEPS] = "steps",
    [KEY_MIX] = "mix",
    [KEY_WEIGHT] = "weight",
    [KEY_AUDIT_LOG] = "audit_log",
    [KEY_SPEED] = "speed",
    [KEY_CHECKSUM] = "checksum",
    [KEY_DO] = "do",
    [KEY_AT] = "at",
    [KEY_EVERY] = "every",
    [KEY_THINK] = "think",
    [KEY_FROM] = "from",
    [KEY_UNTIL] = "until",
    [KEY_FRESH] = "fresh",
    [KEY_PATH] = "path",
    [KEY_TO] = "to",
    [KEY_ACTION] = "action",
    [KEY_CONTAINERS] = "containers",
    [KEY_CONTAINER_TIME] = "container_time",
    [KEY_WHEN] = "when",
    [KEY_NODE] = "node",
    [KEY_BETWEEN] = "between",
    [KEY_ONEWAY] = "oneway",
    [KEY_FOR] = "for",
    [KEY_OPTIONAL] = "optional",
    [KEY_BY] = "by",
    [KEY_FACTOR] = "factor",
    [KEY_RATE] = "rate",
    [KEY_BANDWIDTH] = "bandwidth",
    [KEY_EXCEPTION] = "exception",
    [KEY_METHOD] = "method",
    [KEY_NTH] = "nth",
    [KEY_FIRST] = "first",
    [KEY_NEXT] = "next",
    [KEY_STAGE] = "stage",
    [KEY_SQL] = "sql",
    [KEY_IS] = "is",
    [KEY_SET] = "set",
    [KEY_FILES] = "files",
    [KEY_USERS] = "users",
    [KEY_PORT] = "port",
    [KEY_SIZE] = "size",
    [KEY_CONTENT] = "content",
    [KEY_DIRECTORY] = "directory",
    [KEY_OWNER] = "owner",
    [KEY_GROUP] = "group",
    [KEY_MODE] = "mode",
    [KEY_REPLICATION] = "replication",
    [KEY_BLOCK_SIZE] = "block_size",
    [KEY_DATA] = "data",
    [KEY_BLOCKS] = "blocks",
    [KEY_RACKS] = "racks",
    [KEY_ROLLING] = "rolling",
    [KEY_BATCH] = "batch",
    [KEY_GAP] = "gap",
};

__extension__ typedef unsigned __int128 key_set;
#define HAS(key) ((key_set)1 << KEY_##key)
_Static_assert(KEY_LIMIT <= 128, "a shape's keys are bits of one word");

static const struct {
    const char *what;
    key_set keys;
} shapes[SHAPE_LIMIT] = {
    [SHAPE_SCENARIO] = {"a scenario", HAS(NAME) | HAS(SEED) | HAS(DURATION) | HAS(NETWORK) |
                                          HAS(CONF) | HAS(HADOOP_CONF) | HAS(NODES) | HAS(FAULTS) |
                                          HAS(EXPECT) | HAS(VARIANTS) | HAS(FILES) | HAS(USERS) |
                                          HAS(CHAOS) | HAS(DATA)},
    [SHAPE_NETWORK] = {"`network`", HAS(LATENCY) | HAS(JITTER)},
    [SHAPE_GROUP] = {"a group", HAS(ROLE) | HAS(COUNT) | HAS(CONF) | HAS(STARTUP) | HAS(RACKS) |
                                    HAS(SERVICE_TIME) | HAS(ADDRESS) | HAS(ACTIVE) | HAS(FAILOVER) |
                                    HAS(FENCING) | HAS(OBSERVERS) | HAS(APPLICATION_TIME) |
                                    HAS(THREADS) | HAS(USER) | HAS(REAL_USER) | HAS(KEYTAB) |
                                    HAS(TOKEN) | HAS(CALLER_CONTEXT) | HAS(WORKLOAD) | HAS(PARAMS) |
                                    HAS(PORT)},
    [SHAPE_LINE] = {"a workload line",
                    HAS(OP) | HAS(STEPS) | HAS(MIX) | HAS(AUDIT_LOG) | HAS(RATE) | HAS(AT) |
                        HAS(EVERY) | HAS(THINK) | HAS(FROM) | HAS(UNTIL) | HAS(FRESH) | HAS(PATH) |
                        HAS(TO) | HAS(ACTION) | HAS(CONTAINERS) | HAS(CONTAINER_TIME) | HAS(SIZE)},
    [SHAPE_LOGGED_LINE] = {"a line with `audit_log`",
                           HAS(AUDIT_LOG) | HAS(SPEED) | HAS(CHECKSUM) | HAS(FROM) | HAS(UNTIL)},
    [SHAPE_STEP] = {"a step", HAS(OP) | HAS(WEIGHT) | HAS(PATH) | HAS(TO) | HAS(ACTION) |
                                  HAS(CONTAINERS) | HAS(CONTAINER_TIME) | HAS(SIZE)},
    [SHAPE_FAULT] = {"a fault", HAS(NAME) | HAS(DO) | HAS(AT) | HAS(WHEN) | HAS(NODE) |
                                    HAS(BETWEEN) | HAS(ONEWAY) | HAS(FOR) | HAS(OPTIONAL) |
                                    HAS(ROLLING) | HAS(BY) | HAS(FACTOR) | HAS(RATE) |
                                    HAS(BANDWIDTH) | HAS(TO) | HAS(EXCEPTION) | HAS(CONF) |
                                    HAS(USERS)},
    [SHAPE_WHEN] = {"`when`", HAS(METHOD) | HAS(NTH) | HAS(FIRST) | HAS(NEXT) | HAS(STAGE)},
    [SHAPE_CHAOS] = {"`chaos`", HAS(FAULTS) | HAS(KINDS) | HAS(NODES) | HAS(FROM) | HAS(UNTIL)},
    [SHAPE_DATA] = {"`data`", HAS(FILES) | HAS(BLOCKS)},
    [SHAPE_ROLLING] = {"`rolling`", HAS(BATCH) | HAS(GAP)},
    [SHAPE_QUERY] = {"an SQL expectation", HAS(NAME) | HAS(SQL) | HAS(IS)},
    [SHAPE_SITE] = {"`hadoop_conf`", HAS(PATH) | HAS(NAMESERVICE)},
    [SHAPE_VARIANT] = {"a variant", HAS(SET) | HAS(EXPECT)},
    [SHAPE_FILE] = {"an entry of `files`", HAS(PATH) | HAS(CONTENT) | HAS(FROM) | HAS(SIZE) |
                                               HAS(DIRECTORY) | HAS(OWNER) | HAS(GROUP) |
                                               HAS(MODE) | HAS(REPLICATION) | HAS(BLOCK_SIZE)},
};

const char *key_name(key_id key)
{
    return key_names[key];
}

const tree *key_value(const tree *map, key_id key)
{
    return tree_value(map, key_names[key]);
}

const tree *key_put(loader *self, const tree *map, key_id key, const tree *value)
{
    const tree_entry *old = tree_find(map, key_names[key]);
    return tree_put(
        self, map,
        (tree_entry){old ? old->key : tree_text(self, key_names[key], map->place), value});
}

static bool shape_has(map_shape shape, size_t key)
{
    return key < KEY_LIMIT && (shapes[shape].keys >> key & 1);
}

name_list shape_keys(loader *self, map_shape shape)
{
    name_list keys = {0};
    for (key_id key = 0; key < KEY_LIMIT; key++)
        if (shape_has(shape, key))
            names_add(self->heap, &keys, key_names[key]);
    return keys;
}

static _Noreturn void refuse_key(loader *self, const tree *key, map_shape shape)
{
    const char *advice = names_advice(self->heap, shape_keys(self, shape), key->text);
    size_t known = names_find(NAME_LIST(key_names), key->text);
    for (map_shape other = 0; other < SHAPE_LIMIT; other++)
        if (shape_has(other, known))
            load_refuse(self, key, "`%s` is a key of %s, not of %s; %s", key->text,
                        shapes[other].what, shapes[shape].what, advice);
    if (strchr(key->text, ':'))
        advice = "put a space after the colon";
    else if (strchr(key->text, '.') && shape_has(shape, KEY_CONF))
        advice = "Hadoop's keys go under `conf`";
    else if (strchr(key->text, '.') && shape_has(shape, KEY_SET))
        advice = "changes go under `set`";
    load_refuse(self, key, "unknown key `%.80s` in %s; %s", key->text, shapes[shape].what, advice);
}

fields fields_read(loader *self, const tree *map, map_shape shape)
{
    fields given = {.at = map, .shape = shape};
    load_map(self, map, shapes[shape].what);
    for (size_t i = 0; i < map->count; i++) {
        const tree_entry *entry = &map->entries[i];
        size_t key = names_find(NAME_LIST(key_names), entry->key->text);
        if (!shape_has(shape, key))
            refuse_key(self, entry->key, shape);
        if (entry->value->kind != TREE_REMOVED)
            given.of[key] = entry;
    }
    return given;
}

const tree_entry *fields_need(loader *self, const fields *given, key_id key)
{
    if (given->of[key])
        return given->of[key];
    const tree_entry *removed = tree_find(given->at, key_names[key]);
    load_refuse(self, removed ? removed->key : given->at, "%s needs `%s`",
                shapes[given->shape].what, key_names[key]);
}

void fields_exclude(loader *self, const fields *given, key_id one, key_id other)
{
    if (given->of[one] && given->of[other])
        load_refuse(self, RPC_MAX(given->of[one], given->of[other])->key,
                    "%s cannot have both `%s` and `%s`", shapes[given->shape].what, key_names[one],
                    key_names[other]);
}
