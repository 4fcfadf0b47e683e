/* Finds the key that a name stands for, and keeps the values. */
#include "nodes/conf.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "nodes/conf_parse.h"
#include "nodes/security/policy.h"

#define IPC "ipc."
#define ANY_SERVICE "security.*."

static const key_row rows[CONF_KEY_COUNT] = {
#define CONF_ROW(scope_, id, name_, type_, fallback_, least_)                                      \
    {.scope = (scope_),                                                                            \
     .name = (name_),                                                                              \
     .fallback = (fallback_),                                                                      \
     .least = (least_),                                                                            \
     .type = TYPE_##type_},
#include "nodes/conf_rows.h"
};

/* A value for one port, node or `*`. A key's list is shared with copies, so it only ever grows at
 * its head, where the latest wins. */
typedef struct part_value {
    const struct part_value *next;
    const char *name;
    const char *part;
    conf_value value;
} part_value;

typedef struct slot {
    conf_value value; /* without text while unset */
    const part_value *parts;
    bool is_default;
} slot;

struct conf {
    rpc_heap *heap;
    slot slots[CONF_KEY_COUNT];
};

static const char *after_prefix(const char *text, const char *prefix, size_t size)
{
    return strncasecmp(text, prefix, size) == 0 ? text + size : NULL;
}

static bool has_port(rpc_heap *heap, const key_row *row, const char *name, const char **part)
{
    const char *digits = after_prefix(name, IPC, strlen(IPC));
    if (!digits)
        return false;
    char *rest;
    long port = strtol(digits, &rest, 10);
    if (port < 1 || port > UINT16_MAX || strcasecmp(rest, strchr(row->name, '.')) != 0)
        return false;
    *part = rpc_format(heap, "%ld", port);
    return true;
}

static bool fills_star(rpc_heap *heap, const key_row *row, const char *name, const char **part)
{
    const char *tail = strchr(row->name, '*') + 1;
    const char *rest = after_prefix(name, row->name, (size_t)(tail - 1 - row->name));
    if (!rest || strlen(rest) <= strlen(tail))
        return false;
    size_t size = strlen(rest) - strlen(tail);
    if (strcasecmp(rest + size, tail) != 0)
        return false;
    *part = rpc_format(heap, "%.*s", (int)size, rest);
    /* An ACL under a misspelt name would keep nobody out, so it must be listed as ignored. */
    if (after_prefix(row->name, ANY_SERVICE, strlen(ANY_SERVICE)))
        *part = service_key_named(*part);
    return *part != NULL;
}

static bool has_suffix(rpc_heap *heap, const key_row *row, const char *name, const char **part)
{
    const char *rest = after_prefix(name, row->name, strlen(row->name));
    if (!rest || rest[0] != '.' || !rest[1])
        return false;
    const char *last_dot = strrchr(rest + 1, '.');
    if (last_dot && row->scope == CONF_NAMENODE)
        *part = rpc_copy_text(heap, last_dot + 1);
    if (!last_dot && row->scope == CONF_RESOURCEMANAGER)
        *part = rpc_copy_text(heap, rest + 1);
    return !last_dot || *part;
}

static bool is_form_of(rpc_heap *heap, const key_row *row, const char *name, const char **part)
{
    switch (row->scope) {
    case CONF_PORT:
    case CONF_PORT_ONLY:
        return has_port(heap, row, name, part);
    case CONF_WILD:
        return fills_star(heap, row, name, part);
    case CONF_NAMESERVICE:
    case CONF_NAMENODE:
    case CONF_RESOURCEMANAGER:
        return has_suffix(heap, row, name, part);
    default:
        return false;
    }
}

static bool has_plain_form(conf_key key)
{
    return rows[key].scope != CONF_PORT_ONLY && rows[key].scope != CONF_WILD;
}

conf_key conf_find(rpc_heap *heap, const char *name, const char **part)
{
    *part = NULL;
    for (conf_key key = 0; key < CONF_KEY_COUNT; key++)
        if (has_plain_form(key) && strcasecmp(name, rows[key].name) == 0)
            return key;
    conf_key key = 0;
    while (key < CONF_KEY_COUNT && !is_form_of(heap, &rows[key], name, part))
        key++;
    return key;
}

conf *conf_create(rpc_heap *heap, const conf *base)
{
    conf *settings = base ? rpc_copy(heap, base, sizeof *base) : RPC_NEW(heap, conf);
    settings->heap = heap;
    for (conf_key key = 0; !base && key < CONF_KEY_COUNT; key++) {
        if (!rows[key].fallback)
            continue;
        rpc_problem problem;
        slot *place = &settings->slots[key];
        place->is_default =
            conf_parse(heap, &rows[key], rows[key].fallback, &place->value, &problem);
        assert(place->is_default);
    }
    return settings;
}

conf_outcome conf_set(conf *settings, const char *name, const char *value, rpc_problem *problem)
{
    const char *part;
    conf_key key = conf_find(settings->heap, name, &part);
    if (key == CONF_KEY_COUNT)
        return CONF_IGNORED;
    key_row row = rows[key];
    if (part)
        row.name = rpc_copy_text(settings->heap, name);
    conf_value parsed;
    if (!conf_parse(settings->heap, &row, value, &parsed, problem))
        return CONF_REFUSED;
    slot *place = &settings->slots[key];
    if (part) {
        part_value added = {place->parts, row.name, part, parsed};
        place->parts = rpc_copy(settings->heap, &added, sizeof added);
    } else {
        place->value = parsed;
        place->is_default = false;
    }
    return CONF_SET;
}

const conf_value *conf_at(const conf *settings, conf_key key, const char *part)
{
    const slot *place = &settings->slots[key];
    for (const part_value *each = place->parts; part && each; each = each->next)
        if (strcmp(each->part, part) == 0)
            return &each->value;
    return place->value.text ? &place->value : NULL;
}

const conf_value *conf_at_port(const conf *settings, conf_key key, uint16_t port)
{
    char part[sizeof "65535"] = "";
    if (settings->slots[key].parts)
        snprintf(part, sizeof part, "%u", port);
    return conf_at(settings, key, part);
}

int64_t conf_get(const conf *settings, conf_key key)
{
    return settings->slots[key].value.number;
}

int64_t conf_get_or(const conf *settings, conf_key key, int64_t fallback)
{
    return conf_text(settings, key) ? conf_get(settings, key) : fallback;
}

bool conf_is_stated(const conf *settings, conf_key key)
{
    return conf_text(settings, key) && !settings->slots[key].is_default;
}

const char *conf_text(const conf *settings, conf_key key)
{
    return settings->slots[key].value.text;
}

size_t conf_retry_spec(const conf *settings, const rpc_retry_step **steps)
{
    const conf_value *value = &settings->slots[CONF_DFS_RETRY_SPEC].value;
    *steps = value->items;
    return value->count;
}

size_t conf_fencing(const conf *settings, const conf_fence **methods)
{
    const conf_value *value = &settings->slots[CONF_DFS_FENCING_METHODS].value;
    *methods = value->items;
    return value->count;
}

const char *conf_key_name(conf_key key)
{
    return rows[key].name;
}

conf_scope conf_key_scope(conf_key key)
{
    return rows[key].scope;
}

bool conf_key_takes_suffix(conf_key key)
{
    conf_scope scope = rows[key].scope;
    return scope == CONF_NAMESERVICE || scope == CONF_NAMENODE || scope == CONF_RESOURCEMANAGER;
}

conf_kind conf_key_kind(conf_key key)
{
    switch (rows[key].type) {
    case TYPE_BOOL:
        return CONF_KIND_BOOL;
    case TYPE_ADDRESS:
        return CONF_KIND_ADDRESS;
    case TYPE_ONE_OF:
    case TYPE_FENCING:
        return CONF_KIND_CHOICE;
    default:
        return CONF_KIND_OTHER;
    }
}

static bool is_latest(const conf *settings, conf_key key, const part_value *entry)
{
    return conf_at(settings, key, entry->part) == &entry->value;
}

void conf_each_part(const conf *settings, conf_key key, conf_part_visitor *visit, void *context)
{
    for (const part_value *each = settings->slots[key].parts; each; each = each->next)
        if (is_latest(settings, key, each))
            visit(context, each->part, &each->value);
}

void conf_each(const conf *settings, conf_visitor *visit, void *context)
{
    for (conf_key key = 0; key < CONF_KEY_COUNT; key++) {
        const slot *place = &settings->slots[key];
        if (place->value.text && has_plain_form(key))
            visit(context, rows[key].name, place->value.text, place->is_default);
        for (const part_value *each = place->parts; each; each = each->next)
            if (is_latest(settings, key, each))
                visit(context, each->name, each->value.text, false);
    }
}
