/* The NameNode's delegation tokens (tokens.c), its refresh protocols (refresh.c)
 * and its list of span receivers (tracing.c). */
#ifndef NODES_HDFS_NAMENODE_SECURITY_H
#define NODES_HDFS_NAMENODE_SECURITY_H

#include "nodes/admin/generic_refresh.h"
#include "nodes/security/delegation.h"

struct namenode;

/* The method of the edit that holds a token's record. */
#define TOKEN_EDIT "delegationToken"
#define HDFS_TOKEN_KIND "HDFS_DELEGATION_TOKEN"

typedef struct span_receivers {
    rpc_map by_id;
    int64_t last_id;
} span_receivers;

/* Their context is the namenode. */
extern const rpc_protocol refresh_policy_protocol, refresh_user_mappings_protocol;
extern const rpc_protocol get_user_mappings_protocol, trace_admin_protocol;
rpc_handler namenode_get_token, namenode_renew_token, namenode_cancel_token;

void namenode_accept_tokens(struct namenode *nn);
/* A checkpoint begins with the tokens. Loading takes them off `image`, or gives false. */
void namenode_save_tokens(const struct namenode *nn, rpc_buffer *image, rpc_heap *heap);
bool namenode_load_tokens(struct namenode *nn, rpc_bytes *image);

#endif
