#include "nodes/yarn/tokens.h"

#include "nodes/security/login.h"
#include "rpc/writable.h"

/* With the version of the Writable layout. */
static const uint8_t credentials_magic[] = {'H', 'D', 'T', 'S', 0};

yarn_key yarn_key_draw(node *self)
{
    rpc_random *random = &self->host.random;
    int32_t id = (int32_t)(rpc_random_next(random) & INT32_MAX);
    return (yarn_key){id, login_draw_key(self, random)};
}

Yarn__MasterKey yarn_key_message(const yarn_key *key)
{
    Yarn__MasterKey message = YARN__MASTER_KEY__INIT;
    ProtobufCBinaryData bytes = {sizeof key->secret.bytes, (uint8_t *)key->secret.bytes};
    YARN_SET(&message, key_id, key->id);
    YARN_SET(&message, bytes, bytes);
    return message;
}

yarn_key yarn_key_of(const Yarn__MasterKey *message)
{
    yarn_key key = {.id = message->key_id};
    if (message->bytes.len)
        memcpy(key.secret.bytes, message->bytes.data,
               RPC_MIN(message->bytes.len, sizeof key.secret.bytes));
    return key;
}

yarn_token *yarn_token_sign(rpc_host *host, const yarn_key *key, const void *identifier,
                            const char *kind, const char *service)
{
    rpc_arena *scratch = rpc_scratch(host);
    yarn_token *token = rpc_message_new(scratch, &hdfs__token__descriptor);
    token->identifier.data =
        rpc_arena_alloc(scratch, protobuf_c_message_get_packed_size(identifier));
    token->identifier.len = protobuf_c_message_pack(identifier, token->identifier.data);
    rpc_token_secret *secret = rpc_arena_alloc(scratch, sizeof *secret);
    rpc_secret_sign(rpc_secret_key_bytes(&key->secret), rpc_binary_bytes(token->identifier),
                    secret);
    token->password = (ProtobufCBinaryData){secret->password_size, secret->password};
    token->kind = (char *)kind;
    token->service = (char *)service;
    return token;
}

static void write_sized(rpc_data_out *out, ProtobufCBinaryData bytes)
{
    rpc_write_vlong(out, (int64_t)bytes.len);
    rpc_write_bytes(out, bytes.data, bytes.len);
}

/* One token, under its service as its alias, and no secret keys. */
static void write_credentials(rpc_data_out *out, const yarn_token *token)
{
    rpc_write_bytes(out, credentials_magic, sizeof credentials_magic);
    rpc_write_vlong(out, 1);
    rpc_write_text(out, token->service);
    write_sized(out, token->identifier);
    write_sized(out, token->password);
    rpc_write_text(out, token->kind);
    rpc_write_text(out, token->service);
    rpc_write_vlong(out, 0);
}

ProtobufCBinaryData yarn_credentials_write(rpc_host *host, const yarn_token *token)
{
    rpc_data_out out = {0};
    write_credentials(&out, token);
    out = (rpc_data_out){.room = rpc_arena_alloc(rpc_scratch(host), out.size)};
    write_credentials(&out, token);
    return (ProtobufCBinaryData){out.size, out.room};
}

static rpc_bytes read_sized(rpc_data_in *in)
{
    return rpc_read_bytes(in, (size_t)rpc_read_vlong(in));
}

rpc_token yarn_credentials_find(rpc_host *host, rpc_bytes credentials, const char *kind)
{
    rpc_data_in in = rpc_data_in_of(rpc_scratch(host), credentials, NULL);
    rpc_bytes magic = rpc_read_bytes(&in, sizeof credentials_magic);
    if (in.error || memcmp(magic.bytes, credentials_magic, magic.size) != 0)
        return (rpc_token){0};
    for (int64_t left = rpc_read_vlong(&in); left > 0 && !in.error; left--) {
        rpc_read_text(&in);
        rpc_token token = {.identifier = read_sized(&in)};
        token.password = read_sized(&in);
        if (strcmp(rpc_read_text(&in), kind) == 0)
            return token;
        rpc_read_text(&in);
    }
    return (rpc_token){0};
}

bool yarn_token_accept(rpc_host *host, const yarn_key *key, rpc_bytes identifier,
                       container_key attempt, rpc_token_secret *secret)
{
    rpc_secret_sign(rpc_secret_key_bytes(&key->secret), identifier, secret);
    secret->user = attempt_name(host, attempt);
    return true;
}

container_key yarn_calling_attempt(rpc_host *host, const rpc_incoming *call,
                                   const ProtobufCMessageDescriptor *type)
{
    const void *identifier =
        rpc_message_decode(rpc_scratch(host), type, rpc_incoming_caller(call).token_identifier);
    if (!identifier)
        return (container_key){0};
    return attempt_key_of(type == &yarn__nmtoken_identifier__descriptor
                              ? ((const Yarn__NMTokenIdentifier *)identifier)->attempt_id
                              : ((const Yarn__AMRMTokenIdentifier *)identifier)->attempt_id);
}
