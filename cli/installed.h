/* Files that are installed with the program. They are found from its own path, so that an installed
 * tree can be moved. */
#ifndef CLI_INSTALLED_H
#define CLI_INSTALLED_H

#include "rpc/heap.h"

/* The folder of the shipped scenarios, on `heap`; NULL if the program has none beside it. */
const char *installed_scenarios(rpc_heap *heap);

/* Points Cyrus SASL and OpenSSL at the tarball's plug-ins, if there are any, by variables in the
 * environment. Those that the user has set stay. */
void installed_use_plugins(void);
/* Takes those variables out again, for a process that is about to become another program. */
void installed_hide_plugins(void);

#endif
