/* The one header that a program with nodes of its own includes; docs/library.md is its manual.
 *
 * Who owns each pointer, unless the function's own header says otherwise:
 *   The program       The catalog and all that it points to. rpcsim borrows them until rpcsim_main
 *                     returns, and never changes them.
 *   The run           Each node, group and layout, and parameters' text. They are lent to roles and
 *                     invariants until the run ends.
 *   An incarnation    What a role makes on its host: memory from `host.heap`, timers, streams,
 *                     listeners, servers, clients and proxies. A crash frees them with no callback.
 *                     At a clean end `stop` must free them, or the check `clean shutdown` fails.
 *   The node's disk   Memory from `disk`, reached through `durable`. It outlives crashes, so it
 *                     must not point into `host.heap`. The run frees it.
 *   A callback        Requests, responses, exceptions, a stream's bytes and scratch memory are lent
 *                     until the callback returns. Copy what you keep.
 *   The caller        Messages and bytes that are sent. They are copied at once. */
#ifndef CLI_RPCSIM_H
#define CLI_RPCSIM_H

#include "nodes/catalog.h"
#include "nodes/client/caller.h"
#include "nodes/invariant.h"
#include "nodes/liveness.h"
#include "nodes/node.h"
#include "rpc/message.h"
#include "rpc/retry_cache.h"
#include "rpc/stream.h"

/* Runs the rpcsim command that `argv` names, and returns the exit status. `additions`, which may be
 * NULL, lists what the program adds to the built-in catalog. */
int rpcsim_main(int argc, char **argv, const node_catalog *additions);

#endif
