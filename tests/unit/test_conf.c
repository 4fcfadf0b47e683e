#include "tests/support/testing.h"

#include "nodes/conf_parse.h"

static rpc_heap heap;
static rpc_problem problem;

static conf *with(const conf *base, const char *name, const char *value)
{
    conf *settings = conf_create(&heap, base);
    assert_int_equal(conf_set(settings, name, value, &problem), CONF_SET);
    return settings;
}

static void defaults_are_hadoops(void **state)
{
    (void)state;
    const conf *settings = conf_create(&heap, NULL);
    assert_int_equal(conf_get(settings, CONF_IPC_PING), 1);
    assert_int_equal(conf_get(settings, CONF_IPC_RPC_TIMEOUT), 2 * RPC_MINUTE);
    assert_int_equal(conf_get(settings, CONF_IPC_PURGE_INTERVAL), 15 * RPC_MINUTE);
    assert_int_equal(conf_get(settings, CONF_DFS_HEARTBEAT_INTERVAL), 3 * RPC_SECOND);
    assert_int_equal(conf_get(settings, CONF_YARN_POLL_TIMEOUT), -RPC_MS);
    assert_int_equal(conf_get_or(settings, CONF_YARN_RECOVERY, 7), 7);
    settings = with(settings, conf_key_name(CONF_YARN_RECOVERY), "false");
    assert_int_equal(conf_get_or(settings, CONF_YARN_RECOVERY, 7), 0);
}

static void values_are_read_as_hadoop_reads_them(void **state)
{
    (void)state;
    static const struct {
        conf_key key;
        const char *text;
        int64_t value;
    } cases[] = {
        {CONF_IPC_PING, " FALSE\n", 0},
        {CONF_DFS_SAFE_MODE_THRESHOLD, "0.999f", 999000},
        {CONF_DFS_SAFE_MODE_THRESHOLD, "-1", 0},
        {CONF_DFS_HANDLERS, "0x20", 32},
        {CONF_DFS_HANDLERS, "010", 10},
        {CONF_DFS_HANDLERS, "+5", 5},
        {CONF_IPC_RPC_TIMEOUT, "-0x1", -RPC_MS},
        {CONF_DFS_BLOCK_REPORT_INTERVAL, "9223372036854775807", 3650 * 24 * RPC_HOUR},
        {CONF_DFS_HEARTBEAT_INTERVAL, "5", 5 * RPC_SECOND},
        {CONF_DFS_HEARTBEAT_INTERVAL, "2M", 2 * RPC_MINUTE},
        {CONF_DFS_HEARTBEAT_INTERVAL, "1999us", RPC_MS},
        {CONF_DFS_TAIL_PERIOD, "0ms", 0},
    };
    for (size_t i = 0; i < RPC_COUNT(cases); i++) {
        const conf *settings = with(NULL, conf_key_name(cases[i].key), cases[i].text);
        assert_int_equal(conf_get(settings, cases[i].key), cases[i].value);
    }
}

static void bad_values_are_refused_and_change_nothing(void **state)
{
    (void)state;
    static const struct {
        conf_key key;
        const char *text;
        const char *cause;
    } cases[] = {
        {CONF_IPC_PING, "yes", "true or false"},
        {CONF_IPC_RPC_TIMEOUT, "3s", "milliseconds, without a unit, not `3s`"},
        {CONF_IPC_RPC_TIMEOUT, "", "milliseconds"},
        {CONF_IPC_RPC_TIMEOUT, "-2", "at least -1"},
        {CONF_IPC_RPC_TIMEOUT, "9223372036854775808", "milliseconds"},
        {CONF_IPC_PURGE_INTERVAL, "1m", "minutes"},
        {CONF_DFS_HANDLERS, "0", "at least 1"},
        {CONF_DFS_HANDLERS, "2147483648", "up to 2147483647"},
        {CONF_DFS_HEARTBEAT_INTERVAL, "0.5s", "whole seconds"},
        {CONF_DFS_HEARTBEAT_INTERVAL, "999us", "at least 1 ms"},
        {CONF_DFS_TAIL_PERIOD, "-9223372036854775807d", "at least 0 ms"},
        {CONF_DFS_RETRY_SPEC, "1000,2,5", "pairs"},
        {CONF_DFS_RETRY_SPEC, "1000,0", "pairs"},
        {CONF_DFS_FENCING_METHODS, "com.example.Pdu(secret)", "not `com.example.Pdu`"},
        {CONF_DFS_FENCING_METHODS, "shell(a) shell", "must end with `)`"},
        {CONF_AUTH_TO_LOCAL, "DEFAULT RULE:[1:$1 DEFAULT", "not `RULE:[1:$1`"},
        {CONF_AUTH_TO_LOCAL, "RULE:[1:$1](a[)s/a/b/\nDEFAULT", "not `RULE:[1:$1](a[)s/a/b/`"},
        {CONF_AUTH_TO_LOCAL, "RULE:[1:$1]s/a/b", "not `s/a/b`"},
        {CONF_DFS_FENCING_METHODS, "# none", "no fencing method"},
    };
    conf *settings = conf_create(&heap, NULL);
    for (size_t i = 0; i < RPC_COUNT(cases); i++) {
        const char *name = conf_key_name(cases[i].key);
        int64_t before = conf_get(settings, cases[i].key);
        assert_int_equal(conf_set(settings, name, cases[i].text, &problem), CONF_REFUSED);
        assert_contains(problem.text, name);
        assert_contains(problem.text, cases[i].cause);
        assert_int_equal(conf_get(settings, cases[i].key), before);
    }
}

