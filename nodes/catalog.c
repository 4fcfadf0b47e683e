#include "nodes/catalog.h"

#include <assert.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

#include "nodes/invariant.h"
#include "rpc/queue/call_queue.h"

typedef const char *name_reader(const void *entry);

typedef struct joiner {
    rpc_heap *heap;
    rpc_problem *problem;
    bool worked;
} joiner;

/* Keeps the first refusal. */
static void refuse(joiner *self, const char *kind, const char *name, const char *why)
{
    self->worked = self->worked &&
                   rpc_fail(self->problem, RPC_EXIT_INPUT, "this program adds the %s `%s`, but %s",
                            kind, name ? name : "", why);
}

/* A dot or a space would split the name in a metric or in --set. */
#define WORD_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

static bool is_made_of(const char *name, const char *letters)
{
    return name && *name && !name[strspn(name, letters)];
}

#define NOT_A_WORD "a name is made of letters, digits, `_` and `-`"

static const char *own_text(const void *entry)
{
    return entry;
}

static_assert(offsetof(node_role, name) == 0 && offsetof(workload_op, name) == 0 &&
                  offsetof(node_invariant, name) == 0,
              "first_field reads the name");

static const char *first_field(const void *entry)
{
    return *(const char *const *)entry;
}

static const char *class_name(const void *entry)
{
    static_assert(offsetof(rpc_queue_class, name) == 0 && offsetof(rpc_scheduler_class, name) == 0,
                  "a class begins with its name");
    return first_field(entry);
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
            if (!is_made_of(name, name_of == class_name ? WORD_LETTERS ".$" : WORD_LETTERS)) {
                refuse(self, kind, name, NOT_A_WORD);
                continue;
            }
            const void *const *known = (const void *)all.bytes;
            for (size_t k = 0; k < all.size / sizeof *entry; k++)
                if (strcasecmp(name, name_of(known[k])) == 0)
                    refuse(self, kind, name, "that name is taken");
            rpc_buffer_append(&all, self->heap, entry, sizeof *entry);
        }
    }
    rpc_buffer_append(&all, self->heap, &(const void *){NULL}, sizeof(void *));
    return all.bytes;
}

static void check_params(joiner *self, const role_param *params)
{
    for (const role_param *param = params; param && param->name; param++) {
        if (!is_made_of(param->name, WORD_LETTERS))
            refuse(self, "parameter", param->name, NOT_A_WORD);
        for (const role_param *earlier = params; earlier < param; earlier++)
            if (strcasecmp(earlier->name, param->name) == 0)
                refuse(self, "parameter", param->name, "that name is taken");
    }
}

/* Roles may share a protocol, or each implement it, so its name need only be unique in one role. */
static void check_protocols(joiner *self, const rpc_protocol *const *protocols)
{
    for (const rpc_protocol *const *each = protocols; each && *each; each++) {
        const rpc_protocol *protocol = *each;
        if (!protocol->name || !protocol->service) {
            refuse(self, "protocol", protocol->name, "it needs a `name` and a `service`");
            return;
        }
        for (const rpc_protocol *const *earlier = protocols; earlier < each; earlier++)
            if (strcmp((*earlier)->name, protocol->name) == 0 &&
                (*earlier)->version == protocol->version)
                refuse(self, "protocol", protocol->name, "that name is taken");
        for (size_t i = 0; i < protocol->method_count; i++) {
            const char *name = protocol->methods[i].name;
            if (!name || !rpc_protocol_declares(protocol, name))
                refuse(self, "method", name, "its list of signatures or its .proto file lacks it");
        }
    }
}

static void check_role(joiner *self, const node_role *role)
{
    const unsigned watcher = ROLE_MASTER | ROLE_ONE_GROUP;
    if (!role->start || !role->stop)
        refuse(self, "role", role->name, "it needs `start` and `stop`");
    if (role->protocols && !role->ports[0])
        refuse(self, "role", role->name, "it has `protocols` and no `ports`");
    if (role->ports[1] && !role->port_names[1])
        refuse(self, "role", role->name, "it has several `ports` and no `port_names`");
    if (role->traits & ROLE_WORKER && (!role->needs || (role->needs->traits & watcher) != watcher))
        refuse(self, "role", role->name,
               "a worker's `needs` must be the role that watches it, with ROLE_MASTER and "
               "ROLE_ONE_GROUP");
    check_params(self, role->params);
    check_protocols(self, role->protocols);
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
    all->invariants = join(&self, "invariant", first_field, all->invariants, additions->invariants);
    all->queues = join(&self, "queue", class_name, all->queues, additions->queues);
    all->schedulers = join(&self, "scheduler", class_name, all->schedulers, additions->schedulers);
    for (const rpc_queue_class *const *each = all->queues; *each; each++)
        if (!(*each)->create)
            refuse(&self, "queue", (*each)->name, "it needs `create`");
    for (const rpc_scheduler_class *const *each = all->schedulers; *each; each++)
        if (!(*each)->create)
            refuse(&self, "scheduler", (*each)->name, "it needs `create`");
    for (const node_invariant *const *each = additions->invariants; each && *each; each++)
        if (!(*each)->hears || !(*each)->hear)
            refuse(&self, "invariant", (*each)->name, "it needs `hears` and `hear`");
    for (const node_role *const *role = additions->roles; role && *role; role++)
        check_role(&self, *role);
    for (const workload_op *const *op = additions->ops; op && *op; op++)
        if (!(*op)->start)
            refuse(&self, "op", (*op)->name, "it needs `start`");
    return self.worked ? all : NULL;
}
