/* The files that the TCP benchmark works on. Each has its own block size, so a reply about the
 * wrong file is noticed. */
#ifndef TESTS_BENCH_TCP_WORKLOAD_H
#define TESTS_BENCH_TCP_WORKLOAD_H

#include "proto/hdfs_client.pb-c.h"

#define BENCH_PROTOCOL "org.apache.hadoop.hdfs.protocol.ClientProtocol"
#define BENCH_USER "bench"

static inline uint64_t block_size_of(uint64_t file)
{
    return (128 << 20) + 512 * file;
}

#endif
