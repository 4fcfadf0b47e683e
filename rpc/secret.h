/* The core of Hadoop's SecretManager: a token's password is the HMAC-SHA1 of its identifier under
 * a master key, so a server that keeps the key need keep no passwords. */
#ifndef RPC_SECRET_H
#define RPC_SECRET_H

#include "rpc/auth.h"
#include "rpc/random.h"

enum {
    RPC_SECRET_KEY_BYTES = 8, /* Hadoop's */
    RPC_PASSWORD_BYTES = 20,
};

/* A plain value: copy it into durable state, or send it to a standby or a worker. */
typedef struct rpc_secret_key {
    uint8_t bytes[RPC_SECRET_KEY_BYTES];
} rpc_secret_key;

/* With a host's stream the key follows from the run's seed, so runs repeat and it is no secret
 * from whoever knows the seed. A server that guards something real fills a key by getrandom(2). */
rpc_secret_key rpc_secret_key_draw(rpc_random *random);

static inline rpc_bytes rpc_secret_key_bytes(const rpc_secret_key *key)
{
    return (rpc_bytes){key->bytes, sizeof key->bytes};
}

/* Sets the password of `secret` and leaves its users alone. `key` may have any length. */
void rpc_secret_sign(rpc_bytes key, rpc_bytes identifier, rpc_token_secret *secret);
/* Whether the token's password is the one that `key` gives. It takes the same time either way. */
bool rpc_secret_verify(rpc_bytes key, rpc_token token);

static inline rpc_bytes rpc_secret_password(const rpc_token_secret *secret)
{
    return (rpc_bytes){secret->password, secret->password_size};
}

#endif
