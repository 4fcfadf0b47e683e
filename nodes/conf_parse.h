/* Turns a key's text into its value. For conf.c only. */
#ifndef NODES_CONF_PARSE_H
#define NODES_CONF_PARSE_H

#include "nodes/conf.h"

typedef enum key_type {
    TYPE_BOOL,
    TYPE_COUNT,
    TYPE_PORT,
    TYPE_BYTES,
    TYPE_FRACTION,
    TYPE_NAME,
    TYPE_TEXT,
    TYPE_ADDRESS,
    TYPE_MS,
    TYPE_MINUTES,
    TYPE_SUFFIX_SECONDS,
    TYPE_SUFFIX_MS,
    TYPE_ONE_OF,
    TYPE_NAMES,
    TYPE_LIST,
    TYPE_RETRY_SPEC,
    TYPE_FENCING,
    TYPE_NAME_RULES,
    TYPE_HOSTS,
} key_type;

#define TYPE_CHOICE(names) TYPE_ONE_OF, .choices = (names)
#define TYPE_CHOICES(names) TYPE_LIST, .item_type = TYPE_ONE_OF, .choices = (names)
#define TYPE_LIST_OF(item) TYPE_LIST, .item_type = TYPE_##item

typedef struct key_row {
    const char *name;
    const char *fallback;
    const char *choices;
    int64_t least;
    key_type type;
    key_type item_type;
    conf_scope scope;
} key_row;

/* What `value` points to belongs to `heap`. */
bool conf_parse(rpc_heap *heap, const key_row *row, const char *text, conf_value *value,
                rpc_problem *problem);

#endif
