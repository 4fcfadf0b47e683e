/* Hadoop's RetryCache: makes a method run at most once for each (client id, call id). A success
 * is replayed, a failure runs again, and a duplicate of a running call waits, holding a handler. */
#ifndef RPC_RETRY_CACHE_H
#define RPC_RETRY_CACHE_H

#include "rpc/server.h"

typedef struct rpc_retry_cache rpc_retry_cache;

rpc_retry_cache *rpc_retry_cache_create(rpc_host *host, int64_t expiry_ns);
/* Only after the servers whose calls used it. NULL is allowed. */
void rpc_retry_cache_destroy(rpc_retry_cache *cache);

/* True if the handler should carry the call out; its answer is then remembered when it leaves.
 * On false the handler just returns. A NULL cache admits everything. */
bool rpc_retry_cache_admit(rpc_retry_cache *cache, rpc_incoming *call);
/* Treats an admitted call as a failure whatever its answer, as for a rename that gives false. */
void rpc_retry_cache_skip(rpc_incoming *call);

/* Remembers a call that succeeded elsewhere, as a standby learns from the journal. */
void rpc_retry_cache_put(rpc_retry_cache *cache, const rpc_call_identity *identity,
                         const void *response);

#endif
