/* docs/protocols.md lists exactly the protocols that the roles serve, and their methods. */
#include <stdio.h>

#include "nodes/hadoop.h"
#include "rpc/protocol_info.h"
#include "tests/support/testing.h"

#define TABLE "docs/protocols.md"

enum {
    COLUMN_PROTOCOL = 1,
    COLUMN_SERVERS,
    COLUMN_METHODS
};

static rpc_heap heap;

/* A fact is "PROTOCOL: server `ROLE`" or "PROTOCOL: method `NAME`". */
typedef struct fact {
    rpc_map_entry entry;
    const char *text;
} fact;

static bool has(const rpc_map *facts, const char *text)
{
    return rpc_map_find(facts, text, strlen(text)) != NULL;
}

static void add(rpc_map *facts, const char *protocol, const char *kind, const char *name)
{
    fact *added = RPC_NEW(&heap, fact);
    added->text = rpc_format(&heap, "%s: %s `%s`", protocol, kind, name);
    if (!has(facts, added->text))
        rpc_map_add(facts, &heap, added, added->text, strlen(added->text));
}

static void add_methods(rpc_map *facts, const rpc_protocol *protocol)
{
    for (size_t i = 0; i < protocol->method_count; i++)
        if (protocol->methods[i].handler)
            add(facts, rpc_short_class_name(protocol->name), "method", protocol->methods[i].name);
}

static rpc_map facts_of_the_code(void)
{
    rpc_map facts = {0};
    for (const node_role *const *role = hadoop_catalog.roles; *role; role++) {
        for (const rpc_protocol *const *each = (*role)->protocols; each && *each; each++) {
            add(&facts, rpc_short_class_name((*each)->name), "server", (*role)->name);
            add_methods(&facts, *each);
        }
    }
    add_methods(&facts, &rpc_protocol_info);
    return facts;
}

/* Gives the next word between backticks, or NULL. */
static const char *next_quoted(char **cell)
{
    strsep(cell, "`");
    return strsep(cell, "`");
}

static rpc_map facts_of_the_table(char *text)
{
    rpc_map facts = {0};
    for (char *line; (line = strsep(&text, "\n"));) {
        char *cells[COLUMN_METHODS + 1];
        for (size_t i = 0; i < RPC_COUNT(cells); i++)
            cells[i] = strsep(&line, "|");
        const char *protocol = next_quoted(&cells[COLUMN_PROTOCOL]);
        for (const char *name; protocol && (name = next_quoted(&cells[COLUMN_SERVERS]));)
            add(&facts, protocol, "server", name);
        for (const char *name; protocol && (name = next_quoted(&cells[COLUMN_METHODS]));)
            add(&facts, protocol, "method", name);
    }
    return facts;
}

static size_t print_missing(const char *advice, const rpc_map *facts, const rpc_map *from)
{
    size_t count = 0;
    for (const fact *each = rpc_map_first(facts); each; each = rpc_map_next(each)) {
        if (has(from, each->text))
            continue;
        print_error(TABLE ": %s the row %s\n", advice, each->text);
        count++;
    }
    return count;
}

static void the_table_is_what_the_roles_serve(void **state)
{
    (void)state;
    rpc_map served = facts_of_the_code();
    rpc_map listed = facts_of_the_table(read_text(&heap, SOURCE_DIR "/" TABLE));
    size_t wrong = print_missing("add to", &served, &listed);
    wrong += print_missing("remove from", &listed, &served);
    rpc_heap_sweep(&heap);
    assert_int_equal(wrong, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_table_is_what_the_roles_serve)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
