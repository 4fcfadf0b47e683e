/* The host's contract, on every back end. */
#include <arpa/inet.h>
#include <unistd.h>

#include "tests/support/testbed.h"

static int set_up(void **state)
{
    testbed *bed = test_malloc(sizeof *bed);
    testbed_open(bed, *(const testbed_kind *)*state);
    testbed_listen(bed);
    *state = bed;
    return 0;
}

static int tear_down(void **state)
{
    testbed_close(*state);
    test_free(*state);
    return 0;
}

/* The other end is `bed->accepted`. */
static raw_peer *connect_pair(testbed *bed)
{
    bed->accepted = NULL;
    raw_peer *near = raw_connect(bed, bed->address);
    assert_int_equal(near->callbacks, 0);
    AWAIT(bed, near->connected && bed->accepted);
    return near;
}

static void expect_end(raw_peer *peer, rpc_stream_end why)
{
    AWAIT(peer->bed, peer->end);
    assert_int_equal(peer->end, why);
}

typedef struct bell {
    char *log;
    char name;
    rpc_timer timer;
} bell;

static void ring(void *context)
{
    bell *self = context;
    self->log[strlen(self->log)] = self->name;
}

static bell *start_bell(testbed *bed, char *log, char name, int64_t delay_ns)
{
    bell *self = RPC_NEW(&bed->heap, bell);
    self->log = log;
    self->name = name;
    rpc_timer_start(&bed->server, &self->timer, delay_ns, ring, self);
    return self;
}

static void timers_fire_by_time_then_by_start(void **state)
{
    testbed *bed = *state;
    char log[8] = "";
    testbed_run(bed, RPC_MS);
    int64_t start_ns = bed->loop->now_ns;
    start_bell(bed, log, 'e', 30 * RPC_MS);
    bell *fired = start_bell(bed, log, 'b', RPC_MS);
    start_bell(bed, log, 'c', RPC_MS);
    start_bell(bed, log, 'a', -1);
    bell *far = start_bell(bed, log, 'y', INT64_MAX);
    rpc_timer_stop(&bed->server, &start_bell(bed, log, 'x', 0)->timer);
    bell *moved = start_bell(bed, log, 'd', 0);
    rpc_timer_start(&bed->server, &moved->timer, 2 * RPC_MS, ring, moved);
    assert_string_equal(log, "");
    AWAIT(bed, strchr(log, 'e'));
    assert_string_equal(log, "abcde");
    assert_true(bed->loop->now_ns >= start_ns + 30 * RPC_MS);
    assert_true(rpc_timer_running(&bed->server, far->timer));
    rpc_timer_stop(&bed->server, &far->timer);

    for (int i = 0; i < 8; i++) { /* so that one takes the slot of the stale handle */
        bell *fresh = start_bell(bed, rpc_alloc(&bed->heap, 2), 'f', 0);
        assert_false(rpc_timer_running(&bed->server, fired->timer));
        rpc_timer_stop(&bed->server, &(rpc_timer){fired->timer});
        assert_true(rpc_timer_running(&bed->server, fresh->timer));
    }
    AWAIT(bed, !bed->server.timer_count);
}

static void a_port_accepts_only_while_listening(void **state)
{
    testbed *bed = *state;
    raw_peer *near = connect_pair(bed);
    assert_int_equal(rpc_address_key(rpc_stream_local_address(near->stream)),
                     rpc_address_key(rpc_stream_peer_address(bed->accepted->stream)));
    rpc_problem problem;
    assert_null(rpc_listen(&bed->server, &bed->address, 1, NULL, NULL, &problem));
    assert_contains(problem.text, "address already in use");
    rpc_listener_close(bed->listener);
    expect_end(raw_connect(bed, bed->address), RPC_END_REFUSED);
    raw_send(near, "'still here'");
    raw_expect(bed->accepted, "'still here'");
    testbed_listen(bed);
    connect_pair(bed);
}

