/* Shared by the parts of a DataNode. */
#ifndef NODES_HDFS_DATANODE_DATANODE_H
#define NODES_HDFS_DATANODE_DATANODE_H

#include "nodes/hadoop.h"
#include "nodes/hdfs/blocks/counted.h"
#include "nodes/hdfs/datanode/replica.h"
#include "nodes/hdfs/initial_image.h"
#include "nodes/hdfs/transfer/requests.h"
#include "nodes/hdfs/transfer/sender.h"
#include "proto/datanode.pb-c.h"

#define REPLICA_NOT_FOUND RPC_HADOOP "hdfs.server.datanode.ReplicaNotFoundException"
#define RECOVERY_IN_PROGRESS RPC_HADOOP "hdfs.protocol.RecoveryInProgressException"
#define BLOCK_STATUS(name) HDFS__RECEIVED_DELETED_BLOCK_INFO__BLOCK_STATUS__##name

typedef struct datanode datanode;

/* Anything under way that a shutdown must end. It is the first member of its owner. */
typedef struct datanode_job {
    datanode *datanode;
    void (*end)(void *owner); /* gives everything back, ending with datanode_job_free */
    uint32_t copy_count;      /* the replicas that it sends to other DataNodes */
    LIST_ENTRY(datanode_job) link;
} datanode_job;

/* The loop for one NameNode. */
typedef struct datanode_actor {
    datanode *datanode;
    rpc_proxy *proxy;
    struct datanode_lifeline *lifeline; /* NULL if the NameNode has no port for it */
    rpc_timer timer;
    rpc_map changes; /* to replicas, that this NameNode has not acknowledged */
    int64_t heartbeat_sent_ns;
    int64_t next_heartbeat_ns;
    int64_t next_report_ns;
    uint64_t reported_used_bytes;
    uint64_t report_lease_id; /* or 0 */
    uint64_t report_id;       /* of the full report under way */
    uint16_t report_part;     /* which of its calls */
    bool is_report_forced;    /* to be sent even without a lease */
    bool report_follows_registration;
    bool has_phase;
    bool is_for_active; /* of at most one actor */
    bool is_idle;       /* registered, and waiting only for the next heartbeat */
} datanode_actor;

/* What every DataNode of a cluster says alike. They share one copy. */
typedef struct datanode_pool {
    size_t registration_size;
    char texts[]; /* what follows the id in an encoded registration, and then the pool's id */
} datanode_pool;

typedef struct datanode_ipc {
    rpc_server *server;
    rpc_timer shutdown_timer;
} datanode_ipc;

struct datanode {
    node *self;
    rpc_client *client;
    rpc_listener *transfer_listener, *ipc_listener;
    datanode_ipc *ipc; /* NULL before its first connection */
    LIST_HEAD(, datanode_job) jobs;
    int64_t started_ns;
    char storage_uuid[INITIAL_STORAGE_UUID_BYTES];
    const datanode_pool *pool; /* NULL before the first handshake */

    int64_t active_txid;
    uint32_t actor_count;
    uint32_t id_size;
    datanode_actor actors[]; /* and then its encoded id */
};

/* datanode.c */
/* Zeroed memory of `size` that starts with a job. */
void *datanode_job_new(datanode *dn, size_t size, void (*end)(void *owner));
void datanode_job_free(datanode_job *job);
/* For reading, and for changing. Only a DataNode that has changed its store has one of its own. */
const replica_store *datanode_store(const datanode *dn);
replica_store *datanode_own_store(datanode *dn);
uint64_t datanode_capacity_bytes(const datanode *dn);
uint64_t datanode_free_bytes(const datanode *dn);
uint64_t datanode_counted_replicas(const datanode *dn);
bool datanode_serves_pool(const datanode *dn, const char *pool_id);
/* The replica of that pool and id, whatever its generation stamp; or NULL. */
replica *datanode_find(const datanode *dn, const Hdfs__ExtendedBlock *block);
/* blk_ID_STAMP, in scratch memory. */
char *datanode_block_name(const datanode *dn, const Hdfs__ExtendedBlock *block);
void datanode_stop_writer(replica *written);
/* Stops its writer first. Tells no NameNode. */
void datanode_delete(datanode *dn, replica *unwanted);

