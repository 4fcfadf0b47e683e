/* Logins with tokens, between this library's client and server. */
#include "rpc/sasl_channel.h"
#include "rpc/secret.h"
#include "tests/support/rpc_rig.h"

#define TEXT(text) ((rpc_bytes){(const uint8_t *)(text), strlen(text)})
#define KEY TEXT("master key")

static const rpc_protection levels[] = {RPC_PROTECT_AUTHENTICATION, RPC_PROTECT_INTEGRITY,
                                        RPC_PROTECT_PRIVACY};

typedef struct secured {
    rpc_rig *rig;
    rig_service *service;
    rpc_security security;
    rpc_credentials credentials;
    rpc_token_secret secret;
    const char *token_refusal; /* a class */
    const char *barred_user;
} secured;

/* A token's identifier is its owner's name. */
static bool find_token(void *context, rpc_bytes identifier, rpc_token_secret *secret,
                       rpc_exception *refusal)
{
    secured *self = context;
    refusal->class_name = self->token_refusal;
    rpc_secret_sign(KEY, identifier, secret);
    secret->user = rpc_arena_format(rpc_scratch(&self->rig->bed.server), "%.*s",
                                    (int)identifier.size, identifier.bytes);
    secret->real_user = "oozie";
    return !self->token_refusal;
}

static bool authorize(void *context, const rpc_caller *caller, const char *protocol,
                      rpc_exception *refusal)
{
    secured *self = context;
    assert_string_equal(protocol, rig_protocol.name);
    assert_int_not_equal(caller->peer.ip, 0);
    return !self->barred_user || strcmp(caller->user, self->barred_user) != 0;
}

static void give_token(secured *self, const char *owner)
{
    rpc_secret_sign(KEY, TEXT(owner), &self->secret);
    self->credentials.token = (rpc_token){TEXT(owner), rpc_secret_password(&self->secret)};
}

static rpc_rig *open_secured(secured *self, unsigned protections)
{
    *self = (secured){.rig = rig_open(),
                      .security = {.methods = RPC_AUTH_TOKEN,
                                   .protections = protections,
                                   .context = self,
                                   .find_token = find_token,
                                   .authorize = authorize},
                      .credentials = {.protections = protections}};
    give_token(self, "alice/host@REALM");
    self->rig->server_options.security = &self->security;
    self->rig->options.connection.credentials = &self->credentials;
    self->service = rig_serve(self->rig);
    return self->rig;
}

static void assert_refused(secured *self, const char *class_name, bool remote)
{
    size_t runs = rig_run_count(self->service);
    rig_outcome *outcome = rig_call(self->rig, RIG_STATUS);
    assert_outcome(self->rig, outcome, class_name);
    assert_int_equal(outcome->remote, remote);
    assert_int_equal(rig_run_count(self->service), runs);
}

/* Leaves the call unanswered, so that the result stays valid. */
static rpc_caller next_caller(secured *self)
{
    size_t runs = rig_run_count(self->service);
    self->service->manner = RIG_DEFERS;
    rig_call(self->rig, RIG_STATUS);
    AWAIT(&self->rig->bed, rig_run_count(self->service) > runs);
    return rpc_incoming_caller(rig_run_at(self->service, runs).call);
}

static void passwords_are_hmac_sha1(void **state)
{
    /* RFC 2202's second case. */
    rpc_token_secret secret;
    rpc_bytes identifier = TEXT("what do ya want for nothing?");
    rpc_secret_sign(TEXT("Jefe"), identifier, &secret);
    assert_memory_equal(
        secret.password,
        "\xef\xfc\xdf\x6a\xe5\xeb\x2f\xa2\xd2\x74\x16\xd5\xf1\x84\xdf\x9c\x25\x9a\x7c\x79", 20);
    rpc_token token = {identifier, rpc_secret_password(&secret)};
    assert_true(rpc_secret_verify(TEXT("Jefe"), token));
    assert_false(rpc_secret_verify(TEXT("jefe"), token));
    token.password.size--;
    assert_false(rpc_secret_verify(TEXT("Jefe"), token));
}

