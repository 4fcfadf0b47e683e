#include "nodes/hdfs/transfer/requests.h"

#include "rpc/message.h"

#define TIMEOUT_PER_NODE_NS (5 * RPC_SECOND)

bool transfer_address(const char *ip, uint32_t port, rpc_address *address)
{
    uint32_t parsed;
    if (!rpc_ip_parse(ip, &parsed) || !port || port > UINT16_MAX)
        return false;
    *address = (rpc_address){parsed, (uint16_t)port};
    return true;
}

char *transfer_link_name(rpc_host *host, const Hdfs__DatanodeID *id)
{
    return rpc_arena_format(rpc_scratch(host), "%s:%u", id->ip_addr, id->xfer_port);
}

int64_t transfer_timeout_ns(const node *self, size_t node_count)
{
    int64_t timeout_ns = node_conf(self, CONF_DFS_SOCKET_TIMEOUT);
    return timeout_ns ? timeout_ns + (int64_t)node_count * TIMEOUT_PER_NODE_NS : 0;
}

Hdfs__ClientOperationHeader *transfer_header(rpc_host *host, Hdfs__ExtendedBlock *block,
                                             Hdfs__Token *token, const char *client_name)
{
    Hdfs__ClientOperationHeader *header =
        rpc_message_new(rpc_scratch(host), &hdfs__client_operation_header__descriptor);
    header->base_header = rpc_message_new(rpc_scratch(host), &hdfs__base_header__descriptor);
    header->base_header->block = block;
    header->base_header->token = token;
    header->client_name = (char *)client_name;
    return header;
}

Hdfs__StorageType *transfer_disks(rpc_host *host, size_t count)
{
    Hdfs__StorageType *types = rpc_arena_alloc(rpc_scratch(host), count * sizeof *types);
    for (size_t i = 0; i < count; i++)
        types[i] = HDFS__STORAGE_TYPE__DISK;
    return types;
}

Hdfs__OpWriteBlock *transfer_write_request(rpc_host *host, Hdfs__ClientOperationHeader *header,
                                           Hdfs__DatanodeInfo **nodes, size_t count,
                                           chunk_checksum checksum)
{
    rpc_arena *scratch = rpc_scratch(host);
    Hdfs__OpWriteBlock *request = rpc_message_new(scratch, &hdfs__op_write_block__descriptor);
    request->header = header;
    request->targets = nodes + 1;
    request->n_targets = request->n_target_storage_types = count - 1;
    request->target_storage_types = transfer_disks(host, count - 1);
    request->pipeline_size = (uint32_t)count;
    request->requested_checksum = rpc_arena_alloc(scratch, sizeof(Hdfs__Checksum));
    *request->requested_checksum = checksum_to_message(checksum);
    return request;
}

size_t ack_failed_index(const Hdfs__PipelineAck *ack)
{
    for (size_t i = ack->n_reply; i-- > 0;)
        if (ack->reply[i] != HDFS__STATUS__SUCCESS)
            return i;
    return ack->n_reply;
}
