/* Hadoop's KerberosName: from a principal to a user, by hadoop.security.auth_to_local. */
#ifndef NODES_SECURITY_SHORT_NAME_H
#define NODES_SECURITY_SHORT_NAME_H

#include "rpc/arena.h"

/* In `arena`, or NULL if no rule gives a name without / and @. The rule DEFAULT holds for
 * `default_realm`, or for any realm if that is NULL. Patterns are POSIX extended expressions, with
 * Java's \d and \Q...\E. */
const char *short_name_of(rpc_arena *arena, const char *rules, const char *default_realm,
                          const char *principal);
/* The first rule that cannot be read, in `arena`; or NULL. */
const char *short_name_bad_rule(rpc_arena *arena, const char *rules);

#endif
