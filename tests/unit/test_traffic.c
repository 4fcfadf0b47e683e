/* The parts of --trace and --pcap that a run seldom reaches: frames in pieces, and broken ones. */
#include "tests/support/testing.h"

#include "proto/ipc.pb-c.h"
#include "scenarios/engine/remainder.h"
#include "scenarios/engine/traffic/internal.h"

static void records_come_whole_however_they_are_split(void **state)
{
    (void)state;
    enum {
        RECORD_BYTES = 4
    };
    static const uint8_t sent[] = "one two six ten";
    for (size_t piece = 1; piece <= sizeof sent; piece++) {
        rpc_heap heap = {0};
        rpc_buffer held = {0};
        size_t read = 0;
        for (size_t at = 0; at < sizeof sent; at += piece) {
            rpc_bytes input = remainder_join(
                &held, &heap, (rpc_bytes){sent + at, RPC_MIN(piece, sizeof sent - at)});
            for (; input.size >= RECORD_BYTES; read += RECORD_BYTES) {
                assert_memory_equal(input.bytes, sent + read, RECORD_BYTES);
                input = rpc_bytes_after(input, RECORD_BYTES);
            }
            remainder_keep(&held, &heap, input);
        }
        assert_int_equal(read, sizeof sent);
        assert_int_equal(rpc_heap_sweep(&heap), 0);
    }
}

static void what_cannot_be_read_is_blanked(void **state)
{
    (void)state;
    /* After RpcSasl's state: its token, an unknown field, and then fields that are cut short. */
    static const struct {
        uint8_t sent[6], shown[6];
    } cases[] = {
        {{0x10, 1, 0x1a, 2, 'p', 'w'}, {0x10, 1, 0x1a, 2, 0, 0}},
        {{0x10, 1, 0x7a, 2, 'p', 'w'}, {0x10, 1, 0x7a, 2, 0, 0}},
        {{0x10, 1, 0x1a, 9, 'p', 'w'}, {0x10, 1}},
        {{0x10, 1, 0x79, 'p', 'w', 'd'}, {0x10, 1}},
        {{0x10, 1, 0x08, 0xff, 0xff, 0xff}, {0x10, 1}},
    };
    for (size_t i = 0; i < RPC_COUNT(cases); i++) {
        uint8_t bytes[sizeof cases[i].sent];
        memcpy(bytes, cases[i].sent, sizeof bytes);
        secrets_blank(&ipc__rpc_sasl__descriptor, bytes, sizeof bytes);
        assert_memory_equal(bytes, cases[i].shown, sizeof bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_come_whole_however_they_are_split),
        cmocka_unit_test(what_cannot_be_read_is_blanked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
