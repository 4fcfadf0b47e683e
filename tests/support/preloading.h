#ifndef TESTS_SUPPORT_PRELOADING_H
#define TESTS_SUPPORT_PRELOADING_H

#include "nodes/hdfs/namespace.h"

/* Puts a directory or an empty file in the tree, with Hadoop's defaults. */
static inline void preload_plain(fs_namespace *tree, const char *path, const char *owner,
                                 bool is_directory, int64_t now_ms)
{
    initial_file file = {.path = path,
                         .owner = owner,
                         .mode = -1,
                         .is_directory = is_directory,
                         .replication = 3,
                         .block_bytes = 128 << 20};
    fs_namespace_preload(tree, &file, now_ms);
}

#endif
