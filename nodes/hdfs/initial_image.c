#include "nodes/hdfs/initial_image.h"

#include <stdio.h>
#include <stdlib.h>

#include "nodes/hadoop.h"
#include "nodes/hdfs/fs/block.h"

typedef struct defaulting {
    const node *self;
    const conf *conf;
    node_path_visitor *visit;
    void *context;
} defaulting;

static void visit_with_defaults(void *context, const initial_file *given)
{
    const defaulting *outer = context;
    initial_file file = *given;
    if (!file.owner)
        file.owner = outer->self->cluster->superuser;
    if (!file.replication)
        file.replication = (uint32_t)conf_get(outer->conf, CONF_DFS_REPLICATION);
    if (!file.block_bytes)
        file.block_bytes = (uint64_t)conf_get(outer->conf, CONF_DFS_BLOCK_SIZE);
    outer->visit(outer->context, &file);
}

static bool workloads_name_paths(const node_layout *layout)
{
    for (const node_group *group = layout->groups; group; group = group->next)
        for (size_t line = 0; line < group->workload_count; line++)
            for (size_t i = 0; i < group->workload[line].step_count; i++)
                if (group->workload[line].steps[i].path)
                    return true;
    return false;
}

void initial_image_files(const node *self, node_path_visitor *visit, void *context)
{
    const node_layout *layout = self->cluster->layout;
    const node_group *namenodes = layout_find_role(layout, &namenode_role);
    if (!namenodes || namenodes->addresses)
        return;
    defaulting outer = {self, namenodes->conf, visit, context};
    /* So that a workload can write where it says, as any user, unless `files` says otherwise. */
    if (workloads_name_paths(layout))
        visit_with_defaults(&outer,
                            &(initial_file){.path = "/", .mode = 0777, .is_directory = true});
    for (size_t i = 0; i < layout->file_count; i++)
        visit_with_defaults(&outer, &layout->files[i]);
    for (const node_group *group = layout->groups; group; group = group->next)
        for (uint32_t i = 0; group->role->list_paths && i < group->count; i++)
            group->role->list_paths(node_at(self, group, i), visit_with_defaults, &outer);
}

initial_identity initial_image_identity(const node *datanode)
{
    rpc_random disk = rpc_random_stream(datanode->host.loop->seed, "format", datanode->host.name);
    initial_identity identity = {.uuid = rpc_random_uuid_text(&disk)};
    snprintf(identity.storage_uuid, sizeof identity.storage_uuid, "DS-%s",
             rpc_random_uuid_text(&disk).text);
    return identity;
}

typedef struct holder {
    uint32_t node; /* its number */
    uint32_t rack;
    size_t rack_start, rack_size; /* among the holders */
    uint64_t last_block_id;       /* that it was given */
} holder;

/* It lives on the loop's heap. */
struct initial_placement {
    rpc_heap *heap;
    uint64_t next_block_id;
    struct holder *datanodes; /* by rack */
    size_t datanode_count;
    size_t next_datanode;
    rpc_random random;
    rpc_buffer *replicas; /* the initial_replicas of each node; NULL if there are none at all */
    size_t node_count;
};

/* With racks, the second replica leaves the first one's rack and the third joins the second. */
static size_t choose_by_rack(struct initial_placement *plan, size_t replica_index,
                             size_t last_index)
{
    const holder *last = &plan->datanodes[last_index];
    size_t count = plan->datanode_count;
    if (replica_index == 1)
        return (last->rack_start + last->rack_size +
                (size_t)rpc_random_below(&plan->random, (int64_t)(count - last->rack_size))) %
               count;
    if (replica_index == 2 && last->rack_size > 1)
        return last->rack_start +
               (last_index - last->rack_start + 1 +
                (size_t)rpc_random_below(&plan->random, (int64_t)last->rack_size - 1)) %
                   last->rack_size;
    return (size_t)rpc_random_below(&plan->random, (int64_t)count);
}

/* Replicas are dealt out in turn, so DataNodes are equally full; with racks, only the first is. */
static void place_file(void *context, const initial_file *file)
{
    struct initial_placement *plan = context;
    for (uint64_t offset = 0; offset < file->size_bytes; offset += file->block_bytes) {
        initial_replica replica = {
            .block_id = plan->next_block_id++,
            .generation_stamp = FS_FIRST_GENERATION_STAMP,
            .size_bytes = RPC_MIN(file->block_bytes, file->size_bytes - offset),
            .content = file->content ? file->content + offset : NULL,
        };
        if (!plan->replicas)
            plan->replicas = rpc_alloc(plan->heap, plan->node_count * sizeof *plan->replicas);
        size_t count = plan->datanode_count, index = 0;
        for (size_t i = 0; i < RPC_MIN(file->replication, count); i++) {
            index = i && plan->datanodes->rack_size < count ? choose_by_rack(plan, i, index)
                                                            : plan->next_datanode++ % count;
            while (plan->datanodes[index].last_block_id == replica.block_id)
                index = (index + 1) % count;
            plan->datanodes[index].last_block_id = replica.block_id;
            rpc_buffer_append(&plan->replicas[plan->datanodes[index].node], plan->heap, &replica,
                              sizeof replica);
        }
    }
}

static int compare_holders(const void *left, const void *right)
{
    const holder *a = left, *b = right;
    if (a->rack != b->rack)
        return a->rack < b->rack ? -1 : 1;
    return (a->node > b->node) - (a->node < b->node);
}

static void sort_by_rack(holder *all, size_t count)
{
    qsort(all, count, sizeof *all, compare_holders);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && all[end].rack == all[start].rack)
            end++;
        for (size_t i = start; i < end; i++) {
            all[i].rack_start = start;
            all[i].rack_size = end - start;
        }
    }
}

static struct initial_placement *place(const node *self)
{
    const node_layout *layout = self->cluster->layout;
    rpc_heap *heap = &self->host.loop->heap;
    struct initial_placement *plan = RPC_NEW(heap, struct initial_placement);
    plan->heap = heap;
    plan->next_block_id = FS_FIRST_BLOCK_ID;
    plan->node_count = layout->node_count;
    plan->datanodes = rpc_alloc(heap, layout->node_count * sizeof *plan->datanodes);
    for (const node_group *group = layout->groups; group; group = group->next)
        for (uint32_t i = 0; group->role == &datanode_role && !group->addresses && i < group->count;
             i++)
            plan->datanodes[plan->datanode_count++] =
                (holder){.node = group->first_node + i, .rack = group_rack_of(group, i)};
    sort_by_rack(plan->datanodes, plan->datanode_count);
    plan->random = rpc_random_stream(self->host.loop->seed, "placement", "");
    initial_image_files(self, place_file, plan);
    rpc_free(plan->datanodes);
    plan->datanodes = NULL;
    return plan;
}

void initial_image_replicas(node *datanode, initial_replica_visitor *visit, void *context)
{
    node_cluster *cluster = datanode->cluster;
    if (!cluster->initial_placement)
        cluster->initial_placement = place(datanode);
    if (!cluster->initial_placement->replicas)
        return;
    const rpc_buffer *held =
        &cluster->initial_placement->replicas[datanode->group->first_node + datanode->index];
    const initial_replica *replicas = (const void *)held->bytes;
    for (size_t i = 0; i < held->size / sizeof *replicas; i++)
        visit(context, &replicas[i]);
}
