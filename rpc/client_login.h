/* A client connection's credentials, and its side of SASL negotiation. */
#ifndef RPC_CLIENT_LOGIN_H
#define RPC_CLIENT_LOGIN_H

#include "rpc/sasl_channel.h"

typedef struct client_login {
    rpc_credentials credentials; /* a deep copy, in `texts` */
    rpc_sasl_channel channel;
    rpc_auth_method method;
    bool is_complete; /* the mechanism is content with the server */
    uint8_t texts[];
} client_login;

/* Orders credentials by their contents. Either may be NULL. */
int rpc_credentials_compare(const rpc_credentials *a, const rpc_credentials *b);
bool rpc_credentials_need_sasl(const rpc_credentials *credentials);

client_login *rpc_client_login_create(rpc_host *host, const rpc_credentials *credentials);
void rpc_client_login_destroy(client_login *self);

/* Follows the preamble. */
void rpc_client_login_begin(client_login *self, rpc_stream *stream);
/* Takes the server's next frame, and answers it. `*error` is in scratch memory. */
rpc_sasl_status rpc_client_login_read(client_login *self, rpc_stream *stream, rpc_bytes frame,
                                      rpc_exception *error);
/* Ends the login. The result, in scratch memory, is what the connection's context says. */
Ipc__UserInformation rpc_client_login_finish(client_login *self, const char *user);

#endif
