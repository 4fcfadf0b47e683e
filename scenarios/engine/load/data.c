/* `data`: what HDFS already holds, as counts. */
#include "nodes/hadoop.h"
#include "scenarios/engine/load/keys.h"

#define MOST_OBJECTS INT64_C(2000000000)
/* For each file or block of an image. It is an assumption, which `startup` replaces. */
#define IMAGE_LOAD_NS (5 * RPC_US)

static bool has_datanodes(const node_layout *layout)
{
    for (const node_group *group = layout->groups; group; group = group->next)
        if (group->role == &datanode_role && !group->addresses)
            return true;
    return false;
}

void load_data(loader *self, const tree_entry *entry, const tree *groups)
{
    if (!entry)
        return;
    node_layout *layout = &self->loaded->layout;
    fields given = fields_read(self, entry->value, SHAPE_DATA);
    const tree_entry *blocks = fields_need(self, &given, KEY_BLOCKS), *files = given.of[KEY_FILES];
    int64_t block_count = load_count(self, blocks, 0, MOST_OBJECTS);
    int64_t file_count = files ? load_count(self, files, 0, MOST_OBJECTS) : block_count;
    node_group *namenodes = layout->groups;
    while (namenodes && namenodes->role != &namenode_role)
        namenodes = namenodes->next;
    if (!namenodes || namenodes->addresses)
        load_refuse(self, entry->key, "`data` needs NameNodes that rpcsim runs");
    if (block_count && !has_datanodes(layout))
        load_refuse(self, blocks->key, "`blocks` need DataNodes that rpcsim runs");
    layout->counted_blocks = (uint64_t)block_count;
    fields stated = fields_read(self, tree_find(groups, namenodes->name)->value, SHAPE_GROUP);
    if (!stated.of[KEY_STARTUP])
        namenodes->startup_ns = (file_count + block_count) * IMAGE_LOAD_NS;
}
