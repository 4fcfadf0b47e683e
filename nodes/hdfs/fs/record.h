/* Images and the answers in edits are made of records: a length in 4 bytes, and that many bytes. */
#ifndef NODES_HDFS_FS_RECORD_H
#define NODES_HDFS_FS_RECORD_H

#include "rpc/message.h"

void fs_record_append(rpc_buffer *records, rpc_heap *heap, const void *message);
void fs_record_append_bytes(rpc_buffer *records, rpc_heap *heap, rpc_bytes record);

/* Takes the first record off `records`, and decodes it into `arena`. NULL if it is unsound. */
void *fs_record_take(rpc_bytes *records, rpc_arena *arena, const ProtobufCMessageDescriptor *type);
/* `record` points into the same bytes. False if there is no whole one. */
bool fs_record_take_bytes(rpc_bytes *records, rpc_bytes *record);

#endif
