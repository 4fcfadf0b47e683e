/* What a client sees of each fault, and of its healing. */
#include "tests/support/running.h"

#define SEEN "SELECT coalesce(short(error), outcome) FROM ops ORDER BY start_us"
#define STRIKES "SELECT action, target, end_us IS NOT NULL FROM faults ORDER BY start_us, seq"
#define SECOND_OP(what) "SELECT " what " FROM ops ORDER BY start_us LIMIT 1 OFFSET 1"
#define SECOND_END_MS SECOND_OP("end_us / 1000")
#define SECOND_LATENCY_MS SECOND_OP("(end_us - start_us) / 1000")
#define LAST_LATENCY_MS "SELECT (end_us - start_us) / 1000 FROM ops ORDER BY start_us DESC LIMIT 1"

/* One client reads at 0, 200 and 600 ms, and faults are meant to cover the second read. */
static void read_under(void **state, const char *faults)
{
    run_on(transport_of(state),
           "duration: 850ms\nfaults: [%s]\nnodes:\n"
           "  nn: {role: namenode, service_time: {getFileInfo: 5ms}}\n"
           "  app: {role: client, workload: [{op: getFileInfo, every: 200ms, until: 250ms},\n"
           "                                 {op: getFileInfo, at: 600ms}]}",
           faults);
}

/* Real time has only a lower bound. */
static void assert_ms(void **state, const char *sql, int64_t least, int64_t most)
{
    assert_between(sql, least, transport_of(state) == RUN_SIMULATED ? most : INT64_MAX);
}

/* The fault comes by time, or as the second read arrives. */
static void read_under_each_trigger(void **state, const char *action, int64_t end_ms)
{
    static const char *const triggers[] = {"at: 200ms", "when: {method: getFileInfo, nth: 2}"};
    for (size_t i = 0; i < RPC_COUNT(triggers); i++) {
        char faults[256];
        snprintf(faults, sizeof faults, "{%s, node: nn1, do: %s}", triggers[i], action);
        read_under(state, faults);
        assert_rows(SEEN, "ok, ok, ok");
        assert_ms(state, SECOND_END_MS, end_ms, end_ms + 150);
        assert_ms(state, LAST_LATENCY_MS, 5, 7);
    }
}

/* A client does not read an idle connection, so it finds the close with its next call. */
static void a_crashed_node_closes_and_refuses_until_it_restarts(void **state)
{
    read_under(state, "{at: 125ms, do: crash, node: nn1, for: 200ms}");
    assert_rows(SEEN, "ok, EOFException, ok");
    assert_rows("SELECT state FROM transitions", "active, down, standby, active");
    assert_rows(STRIKES, "crash nn1 1");
    read_under(state, "{when: {method: getFileInfo, nth: 2}, do: crash}");
    assert_rows(SEEN, "ok, EOFException, ConnectException");
    assert_rows(STRIKES, "crash nn1 0");
}

static void a_powered_off_node_is_silent_and_resets_after_the_reboot(void **state)
{
    read_under(state, "{at: 125ms, do: poweroff, node: nn1, for: 150ms}");
    assert_rows(SEEN, "ok, SocketException, ok");
    assert_ms(state, SECOND_END_MS, 275, 401);
    read_under(state, "{when: {method: getFileInfo, nth: 2}, do: poweroff}");
    assert_rows(SEEN, "ok, pending, pending");
}

static void a_connect_to_a_powered_off_node_times_out(void **state)
{
    run_on(transport_of(state),
           "duration: 800ms\nfaults: [{at: 0s, do: poweroff, node: nn1}]\n"
           "conf: {ipc.client.connect.timeout: 100,\n"
           "       ipc.client.connect.max.retries.on.timeouts: 1}\n"
           "nodes: {nn: {role: namenode}, app: {role: client, workload: [{op: msync, at: 10ms}]}}");
    assert_rows(SEEN, "ConnectTimeoutException");
    assert_ms(state, LAST_LATENCY_MS, 200, 201);
}

static void a_paused_node_answers_when_it_wakes(void **state)
{
    read_under_each_trigger(state, "pause, for: 150ms", 350);
}

static void a_slow_node_takes_a_multiple_of_its_service_time(void **state)
{
    read_under_each_trigger(state, "slow, factor: 20, for: 150ms", 300);
}

static void delay_and_throttle_hold_bytes_back(void **state)
{
    read_under_each_trigger(state, "delay, by: 50ms, for: 150ms", 250);
    read_under_each_trigger(state, "throttle, bandwidth: 2kB/s, for: 200ms", 230);
}

static void bytes_cross_a_healed_partition_at_the_next_retransmission(void **state)
{
    read_under_each_trigger(state, "partition, for: 150ms", 400);
}

static void loss_is_seen_as_retransmission_delay(void **state)
{
    run_on(transport_of(state),
           "duration: 1s\nfaults: [{at: 0s, do: loss, rate: 0.2, node: nn1},\n"
           "  {at: 0s, do: delay, by: 1ms}]\nexpect: [ops.failed == 0, ops.ok > 10, "
           "ops.max >= 200ms]\nnodes: {nn: {role: namenode},\n"
           "  app: {role: client, count: 40, workload: [{op: msync, at: 10ms}]}}");
    assert_rows("SELECT max(attempts) FROM ops", "1");
}

