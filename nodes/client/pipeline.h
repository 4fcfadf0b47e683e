/* Writes one block after another to DataNodes, and recovers when one fails (DataStreamer). */
#ifndef NODES_CLIENT_PIPELINE_H
#define NODES_CLIENT_PIPELINE_H

#include "nodes/client/hdfs_ops.h"
#include "nodes/hdfs/transfer/sender.h"

typedef enum pipeline_outcome {
    PIPELINE_WRITTEN,
    PIPELINE_NOT_SET_UP, /* abandon the block and ask for another */
    PIPELINE_FAILED,
} pipeline_outcome;

/* `error` is set for PIPELINE_FAILED. */
typedef void pipeline_done(void *context, pipeline_outcome outcome, const rpc_exception *error);

/* Its owner zeroes it and fills in the first part. */
typedef struct pipeline {
    caller *caller;
    char *path; /* borrowed */
    uint64_t file_id;
    pipeline_done *done;
    void *context;

    /* The latest block and its nodes. The block's size is what they have acknowledged. */
    Hdfs__LocatedBlock *located;
    /* The nodes that failed while this file was written. */
    Hdfs__DatanodeInfo **bad_nodes;
    size_t bad_count;

    channel *channel;
    packet_sender sender;
    uint8_t *pattern;
    uint64_t file_offset, sent_bytes;
    uint64_t new_stamp; /* not 0 while a recovery is under way */
    int64_t next_ack;
    size_t added_index; /* of the node that is getting a copy */
    uint32_t failed_copies;
    bool is_closing, awaits_namenode;
} pipeline;

/* The byte at offset N of the file is N modulo this. It is prime, so misplaced bytes show. */
#define PIPELINE_PATTERN_PERIOD 251

void pipeline_write(pipeline *self, const Hdfs__LocatedBlock *block, uint64_t file_offset,
                    uint64_t size_bytes);
void pipeline_release(pipeline *self);

#endif
