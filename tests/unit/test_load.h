/* Shared by the scenario loader's test programs. */
#ifndef TESTS_UNIT_TEST_LOAD_H
#define TESTS_UNIT_TEST_LOAD_H

#include "tests/support/testing.h"

#include <string.h>

#include "scenarios/engine/scenario.h"

/* Ends inside `nodes`, so that a test can add groups or sections. */
#define CLUSTER                                                                                    \
    "duration: 1m\n"                                                                               \
    "nodes:\n"                                                                                     \
    "  nn: {role: namenode, count: 2, failover: automatic}\n"                                      \
    "  dn: {role: datanode, count: 12}\n"                                                          \
    "  app: {role: client}\n"

#define OVERRIDES(...) ((const char *const[]){__VA_ARGS__, NULL})

static rpc_heap heap;
static rpc_problem problem;

/* `overrides` ends with NULL, or is NULL. */
static inline const scenario *try_load(const char *text, const char *const *overrides)
{
    scenario_source source = {
        .path = "dir/s.yaml", .text = text, .overrides = overrides, .catalog = &hadoop_catalog};
    while (overrides && overrides[source.override_count])
        source.override_count++;
    return scenario_load(&source, &heap, &problem);
}

static inline const scenario *load(const char *text, const char *const *overrides)
{
    const scenario *loaded = try_load(text, overrides);
    assert_string_equal(loaded ? "" : problem.text, "");
    return loaded;
}

static inline const node_group *group_named(const scenario *loaded, const char *name)
{
    const node_group *group = loaded->layout.groups;
    while (group && strcmp(group->name, name) != 0)
        group = group->next;
    assert_non_null(group);
    return group;
}

/* `head`, then `line` with each number from 1 to `count` in place of its `#`. */
static inline const char *numbered(const char *head, const char *line, int count)
{
    rpc_buffer text = {0};
    rpc_buffer_append(&text, &heap, head, strlen(head));
    int before = (int)strcspn(line, "#");
    for (int i = 1; i <= count; i++) {
        const char *next = rpc_format(&heap, "%.*s%d%s", before, line, i, line + before + 1);
        rpc_buffer_append(&text, &heap, next, strlen(next));
    }
    rpc_buffer_append(&text, &heap, "", 1);
    return (const char *)text.bytes;
}

static inline int sweep(void **state)
{
    (void)state;
    rpc_heap_sweep(&heap);
    return 0;
}

#endif