static void a_oneway_partition_stops_one_direction(void **state)
{
    const char *served = "SELECT service_us > 0 FROM ops ORDER BY start_us";
    read_under(state, "{at: 125ms, do: partition, between: [nn1, app], oneway: true}");
    assert_rows(SEEN, "ok, pending, pending");
    assert_rows(served, "1, 1, 1");
    read_under(state, "{at: 125ms, do: partition, between: [rest, nn1], oneway: true}");
    assert_rows(SEEN, "ok, pending, pending");
    assert_rows(served, "1, 0, 0");
}

static void a_reset_strikes_once_or_for_as_long_as_asked(void **state)
{
    read_under(state, "{at: 125ms, do: reset, node: nn1}");
    assert_rows(SEEN, "ok, IOException, ok");
    assert_rows(STRIKES, "reset nn1 | rest 1");
    read_under(state, "{when: {method: getFileInfo, nth: 2}, do: reset}");
    assert_rows(SEEN, "ok, SocketException, ok");
    read_under(state, "{at: 125ms, do: reset, node: nn1, for: 600ms}");
    assert_rows("SELECT outcome FROM ops ORDER BY start_us", "ok, failed, failed");
}

static void faults_on_a_call_strike_it_alone(void **state)
{
    read_under(state, "{when: {method: getFileInfo, nth: 2}, do: throw, exception: a.Trouble}");
    assert_rows(SEEN, "ok, Trouble, ok");
    read_under(state, "{when: {method: getFileInfo, nth: 2}, do: hang}");
    assert_rows(SEEN, "ok, pending, ok");
    read_under(state, "{at: 125ms, for: 250ms, node: nn1, do: drop-request}");
    assert_rows(SEEN, "ok, EOFException, ok");
    assert_rows(SECOND_OP("service_us"), "0");
    read_under(state, "{at: 125ms, for: 250ms, node: nn1, do: drop-reply}");
    assert_rows(SEEN, "ok, EOFException, ok");
    assert_at_least(SECOND_OP("service_us"), 4000);
    read_under_each_trigger(state, "delay-reply, by: 200ms, for: 150ms", 405);
}

static void overlapping_faults_heal_independently(void **state)
{
    read_under(state, "{at: 100ms, do: crash, node: nn, for: 50ms},"
                      "{at: 125ms, do: crash, node: nn, for: 600ms}");
    assert_rows(SEEN, "ok, EOFException, ConnectException");
    read_under(state, "{at: 100ms, do: pause, node: nn, for: 300ms},"
                      "{at: 125ms, do: pause, node: nn, for: 50ms}");
    assert_ms(state, SECOND_END_MS, 405, 406);
    read_under(state, "{at: 100ms, do: slow, factor: 3, node: nn, for: 50ms},"
                      "{at: 125ms, do: slow, factor: 20, node: nn, for: 250ms}");
    assert_ms(state, SECOND_LATENCY_MS, 100, 101);
    read_under(state, "{at: 100ms, do: partition, node: nn, for: 125ms},"
                      "{at: 125ms, do: partition, node: app, for: 250ms}");
    assert_ms(state, SECOND_END_MS, 375, 407);
    assert_rows(SEEN, "ok, ok, ok");
}

static void a_pause_ends_with_the_process(void **state)
{
    read_under(state, "{at: 100ms, do: pause, node: nn, for: 550ms},"
                      "{at: 125ms, do: crash, node: nn, for: 10ms}");
    assert_rows(SEEN, "ok, EOFException, ok");
    assert_ms(state, LAST_LATENCY_MS, 5, 7);
}

/* An application's age is measured by the ResourceManager's wall clock. */
static void skew_shifts_the_wall_clock_until_it_heals(void **state)
{
    run_sim("duration: 40s\nfaults: [{at: 5s, do: skew, by: -1h, node: rm, for: 25s}]\n"
            "nodes: {rm: {role: resourcemanager}, nm: {role: nodemanager},\n"
            "  app: {role: client, workload: [{op: submitApplication, at: 1s}]}}");
    assert_between("SELECT at_us / 1e3 FROM events WHERE kind = 'application_finished'", 30000,
                   31100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_TRANSPORTS(a_crashed_node_closes_and_refuses_until_it_restarts),
        ON_BOTH_TRANSPORTS(a_powered_off_node_is_silent_and_resets_after_the_reboot),
        ON_BOTH_TRANSPORTS(a_connect_to_a_powered_off_node_times_out),
        ON_BOTH_TRANSPORTS(a_paused_node_answers_when_it_wakes),
        ON_BOTH_TRANSPORTS(a_slow_node_takes_a_multiple_of_its_service_time),
        ON_BOTH_TRANSPORTS(delay_and_throttle_hold_bytes_back),
        ON_BOTH_TRANSPORTS(bytes_cross_a_healed_partition_at_the_next_retransmission),
        ON_BOTH_TRANSPORTS(loss_is_seen_as_retransmission_delay),
        ON_BOTH_TRANSPORTS(a_oneway_partition_stops_one_direction),
        ON_BOTH_TRANSPORTS(a_reset_strikes_once_or_for_as_long_as_asked),
        ON_BOTH_TRANSPORTS(faults_on_a_call_strike_it_alone),
        ON_BOTH_TRANSPORTS(overlapping_faults_heal_independently),
        ON_BOTH_TRANSPORTS(a_pause_ends_with_the_process),
        cmocka_unit_test(skew_shifts_the_wall_clock_until_it_heals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
