/* Leave to send a full block report, which only a few DataNodes have at a time. After
 * BlockReportLeaseManager. */
#ifndef NODES_HDFS_BLOCKS_REPORT_LEASES_H
#define NODES_HDFS_BLOCKS_REPORT_LEASES_H

#include "nodes/hdfs/blocks/roster.h"

/* Zeroed, but for `namenode`, it has none. */
typedef struct report_leases {
    node *namenode;
    rpc_map held; /* by DataNode, oldest first */
    uint64_t last_id;
} report_leases;

void report_leases_stop(report_leases *self);

/* Gives a new lease's id in place of any that the DataNode has, or 0 if all are taken. */
uint64_t report_leases_request(report_leases *self, const known_datanode *datanode);
/* As in Hadoop, a report with the id 0 needs no lease. */
bool report_leases_allow(report_leases *self, const known_datanode *datanode, uint64_t id);
void report_leases_end(report_leases *self, const known_datanode *datanode);

#endif
