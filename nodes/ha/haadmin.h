/* The administrator: a node that makes transitions over the network, as `hdfs haadmin` does. */
#ifndef NODES_HA_HAADMIN_H
#define NODES_HA_HAADMIN_H

#include "nodes/ha/ha_target.h"

/* `admin` must be running. `done` runs later, whatever came of it; a failure becomes a note. */

/* Forced, if the group elects its active; the election may then undo it, as in Hadoop. */
void haadmin_transition(node *admin, node *master, Ha__HAServiceState to, rpc_callback *done,
                        void *context);

/* Makes `to` the active of its group. Where the group elects, the others cede until it has won;
 * elsewhere the old active is fenced first. */
void haadmin_failover(node *admin, node *to, rpc_callback *done, void *context);

/* Why a command has failed since this was last asked, in scratch memory; or NULL. */
const char *haadmin_take_failure(node *admin);

#endif
