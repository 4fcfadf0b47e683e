#include "cli/schema.h"

#include <string.h>

#include "cli/cli.h"

static const char help[] = "Usage: rpcsim schema\n"
                           "\n"
                           "Prints the JSON Schema of a scenario, which gives editors completion.\n"
                           "\n"
                           "Example: rpcsim schema > scenario.schema.json\n";

static json_t *reference(const char *name)
{
    return json_pack("{s:s+}", "$ref", "#/definitions/", name);
}

static json_t *either(json_t *one, json_t *other)
{
    return json_pack("{s:[oo]}", "anyOf", one, other);
}

/* An empty value is an empty list or map. */
static json_t *list_of(json_t *item)
{
    return json_pack("{s:[ss], s:o}", "type", "array", "null", "items", item);
}

static json_t *map_of(json_t *value)
{
    return json_pack("{s:[ss], s:o}", "type", "object", "null", "additionalProperties", value);
}

static json_t *one_or_list(const char *name)
{
    return either(reference(name), list_of(reference(name)));
}

static json_t *describe_key(const schema_key *row, rpc_heap *heap)
{
    const char *name = rpc_format(heap, "%.*s", (int)strcspn(row->type, "+"), row->type);
    /* Beside a `$ref`, a description would be ignored. */
    json_t *described =
        strchr(row->type, '+') ? one_or_list(name) : json_pack("{s:[o]}", "anyOf", reference(name));
    json_object_set_new(described, "description", json_string(row->meaning));
    return described;
}

static json_t *describe_shape(const schema_shape *shape, rpc_heap *heap)
{
    json_t *described = map_of(json_false()), *keys = json_object();
    for (const schema_key *row = shape->keys; row->type; row++)
        json_object_set_new(keys, key_name(row->key), describe_key(row, heap));
    json_object_set_new(described, "properties", keys);
    return described;
}

/* Any other key is allowed, since the loader only says that it ignores it. */
static json_t *describe_conf(void)
{
    json_t *described = map_of(either(reference("text"), json_pack("{s:s}", "type", "null")));
    json_t *keys = json_object();
    for (conf_key key = 0; key < CONF_KEY_COUNT; key++)
        if (conf_key_scope(key) != CONF_WILD && conf_key_scope(key) != CONF_PORT_ONLY)
            json_object_set(keys, conf_key_name(key),
                            json_object_get(described, "additionalProperties"));
    json_object_set_new(described, "properties", keys);
    return described;
}

static void define(json_t *all, const char *name, json_t *definition)
{
    json_object_set_new(all, name, definition);
}

static void define_names(json_t *all, const node_catalog *catalog)
{
    json_t *roles = json_array(), *ops = json_array(), *kinds = json_array();
    for (const node_role *const *role = catalog->roles; *role; role++)
        if (!((*role)->traits & ROLE_IMPLIED))
            json_array_append_new(roles, json_string((*role)->name));
    for (const workload_op *const *op = catalog->ops; *op; op++)
        json_array_append_new(ops, json_string((*op)->name));
    for (fault_kind kind = 0; kind < FAULT_KIND_COUNT; kind++)
        json_array_append_new(kinds, json_string(fault_kind_name(kind)));
    define(all, "role", json_pack("{s:o}", "enum", roles));
    define(all, "op", json_pack("{s:o}", "enum", ops));
    define(all, "fault_kind", json_pack("{s:o}", "enum", kinds));
    define(all, "action", json_pack("{s:[sss]}", "enum", "get", "enter", "leave"));
    define(all, "failover", json_pack("{s:[ss]}", "enum", "automatic", "manual"));
    define(all, "fencing",
           json_pack("{s:[sssss]}", "enum", "sshfence", "shell", "succeed", "fail", "hang"));
    define(all, "stage", json_pack("{s:[sss]}", "enum", "received", "committed", "replied"));
}

static void define_values(json_t *all)
{
    define(all, "any", json_object());
    define(all, "boolean", json_pack("{s:s}", "type", "boolean"));
    define(all, "text", json_pack("{s:[sss]}", "type", "string", "number", "boolean"));
    define(all, "time",
           json_pack("{s:s, s:s, s:[sss]}", "type", "string", "pattern", "^[-+]?[.0-9].*[^.0-9]$",
                     "examples", "250ms", "30s", "5m"));
    define(all, "count",
           json_pack("{s:[ss], s:s}", "type", "number", "string", "pattern", "^[0-9]"));
    define(all, "size", reference("count"));
    define(all, "map", map_of(json_true()));
    define(all, "conf", describe_conf());
    define(all, "groups", map_of(reference("group")));
    define(all, "variants", map_of(reference("variant")));
    define(all, "users", map_of(one_or_list("text")));
    define(all, "side", one_or_list("text"));
    define(all, "site_or_path", either(reference("text"), reference("site")));
    define(all, "step_or_op", either(reference("op"), reference("step")));
    define(all, "any_line", either(reference("line"), reference("logged_line")));
    define(all, "mix", either(map_of(reference("count")), one_or_list("step_or_op")));
    define(all, "expectation", either(reference("text"), reference("query")));
}

json_t *schema_create(const node_catalog *catalog)
{
    rpc_heap heap = {0};
    json_t *all = json_object();
    for (map_shape shape = 0; shape < SHAPE_LIMIT; shape++)
        define(all, schema_shapes[shape].name, describe_shape(&schema_shapes[shape], &heap));
    rpc_heap_sweep(&heap);
    define_names(all, catalog);
    define_values(all);
    return json_pack("{s:s, s:s, s:[o], s:o}", "$schema", "http://json-schema.org/draft-07/schema#",
                     "title", "rpcsim scenario", "anyOf", reference("scenario"), "definitions",
                     all);
}

int command_schema(int argc, char **argv, const node_catalog *catalog)
{
    static const struct option options[] = {{"help", no_argument, NULL, 'h'}, {0}};
    int status;
    if (next_option(argc, argv, ":h", options, help, &status) == OPTIONS_DONE)
        return status;
    if (optind < argc)
        return complain_of_usage(argv[0], "it takes no arguments");
    json_t *schema = schema_create(catalog);
    json_dumpf(schema, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(schema);
    return RPC_EXIT_OK;
}