static void a_token_names_the_caller_at_each_level(void **state)
{
    for (size_t i = 0; i < RPC_COUNT(levels); i++) {
        secured self;
        rpc_rig *rig = open_secured(&self, levels[i]);
        assert_outcome(rig, rig_call(rig, RIG_STATUS), "");
        rpc_caller caller = next_caller(&self);
        assert_string_equal(caller.user, "alice");
        assert_string_equal(caller.real_user, "oozie");
        assert_int_equal(caller.method, RPC_AUTH_TOKEN);
        assert_int_equal(caller.protection, levels[i]);
        assert_int_equal(caller.token_identifier.size, 16);
        assert_memory_equal(caller.token_identifier.bytes, "alice/host@REALM", 16);

        give_token(&self, "bob");
        assert_string_equal(next_caller(&self).user, "bob");
        rig_close(rig);
    }
}

static void refusals_run_no_handler(void **state)
{
    secured self;
    open_secured(&self, RPC_PROTECT_PRIVACY);
    self.secret.password[0] ^= 1;
    assert_refused(&self, RPC_SASL_EXCEPTION, true);
    self.secret.password[0] ^= 1;
    self.token_refusal = RPC_INVALID_TOKEN_EXCEPTION;
    assert_refused(&self, RPC_INVALID_TOKEN_EXCEPTION, true);
    self.token_refusal = RPC_STANDBY_EXCEPTION;
    assert_refused(&self, RPC_STANDBY_EXCEPTION, true);
    self.token_refusal = NULL;
    self.barred_user = "alice";
    assert_refused(&self, RPC_AUTHORIZATION_EXCEPTION, true);
    self.credentials = (rpc_credentials){0};
    assert_refused(&self, RPC_ACCESS_CONTROL_EXCEPTION, true);
    self.credentials.secure = true;
    assert_refused(&self, RPC_ACCESS_CONTROL_EXCEPTION, false);
    rig_close(self.rig);
}

static void the_strongest_common_protection_is_taken(void **state)
{
    for (unsigned served = 1; served < 8; served++) {
        for (unsigned wanted = 1; wanted < 8; wanted++) {
            secured self;
            open_secured(&self, served);
            self.credentials.protections = wanted;
            unsigned common = served & wanted;
            if (common)
                assert_int_equal(next_caller(&self).protection, common & 4   ? 4
                                                                : common & 2 ? 2
                                                                             : 1);
            else
                assert_outcome(self.rig, rig_call(self.rig, RIG_STATUS), RPC_SASL_EXCEPTION);
            rig_close(self.rig);
        }
    }
}

static void a_secure_client_falls_back_only_if_allowed(void **state)
{
    const unsigned methods[] = {RPC_AUTH_SIMPLE, RPC_AUTH_SIMPLE | RPC_AUTH_TOKEN};
    for (size_t i = 0; i < RPC_COUNT(methods); i++) {
        secured self;
        open_secured(&self, 0);
        self.security.methods = methods[i];
        self.credentials = (rpc_credentials){.secure = true, .real_user = "hue"};
        assert_refused(&self, RPC_ACCESS_CONTROL_EXCEPTION, false);
        self.credentials.allow_simple_fallback = true;
        rpc_caller caller = next_caller(&self);
        assert_int_equal(caller.method, RPC_AUTH_SIMPLE);
        assert_string_equal(caller.user, self.rig->options.connection.user);
        assert_string_equal(caller.real_user, "hue");
        rig_close(self.rig);
    }
}

static void long_replies_and_blocked_readers_survive_wrapping(void **state)
{
    secured self;
    rpc_rig *rig = open_secured(&self, RPC_PROTECT_PRIVACY);
    self.service->reason = rpc_format(&rig->bed.heap, "%-300000s", "long");
    assert_outcome(rig, rig_call(rig, RIG_STATUS), "");
    self.service->reason = "short";
    self.service->manner = RIG_KEEPS_HANDLER;
    rig_outcome *last = NULL;
    for (int i = 0; i < 300; i++)
        last = rig_call(rig, RIG_STATUS);
    testbed_run(&rig->bed, RPC_MS);
    self.service->manner = RIG_REPLIES;
    for (size_t i = 1, held = rig_run_count(self.service); i < held; i++)
        rig_answer(self.service, i);
    assert_outcome(rig, last, "");
    assert_true(testbed_marks(&rig->bed, RPC_MARK_READER_BLOCKED) > 0);
    assert_int_equal(rig_run_count(self.service), 301);
    rig_close(rig);
}