static void keys_match_in_any_case_and_others_are_ignored(void **state)
{
    (void)state;
    conf *settings = with(NULL, "DFS.blockreport.intervalmsec", "5");
    assert_int_equal(conf_get(settings, CONF_DFS_BLOCK_REPORT_INTERVAL), 5 * RPC_MS);
    assert_int_equal(conf_set(settings, "io.file.buffer.size", "x", &problem), CONF_IGNORED);
    assert_int_equal(conf_set(settings, "ipc.8020.client.ping", "x", &problem), CONF_IGNORED);
    assert_int_equal(conf_set(settings, "security.clientprotocol.acl", "x", &problem),
                     CONF_IGNORED);
    assert_int_equal(conf_set(settings, "Security.Client.Protocol.ACL", "x", &problem), CONF_SET);
    assert_string_equal(conf_at(settings, CONF_SERVICE_ACL, "client.protocol")->text, "x");
    assert_int_equal(conf_set(settings, "ipc.73556.backoff.enable", "x", &problem), CONF_IGNORED);
}

static void a_port_overrides_the_portless_key_in_its_own_copy(void **state)
{
    (void)state;
    const conf *base = with(NULL, "ipc.8020.backoff.enable", "true");
    const conf *copy =
        with(with(base, "ipc.8020.backoff.enable", "false"), "ipc.backoff.enable", "true");
    assert_true(conf_at_port(base, CONF_IPC_BACKOFF, 8020)->number);
    assert_false(conf_at_port(base, CONF_IPC_BACKOFF, 8032)->number);
    assert_false(conf_at_port(base, CONF_IPC_OVERFLOW_FAILOVER, 8020)->number);
    assert_false(conf_at_port(copy, CONF_IPC_BACKOFF, 8020)->number);
    assert_true(conf_at_port(copy, CONF_IPC_BACKOFF, 8032)->number);
}

static void a_port_has_16_bits(void **state)
{
    (void)state;
    conf *settings = with(NULL, "dfs.ha.zkfc.port", "65535");
    assert_int_equal(conf_set(settings, "dfs.ha.zkfc.port", "65536", &problem), CONF_REFUSED);
    assert_int_equal(conf_get(settings, CONF_DFS_ZKFC_PORT), 65535);
}

static void lists_are_parsed(void **state)
{
    (void)state;
    const rpc_retry_step *steps;
    const conf *settings = with(NULL, "dfs.client.retry.policy.spec", "500, 2 ,1000,3");
    assert_int_equal(conf_retry_spec(settings, &steps), 2);
    assert_int_equal(steps[0].sleep_ns, 500 * RPC_MS);
    assert_int_equal(steps[1].count, 3);

    const conf_fence *fences;
    settings = with(NULL, "dfs.ha.fencing.methods", "sshfence(hdfs:22) # a\r\n\n  shell(f(x))\n");
    assert_int_equal(conf_fencing(settings, &fences), 2);
    assert_int_equal(fences[0], CONF_FENCE_SSH);
    assert_int_equal(fences[1], CONF_FENCE_SUCCEED);
}

static void suffixes_name_a_nameservice_and_a_node(void **state)
{
    (void)state;
    const conf *settings = with(NULL, "dfs.namenode.rpc-address.west", "hdfs://a:9000/");
    settings = with(settings, "dfs.namenode.rpc-address.west.nn2", "[::1]:9100");
    settings = with(settings, "yarn.resourcemanager.address.rm2", "${HOST:-b}");
    assert_int_equal(conf_at(settings, CONF_DFS_ADDRESS, "nn1")->number, 9000);
    assert_int_equal(conf_at(settings, CONF_DFS_ADDRESS, "nn2")->number, 9100);
    assert_null(conf_at(settings, CONF_YARN_ADDRESS, "rm1"));
    assert_int_equal(conf_at(settings, CONF_YARN_ADDRESS, "rm2")->number, 0);

    conf *other = conf_create(&heap, NULL);
    assert_int_equal(conf_set(other, "dfs.replication.west", "2", &problem), CONF_IGNORED);
    assert_int_equal(conf_set(other, "dfs.namenode.rpc-address", "a:65536", &problem),
                     CONF_REFUSED);
}

