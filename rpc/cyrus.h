/* Cyrus SASL's mechanisms, driven through its plug-in interface. Its connection layer is left out,
 * because that resolves the machine's name and finds passwords only in system databases. */
#ifndef RPC_CYRUS_H
#define RPC_CYRUS_H

#include <sasl/sasl.h>
#include <sasl/saslplug.h>

#include "rpc/auth.h"

typedef struct rpc_mechanism {
    const sasl_client_plug_t *client;
    const sasl_server_plug_t *server;
    const sasl_utils_t *utils; /* to be copied, and given a `conn` and the functions that take it */
} rpc_mechanism;

/* The first use in a process loads the plug-ins. NULL if this one is not installed. */
const rpc_mechanism *rpc_mechanism_for(rpc_auth_method method);
/* "", "DIGEST-MD5" or "GSSAPI". */
const char *rpc_mechanism_name(rpc_auth_method method);

#endif