static void large_writes_arrive_whole_and_in_order_before_eof(void **state)
{
    testbed *bed = *state;
    raw_peer *near = connect_pair(bed);
    size_t size = 12 << 20;
    uint64_t *words = rpc_alloc(&bed->heap, size);
    for (size_t i = 0; i < size / sizeof *words; i++)
        words[i] = i;
    bed->accepted->record_bytes = 3 << 10;
    for (size_t sent = 0, step = 1; sent < size; sent += step, step *= 3)
        rpc_stream_write(near->stream,
                         (rpc_bytes){(uint8_t *)words + sent, RPC_MIN(step, size - sent)});
    raw_close(near);
    expect_end(bed->accepted, RPC_END_EOF);
    assert_int_equal(bed->accepted->received.size, size);
    assert_int_equal(memcmp(bed->accepted->received.bytes, words, size), 0);
}

static void unused_bytes_and_the_end_wait_for_a_resume(void **state)
{
    testbed *bed = *state;
    raw_peer *near = connect_pair(bed), *far = bed->accepted;
    far->record_bytes = 2;
    far->pauses = true;
    raw_send(near, "'aabbccd'");
    raw_expect(far, "'aa'");
    raw_send(near, "'d'");
    raw_close(near);
    for (const char *const *next = (const char *[]){"'bb'", "'cc'", "'dd'", NULL}; *next; next++) {
        testbed_run(bed, 5 * RPC_MS);
        assert_int_equal(far->received.size + far->end, 0);
        rpc_stream_resume(far->stream);
        assert_int_equal(far->received.size, 0);
        raw_expect(far, *next);
    }
    assert_int_equal(far->end, RPC_END_NONE);
    rpc_stream_resume(far->stream);
    expect_end(far, RPC_END_EOF);
}

static void a_paused_reader_backs_the_writer_up(void **state)
{
    testbed *bed = *state;
    raw_peer *near = connect_pair(bed);
    rpc_stream_pause(bed->accepted->stream);
    size_t size = 48 << 20;
    rpc_stream_write(near->stream, (rpc_bytes){rpc_alloc(&bed->heap, size), size});
    testbed_run(bed, 50 * RPC_MS);
    assert_true(rpc_stream_unsent(near->stream) > 0);
    rpc_stream_resume(bed->accepted->stream);
    AWAIT(bed, bed->accepted->received.size == size);
    assert_int_equal(rpc_stream_unsent(near->stream), 0);
}

/* Only after EOF may an unmarked call be repeated, so a reset must never pass for one. */
static void a_reset_is_a_reset_whatever_is_written_around_it(void **state)
{
    testbed *bed = *state;
    for (int writer = 0; writer < 3; writer++) {
        raw_peer *near = connect_pair(bed);
        if (writer == 1)
            raw_send(bed->accepted, "'before'");
        raw_reset(bed->accepted);
        if (writer == 2)
            raw_send(near, "'after'");
        expect_end(near, RPC_END_RESET);
    }
}

static void any_callback_may_close_its_stream(void **state)
{
    testbed *bed = *state;
    for (int closes_in = 1; closes_in <= 3; closes_in++) {
        bed->model.closes_in = closes_in;
        raw_peer *near = connect_pair(bed), *far = bed->accepted;
        if (closes_in > 1) {
            raw_send(near, "01");
            raw_close(near);
        }
        AWAIT(bed, !far->stream);
        testbed_run(bed, 5 * RPC_MS);
        assert_int_equal(far->callbacks, closes_in);
    }
}

static void a_resumed_reader_may_close_with_more_on_the_way(void **state)
{
    testbed *bed = *state;
    raw_peer *near = connect_pair(bed), *far = bed->accepted;
    rpc_stream_pause(far->stream);
    /* Unsent bytes keep the socket alive after the close. */
    rpc_stream_pause(near->stream);
    size_t size = 16 << 20;
    rpc_stream_write(far->stream, (rpc_bytes){rpc_alloc(&bed->heap, size), size});
    for (int i = 0; i < 3; i++) {
        raw_send(near, "01");
        testbed_run(bed, 10 * RPC_MS);
    }
    /* Over TCP with faults, the third callback runs inside one of the real socket's. */
    far->closes_in = 3;
    rpc_stream_resume(far->stream);
    testbed_run(bed, 0);
    raw_send(near, "01");
    AWAIT(bed, !far->stream);
    testbed_run(bed, 10 * RPC_MS);
    assert_int_equal(far->callbacks, far->closes_in);
}

