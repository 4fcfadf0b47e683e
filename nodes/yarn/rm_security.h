/* The ResourceManager's delegation tokens (rm_delegation.c), and what rmadmin asks of it
 * (rm_admin.c). */
#ifndef NODES_YARN_RM_SECURITY_H
#define NODES_YARN_RM_SECURITY_H

#include "nodes/security/delegation.h"

struct resourcemanager;

typedef struct rm_delegation {
    delegation_tokens tokens;
    STAILQ_HEAD(, held_call) held; /* until their writes to the store are done, in that order */
} rm_delegation;

/* Their context is the resourcemanager. */
extern const rpc_protocol rm_admin_protocol;
rpc_handler rm_get_token, rm_renew_token, rm_cancel_token;

void rm_accept_delegation_tokens(struct resourcemanager *rm);
/* At the end of a term, once the clients' connections are closed. */
void rm_forget_delegation_tokens(struct resourcemanager *rm);

#endif
