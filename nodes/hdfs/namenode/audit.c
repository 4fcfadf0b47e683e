/* The caller contexts that Hadoop's NameNode writes to its audit log. */
#include "nodes/hdfs/namenode/namenode.h"

void namenode_log_caller_context(const namenode *nn, const rpc_incoming *call)
{
    node *self = nn->self;
    const rpc_caller_context *label = rpc_incoming_caller_context(call);
    if (!label || !node_conf(self, CONF_CALLER_CONTEXT_ENABLED))
        return;
    rpc_log(&self->host, RPC_LOG_INFO, "ugi=%s cmd=%s callerContext=%s", rpc_incoming_user(call),
            rpc_incoming_method(call)->name,
            rpc_caller_context_show(rpc_scratch(&self->host), label,
                                    (size_t)node_conf(self, CONF_CALLER_CONTEXT_MAX_BYTES),
                                    (size_t)node_conf(self, CONF_CALLER_SIGNATURE_MAX_BYTES)));
}
