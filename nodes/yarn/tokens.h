/* YARN's tokens: AMRM tokens let a master call the ResourceManager, NM tokens let it call one
 * NodeManager, and a container token lets it start one container there. */
#ifndef NODES_YARN_TOKENS_H
#define NODES_YARN_TOKENS_H

#include "nodes/yarn/containers.h"
#include "proto/resource_tracker.pb-c.h"
#include "rpc/secret.h"

#define AMRM_TOKEN_KIND "YARN_AM_RM_TOKEN"
#define NM_TOKEN_KIND "NMToken"
#define CONTAINER_TOKEN_KIND "ContainerToken"

typedef Hdfs__Token yarn_token;

typedef struct yarn_key {
    int32_t id;
    rpc_secret_key secret;
} yarn_key;

/* What a ResourceManager shares with its nodes for as long as it is active. */
typedef struct node_keys {
    yarn_key container, nm;
} node_keys;

/* Borrows from `token`. */
static inline rpc_token yarn_token_parts(const yarn_token *token)
{
    return (rpc_token){rpc_binary_bytes(token->identifier), rpc_binary_bytes(token->password)};
}

yarn_key yarn_key_draw(node *self);
/* The message borrows from `key`. */
Yarn__MasterKey yarn_key_message(const yarn_key *key);
/* A key that is not of Hadoop's default length verifies no token. */
yarn_key yarn_key_of(const Yarn__MasterKey *message);

/* These give scratch memory, and borrow their strings. `identifier` is a message. */
yarn_token *yarn_token_sign(rpc_host *host, const yarn_key *key, const void *identifier,
                            const char *kind, const char *service);
/* Hadoop's Credentials, as a launch context carries them. */
ProtobufCBinaryData yarn_credentials_write(rpc_host *host, const yarn_token *token);
/* Borrows from `credentials`. The identifier is empty if no token is of that kind. */
rpc_token yarn_credentials_find(rpc_host *host, rpc_bytes credentials, const char *kind);

/* For a `find_token` hook. The user of both kinds of token is the attempt. */
bool yarn_token_accept(rpc_host *host, const yarn_key *key, rpc_bytes identifier,
                       container_key attempt, rpc_token_secret *secret);
/* The attempt whose token the caller logged in with. `type` is that of its identifier. */
container_key yarn_calling_attempt(rpc_host *host, const rpc_incoming *call,
                                   const ProtobufCMessageDescriptor *type);

#endif
