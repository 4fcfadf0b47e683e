/* A red-black tree whose nodes know the size of their branch, because each page of a listing says
 * how many entries remain. */
#define RB_AUGMENT(inode) weigh(inode)

#include "nodes/hdfs/fs/children.h"

#define LEFT(inode) RB_LEFT(inode, siblings)
#define RIGHT(inode) RB_RIGHT(inode, siblings)
#define ABOVE(inode) RB_PARENT(inode, siblings)

static uint32_t weight(const fs_inode *branch)
{
    return branch ? branch->sibling_weight : 0;
}

static void weigh(fs_inode *inode)
{
    inode->sibling_weight = weight(LEFT(inode)) + 1 + weight(RIGHT(inode));
}

/* RB_AUGMENT reaches only the nodes beside a change, which leaves those above it out of date. */
static void weigh_upwards(fs_inode *inode)
{
    for (; inode; inode = ABOVE(inode))
        weigh(inode);
}

int fs_compare_names(rpc_bytes a, rpc_bytes b)
{
    size_t shared = RPC_MIN(a.size, b.size);
    size_t i = 0;
    while (i + sizeof(uint64_t) <= shared &&
           memcmp(a.bytes + i, b.bytes + i, sizeof(uint64_t)) == 0)
        i += sizeof(uint64_t);
    for (; i < shared; i++)
        if (a.bytes[i] != b.bytes[i])
            return (int8_t)a.bytes[i] - (int8_t)b.bytes[i];
    return (a.size > shared) - (b.size > shared);
}

static int compare_inodes(const fs_inode *a, const fs_inode *b)
{
    return fs_compare_names(fs_inode_name(a), fs_inode_name(b));
}

RB_GENERATE_INTERNAL(fs_children, fs_inode, siblings, compare_inodes,
                     __attribute__((unused)) static)

void fs_children_insert(fs_inode *directory, fs_inode *child)
{
    child->parent = directory;
    RB_INSERT(fs_children, &directory->children, child);
    weigh_upwards(child);
}

void fs_children_remove(fs_inode *child)
{
    /* A node with two branches is replaced by the next one, so the gap opens where that was. */
    fs_inode *gap = LEFT(child) && RIGHT(child) ? fs_children_next(child) : child;
    fs_inode *lowest_changed = ABOVE(gap) == child ? gap : ABOVE(gap);
    RB_REMOVE(fs_children, &child->parent->children, child);
    weigh_upwards(lowest_changed);
    child->parent = NULL;
}

size_t fs_children_count(const fs_inode *directory)
{
    return weight(RB_ROOT(&directory->children));
}

size_t fs_children_count_after(const fs_inode *child)
{
    size_t count = weight(RIGHT(child));
    for (; ABOVE(child); child = ABOVE(child))
        if (child == LEFT(ABOVE(child)))
            count += 1 + weight(RIGHT(ABOVE(child)));
    return count;
}

static void prefetch_for_search(const fs_inode *inode)
{
    if (inode)
        rpc_prefetch(&inode->siblings, 64);
}

fs_inode *fs_children_find(const fs_inode *directory, rpc_bytes name)
{
    fs_inode *child = RB_ROOT(&directory->children);
    while (child) {
        prefetch_for_search(LEFT(child));
        prefetch_for_search(RIGHT(child));
        int order = fs_compare_names(name, fs_inode_name(child));
        if (!order) {
            rpc_prefetch(&child->children, sizeof *child - offsetof(fs_inode, children));
            break;
        }
        child = order < 0 ? LEFT(child) : RIGHT(child);
    }
    return child;
}

fs_inode *fs_children_first(const fs_inode *directory)
{
    return RB_MIN(fs_children, (struct fs_children *)&directory->children);
}

fs_inode *fs_children_first_after(const fs_inode *directory, rpc_bytes name)
{
    fs_inode key = {.name = (char *)name.bytes, .name_bytes = (uint32_t)name.size};
    fs_inode *child = RB_NFIND(fs_children, (struct fs_children *)&directory->children, &key);
    return child && compare_inodes(&key, child) == 0 ? fs_children_next(child) : child;
}

fs_inode *fs_children_next(fs_inode *child)
{
    return RB_NEXT(fs_children, NULL, child);
}

fs_inode *fs_walk_past(const fs_inode *inode, const fs_inode *top)
{
    fs_inode *next = NULL;
    for (; !next && inode != top; inode = inode->parent)
        next = fs_children_next((fs_inode *)inode);
    return next;
}

fs_inode *fs_walk_next(const fs_inode *inode, const fs_inode *top)
{
    fs_inode *child = fs_children_first(inode);
    return child ? child : fs_walk_past(inode, top);
}

bool fs_is_within(const fs_inode *inode, const fs_inode *top)
{
    while (inode && inode != top)
        inode = inode->parent;
    return inode != NULL;
}