static void a_frozen_host_hears_everything_late(void **state)
{
    testbed *bed = *state;
    char log[4] = "";
    start_bell(bed, log, 'b', 2 * RPC_MS);
    start_bell(bed, log, 'a', RPC_MS);
    bell *stopped = start_bell(bed, log, 'x', RPC_MS);
    rpc_host_freeze(&bed->server);
    rpc_host_freeze(&bed->server);
    raw_peer *near = raw_connect(bed, bed->address);
    raw_send(near, "'held'");
    raw_close(near);
    rpc_host_thaw(&bed->server);
    testbed_run(bed, 20 * RPC_MS);
    assert_null(bed->accepted);
    assert_string_equal(log, "");
    rpc_timer_stop(&bed->server, &stopped->timer);
    rpc_host_thaw(&bed->server);
    AWAIT(bed, bed->accepted && log[1]);
    assert_string_equal(log, "ab");
    raw_expect(bed->accepted, "'held'");
    expect_end(bed->accepted, RPC_END_EOF);
}

static void a_crash_sweeps_all_and_calls_nothing(void **state)
{
    testbed *bed = *state;
    char log[4] = "";
    raw_peer *quiet = connect_pair(bed), *dead_quiet = bed->accepted;
    raw_peer *unread = connect_pair(bed), *dead_unread = bed->accepted;
    bell *late = start_bell(bed, log, 'x', 0);
    assert_non_null(rpc_alloc(&bed->server.heap, 1));
    rpc_host_halt(&bed->server);
    raw_send(dead_quiet, "'never sent'");
    raw_send(unread, "01");
    AWAIT(bed, dead_unread->stream->inbox);
    start_bell(bed, log, 'y', RPC_MS);
    /* Two streams, the listener, two timers and the block. */
    assert_int_equal(rpc_host_sweep(&bed->server, RPC_DEATH_PROCESS), 6);
    dead_quiet->stream = dead_unread->stream = NULL;
    assert_false(rpc_timer_running(&bed->server, late->timer));
    rpc_timer_stop(&bed->server, &late->timer);
    expect_end(quiet, RPC_END_EOF);
    assert_int_equal(quiet->received.size, 0);
    expect_end(unread, RPC_END_RESET);
    expect_end(raw_connect(bed, bed->address), RPC_END_REFUSED);
    testbed_listen(bed);
    connect_pair(bed);
    start_bell(bed, log, 'a', 2 * RPC_MS);
    AWAIT(bed, log[0]);
    assert_string_equal(log, "a");
}

static void ip_0_is_not_every_interface(void **state)
{
    testbed *bed = *state;
    rpc_address address = {0};
    rpc_listener *listener = rpc_listen(&bed->server, &address, 1, NULL, NULL, &bed->loop->problem);
    assert_int_equal(address.ip, bed->address.ip);
    rpc_listener_close(listener);
}

/* The rest need a network with faults. */

static void a_partition_delays_bytes_and_loses_none(void **state)
{
    testbed *bed = *state;
    raw_peer *near = connect_pair(bed);
    testbed_rule(bed, FAULT_PARTITION);
    raw_send(near, "'one'");
    testbed_run(bed, 20 * RPC_MS);
    assert_int_equal(bed->accepted->received.size, 0);
    size_t size = 5 << 20;
    rpc_stream_write(near->stream, (rpc_bytes){rpc_alloc(&bed->heap, size), size});
    assert_true(rpc_stream_unsent(near->stream) > 0);
    testbed_heal(bed);
    raw_close(near);
    raw_expect(bed->accepted, "'one'");
    expect_end(bed->accepted, RPC_END_EOF);
    assert_int_equal(bed->accepted->received.size, size);
}