static uint64_t digest_of(rpc_protection level, const char *reason)
{
    secured self;
    rpc_rig *rig = open_secured(&self, level);
    self.service->reason = reason;
    for (int i = 0; i < 3; i++)
        assert_outcome(rig, rig_call(rig, RIG_STATUS), "");
    uint64_t digest = rig->bed.network->digest;
    rig_close(rig);
    return digest;
}

static void the_digest_covers_plain_frames_and_no_nonce(void **state)
{
    for (size_t i = 0; i < RPC_COUNT(levels); i++) {
        assert_int_equal(digest_of(levels[i], "one"), digest_of(levels[i], "one"));
        assert_int_not_equal(digest_of(levels[i], "one"), digest_of(levels[i], "two"));
    }
}

static void a_silent_server_times_the_login_out(void **state)
{
    rpc_rig *rig = *state;
    rpc_credentials credentials = {.secure = true};
    rig->options.connection.credentials = &credentials;
    rig->options.connection.rpc_timeout_ns = RPC_SECOND;
    rig_serve_raw(rig);
    rig_outcome *outcome = rig_call(rig, RIG_STATUS);
    assert_outcome(rig, outcome, RPC_IO_EXCEPTION);
    assert_int_equal(outcome->at_ns, RPC_SECOND);
}

static void the_longest_identifier_logs_in(void **state)
{
    secured self;
    rpc_rig *rig = open_secured(&self, RPC_PROTECT_PRIVACY);
    give_token(&self, rpc_format(&rig->bed.heap, "%*s", RPC_TOKEN_MAX_IDENTIFIER_BYTES, "a"));
    assert_int_equal(next_caller(&self).token_identifier.size, RPC_TOKEN_MAX_IDENTIFIER_BYTES);
    rig_close(rig);
}

/* Stands between the client and the server, and may change a byte on its way. */
typedef struct relay {
    raw_peer *ends[2]; /* facing the client, and the server */
    rpc_buffer seen;
    size_t damaged_offset; /* in `seen` */
    uint8_t damage;
} relay;

static void pass_on(relay *self, raw_peer *from, raw_peer *to)
{
    size_t start = self->seen.size, size = from->received.size;
    if (size && to->stream) {
        rpc_buffer_append(&self->seen, &from->bed->heap, from->received.bytes, size);
        if (self->damaged_offset >= start && self->damaged_offset < start + size)
            self->seen.bytes[self->damaged_offset] ^= self->damage;
        rpc_stream_write(to->stream, (rpc_bytes){self->seen.bytes + start, size});
        raw_drop(from, size);
    }
    if (from->end && to->stream)
        raw_close(to);
}

static rig_outcome *call_through(secured *self, relay *middle)
{
    rpc_rig *rig = self->rig;
    self->service->reason = "the reason";
    middle->ends[1] = raw_connect(&rig->bed, rig->endpoints[0].address);
    testbed_listen(&rig->bed);
    rig->endpoints[0].address = rig->bed.address;
    rig->options.connection.rpc_timeout_ns = 20 * RPC_MS;
    rig_outcome *outcome = rig_call(rig, RIG_STATUS);
    AWAIT(&rig->bed, rig->bed.accepted && middle->ends[1]->connected);
    middle->ends[0] = rig->bed.accepted;
    for (int turn = 0; turn < 100 && !outcome->done; turn++) {
        pass_on(middle, middle->ends[turn % 2], middle->ends[1 - turn % 2]);
        testbed_run(&rig->bed, RPC_MS);
    }
    assert_true(outcome->done);
    return outcome;
}