/* actor.c */
void actor_start(datanode_actor *self, datanode *dn, const node *namenode);
void actor_stop(datanode_actor *self);
/* The one whose NameNode it takes for the active; or NULL. */
datanode_actor *actor_for_active(datanode *dn);
void actor_force_report(datanode_actor *self);
/* Tells every NameNode at once. */
void datanode_announce(datanode *dn, const replica *changed,
                       Hdfs__ReceivedDeletedBlockInfo__BlockStatus status);

/* lifeline.c */
void lifeline_start(datanode_actor *actor, const node *namenode);
void lifeline_stop(datanode_actor *actor);

/* reports.c: the calls to a NameNode. `done` gets the actor. */
/* The start of its encoded registration, which is its own. It is in scratch memory. */
rpc_bytes report_encode_id(node *self, const char *uuid);
void report_join_cluster(datanode *dn, const Hdfs__NamespaceInfo *cluster);
void report_registration(datanode_actor *self, rpc_done *done);
/* A heartbeat or a lifeline, which carry the same. */
void report_status(datanode_actor *self, rpc_proxy *proxy, const char *method, rpc_done *done);
/* A full report takes one call, or if it is large one for each storage. */
size_t report_part_count(const datanode *dn);
/* What this call's counted replicas would add to it. */
size_t report_unsent_bytes(const datanode_actor *self);
void report_all_replicas(datanode_actor *self, rpc_done *done);
void report_changes(datanode_actor *self, rpc_done *done);
void report_note_change(datanode_actor *self, const replica *changed,
                        Hdfs__ReceivedDeletedBlockInfo__BlockStatus status);
/* Drops the changes that the last report_changes carried. */
void report_forget_sent(datanode_actor *self);

/* xceiver.c: serves the data transfer port. */
rpc_accept_callback xceiver_accept;

/* receiver.c: takes over the channel. */
void receiver_start(datanode *dn, channel *upstream, const Hdfs__OpWriteBlock *request);

/* write_stages.c: finds or makes the replica, as the stage says. If that is refused it returns
 * NULL and says why. */
replica *replica_for_write(datanode *dn, const Hdfs__OpWriteBlock *request, const char **refusal);
/* Whether the request comes from a DataNode that copies a replica, so packets get no acks. */
bool write_is_copy(const Hdfs__OpWriteBlock *request);

/* replica_sender.c */
typedef struct replica_sender {
    packet_sender packets;
    datanode *datanode;
    uint64_t block_id;
    rpc_buffer spare;
    bool is_done;
} replica_sender;

/* Widens the range to whole chunks. */
replica_sender replica_sender_for(datanode *dn, const replica *source, uint64_t offset,
                                  uint64_t size);
/* Sends a batch, and after the final one the last packet. False if the bytes are gone. */
bool replica_sender_continue(replica_sender *self, channel *to);

/* copier.c */
/* For TRANSFER_BLOCK; takes over the channel. */
void copier_start_for_client(datanode *dn, channel *client, const Hdfs__OpTransferBlock *request);
/* For a NameNode's command. */
void copier_start(datanode *dn, const Hdfs__Block *block, const Hdfs__DatanodeInfos *targets);

/* counted_copier.c: copies or deletes that many counted replicas. */
void counted_obey(datanode *dn, Hdfs__BlockCommand__Action action, uint64_t count);

/* block_checksum.c: sends nothing if the replica cannot answer. */
void block_checksum_send(datanode *dn, channel *client, const Hdfs__OpBlockChecksum *request);

/* admin.c */
rpc_handler datanode_get_info, datanode_get_volume_report, datanode_trigger_report,
    datanode_evict_writers, datanode_shut_down;

/* ipc.c */
rpc_accept_callback datanode_ipc_accept;

/* recovery.c: leads the recovery of a block. */
void recovery_start(datanode *dn, const Hdfs__RecoveringBlock *command);

static inline char *datanode_pool_id(const datanode *dn)
{
    return dn->pool ? (char *)dn->pool->texts + dn->pool->registration_size : NULL;
}

static inline rpc_host *datanode_host(const datanode *dn)
{
    return &dn->self->host;
}

#endif
