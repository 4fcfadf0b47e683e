/* What each stage of WRITE_BLOCK asks of the replica, after Hadoop's FsDatasetImpl. */
#include "nodes/hdfs/datanode/datanode.h"

bool write_is_copy(const Hdfs__OpWriteBlock *request)
{
    return !*request->header->client_name || request->stage == WRITE_STAGE(TRANSFER_RBW) ||
           request->stage == WRITE_STAGE(TRANSFER_FINALIZED);
}

static replica *refuse(const char **refusal, const char *why)
{
    *refusal = why;
    return NULL;
}

static const Hdfs__ExtendedBlock *block_of(const Hdfs__OpWriteBlock *request)
{
    return request->header->base_header->block;
}

static bool may_replace(const replica *old, const Hdfs__OpWriteBlock *request)
{
    if (!write_is_copy(request))
        return request->latest_generation_stamp != 0;
    bool is_in_pipeline =
        replica_state(old) == REPLICA_STATE(RBW) || replica_state(old) == REPLICA_STATE(TEMPORARY);
    return old->stamp < block_of(request)->generation_stamp &&
           (is_in_pipeline || *request->header->client_name);
}

static replica *create(datanode *dn, replica *old, const Hdfs__OpWriteBlock *request,
                       chunk_checksum checksum, const char **refusal)
{
    const Hdfs__ExtendedBlock *block = block_of(request);
    if (old && !may_replace(old, request))
        return refuse(refusal, "the replica exists already");
    if (old)
        datanode_delete(dn, old);
    if (!datanode_free_bytes(dn))
        return refuse(refusal, "out of space");
    if (write_is_copy(request))
        return replica_create(datanode_own_store(dn), block->block_id, block->generation_stamp,
                              REPLICA_STATE(TEMPORARY), checksum);
    uint64_t stamp = request->latest_generation_stamp;
    return replica_create(datanode_own_store(dn), block->block_id,
                          stamp ? stamp : block->generation_stamp, REPLICA_STATE(RBW), checksum);
}

static bool is_in_state_for(const replica *old, const Hdfs__OpWriteBlock *request)
{
    if (replica_state(old) == REPLICA_STATE(RBW))
        return request->stage != WRITE_STAGE(PIPELINE_SETUP_APPEND);
    return replica_state(old) == REPLICA_STATE(FINALIZED) &&
           request->stage != WRITE_STAGE(PIPELINE_SETUP_STREAMING_RECOVERY);
}

static bool has_length_for(const replica *old, const Hdfs__OpWriteBlock *request)
{
    if (request->stage == WRITE_STAGE(PIPELINE_SETUP_STREAMING_RECOVERY))
        return old->acked_bytes >= request->min_bytes_rcvd &&
               old->size_bytes <= request->max_bytes_rcvd;
    return old->size_bytes == request->min_bytes_rcvd &&
           replica_visible_bytes(old) == (int64_t)old->size_bytes;
}

static replica *reopen(datanode *dn, replica *old, const Hdfs__OpWriteBlock *request,
                       const char **refusal)
{
    if (!old)
        return refuse(refusal, "there is no such replica");
    if (!is_in_state_for(old, request))
        return refuse(refusal, "the replica is in the wrong state");
    uint64_t least = block_of(request)->generation_stamp;
    if (old->stamp < least || old->stamp > request->latest_generation_stamp ||
        (request->stage == WRITE_STAGE(PIPELINE_SETUP_APPEND) && old->stamp != least))
        return refuse(refusal, "the replica has an unexpected generation stamp");
    datanode_stop_writer(old);
    if (!has_length_for(old, request))
        return refuse(refusal, "the replica has an unexpected length");
    old->acked_bytes = (uint64_t)replica_visible_bytes(old);
    replica_truncate(datanode_own_store(dn), old, old->acked_bytes);
    old->stamp = request->latest_generation_stamp;
    old->state = REPLICA_STATE(RBW);
    return old;
}

replica *replica_for_write(datanode *dn, const Hdfs__OpWriteBlock *request, const char **refusal)
{
    chunk_checksum checksum;
    if (!checksum_from_message(request->requested_checksum, &checksum))
        return refuse(refusal, "the bytes per checksum are out of range");
    if (!datanode_serves_pool(dn, block_of(request)->pool_id))
        return refuse(refusal, "the block is of another pool");
    if (write_is_copy(request) && *request->header->client_name && request->n_targets)
        return refuse(refusal, "a transfer has one target");
    replica *old = datanode_find(dn, block_of(request));
    if (write_is_copy(request) || request->stage == WRITE_STAGE(PIPELINE_SETUP_CREATE))
        return create(dn, old, request, checksum, refusal);
    if (request->stage == WRITE_STAGE(DATA_STREAMING) ||
        request->stage == WRITE_STAGE(PIPELINE_CLOSE))
        return refuse(refusal, "a pipeline cannot start at that stage");
    if (old && request->stage != WRITE_STAGE(PIPELINE_CLOSE_RECOVERY) &&
        old->checksum.chunk_bytes != checksum.chunk_bytes)
        return refuse(refusal, "the replica has another number of bytes per checksum");
    return reopen(dn, old, request, refusal);
}
