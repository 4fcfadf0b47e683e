/* One copy of bytes that many hold, such as the settings of 100,000 connections. */
#ifndef RPC_SHARED_H
#define RPC_SHARED_H

#include "rpc/loop.h"

/* The copy lasts until each holder has given it back, or at most as long as the loop. */
RPC_ALLOCATES const void *rpc_share(rpc_loop *loop, const void *bytes, size_t size);
/* NULL is allowed. */
void rpc_unshare(rpc_loop *loop, const void *shared);

#endif
