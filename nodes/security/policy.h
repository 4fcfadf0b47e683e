/* Hadoop's ProxyUsers and ServiceAuthorizationManager. Each gives NULL to let the caller in, or
 * else Hadoop's reason, in scratch memory. */
#ifndef NODES_SECURITY_POLICY_H
#define NODES_SECURITY_POLICY_H

#include "nodes/security/guard.h"

const char *why_not_impersonate(node *self, const rpc_caller *who);
const char *why_not_call(node *self, const rpc_caller *who, const char *protocol);

/* For the NAME of `security.NAME.acl` in any letter case, its own spelling; NULL if no protocol
 * that is served goes by it. */
const char *service_key_named(const char *name);

#endif
