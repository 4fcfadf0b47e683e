/* The JSON Schema of a scenario, for editors. */
#ifndef CLI_SCHEMA_H
#define CLI_SCHEMA_H

#include <jansson.h>

#include "scenarios/engine/load/keys.h"

/* The caller owns the result. */
json_t *schema_create(const node_catalog *catalog);

typedef struct schema_key {
    key_id key;
    const char *type; /* a definition's name; with `+` after it, one or a list */
    const char *meaning;
} schema_key;

typedef struct schema_shape {
    const char *name;
    const schema_key *keys; /* ends with a zeroed row */
} schema_shape;

/* schema_keys.c. tests/unit/test_schema.c holds it to the loader's own keys. */
extern const schema_shape schema_shapes[SHAPE_LIMIT];

#endif
