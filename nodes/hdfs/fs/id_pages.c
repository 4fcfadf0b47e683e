#include "nodes/hdfs/fs/id_pages.h"

enum {
    IDS_PER_PAGE = 32
};

typedef struct id_page {
    rpc_map_entry entry;
    uint64_t number;
    size_t count; /* an empty page is freed */
    fs_inode *inodes[IDS_PER_PAGE];
} id_page;

static id_page *page_of(const fs_namespace *tree, uint64_t id)
{
    uint64_t number = id / IDS_PER_PAGE;
    return rpc_map_find(&tree->id_pages, &number, sizeof number);
}

void fs_id_pages_add(fs_namespace *tree, fs_inode *inode)
{
    id_page *page = page_of(tree, inode->id);
    if (!page) {
        page = RPC_NEW(tree->heap, id_page);
        page->number = inode->id / IDS_PER_PAGE;
        rpc_map_add(&tree->id_pages, tree->heap, page, &page->number, sizeof page->number);
    }
    page->inodes[inode->id % IDS_PER_PAGE] = inode;
    page->count++;
}

void fs_id_pages_remove(fs_namespace *tree, const fs_inode *inode)
{
    id_page *page = page_of(tree, inode->id);
    page->inodes[inode->id % IDS_PER_PAGE] = NULL;
    if (--page->count)
        return;
    rpc_map_remove(&tree->id_pages, page);
    rpc_free(page);
}

fs_inode *fs_inode_find(const fs_namespace *tree, uint64_t id)
{
    const id_page *page = page_of(tree, id);
    return page ? page->inodes[id % IDS_PER_PAGE] : NULL;
}
