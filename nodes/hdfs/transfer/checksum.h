/* Hadoop's DataChecksum: one big-endian CRC for each chunk of a block. */
#ifndef NODES_HDFS_TRANSFER_CHECKSUM_H
#define NODES_HDFS_TRANSFER_CHECKSUM_H

#include "nodes/conf.h"
#include "proto/data_transfer.pb-c.h"

enum {
    CRC_BYTES = 4,
    /* Of checksums and data together; Hadoop's limit. A chunk must fit in a packet. */
    MAX_PACKET_BYTES = 16 << 20,
};

typedef struct chunk_checksum {
    Hdfs__ChecksumType type;
    uint32_t chunk_bytes;
} chunk_checksum;

chunk_checksum checksum_configured(const conf *settings);

/* False if no packet could carry such a chunk. */
bool checksum_from_message(const Hdfs__Checksum *message, chunk_checksum *checksum);
Hdfs__Checksum checksum_to_message(chunk_checksum checksum);

/* How many bytes of checksums go with that much data. */
size_t checksums_size(chunk_checksum checksum, uint64_t data_bytes);
void checksums_compute(chunk_checksum checksum, rpc_bytes data, uint8_t *sums);
bool checksums_match(chunk_checksum checksum, rpc_bytes data, rpc_bytes sums);

/* The CRC of `data` joined to what gave `crc`, which starts at 0. */
uint32_t crc_continue(Hdfs__ChecksumType type, uint32_t crc, rpc_bytes data);

#endif
