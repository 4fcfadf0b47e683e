#include "tests/support/block_calls.h"

#include <inttypes.h>

#include "nodes/hdfs/fs/block.h"
#include "proto/ha.pb-c.h"
#include "rpc/message.h"

static struct {
    rpc_arena arena;
    const char *namenode;
} played;

#define NEW(name) rpc_message_new(&played.arena, &hdfs__##name##__descriptor)
#define TEXT(...) rpc_arena_format(&played.arena, __VA_ARGS__)

void blocks_start(int namenodes, const char *keys, const char *datanodes)
{
    played.namenode = "nn1";
    stepping_start(TEXT("conf: {dfs.namenode.fs-limits.min-block-size: 1000, %s}\n"
                        "nodes: {nn: {role: namenode, count: %d%s}, "
                        "client: {role: client, user: hdfs}}",
                        keys, namenodes, namenodes > 1 ? ", failover: manual" : ""));
    enrol(datanodes);
}

int blocks_stop(void **state)
{
    rpc_arena_reset(&played.arena);
    return stepping_stop(state);
}

void talk_to(const char *namenode)
{
    played.namenode = namenode;
}

void fail_over_to(const char *namenode)
{
    Ha__HAStateChangeRequestInfo info = HA__HASTATE_CHANGE_REQUEST_INFO__INIT;
    Ha__TransitionRequest request = HA__TRANSITION_REQUEST__INIT;
    request.info = &info;
    const node *next = stepping_node(namenode);
    stepping_call(node_active_in(next, next->group)->host.name, 0, &ha_service_protocol,
                  "transitionToStandby", &request);
    stepping_call(namenode, 0, &ha_service_protocol, "transitionToActive", &request);
    talk_to(namenode);
}

const void *client_call(const char *method, const void *request)
{
    return stepping_call(played.namenode, 0, &hdfs_client_protocol, method, request);
}

const char *client_refusal(const char *method, const void *request)
{
    return stepping_refusal(played.namenode, 0, &hdfs_client_protocol, method, request);
}

const void *datanode_call(const char *method, const void *request)
{
    return stepping_call(played.namenode, 0, &datanode_protocol, method, request);
}

const char *datanode_refusal(const char *method, const void *request)
{
    return stepping_refusal(played.namenode, 0, &datanode_protocol, method, request);
}

Hdfs__DatanodeRegistration *registration_of(char datanode)
{
    Hdfs__DatanodeRegistration *registration = NEW(datanode_registration);
    Hdfs__DatanodeID *id = registration->datanode_id = NEW(datanode_id);
    id->datanode_uuid = id->host_name = TEXT("%c", datanode);
    id->ip_addr = "127.0.0.1";
    id->xfer_port = 1000 + (uint32_t)datanode;
    id->ipc_port = 2000 + (uint32_t)datanode;
    registration->storage_info = NEW(storage_info);
    registration->keys = NEW(exported_block_keys);
    registration->keys->current_key = NEW(block_key);
    return registration;
}

void enrol(const char *datanodes)
{
    for (; *datanodes; datanodes++) {
        Hdfs__RegisterDatanodeRequest *request = NEW(register_datanode_request);
        request->registration = registration_of(*datanodes);
        datanode_call("registerDatanode", request);
        heartbeat(*datanodes);
    }
}

const Hdfs__DatanodeCommand *heartbeat_with(char datanode, uint64_t remaining_bytes)
{
    Hdfs__StorageReport *report = NEW(storage_report);
    report->storage_uuid = "disk";
    report->has_capacity = report->has_remaining = true;
    report->capacity = 100000;
    report->remaining = remaining_bytes;
    Hdfs__HeartbeatRequest *request = NEW(heartbeat_request);
    request->registration = registration_of(datanode);
    request->reports = &report;
    request->n_reports = 1;
    const Hdfs__HeartbeatResponse *response = datanode_call("sendHeartbeat", request);
    return response->n_commands ? response->commands[0] : NULL;
}

const Hdfs__DatanodeCommand *heartbeat(char datanode)
{
    return heartbeat_with(datanode, 50000);
}

static const char *name_of(uint64_t id, uint64_t stamp)
{
    return TEXT("%" PRIu64 "_%" PRIu64, id - FS_FIRST_BLOCK_ID + 1, stamp);
}

const char *deletions(char datanode)
{
    const Hdfs__DatanodeCommand *command = heartbeat(datanode);
    const char *text = "";
    for (size_t i = command ? command->block_command->n_blocks : 0; i > 0; i--) {
        const Hdfs__Block *block = command->block_command->blocks[i - 1];
        assert_int_equal(command->block_command->action, HDFS__BLOCK_COMMAND__ACTION__INVALIDATE);
        text = TEXT("%s%s%s", name_of(block->block_id, block->gen_stamp), *text ? " " : "", text);
    }
    return text;
}

