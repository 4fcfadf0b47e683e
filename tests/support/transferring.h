/* Speaks data transfer from `client1` to the DataNodes of a stepped cluster, a frame at a time. */
#ifndef TESTS_SUPPORT_TRANSFERRING_H
#define TESTS_SUPPORT_TRANSFERRING_H

#include "nodes/hdfs/datanode/datanode.h"
#include "tests/support/stepping.h"

enum {
    BLOCK_ID = 77,
    CHUNK_BYTES = 512,
};

/* A connection, and what it has heard. */
typedef struct talk {
    channel *channel;
    const char *failure; /* the class of what ended it, or NULL */
    Hdfs__BlockOpResponse *answer;
    char acks[200]; /* as "SEQNO:STATUS,STATUS " for each */
    rpc_buffer data, sums;
    bool got_last;
} talk;

/* Starts nn1, nn2, dn1 to dn3 and client1. The NameNodes are then killed, so that the DataNodes
 * get no orders. */
void transferring_start(const char *settings);
/* A cmocka teardown, which also closes every talk. */
int transferring_stop(void **state);
#define TRANSFER_TEST(test) cmocka_unit_test_teardown(test, transferring_stop)

/* All that these return is lent until the stop. `nodes` is digits: "21" is dn2, then dn1. */
Hdfs__DatanodeInfo **datanode_infos(const char *nodes);
Hdfs__ExtendedBlock *test_block(uint64_t stamp, uint64_t size_bytes);
/* The bytes that the test block has from there. */
const uint8_t *test_bytes(size_t offset);
/* NULL if that DataNode has none. */
replica *test_replica(int number);

/* These wait for the answer, if one comes. */
talk *talk_open(int number, transfer_op op, const void *request);
talk *talk_write(const char *nodes, Hdfs__OpWriteBlock__BlockConstructionStage stage,
                 uint64_t stamp, uint64_t new_stamp, uint64_t size_bytes);
Hdfs__OpReadBlock read_request(uint64_t stamp, uint64_t offset, uint64_t size);
void talk_send(talk *self, int64_t seqno, size_t offset, size_t size, bool is_last);
void talk_close(talk *self);

/* Writes the test block with stamp 1, and leaves it open unless `finalizes`. */
talk *write_test_block(const char *nodes, size_t size, bool finalizes);
/* That the replica reads back as the first `size` test bytes. */
void assert_replica_reads(int number, uint64_t stamp, size_t size);

#endif
