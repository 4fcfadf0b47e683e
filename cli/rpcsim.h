/* The one header that a program with nodes of its own includes. */
#ifndef CLI_RPCSIM_H
#define CLI_RPCSIM_H

#include "nodes/catalog.h"
#include "nodes/node.h"

/* Runs the rpcsim command that `argv` names, and returns the exit status. `additions` is borrowed
 * until then, and may be NULL. */
int rpcsim_main(int argc, char **argv, const node_catalog *additions);

#endif
