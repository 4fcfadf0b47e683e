/* The bytes on the wire, against an exchange captured from Hadoop 3.4.2, and bad input to a server.
 */
#include "tests/support/rpc_rig.h"

#define CAPTURED_REQUEST(id)                                                                       \
    "68 72 70 63 09 00 00"                                                                         \
    "00 00 00 4a 1a 08 02 10 00 18 05 22 10" id "28 01 2e 12 04 0a 02 61 6c 1a 26" WIRE_NAME       \
    "00 00 00 59 1a 08 02 10 00 18 00 22 10" id "28 00"                                            \
    "3c 0a 10 'getServiceStatus' 12 26" WIRE_NAME "18 01 00"
#define CAPTURED_REPLY(id) "00 00 00 20 1a 08 00 10 00 18 09 3a 10" id "40 00 04 08 01 10 01"

static void the_server_answers_as_captured(void **state)
{
    rig_serve(*state);
    raw_peer *peer = rig_dial(*state, CAPTURED_REQUEST(WIRE_ID));
    raw_expect(peer, CAPTURED_REPLY(WIRE_ID));
    assert_int_equal(peer->received.size, 0);
}

static void the_client_asks_as_captured(void **state)
{
    rpc_rig *rig = *state;
    rig_serve_raw(rig);
    rig_outcome *outcome = rig_call(rig, RIG_STATUS);
    testbed_run(&rig->bed, 0);
    raw_peer *peer = rig->bed.accepted;
    const char *id = "";
    for (int i = 0; i < 16; i++)
        id = rpc_format(&rig->bed.heap, "%s%02x", id, peer->received.bytes[20 + i]);
    raw_expect(peer, rpc_format(&rig->bed.heap, CAPTURED_REQUEST("%s"), id, id));
    assert_int_equal(peer->received.size, 0);
    raw_send(peer, rpc_format(&rig->bed.heap, CAPTURED_REPLY("%s"), id));
    assert_outcome(rig, outcome, "");
    testbed_run(&rig->bed, RPC_SECOND);
    rig_call(rig, RIG_STATUS);
    testbed_run(&rig->bed, 0);
    raw_drop(peer, peer->received.size);
    testbed_run(&rig->bed, RPC_MINUTE);
    raw_expect(peer, rpc_format(&rig->bed.heap, "[(08 02 10 00 18 07 22 (%s) 28 01)]", id));
}

#define IPC RPC_HADOOP "ipc."
#define MISMATCH IPC "RPC$VersionMismatch"
#define SERVER IPC "RpcServerException"
#define CALL_1(rest) WIRE_HELLO "[" WIRE_HEADER("02", "00") rest "]"
#define KIND_AND_OP(fields)                                                                        \
    WIRE_HELLO "[(" fields " 18 02 22 (" WIRE_ID "))" WIRE_METHOD(RIG_STATUS) "()]"

static void assert_still_served(raw_peer *peer)
{
    raw_send(peer, WIRE_CALL("0e"));
    raw_expect(peer, WIRE_REPLY("07"));
}

static void assert_closed(raw_peer *peer)
{
    assert_int_equal(peer->received.size, 0);
    assert_int_equal(peer->end, RPC_END_EOF);
}