static void only_privacy_hides_a_reply_and_no_password_is_sent(void **state)
{
    for (size_t i = 0; i < RPC_COUNT(levels); i++) {
        secured self;
        relay middle = {0};
        open_secured(&self, levels[i]);
        assert_string_equal(call_through(&self, &middle)->reason, "the reason");
        assert_int_equal(memmem(middle.seen.bytes, middle.seen.size, "the reason", 10) == NULL,
                         levels[i] == RPC_PROTECT_PRIVACY);
        assert_null(
            memmem(middle.seen.bytes, middle.seen.size, self.secret.password, RPC_PASSWORD_BYTES));
        rig_close(self.rig);
    }
}

static void damage_fails_a_protected_call_or_changes_nothing(void **state)
{
    rpc_random random = rpc_random_stream(1, "damage", "");
    int failures = 0;
    for (int round = 0; round < 300; round++) {
        secured self;
        relay middle = {.damaged_offset = rpc_random_below(&random, 1100),
                        .damage = 1 << rpc_random_below(&random, 8)};
        open_secured(&self, levels[1 + round % 2]);
        const rig_outcome *outcome = call_through(&self, &middle);
        if (!outcome->error[0])
            assert_string_equal(outcome->reason, "the reason");
        failures += outcome->error[0] != 0;
        assert_in_range(rig_run_count(self.service), 0, 1);
        rig_close(self.rig);
    }
    assert_in_range(failures, 150, 300);
}

static void a_server_must_prove_that_it_knows_the_password(void **state)
{
    rpc_rig *rig = *state;
    rpc_credentials credentials = {.token = {TEXT("alice"), TEXT("password")}};
    rig->options.connection.credentials = &credentials;
    rig_serve_raw(rig);
    rig_outcome *outcome = rig_call(rig, RIG_STATUS);
    AWAIT(&rig->bed, rig->bed.accepted);
    raw_send(
        rig->bed.accepted,
        "[(08 df ff ff ff 0f 10 00) (10 01 22 (0a ('TOKEN') 12 ('DIGEST-MD5') 1a () 22 ('default') "
        "2a ('realm=default,nonce=abc,algorithm=md5-sess')))] [(08 df ff ff ff 0f 10 00) (10 00)]");
    assert_outcome(rig, outcome, RPC_SASL_EXCEPTION);
}

/* ASan's leak check is what sees Cyrus's own memory. */
static void a_crash_sweeps_a_login_under_way(void **state)
{
    rpc_host *host = &((rpc_rig *)*state)->bed.server;
    rpc_sasl *sasl =
        rpc_sasl_create(host, &(rpc_sasl_options){.method = RPC_AUTH_TOKEN,
                                                  .is_server = true,
                                                  .service = "",
                                                  .server_name = RPC_SASL_TOKEN_SERVER});
    rpc_bytes challenge;
    assert_int_equal(rpc_sasl_step(sasl, RPC_EMPTY_TOKEN, &challenge), RPC_SASL_CONTINUES);
    assert_int_equal(rpc_host_sweep(host, RPC_DEATH_PROCESS), 1);
    assert_true(LIST_EMPTY(&host->cleanups));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passwords_are_hmac_sha1),
        cmocka_unit_test(a_token_names_the_caller_at_each_level),
        cmocka_unit_test(refusals_run_no_handler),
        cmocka_unit_test(a_secure_client_falls_back_only_if_allowed),
        cmocka_unit_test(long_replies_and_blocked_readers_survive_wrapping),
        cmocka_unit_test(the_digest_covers_plain_frames_and_no_nonce),
        RIG_TEST(a_silent_server_times_the_login_out),
        cmocka_unit_test(the_longest_identifier_logs_in),
        cmocka_unit_test(only_privacy_hides_a_reply_and_no_password_is_sent),
        cmocka_unit_test(damage_fails_a_protected_call_or_changes_nothing),
        RIG_TEST(a_server_must_prove_that_it_knows_the_password),
        RIG_TEST(a_crash_sweeps_a_login_under_way),
        cmocka_unit_test(the_strongest_common_protection_is_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
