#include "nodes/catalog.h"

#include <assert.h>
#include <stddef.h>
#include <strings.h>

typedef const char *name_reader(const void *entry);

typedef struct joiner {
    rpc_heap *heap;
    rpc_problem *problem;
    bool worked;
} joiner;

static const char *own_text(const void *entry)
{
    return entry;
}

static_assert(offsetof(node_role, name) == 0 && offsetof(workload_op, name) == 0,
              "first_field reads the name");

static const char *first_field(const void *entry)
{
    return *(const char *const *)entry;
}

/* Scenarios ignore letter case, so names that differ only in that clash. */
static const void *join(joiner *self, const char *kind, name_reader *name_of, const void *built_in,
                        const void *added)
{
    rpc_buffer all = {0};
    const void *const *lists[] = {built_in, added};
    for (size_t i = 0; i < RPC_COUNT(lists); i++) {
        for (const void *const *entry = lists[i]; entry && *entry; entry++) {
            const char *name = name_of(*entry);
            if (!name || !*name) {
                self->worked = rpc_fail(self->problem, RPC_EXIT_INPUT,
                                        "this program adds a nameless %s", kind);
                continue;
            }
            const void *const *known = (const void *)all.bytes;
            for (size_t k = 0; k < all.size / sizeof *entry; k++)
                if (strcasecmp(name, name_of(known[k])) == 0)
                    self->worked = rpc_fail(self->problem, RPC_EXIT_INPUT,
                                            "this program adds the %s `%s`, but that name is taken",
                                            kind, name);
            rpc_buffer_append(&all, self->heap, entry, sizeof *entry);
        }
    }
    rpc_buffer_append(&all, self->heap, &(const void *){NULL}, sizeof(void *));
    return all.bytes;
}

const node_catalog *catalog_extend(const node_catalog *additions, rpc_heap *heap,
                                   rpc_problem *problem)
{
    if (!additions)
        return &hadoop_catalog;
    joiner self = {heap, problem, true};
    node_catalog *all = rpc_copy(heap, &hadoop_catalog, sizeof hadoop_catalog);
    all->roles = join(&self, "role", first_field, all->roles, additions->roles);
    all->ops = join(&self, "op", first_field, all->ops, additions->ops);
    all->marks = join(&self, "mark", own_text, all->marks, additions->marks);
    return self.worked ? all : NULL;
}
