/* dfsadmin -refreshCallQueue. */
#include "nodes/client/admin_ops.h"
#include "nodes/client/ops.h"
#include "nodes/hadoop.h"

static void refresh_call_queue(caller *self, const workload_step *step)
{
    admin_call_each(self, &namenode_role, NAMENODE_CLIENT_PORT, &refresh_call_queue_protocol,
                    step->op->name);
}

const workload_op op_refresh_call_queue = {
    .name = "refreshCallQueue", .server = &namenode_role, .start = refresh_call_queue};
