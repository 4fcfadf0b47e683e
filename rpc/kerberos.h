/* Kerberos credentials and names, through GSSAPI. Texts come back in `arena`. */
#ifndef RPC_KERBEROS_H
#define RPC_KERBEROS_H

#include <gssapi/gssapi.h>

#include "rpc/arena.h"

/* `usage` is GSS_C_INITIATE or GSS_C_ACCEPT. A client without a keytab uses the ticket cache, and
 * without a principal takes the cache's. NULL, and `*why`, if there are no credentials. */
gss_cred_id_t rpc_kerberos_acquire(rpc_arena *arena, gss_cred_usage_t usage, const char *principal,
                                   const char *keytab, const char **why);
/* NULL is allowed. */
void rpc_kerberos_release(gss_cred_id_t credentials);

/* Whole principals; NULL if there is none. */
const char *rpc_kerberos_owner(rpc_arena *arena, gss_cred_id_t credentials);
/* Puts back the default realm, which Cyrus takes off a name. `name` may be NULL. */
const char *rpc_kerberos_whole_name(rpc_arena *arena, const char *name);

#endif
