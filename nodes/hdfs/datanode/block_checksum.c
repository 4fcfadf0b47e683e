/* BLOCK_CHECKSUM: the MD5 of a replica's CRCs, or the CRC of all its bytes. */
#include <nettle/md5.h>

#include "nodes/hdfs/datanode/datanode.h"

typedef struct digest {
    struct md5_ctx md5;
    uint32_t crc;
} digest;

static digest digest_replica(rpc_host *host, const replica *source, uint64_t size_bytes,
                             bool is_composite)
{
    chunk_checksum checksum = source->checksum;
    size_t step = packet_data_size(checksum);
    uint8_t *sums = rpc_arena_alloc(rpc_scratch(host), checksums_size(checksum, step));
    rpc_buffer spare = {0};
    digest result = {0};
    md5_init(&result.md5);
    for (uint64_t offset = 0; offset < size_bytes; offset += step) {
        size_t size = RPC_MIN(step, size_bytes - offset);
        rpc_bytes data = {replica_read(source, offset, size, &spare, &host->heap), size};
        if (is_composite) {
            result.crc = crc_continue(checksum.type, result.crc, data);
        } else {
            checksums_compute(checksum, data, sums);
            md5_update(&result.md5, checksums_size(checksum, size), sums);
        }
    }
    rpc_buffer_free(&spare);
    return result;
}

void block_checksum_send(datanode *dn, channel *client, const Hdfs__OpBlockChecksum *request)
{
    const Hdfs__ExtendedBlock *block = request->header->block;
    const replica *source = datanode_find(dn, block);
    Hdfs__BlockChecksumOptions options = HDFS__BLOCK_CHECKSUM_OPTIONS__INIT;
    if (request->block_checksum_options)
        options = *request->block_checksum_options;
    options.has_block_checksum_type = true;
    bool is_composite = options.block_checksum_type == HDFS__BLOCK_CHECKSUM_TYPE__COMPOSITE_CRC;
    if (!source || source->stamp < block->generation_stamp || replica_visible_bytes(source) < 0)
        return;
    /* Stripes are for erasure coding. */
    if (is_composite &&
        (options.stripe_length || source->checksum.type == HDFS__CHECKSUM_TYPE__CHECKSUM_NULL))
        return;
    uint64_t size_bytes = RPC_MIN(block->num_bytes, (uint64_t)replica_visible_bytes(source));
    digest result = digest_replica(datanode_host(dn), source, size_bytes, is_composite);
    uint8_t md5[MD5_DIGEST_SIZE];
    md5_digest(&result.md5, sizeof md5, md5);
    uint32_t crc = htonl(result.crc);

    Hdfs__OpBlockChecksumResponse answer = HDFS__OP_BLOCK_CHECKSUM_RESPONSE__INIT;
    answer.bytes_per_crc = source->checksum.chunk_bytes;
    answer.crc_per_block = checksums_size(source->checksum, source->size_bytes) / CRC_BYTES;
    answer.block_checksum = is_composite ? (ProtobufCBinaryData){sizeof crc, (uint8_t *)&crc}
                                         : (ProtobufCBinaryData){sizeof md5, md5};
    answer.has_crc_type = true;
    answer.crc_type = source->checksum.type;
    answer.block_checksum_options = &options;
    Hdfs__BlockOpResponse response = HDFS__BLOCK_OP_RESPONSE__INIT;
    response.checksum_response = &answer;
    channel_send_message(client, &response);
}
