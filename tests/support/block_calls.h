/* HDFS's calls about data, for a stepped cluster whose NameNodes are `nn` and whose client is the
 * superuser. The test plays DataNodes, each named by one letter. What these functions return is
 * lent until the stop. */
#ifndef TESTS_SUPPORT_BLOCK_CALLS_H
#define TESTS_SUPPORT_BLOCK_CALLS_H

#include "proto/datanode.pb-c.h"
#include "proto/hdfs_client.pb-c.h"
#include "tests/support/stepping.h"

enum {
    PLAYED_BLOCK_BYTES = 1000
};

/* Starts NameNodes with manual failover and the settings in `keys`, and enrols `datanodes`. */
void blocks_start(int namenodes, const char *keys, const char *datanodes);
int blocks_stop(void **state);
#define BLOCKS_TEST(test) cmocka_unit_test_teardown(test, blocks_stop)

/* Calls go to this NameNode from now on; at first it is nn1. */
void talk_to(const char *namenode);
void fail_over_to(const char *namenode);
const void *client_call(const char *method, const void *request);
const char *client_refusal(const char *method, const void *request);
const void *datanode_call(const char *method, const void *request);
const char *datanode_refusal(const char *method, const void *request);

/* The DataNodes' side. */
Hdfs__DatanodeRegistration *registration_of(char datanode);
void enrol(const char *datanodes);
/* Gives the command that came back, or NULL. */
const Hdfs__DatanodeCommand *heartbeat_with(char datanode, uint64_t remaining_bytes);
const Hdfs__DatanodeCommand *heartbeat(char datanode);
/* What a heartbeat is told to delete, as ids from 1 with generation stamps: "1_1001 2_1002". */
const char *deletions(char datanode);
void report_finished(const char *datanodes, const Hdfs__ExtendedBlock *block);
/* The answer to a recovery command, in which `datanodes` agree on `size_bytes`. */
Hdfs__CommitBlockSynchronizationRequest *
recovery_result(const Hdfs__RecoveringBlock *asked, uint64_t size_bytes, const char *datanodes);

/* The requests of the client "w". Files have 2 replicas. */
Hdfs__CreateRequest *create_request(char *path);
Hdfs__AddBlockRequest *add_block_request(char *path, Hdfs__ExtendedBlock *previous);
Hdfs__AppendRequest *append_request(char *path, char *client);
Hdfs__GetBlockLocationsRequest *locations_request(char *path);
Hdfs__LocatedBlock *add_block(char *path, Hdfs__ExtendedBlock *previous);
bool complete(char *path, Hdfs__ExtendedBlock *last);
/* Creates, fills and closes a file. Gives its last block. */
Hdfs__ExtendedBlock *write_file(char *path, uint64_t size_bytes);
void delete_file(char *path);

/* The letters of its DataNodes, sorted. */
const char *holders_of(const Hdfs__LocatedBlock *located);
/* Its length, "open" if it is, and each block as id_stamp:size@holders. */
const char *layout_of(char *path);

#endif
