/* What clients and DataNodes both need to ask something of a DataNode. All that these functions
 * return is in scratch memory, and points into their arguments. */
#ifndef NODES_HDFS_TRANSFER_REQUESTS_H
#define NODES_HDFS_TRANSFER_REQUESTS_H

#include "nodes/hdfs/transfer/checksum.h"
#include "nodes/node.h"

/* False unless `ip` is a dotted IPv4 address and `port` is a port. */
bool transfer_address(const char *ip, uint32_t port, rpc_address *address);
/* IP:PORT, as a first bad link is named. */
char *transfer_link_name(rpc_host *host, const Hdfs__DatanodeID *id);
/* `dfs.client.socket-timeout`, and Hadoop's 5 s more for each node that must answer first. */
int64_t transfer_timeout_ns(const node *self, size_t node_count);

/* `token` may be NULL. */
Hdfs__ClientOperationHeader *transfer_header(rpc_host *host, Hdfs__ExtendedBlock *block,
                                             Hdfs__Token *token, const char *client_name);
/* Hadoop indexes its list of storage types by target, so there must be one for each. */
Hdfs__StorageType *transfer_disks(rpc_host *host, size_t count);
/* For the first of `count` nodes, which passes it to the others. */
Hdfs__OpWriteBlock *transfer_write_request(rpc_host *host, Hdfs__ClientOperationHeader *header,
                                           Hdfs__DatanodeInfo **nodes, size_t count,
                                           chunk_checksum checksum);

/* The index of the last node that reports a failure, or `n_reply` if none does. */
size_t ack_failed_index(const Hdfs__PipelineAck *ack);

#define WRITE_STAGE(name) HDFS__OP_WRITE_BLOCK__BLOCK_CONSTRUCTION_STAGE__##name

#endif
