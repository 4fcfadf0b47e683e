/* Seeded: a stream means the same wherever it is cut, and damage to it harms nothing else. */
#include "tests/support/rpc_rig.h"

#define REQUESTS                                                                                   \
    WIRE_HELLO WIRE_CALL("00") "[" WIRE_HEADER("07", "01") "]" WIRE_CALL("02") WIRE_CALL("04")
#define REPLIES                                                                                    \
    "[(08 02 10 00) (08 01 1a ('two'))] [(08 00 10 01 22 ('E') 2a ('m'))] [(08 01 10 00) (08 01 "  \
    "1a ('one'))]"

static void send_in_pieces(raw_peer *peer, rpc_bytes bytes, rpc_random *random)
{
    int64_t longest = 1 + rpc_random_below(random, 200);
    while (bytes.size) {
        size_t size = 1 + rpc_random_below(random, RPC_MIN(longest, (int64_t)bytes.size));
        rpc_stream_write(peer->stream, (rpc_bytes){bytes.bytes, size});
        bytes = rpc_bytes_after(bytes, size);
        testbed_run(peer->bed, 0);
    }
}

static rpc_bytes mutate(rpc_rig *rig, const char *spelling, rpc_random *random)
{
    rpc_bytes bytes = spell_bytes(&rig->bed.heap, spelling);
    uint8_t *start = (uint8_t *)bytes.bytes;
    for (int64_t left = 1 + rpc_random_below(random, 3); left; left--) {
        size_t at = rpc_random_below(random, (int64_t)bytes.size);
        int64_t kind = rpc_random_below(random, 8);
        if (kind == 0)
            memmove(start + at, start + at + 1, --bytes.size - at);
        else if (kind < 3)
            start[at] = kind == 1 ? 0 : 0xff;
        else
            start[at] ^= 1 << rpc_random_below(random, 8);
    }
    return bytes;
}

static void requests_may_be_cut_anywhere(void **state)
{
    rpc_rig *rig = *state;
    rig->server_options.queue_per_handler = 1; /* so that the reader blocks between pieces */
    rig->service_ns = RPC_US;
    rig_serve(rig);
    rpc_random random = rpc_random_stream(1, "cuts", "");
    for (int round = 0; round < 300; round++) {
        raw_peer *peer = rig_dial(rig, "");
        send_in_pieces(peer, spell_bytes(&rig->bed.heap, REQUESTS WIRE_CALL("06")), &random);
        raw_expect(peer, WIRE_REPLY("00") WIRE_REPLY("01") WIRE_REPLY("02") WIRE_REPLY("03"));
        assert_int_equal(peer->received.size, 0);
    }
}

static void damaged_requests_harm_only_their_connection(void **state)
{
    rpc_rig *rig = *state;
    rig_serve(rig);
    raw_peer *bystander = rig_dial(rig, WIRE_HELLO);
    rpc_random random = rpc_random_stream(1, "damage", "");
    int closed = 0;
    for (int round = 0; round < 3000; round++) {
        raw_peer *peer = rig_dial(rig, "");
        send_in_pieces(peer, mutate(rig, REQUESTS, &random), &random);
        closed += peer->end != RPC_END_NONE;
        raw_close(peer);
        raw_send(bystander, WIRE_CALL("00"));
        raw_expect(bystander, WIRE_REPLY("00"));
    }
    assert_in_range(closed, 300, 2700);
}

/* Makes calls 0 to 2 on a new connection, and gives them `replies` and then EOF. */
static void answer_three(rpc_rig *rig, rpc_bytes replies, rpc_random *random, rig_outcome *calls[3])
{
    rig->bed.client.next_call_id = 0;
    for (int i = 0; i < 3; i++)
        calls[i] = rig_call(rig, RIG_STATUS);
    testbed_run(&rig->bed, 0);
    send_in_pieces(rig->bed.accepted, replies, random);
    raw_close(rig->bed.accepted);
    testbed_run(&rig->bed, RPC_MINUTE / 2);
}

static void replies_may_be_cut_anywhere(void **state)
{
    rpc_rig *rig = *state;
    rig_serve_raw(rig);
    rpc_random random = rpc_random_stream(2, "cuts", "");
    for (int round = 0; round < 300; round++) {
        rig_outcome *calls[3];
        answer_three(rig, spell_bytes(&rig->bed.heap, REPLIES), &random, calls);
        assert_string_equal(calls[0]->error, "E");
        assert_string_equal(calls[1]->reason, "one");
        assert_string_equal(calls[2]->reason, "two");
    }
}

static void damaged_replies_still_end_each_call_once(void **state)
{
    rpc_rig *rig = *state;
    rig_serve_raw(rig);
    rpc_random random = rpc_random_stream(2, "damage", "");
    int failed = 0;
    for (int round = 0; round < 3000; round++) {
        rig_outcome *calls[3];
        answer_three(rig, mutate(rig, REPLIES, &random), &random, calls);
        assert_true(calls[0]->done && calls[1]->done && calls[2]->done);
        failed += calls[2]->error[0] != 0;
    }
    assert_in_range(failed, 300, 2700);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(requests_may_be_cut_anywhere),
        RIG_TEST(damaged_requests_harm_only_their_connection),
        RIG_TEST(replies_may_be_cut_anywhere),
        RIG_TEST(damaged_replies_still_end_each_call_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