static void lost_power_is_silent_until_the_peer_writes(void **state)
{
    testbed *bed = *state;
    raw_peer *near = connect_pair(bed);
    assert_int_equal(rpc_host_sweep(&bed->server, RPC_DEATH_POWER), 2);
    bed->accepted->stream = NULL;
    bed->listener = NULL;
    testbed_run(bed, 20 * RPC_MS);
    assert_int_equal(near->end, RPC_END_NONE);
    raw_send(near, "01");
    expect_end(near, RPC_END_RESET);
}

/* The rule is filed by the client, which no longer knows of the connection. */
static void a_reset_finds_the_end_that_outlived_its_peer(void **state)
{
    testbed *bed = *state;
    raw_peer *near = connect_pair(bed);
    rpc_host_sweep(&bed->client, RPC_DEATH_POWER);
    near->stream = NULL;
    testbed_run(bed, 20 * RPC_MS);
    assert_int_equal(bed->accepted->end, RPC_END_NONE);
    sim_network_reset(bed->network, testbed_rule(bed, FAULT_RESET));
    expect_end(bed->accepted, RPC_END_RESET);
}

static void a_stream_that_is_reset_after_eof_can_be_written_to(void **state)
{
    testbed *bed = *state;
    raw_peer *other = connect_pair(bed), *near = connect_pair(bed);
    raw_close(near);
    expect_end(bed->accepted, RPC_END_EOF);
    sim_network_reset(bed->network, testbed_rule(bed, FAULT_RESET));
    testbed_heal(bed);
    raw_send(bed->accepted, "01");
    expect_end(other, RPC_END_RESET);
}

static void delayed_bytes_reach_an_outsider_that_has_finished_writing(void **state)
{
    testbed *bed = *state;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in name = {AF_INET, htons(bed->address.port), {htonl(RPC_LOOPBACK)}, {0}};
    assert_int_equal(connect(fd, (struct sockaddr *)&name, sizeof name), 0);
    shutdown(fd, SHUT_WR);
    AWAIT(bed, bed->accepted && bed->accepted->end);
    raw_send(bed->accepted, "'bye'");
    raw_close(bed->accepted);
    char text[8] = "";
    AWAIT(bed, recv(fd, text, sizeof text - 1, MSG_DONTWAIT) >= 0);
    close(fd);
    assert_string_equal(text, "bye");
}

#define ON(kind, test)                                                                             \
    {                                                                                              \
#test " on " #kind, test, set_up, tear_down, &(testbed_kind)                               \
        {                                                                                          \
            TESTBED_##kind                                                                         \
        }                                                                                          \
    }
#define WITH_FAULTS(test) ON(SIMULATED, test), ON(FAULTY_TCP, test), ON(DELAYED_TCP, test)
#define EVERYWHERE(test) ON(TCP, test), WITH_FAULTS(test)

int main(void)
{
    const struct CMUnitTest tests[] = {
        EVERYWHERE(timers_fire_by_time_then_by_start),
        EVERYWHERE(a_port_accepts_only_while_listening),
        EVERYWHERE(ip_0_is_not_every_interface),
        EVERYWHERE(large_writes_arrive_whole_and_in_order_before_eof),
        EVERYWHERE(unused_bytes_and_the_end_wait_for_a_resume),
        EVERYWHERE(a_paused_reader_backs_the_writer_up),
        EVERYWHERE(a_reset_is_a_reset_whatever_is_written_around_it),
        EVERYWHERE(any_callback_may_close_its_stream),
        EVERYWHERE(a_resumed_reader_may_close_with_more_on_the_way),
        EVERYWHERE(a_frozen_host_hears_everything_late),
        EVERYWHERE(a_crash_sweeps_all_and_calls_nothing),
        WITH_FAULTS(a_partition_delays_bytes_and_loses_none),
        WITH_FAULTS(lost_power_is_silent_until_the_peer_writes),
        WITH_FAULTS(a_reset_finds_the_end_that_outlived_its_peer),
        WITH_FAULTS(a_stream_that_is_reset_after_eof_can_be_written_to),
        ON(DELAYED_TCP, delayed_bytes_reach_an_outsider_that_has_finished_writing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