static void bad_input_gets_hadoops_error(void **state)
{
    static const struct {
        const char *input;
        int code, call_id;
        const char *class_name;
    } rows[] = {
        {"'hrpc' 0a 00 00", 14, -1, MISMATCH},
        {"'hrpc' 7f 00 00", 14, -1, MISMATCH},
        {"'nope' 09 00 00", 14, -1, MISMATCH},
        {"'POST / HTTP/1.1'", 14, -1, MISMATCH},
        {"'hrpc' 09 00 01", 15, -1, IPC "IpcException"},
        {WIRE_HELLO "[]", 13, -1, SERVER},
        {WIRE_HELLO "[(ff ff)]", 13, -1, SERVER},
        {WIRE_HELLO "[(08 02 10 00)]", 13, -1, SERVER},
        {WIRE_PREAMBLE "[" WIRE_HEADER("05", "01") "(ff)]", 13, -3, SERVER},
        {WIRE_PREAMBLE WIRE_CALL("02"), 12, 1, SERVER},
        {WIRE_HELLO WIRE_CONTEXT, 12, -3, SERVER},
        {WIRE_HELLO WIRE_CALL("09"), 12, -5, SERVER},
        {WIRE_HELLO "[" WIRE_HEADER("41", "01") "(10 01)]", 12, -33, SERVER},
        {"'hrpc' 09 00 df" WIRE_CONTEXT, 12, -3, SERVER},
        {KIND_AND_OP("08 02 10 01"), 12, 1, SERVER},
        {KIND_AND_OP("08 02 10 02"), 12, 1, SERVER},
        {KIND_AND_OP("08 02"), 12, 1, SERVER},
        {KIND_AND_OP("10 00"), 12, 1, SERVER},
        {KIND_AND_OP("08 00 10 00"), 12, 1, SERVER},
        {KIND_AND_OP("08 09 10 00"), 12, 1, SERVER},
        {CALL_1(WIRE_METHOD("nope") "()"), 2, 1, IPC "RpcNoSuchMethodException"},
        {CALL_1(WIRE_METHOD(RIG_UNSERVED) "()"), 2, 1, IPC "RpcNoSuchMethodException"},
        {CALL_1("(0a ('m') 12 ('nope') 18 01) ()"), 3, 1, IPC "RpcNoSuchProtocolException"},
        {CALL_1("(0a ('m') 12 (" WIRE_NAME ") 18 02) ()"), 6, 1, MISMATCH},
        {CALL_1(WIRE_METHOD(RIG_WRITE) "()"), 1, 1, RPC_BAD_MESSAGE_EXCEPTION},
        {CALL_1(WIRE_METHOD(RIG_STATUS) "05 00"), 1, 1, RPC_BAD_MESSAGE_EXCEPTION},
    };
    rig_serve(*state);
    raw_peer *bystander = rig_dial(*state, WIRE_HELLO);
    for (size_t i = 0; i < RPC_COUNT(rows); i++) {
        raw_peer *peer = rig_dial(*state, rows[i].input);
        const Ipc__RpcResponseHeader *reply = rig_take_reply(peer);
        bool fatal = rows[i].code >= 10;
        if ((int)reply->error_code != rows[i].code)
            fail_msg("code %d for %s", reply->error_code, rows[i].input);
        assert_int_equal(reply->status, fatal ? IPC__STATUS__FATAL : IPC__STATUS__ERROR);
        assert_int_equal((int32_t)reply->call_id, rows[i].call_id);
        assert_string_equal(reply->exception_class, rows[i].class_name);
        assert_int_equal(reply->client_id.len, fatal ? 0 : 16);
        (fatal ? assert_closed : assert_still_served)(peer);
        assert_still_served(bystander);
    }
}

static void some_bad_input_gets_no_frame(void **state)
{
    static const struct {
        const char *input, *output;
    } rows[] = {
        {"'hrpc' 08 00 00", "ffffffff ffffffff ['" MISMATCH
                            "'] ['Server IPC version 9 cannot communicate with client version 8']"},
        {"'hrpc' 03 00 00", "ffffffff ffffffff ['" MISMATCH
                            "'] ['Server IPC version 9 cannot communicate with client version 3']"},
        {"'hrpc' 80 00 00", NULL},
        {WIRE_HELLO "ff ff ff ff", NULL},
        {WIRE_HELLO "08 00 00 01", NULL},
    };
    rig_serve(*state);
    for (size_t i = 0; i < RPC_COUNT(rows); i++) {
        raw_peer *peer = rig_dial(*state, rows[i].input);
        if (rows[i].output)
            raw_expect(peer, rows[i].output);
        assert_closed(peer);
    }
    raw_peer *browser = rig_dial(*state, "'GET / HTTP/1.1'");
    raw_expect(browser, "'HTTP/1.1 404 Not Found' 0d 0a");
    assert_int_equal(browser->end, RPC_END_EOF);
    assert_int_equal(rig_dial(*state, WIRE_HELLO "08 00 00 00")->end, RPC_END_NONE);
}

static void pings_and_cut_method_headers_get_no_reply(void **state)
{
    rig_serve(*state);
    assert_still_served(rig_dial(*state, WIRE_HELLO "[" WIRE_HEADER("07", "01") "]"));
    assert_still_served(rig_dial(*state, CALL_1("3c 0a")));
    assert_still_served(rig_dial(*state, CALL_1("(0a ('m')) ()")));
}

static void a_thrown_class_reaches_the_wire(void **state)
{
    rig_serve(*state)->throws = "my.Exception";
    raw_expect(rig_dial(*state, WIRE_HELLO WIRE_CALL("02")),
               "[(08 01 10 01 18 09 22 ('my.Exception') 2a ('run 0') 30 01 3a (" WIRE_ID
               ") 40 00)]");
}

static void a_client_with_a_token_is_told_to_go_on_without_sasl(void **state)
{
    rig_serve(*state);
    raw_peer *peer = rig_dial(*state, "'hrpc' 09 00 df [(08 02 10 00 18 41 22 () 28 01) (10 01)]");
    raw_expect(peer, "[(08 df ff ff ff 0f 10 00 18 09 3a () 40 01) (10 00)]");
    raw_send(peer, WIRE_CONTEXT);
    assert_still_served(peer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(the_server_answers_as_captured),
        RIG_TEST(the_client_asks_as_captured),
        RIG_TEST(bad_input_gets_hadoops_error),
        RIG_TEST(some_bad_input_gets_no_frame),
        RIG_TEST(pings_and_cut_method_headers_get_no_reply),
        RIG_TEST(a_thrown_class_reaches_the_wire),
        RIG_TEST(a_client_with_a_token_is_told_to_go_on_without_sasl),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
