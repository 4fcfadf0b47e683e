/* The keys of each kind of map in a scenario. */
#ifndef SCENARIOS_ENGINE_LOAD_KEYS_H
#define SCENARIOS_ENGINE_LOAD_KEYS_H

#include "scenarios/engine/load/loader.h"

typedef enum key_id {
    KEY_NAME,
    KEY_SEED,
    KEY_DURATION,
    KEY_NETWORK,
    KEY_CONF,
    KEY_HADOOP_CONF,
    KEY_NAMESERVICE,
    KEY_NODES,
    KEY_FAULTS,
    KEY_CHAOS,
    KEY_KINDS,
    KEY_EXPECT,
    KEY_VARIANTS,
    KEY_LATENCY,
    KEY_JITTER,
    KEY_ROLE,
    KEY_COUNT,
    KEY_STARTUP,
    KEY_SERVICE_TIME,
    KEY_ADDRESS,
    KEY_ACTIVE,
    KEY_FAILOVER,
    KEY_FENCING,
    KEY_OBSERVERS,
    KEY_APPLICATION_TIME,
    KEY_THREADS,
    KEY_USER,
    KEY_REAL_USER,
    KEY_KEYTAB,
    KEY_TOKEN,
    KEY_CALLER_CONTEXT,
    KEY_WORKLOAD,
    KEY_PARAMS,
    KEY_OP,
    KEY_STEPS,
    KEY_MIX,
    KEY_WEIGHT,
    KEY_AUDIT_LOG,
    KEY_SPEED,
    KEY_CHECKSUM,
    KEY_DO,
    KEY_AT,
    KEY_EVERY,
    KEY_THINK,
    KEY_FROM,
    KEY_UNTIL,
    KEY_FRESH,
    KEY_PATH,
    KEY_TO,
    KEY_ACTION,
    KEY_CONTAINERS,
    KEY_CONTAINER_TIME,
    KEY_WHEN,
    KEY_NODE,
    KEY_BETWEEN,
    KEY_ONEWAY,
    KEY_FOR,
    KEY_OPTIONAL,
    KEY_BY,
    KEY_FACTOR,
    KEY_RATE,
    KEY_BANDWIDTH,
    KEY_EXCEPTION,
    KEY_METHOD,
    KEY_NTH,
    KEY_FIRST,
    KEY_NEXT,
    KEY_STAGE,
    KEY_SQL,
    KEY_IS,
    KEY_SET,
    KEY_FILES,
    KEY_USERS,
    KEY_PORT,
    KEY_SIZE,
    KEY_CONTENT,
    KEY_DIRECTORY,
    KEY_OWNER,
    KEY_GROUP,
    KEY_MODE,
    KEY_REPLICATION,
    KEY_BLOCK_SIZE,
    KEY_DATA,
    KEY_BLOCKS,
    KEY_RACKS,
    KEY_ROLLING,
    KEY_BATCH,
    KEY_GAP,
    KEY_LIMIT
} key_id;

typedef enum map_shape {
    SHAPE_SCENARIO,
    SHAPE_NETWORK,
    SHAPE_GROUP,
    SHAPE_LINE,
    SHAPE_LOGGED_LINE,
    SHAPE_STEP,
    SHAPE_FAULT,
    SHAPE_WHEN,
    SHAPE_CHAOS,
    SHAPE_QUERY,
    SHAPE_VARIANT,
    SHAPE_FILE,
    SHAPE_DATA,
    SHAPE_ROLLING,
    SHAPE_SITE,
    SHAPE_LIMIT
} map_shape;

/* A map's entries by key; NULL for those that it lacks. */
typedef struct fields {
    const tree *at; /* where to report a missing key */
    map_shape shape;
    const tree_entry *of[KEY_LIMIT];
} fields;

/* Refuses any key that the shape does not have. An empty value is an empty map. */
fields fields_read(loader *self, const tree *map, map_shape shape);
const tree_entry *fields_need(loader *self, const fields *given, key_id key);
/* Refuses the two keys together. */
void fields_exclude(loader *self, const fields *given, key_id one, key_id other);

/* chaos.c: returns `root` with its `chaos` turned into further `faults`. */
const tree *load_chaos(loader *self, const tree *root, const fields *sections);

/* audit_log.c. The line's `from_ns` and `until_ns` must be set. */
void load_audit_log(loader *self, const fields *given, const node_group *group,
                    workload_line *line);
/* Makes the logs' users superusers, and returns `root` with each log's `checksum` stated. */
const tree *load_admit_audit_logs(loader *self, const tree *root);

/* site.c: returns `root` with its `hadoop_conf` turned into further `conf`. */
const tree *load_site(loader *self, const tree *root, const char *scenario_path);
/* Returns `root`, which has loaded, with only modelled keys and no arguments of fencing methods. */
const tree *load_without_secrets(loader *self, const tree *root);

const char *key_name(key_id key);
/* tree_value and tree_put for one of these keys. A NULL `value` takes the key out. */
const tree *key_value(const tree *map, key_id key);
const tree *key_put(loader *self, const tree *map, key_id key, const tree *value);
name_list shape_keys(loader *self, map_shape shape);

#endif