static void lists_take_any_type_of_item(void **state)
{
    (void)state;
    conf_value value;
    key_row times = {.name = "times", .type = TYPE_LIST_OF(SUFFIX_MS)};
    assert_true(conf_parse(&heap, &times, " 1s,\n20 ,", &value, &problem));
    assert_int_equal(value.count, 2);
    assert_int_equal(value.numbers[0], RPC_SECOND);
    assert_int_equal(value.numbers[1], 20 * RPC_MS);
    assert_false(conf_parse(&heap, &times, "1s,soon", &value, &problem));

    key_row choices = {.name = "choices", .type = TYPE_CHOICES("a|b=bee|c")};
    assert_true(conf_parse(&heap, &choices, "C, Bee", &value, &problem));
    assert_int_equal(value.number, 1 << 2 | 1 << 1);
    assert_int_equal(value.numbers[0], 2);
    assert_false(conf_parse(&heap, &choices, "d", &value, &problem));
    assert_string_equal(problem.text, "choices takes a, b or c, not `d`");
}

static void collect_changes(void *context, const char *name, const char *value, bool is_default)
{
    const char **changes = context;
    if (!is_default)
        *changes = rpc_format(&heap, "%s%s=%s;", *changes, name, value);
}

static void each_tells_what_was_set_and_hides_fencing_arguments(void **state)
{
    (void)state;
    const conf *settings = with(NULL, "dfs.ha.fencing.methods", "sshfence\nshell(pdu -p secret)");
    settings = with(settings, "ipc.8020.backoff.enable", "false");
    settings = with(settings, "ipc.8020.backoff.enable", "true");
    settings = with(settings, "ipc.client.ping", " true ");
    const char *changes = "";
    conf_each(settings, collect_changes, &changes);
    assert_string_equal(changes, "ipc.client.ping=true;ipc.8020.backoff.enable=true;"
                                 "dfs.ha.fencing.methods=sshfence\nshell;");
}

static void a_mistyped_address_in_a_list_of_hosts_is_refused(void **state)
{
    (void)state;
    static const char *const keys[] = {
        "security.client.protocol.hosts", "security.client.protocol.hosts.blocked",
        "hadoop.proxyuser.hive.hosts", "yarn.resourcemanager.proxyuser.hive.hosts"};
    static const char *const mistakes[] = {
        "10.0.0.0/33",         "10.0.0.0/", "10.0.0/8",   "10.0.0.0/-0", "10.0.0.0/8x",
        "10.0.0.0/4294967304", "nn1/8",     "10.0.0.256", "10.0.0.*",    "10.0.0.1 10.0.0.2"};
    for (size_t k = 0; k < RPC_COUNT(keys); k++) {
        conf *settings =
            with(NULL, keys[k], "*, 0.0.0.0/0, 10.0.0.1/32, 10.0.0.2, 1a.example, nn1");
        for (size_t i = 0; i < RPC_COUNT(mistakes); i++) {
            const char *list = rpc_format(&heap, "nn1, %s", mistakes[i]);
            assert_int_equal(conf_set(settings, keys[k], list, &problem), CONF_REFUSED);
            assert_contains(problem.text, rpc_format(&heap, "not `%s`", mistakes[i]));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_are_hadoops),
        cmocka_unit_test(values_are_read_as_hadoop_reads_them),
        cmocka_unit_test(bad_values_are_refused_and_change_nothing),
        cmocka_unit_test(keys_match_in_any_case_and_others_are_ignored),
        cmocka_unit_test(a_port_overrides_the_portless_key_in_its_own_copy),
        cmocka_unit_test(a_port_has_16_bits),
        cmocka_unit_test(lists_are_parsed),
        cmocka_unit_test(a_mistyped_address_in_a_list_of_hosts_is_refused),
        cmocka_unit_test(suffixes_name_a_nameservice_and_a_node),
        cmocka_unit_test(lists_take_any_type_of_item),
        cmocka_unit_test(each_tells_what_was_set_and_hides_fencing_arguments),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    rpc_heap_sweep(&heap);
    return failed;
}
