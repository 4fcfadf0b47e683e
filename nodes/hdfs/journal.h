/* What the journal and the NameNodes agree on. */
#ifndef NODES_HDFS_JOURNAL_H
#define NODES_HDFS_JOURNAL_H

#include "nodes/hadoop.h"
#include "proto/journal.pb-c.h"

/* The NameNode that starts active already writes under this epoch. */
enum {
    JOURNAL_FIRST_EPOCH = 1
};

/* Encoded edits, in order. A zeroed list is empty. */
typedef struct edit_list {
    rpc_buffer bytes;
    rpc_buffer ends; /* a size_t for each edit */
} edit_list;

static inline size_t edit_list_count(const edit_list *list)
{
    return list->ends.size / sizeof(size_t);
}

/* Makes what has been appended to `bytes` since the last edit into the next one. */
void edit_list_close_edit(edit_list *list, rpc_heap *heap);
/* `count` edits from `first` on, as a repeated field that points into the list. */
ProtobufCBinaryData *edit_list_view(const edit_list *list, size_t first, size_t count,
                                    rpc_arena *arena);
void edit_list_free(edit_list *list);

#endif
