#include "nodes/hdfs/transfer/checksum.h"

#include <arpa/inet.h>
#include <isa-l/crc.h>
#include <string.h>

chunk_checksum checksum_configured(const conf *settings)
{
    return (chunk_checksum){(Hdfs__ChecksumType)conf_get(settings, CONF_DFS_CHECKSUM_TYPE),
                            (uint32_t)conf_get(settings, CONF_DFS_BYTES_PER_CHECKSUM)};
}

bool checksum_from_message(const Hdfs__Checksum *message, chunk_checksum *checksum)
{
    *checksum = (chunk_checksum){message->type, message->bytes_per_checksum};
    return checksum->chunk_bytes > 0 && checksum->chunk_bytes <= MAX_PACKET_BYTES - CRC_BYTES;
}

Hdfs__Checksum checksum_to_message(chunk_checksum checksum)
{
    Hdfs__Checksum message = HDFS__CHECKSUM__INIT;
    message.type = checksum.type;
    message.bytes_per_checksum = checksum.chunk_bytes;
    return message;
}

uint32_t crc_continue(Hdfs__ChecksumType type, uint32_t crc, rpc_bytes data)
{
    if (type == HDFS__CHECKSUM_TYPE__CHECKSUM_CRC32)
        return crc32_gzip_refl(crc, data.bytes, data.size);
    /* This one leaves the inversions to its caller. */
    return ~crc32_iscsi((uint8_t *)data.bytes, (int)data.size, ~crc);
}

size_t checksums_size(chunk_checksum checksum, uint64_t data_bytes)
{
    if (checksum.type == HDFS__CHECKSUM_TYPE__CHECKSUM_NULL)
        return 0;
    return (data_bytes + checksum.chunk_bytes - 1) / checksum.chunk_bytes * CRC_BYTES;
}

static uint32_t sum_of_chunk(chunk_checksum checksum, rpc_bytes data, size_t index)
{
    rpc_bytes chunk = rpc_bytes_after(data, index * checksum.chunk_bytes);
    chunk.size = RPC_MIN(chunk.size, checksum.chunk_bytes);
    return htonl(crc_continue(checksum.type, 0, chunk));
}

void checksums_compute(chunk_checksum checksum, rpc_bytes data, uint8_t *sums)
{
    size_t count = checksums_size(checksum, data.size) / CRC_BYTES;
    for (size_t i = 0; i < count; i++)
        memcpy(sums + i * CRC_BYTES, &(uint32_t){sum_of_chunk(checksum, data, i)}, CRC_BYTES);
}

bool checksums_match(chunk_checksum checksum, rpc_bytes data, rpc_bytes sums)
{
    if (sums.size != checksums_size(checksum, data.size))
        return false;
    for (size_t i = 0; i < sums.size / CRC_BYTES; i++)
        if (memcmp(sums.bytes + i * CRC_BYTES, &(uint32_t){sum_of_chunk(checksum, data, i)},
                   CRC_BYTES) != 0)
            return false;
    return true;
}
