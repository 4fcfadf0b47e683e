/* A length reserves no memory until its bytes come. cli/test_limits.sh has the plain frames; these
 * are the ones that need a conversation first. */
#include "rpc/client_internal.h"
#include "rpc/client_login.h"
#include "rpc/transport.h"
#include "tests/support/testbed.h"
#include "tests/support/transferring.h"

#define SIXTEEN_MIB "00ffff00"

static rpc_stream *stream_of_client(void)
{
    rpc_stream *stream = TAILQ_FIRST(&stepping_node("client1")->host.streams);
    assert_non_null(stream);
    return stream;
}

/* Sends it wrapped if there is a `wrapper`. The server must then be waiting for the rest. */
static void assert_reserves_nothing(rpc_sasl_channel *wrapper, const char *spelling)
{
    rpc_heap heap = {0};
    rpc_bytes start = spell_bytes(&heap, spelling);
    size_t before = allocated_bytes();
    if (wrapper)
        rpc_channel_write(wrapper, stream_of_client(), start);
    else
        rpc_stream_write(stream_of_client(), start);
    stepping_wait(10 * RPC_MS);
    assert_in_range(allocated_bytes(), 0, before + 65536);
    assert_int_equal(stream_of_client()->end, RPC_END_NONE);
    rpc_heap_sweep(&heap);
}

static rpc_sasl_channel *log_in(void)
{
    stepping_start(
        "conf: {hadoop.security.authentication: kerberos, hadoop.rpc.protection: integrity}\n"
        "nodes: {nn: {role: namenode},\n"
        "  owner: {role: client, workload: [{op: getDelegationToken, at: 10ms}]},\n"
        "  client: {role: client, token: true, workload: [{op: mkdirs, at: 100ms}]}}");
    stepping_wait(RPC_SECOND);
    rpc_sasl_channel *wrapper = &rpc_connection_login(stream_of_client()->context)->channel;
    assert_true(wrapper->wraps);
    return wrapper;
}

static void of_a_sasl_envelope(void **state)
{
    log_in();
    assert_reserves_nothing(NULL, SIXTEEN_MIB "'some bytes'");
}

static void of_a_frame_inside_an_envelope(void **state)
{
    assert_reserves_nothing(log_in(), SIXTEEN_MIB "'some bytes'");
}

static void of_a_packet(void **state)
{
    transferring_start("");
    write_test_block("1", CHUNK_BYTES, false);
    assert_reserves_nothing(NULL, SIXTEEN_MIB "0019 'some bytes'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STEPPED_TEST(of_a_sasl_envelope),
        STEPPED_TEST(of_a_frame_inside_an_envelope),
        TRANSFER_TEST(of_a_packet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
