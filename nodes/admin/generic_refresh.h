/* GenericRefreshProtocol, behind `dfsadmin -refresh HOST:PORT IDENTIFIER ARG...`. A role serves it
 * with a refresh_registry as its context. */
#ifndef NODES_ADMIN_GENERIC_REFRESH_H
#define NODES_ADMIN_GENERIC_REFRESH_H

#include "rpc/server.h"

typedef struct refresh_result {
    int32_t status;      /* 0 for success */
    const char *message; /* may be in scratch memory, or NULL */
} refresh_result;

/* Several may share an identifier. */
typedef struct refresh_handler {
    const char *identifier;
    const char *name; /* which the command prints as the sender */
    refresh_result (*refresh)(void *context, const char *const *arguments, size_t count);
    void *context;
    struct refresh_handler *next;
} refresh_handler;

/* It starts with only `host` set, and holds no memory. */
typedef struct refresh_registry {
    rpc_host *host;
    refresh_handler *first;
} refresh_registry;

/* Borrows the handler for as long as the registry is served. */
void refresh_register(refresh_registry *registry, refresh_handler *handler);

extern const rpc_protocol generic_refresh_protocol;

#endif
