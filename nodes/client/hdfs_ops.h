/* What the HDFS ops share. Text is returned in scratch memory. */
#ifndef NODES_CLIENT_HDFS_OPS_H
#define NODES_CLIENT_HDFS_OPS_H

#include "nodes/client/caller.h"
#include "proto/hdfs_client.pb-c.h"

/* Under a caller's home, the file that `read` reads. */
#define OWN_DATA_FILE "/data"

/* What Hadoop's shell turns a false into. */
extern const rpc_exception hdfs_returned_false;

/* The caller owns it. `user` is lent for the run. */
rpc_proxy *hdfs_create_proxy(node *self, rpc_client *client, const char *user);
rpc_proxy *hdfs_proxy(caller *self);
/* Calls the NameNode as part of the op under way. */
void hdfs_call(caller *self, const char *method, const void *request, rpc_done *done,
               void *context);
char *hdfs_client_name(const caller *self);

/* The step's `path`, or else one under the caller's home. */
char *hdfs_path_or_own(const caller *self, const char *name);
char *hdfs_path_or_numbered(const caller *self, const char *kind, uint64_t number);

/* Sends `create`, with the replication and block size that the client is set up for. */
void hdfs_create(caller *self, char *path, uint32_t flags, rpc_done *done, void *context);

#endif
