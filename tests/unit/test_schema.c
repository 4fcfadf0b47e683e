/* The JSON Schema keeps step with the loader, and accepts every shipped scenario. */
#include <glob.h>
#include <regex.h>
#include <stdlib.h>

#include "cli/schema.h"
#include "tests/support/testing.h"

typedef struct fixture {
    rpc_heap heap;
    rpc_problem problem;
    jmp_buf refused;
    loader reader;
    json_t *schema;
} fixture;

static int set_up(void **state)
{
    fixture *self = *state = calloc(1, sizeof *self);
    self->reader =
        (loader){.heap = &self->heap, .problem = &self->problem, .refused = &self->refused};
    self->schema = schema_create(&hadoop_catalog);
    return 0;
}

static int tear_down(void **state)
{
    fixture *self = *state;
    json_decref(self->schema);
    rpc_heap_sweep(&self->heap);
    free(self);
    return 0;
}

static json_t *definition(const fixture *self, const char *name)
{
    json_t *found = json_object_get(json_object_get(self->schema, "definitions"), name);
    if (!found)
        fail_msg("the schema does not define `%s`", name);
    return found;
}

static const char *type_of(const tree *value)
{
    if (value->kind != TREE_TEXT)
        return value->kind == TREE_MAP ? "object" : value->kind == TREE_LIST ? "array" : "null";
    if (strcmp(value->text, "true") == 0 || strcmp(value->text, "false") == 0)
        return "boolean";
    char *end;
    (void)strtod(value->text, &end);
    return *end || end == value->text ? "string" : "number";
}

/* Whether `choices`, one string or an array of them, has the word. */
static bool offers(const json_t *choices, const char *word)
{
    for (size_t i = 0; i < json_array_size(choices); i++)
        if (offers(json_array_get(choices, i), word))
            return true;
    return json_is_string(choices) && strcmp(json_string_value(choices), word) == 0;
}

static bool matches(const char *pattern, const char *text)
{
    regex_t compiled;
    assert_int_equal(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB), 0);
    bool matched = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return matched;
}

/* Validates by the keywords that our schema uses. */
static bool accepts(const fixture *self, const json_t *schema, const tree *value)
{
    if (!json_is_object(schema))
        return !json_is_false(schema);
    const json_t *rule;
    if ((rule = json_object_get(schema, "$ref")))
        return accepts(self, definition(self, strrchr(json_string_value(rule), '/') + 1), value);
    if ((rule = json_object_get(schema, "anyOf"))) {
        for (size_t i = 0; i < json_array_size(rule); i++)
            if (accepts(self, json_array_get(rule, i), value))
                return true;
        return false;
    }
    if ((rule = json_object_get(schema, "enum")))
        return value->kind == TREE_TEXT && offers(rule, value->text);
    if ((rule = json_object_get(schema, "type")) && !offers(rule, type_of(value)))
        return false;
    if ((rule = json_object_get(schema, "pattern")) && strcmp(type_of(value), "string") == 0)
        return matches(json_string_value(rule), value->text);
    for (size_t i = 0; i < value->count; i++) {
        const tree *key = value->entries[i].key;
        rule = key ? json_object_get(json_object_get(schema, "properties"), key->text) : NULL;
        if (!rule)
            rule = json_object_get(schema, key ? "additionalProperties" : "items");
        if (!accepts(self, rule, value->entries[i].value))
            return false;
    }
    return true;
}

static bool accepts_yaml(fixture *self, const char *yaml)
{
    rpc_bytes bytes = {(const uint8_t *)yaml, strlen(yaml)};
    return accepts(self, self->schema, tree_read(&self->reader, (tree_place){"yaml", 1, 1}, bytes));
}

static bool accepts_text(fixture *self, const char *yaml)
{
    if (setjmp(self->refused))
        fail_msg("%s", self->problem.text);
    return accepts_yaml(self, yaml);
}

static void each_map_has_the_keys_of_the_loader(void **state)
{
    fixture *self = *state;
    for (map_shape shape = 0; shape < SHAPE_LIMIT; shape++) {
        const char *name = schema_shapes[shape].name;
        json_t *keys = json_object_get(definition(self, name), "properties");
        name_list wanted = shape_keys(&self->reader, shape);
        for (size_t i = 0; i < wanted.count; i++)
            if (!json_object_get(keys, wanted.names[i]))
                fail_msg("cli/schema_keys.c: `%s` lacks `%s`", name, wanted.names[i]);
        if (json_object_size(keys) != wanted.count)
            fail_msg("cli/schema_keys.c: `%s` has a key that the loader refuses", name);
        for (const schema_key *row = schema_shapes[shape].keys; row->type; row++)
            definition(self,
                       rpc_format(&self->heap, "%.*s", (int)strcspn(row->type, "+"), row->type));
    }
}

static void each_choice_has_the_names_that_the_loader_advises(void **state)
{
    fixture *self = *state;
    static const char *const cases[][2] = {
        {"failover", "nodes: {nn: {role: namenode, count: 2, failover: qqqq}}"},
        {"fencing", "nodes: {nn: {role: namenode, count: 2, fencing: qqqq}}"},
        {"action", "nodes: {nn: {role: namenode}, app: {role: client, "
                   "workload: {op: setSafeMode, action: qqqq, at: 0s}}}"},
        {"stage", "nodes: {nn: {role: namenode}}\n"
                  "faults: {do: crash, when: {method: rename, stage: qqqq}}"}};
    for (size_t i = 0; i < RPC_COUNT(cases); i++) {
        json_t *choices = json_object_get(definition(self, cases[i][0]), "enum");
        name_list names = {0};
        for (size_t at = 0; at < json_array_size(choices); at++)
            names_add(&self->heap, &names, json_string_value(json_array_get(choices, at)));
        scenario_source source = {.path = "s.yaml",
                                  .catalog = &hadoop_catalog,
                                  .text = rpc_format(&self->heap, "duration: 1s\n%s", cases[i][1])};
        assert_null(scenario_load(&source, &self->heap, &self->problem));
        assert_contains(self->problem.text, names_advice(&self->heap, names, "qqqq"));
    }
}

static void it_accepts_every_shipped_scenario(void **state)
{
    fixture *self = *state;
    glob_t files;
    assert_int_equal(glob(SOURCE_DIR "/scenarios/*/*.yaml", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++)
        if (!accepts_text(self, read_text(&self->heap, files.gl_pathv[i])))
            fail_msg("the schema refuses %s", files.gl_pathv[i]);
    globfree(&files);
}

static void it_refuses_mistakes(void **state)
{
    static const char *const mistakes[] = {"durration: 1s",
                                           "duration: 10",
                                           "nodes: {nn: {role: name-node}}",
                                           "nodes: {nn: {role: namenode, count: two}}",
                                           "nodes: {app: {role: client, workload: [{op: renam}]}}",
                                           "faults: [{do: [crash, burn]}]",
                                           "conf: {ipc.client.ping: [true]}",
                                           "variants: {a: {sett: {}}}"};
    for (size_t i = 0; i < RPC_COUNT(mistakes); i++)
        if (accepts_text(*state, mistakes[i]))
            fail_msg("the schema accepts %s", mistakes[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_map_has_the_keys_of_the_loader),
        cmocka_unit_test(each_choice_has_the_names_that_the_loader_advises),
        cmocka_unit_test(it_accepts_every_shipped_scenario),
        cmocka_unit_test(it_refuses_mistakes),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
