#include "rpc/secret.h"

#include <nettle/hmac.h>
#include <nettle/memops.h>

rpc_secret_key rpc_secret_key_draw(rpc_random *random)
{
    rpc_secret_key key;
    uint64_t bits = rpc_random_next(random);
    for (size_t i = 0; i < sizeof key.bytes; i++)
        key.bytes[i] = (uint8_t)(bits >> (8 * i));
    return key;
}

void rpc_secret_sign(rpc_bytes key, rpc_bytes identifier, rpc_token_secret *secret)
{
    struct hmac_sha1_ctx hmac;
    hmac_sha1_set_key(&hmac, key.size, key.bytes);
    hmac_sha1_update(&hmac, identifier.size, identifier.bytes);
    hmac_sha1_digest(&hmac, RPC_PASSWORD_BYTES, secret->password);
    secret->password_size = RPC_PASSWORD_BYTES;
}

bool rpc_secret_verify(rpc_bytes key, rpc_token token)
{
    rpc_token_secret right;
    rpc_secret_sign(key, token.identifier, &right);
    return token.password.size == right.password_size &&
           memeql_sec(token.password.bytes, right.password, right.password_size);
}