void report_finished(const char *datanodes, const Hdfs__ExtendedBlock *block)
{
    Hdfs__ReceivedDeletedBlockInfo *change = NEW(received_deleted_block_info);
    change->status = HDFS__RECEIVED_DELETED_BLOCK_INFO__BLOCK_STATUS__RECEIVED;
    change->block = NEW(block);
    change->block->block_id = block->block_id;
    change->block->gen_stamp = block->generation_stamp;
    change->block->has_num_bytes = true;
    change->block->num_bytes = block->num_bytes;
    Hdfs__StorageReceivedDeletedBlocks *changes = NEW(storage_received_deleted_blocks);
    changes->storage_uuid = "disk";
    changes->blocks = &change;
    Hdfs__BlockReceivedAndDeletedRequest *request = NEW(block_received_and_deleted_request);
    request->blocks = &changes;
    request->n_blocks = changes->n_blocks = 1;
    for (; *datanodes; datanodes++) {
        request->registration = registration_of(*datanodes);
        datanode_call("blockReceivedAndDeleted", request);
    }
}

Hdfs__CommitBlockSynchronizationRequest *recovery_result(const Hdfs__RecoveringBlock *asked,
                                                         uint64_t size_bytes, const char *datanodes)
{
    Hdfs__CommitBlockSynchronizationRequest *result = NEW(commit_block_synchronization_request);
    result->block = asked->block->b;
    result->new_gen_stamp = asked->new_gen_stamp;
    result->new_length = size_bytes;
    result->close_file = true;
    result->delete_block = !size_bytes;
    size_t count = result->n_new_targets = result->n_new_target_storages = strlen(datanodes);
    result->new_targets = rpc_arena_alloc(&played.arena, count * sizeof(void *));
    result->new_target_storages = rpc_arena_alloc(&played.arena, count * sizeof(char *));
    for (size_t i = 0; i < count; i++) {
        result->new_targets[i] = registration_of(datanodes[i])->datanode_id;
        result->new_target_storages[i] = "disk";
    }
    return result;
}

Hdfs__CreateRequest *create_request(char *path)
{
    Hdfs__CreateRequest *request = NEW(create_request);
    request->src = path;
    request->masked = NEW(fs_permission);
    request->masked->perm = 0644;
    request->client_name = "w";
    request->create_flag = HDFS__CREATE_FLAG__CREATE;
    request->create_parent = true;
    request->replication = 2;
    request->block_size = PLAYED_BLOCK_BYTES;
    return request;
}

Hdfs__AddBlockRequest *add_block_request(char *path, Hdfs__ExtendedBlock *previous)
{
    Hdfs__AddBlockRequest *request = NEW(add_block_request);
    request->src = path;
    request->client_name = "w";
    request->previous = previous;
    return request;
}

Hdfs__AppendRequest *append_request(char *path, char *client)
{
    Hdfs__AppendRequest *request = NEW(append_request);
    request->src = path;
    request->client_name = client;
    return request;
}

Hdfs__GetBlockLocationsRequest *locations_request(char *path)
{
    Hdfs__GetBlockLocationsRequest *request = NEW(get_block_locations_request);
    request->src = path;
    request->length = INT64_MAX;
    return request;
}

Hdfs__LocatedBlock *add_block(char *path, Hdfs__ExtendedBlock *previous)
{
    const Hdfs__AddBlockResponse *response =
        client_call("addBlock", add_block_request(path, previous));
    return response->block;
}

bool complete(char *path, Hdfs__ExtendedBlock *last)
{
    Hdfs__CompleteRequest *request = NEW(complete_request);
    request->src = path;
    request->client_name = "w";
    request->last = last;
    return ((const Hdfs__CompleteResponse *)client_call("complete", request))->result;
}

Hdfs__ExtendedBlock *write_file(char *path, uint64_t size_bytes)
{
    client_call("create", create_request(path));
    Hdfs__ExtendedBlock *last = NULL;
    for (; size_bytes; size_bytes -= last->num_bytes) {
        const Hdfs__LocatedBlock *located = add_block(path, last);
        last = located->b;
        last->num_bytes = RPC_MIN(size_bytes, PLAYED_BLOCK_BYTES);
        report_finished(holders_of(located), last);
    }
    assert_true(complete(path, last));
    return last;
}

void delete_file(char *path)
{
    Hdfs__DeleteRequest *request = NEW(delete_request);
    request->src = path;
    assert_true(((const Hdfs__DeleteResponse *)client_call("delete", request))->result);
}

const char *holders_of(const Hdfs__LocatedBlock *located)
{
    assert_int_equal(located->n_storage_ids, located->n_locs);
    const char *text = "";
    for (uint32_t letter = 'a'; letter <= 'z'; letter++)
        for (size_t i = 0; i < located->n_locs; i++)
            if (located->locs[i]->id->xfer_port == 1000U + letter)
                text = TEXT("%s%s", text, located->locs[i]->id->datanode_uuid);
    return text;
}

const char *layout_of(char *path)
{
    const Hdfs__GetBlockLocationsResponse *response =
        client_call("getBlockLocations", locations_request(path));
    const Hdfs__LocatedBlocks *file = response->locations;
    const char *text =
        TEXT("%" PRIu64 "%s", file->file_length, file->under_construction ? " open" : "");
    for (size_t i = 0; i < file->n_blocks; i++) {
        const Hdfs__LocatedBlock *block = file->blocks[i];
        text = TEXT("%s %s:%" PRIu64 "@%s%s", text,
                    name_of(block->b->block_id, block->b->generation_stamp), block->b->num_bytes,
                    holders_of(block), block->corrupt ? "!" : "");
    }
    return text;
}
