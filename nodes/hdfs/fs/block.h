/* Blocks, leases and the files that hold them, as the operations on data see them. Where replicas
 * are is no part of the tree: see block_cluster.h. */
#ifndef NODES_HDFS_FS_BLOCK_H
#define NODES_HDFS_FS_BLOCK_H

#include "nodes/hdfs/fs/file.h"
#include "rpc/map.h"

/* What a newly formatted Hadoop gives out first. */
enum {
    FS_FIRST_BLOCK_ID = (1 << 30) + 1,
    FS_FIRST_GENERATION_STAMP = 1001
};

/* After BlockUCState. The numbers are saved in images. */
typedef enum fs_block_state {
    FS_BLOCK_COMPLETE,
    FS_BLOCK_COMMITTED, /* its size is final, but no DataNode has been seen to finish it */
    FS_BLOCK_WRITING,
    FS_BLOCK_RECOVERING,
} fs_block_state;

typedef struct fs_block fs_block;
struct fs_block {
    rpc_map_entry entry;
    uint64_t id;
    uint64_t generation_stamp;
    uint64_t size_bytes;
    fs_file *file;    /* the file that can change it; NULL if only snapshots are left */
    uint32_t holders; /* files, their copies, and a block that is being cut from it */
    fs_block_state state;

    /* Until it is complete. */
    rpc_buffer targets;           /* the UUIDs of its pipeline's DataNodes, each with its NUL */
    uint64_t recovery_stamp;      /* the generation stamp that recovery will give it */
    int64_t recovery_deadline_ns; /* of the attempt that this NameNode began; not in images */
    bool is_truncating;           /* recovery cuts it to `size_bytes` */
    fs_block *source;             /* what it is cut from, if a snapshot needs that whole */
};

typedef struct fs_lease {
    rpc_map_entry entry;
    TAILQ_ENTRY(fs_lease) by_age;
    TAILQ_HEAD(, fs_file) files;
    int64_t renewed_ns; /* not in images or edits: a new active renews every lease */
    char holder[];
} fs_lease;

struct fs_file {
    uint64_t inode_id; /* 0 for a snapshot's copy */
    uint64_t block_bytes;
    uint64_t frozen_bytes; /* a copy's length */
    fs_block **blocks;
    uint32_t block_count;
    uint16_t replication;
    fs_lease *lease; /* NULL once it is closed */
    TAILQ_ENTRY(fs_file) in_lease;
};

struct fs_contents {
    rpc_heap *heap;
    rpc_map blocks; /* by id */
    rpc_map leases; /* by holder */
    TAILQ_HEAD(, fs_lease) leases_by_age;
    uint64_t next_block_id;
    uint64_t generation_stamp; /* the last one given out */
    /* Optional. Told of a block that has been completed, freed or given another replication. */
    void (*on_settled)(void *context, uint64_t block_id);
    void *context;
};

/* NULL if there is no such block. */
fs_block *fs_block_find(const fs_contents *contents, uint64_t id);
/* A complete, empty block that nothing holds yet. */
fs_block *fs_block_create(fs_contents *contents, uint64_t id, uint64_t generation_stamp);
void fs_block_release(fs_contents *contents, fs_block *block);
void fs_block_complete(fs_contents *contents, fs_block *block);

void fs_block_add_target(fs_contents *contents, fs_block *block, const char *uuid);
/* The first if `previous` is NULL. NULL after the last. */
const char *fs_block_next_target(const fs_block *block, const char *previous);

static inline bool fs_block_is_open(const fs_block *block)
{
    return block->state == FS_BLOCK_WRITING || block->state == FS_BLOCK_RECOVERING;
}

/* A block that only snapshots hold counts as needing one. */
static inline size_t fs_block_replication(const fs_block *block)
{
    return block->file ? block->file->replication : 1;
}

void fs_file_set_replication(fs_contents *contents, fs_file *file, uint16_t replication);
void fs_file_push_block(fs_contents *contents, fs_file *file, fs_block *block);
void fs_file_pop_block(fs_contents *contents, fs_file *file);

/* 0 gives the last block, and 1 the one before it. NULL if it has too few. */
static inline fs_block *fs_file_block_from_end(const fs_file *file, uint32_t skipped)
{
    return skipped < file->block_count ? file->blocks[file->block_count - 1 - skipped] : NULL;
}

/* Puts the file under the lease of `holder`, or under none if that is NULL. */
void fs_file_set_lease(fs_contents *contents, fs_file *file, const char *holder, int64_t now_ns);
/* Does nothing if `holder` has no lease. */
void fs_lease_renew(fs_contents *contents, const char *holder, int64_t now_ns);

#endif
