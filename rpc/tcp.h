/* The back end for real TCP and real time, on libuv. */
#ifndef RPC_TCP_H
#define RPC_TCP_H

#include "rpc/address.h"
#include "rpc/host.h"

typedef struct rpc_tcp rpc_tcp;

/* Takes over the loop's clock, and makes the process ignore SIGPIPE. It lives on the loop's heap.
 * NULL and a problem if the machine refuses. */
rpc_tcp *rpc_tcp_create(rpc_loop *loop, rpc_problem *problem);
/* Every host on it must have been swept. */
void rpc_tcp_destroy(rpc_tcp *tcp);

rpc_transport *rpc_tcp_transport(rpc_tcp *tcp);

/* For a program that has other handles to watch. Their callbacks should only start loop timers or
 * stop the loop. Each handle must be closed before `tcp` is destroyed. */
struct uv_loop_s *rpc_tcp_uv_loop(rpc_tcp *tcp);

/* Runs until the clock reaches `until_ns` or the loop is stopped. The clock stands still until
 * the first call. Timers round up to libuv's millisecond. */
void rpc_tcp_run(rpc_tcp *tcp, int64_t until_ns);

/* Holds a port, a free one if 0, until `tcp` is destroyed. It refuses connections whenever no
 * host listens on it, so a node can restart on the same address. */
bool rpc_tcp_reserve(rpc_tcp *tcp, rpc_address *address, rpc_problem *problem);

#endif
