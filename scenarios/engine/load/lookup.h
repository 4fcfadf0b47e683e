/* Finds groups, nodes and methods by the names that a scenario gives them. */
#ifndef SCENARIOS_ENGINE_LOAD_LOOKUP_H
#define SCENARIOS_ENGINE_LOAD_LOOKUP_H

#include "scenarios/engine/load/loader.h"

/* Borrowed from a buffer of pointers. */
typedef struct group_list {
    const node_group *const *groups;
    size_t count;
} group_list;

void group_list_add(loader *self, rpc_buffer *list, const node_group *group);
group_list group_list_of(const rpc_buffer *list);

/* These return NULL if there is no such group or node. */
const node_group *find_group(loader *self, const char *name);
const node_group *find_node(loader *self, const char *name, uint32_t *index);
/* The names of the groups whose role has all of `traits`. */
name_list group_names(loader *self, unsigned traits);
/* Adds, as advice for `typed`, the names of the group's nodes: all, or a few if they are many. */
void add_node_names(loader *self, name_list *names, const node_group *group, const char *typed);
/* The index of the node of `group` that the entry names. `other` is another valid word, or NULL. */
uint32_t load_member(loader *self, const tree_entry *entry, const node_group *group,
                     const char *other);

/* The role's methods, over all its protocols; NULL past the last. */
const rpc_method *role_method(const node_role *role, size_t index);
/* Adds the method names that the list does not have yet. */
void add_method_names(loader *self, name_list *names, const node_role *role);

#endif
