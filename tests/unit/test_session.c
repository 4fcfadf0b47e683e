/* Blocking calls, against a server in a child process. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rpc/session.h"
#include "tests/support/sampler.h"
#include "tests/support/testbed.h"

typedef struct fixture {
    testbed bed; /* holds the port, which refuses until the child listens */
    rpc_address address;
    pid_t child;
    rpc_session *session;
} fixture;

static int set_up(void **state)
{
    fixture *self = *state = test_calloc(1, sizeof *self);
    testbed_open(&self->bed, TESTBED_TCP);
    self->address.ip = RPC_LOOPBACK;
    assert_true(rpc_tcp_reserve(self->bed.tcp, &self->address, &self->bed.loop->problem));
    return 0;
}

static int tear_down(void **state)
{
    fixture *self = *state;
    if (self->child > 0) {
        kill(self->child, SIGKILL);
        waitpid(self->child, NULL, 0);
    }
    rpc_session_close(self->session);
    testbed_close(&self->bed);
    test_free(self);
    return 0;
}

static void serve_after(fixture *self, int64_t delay_ns)
{
    self->child = fork();
    assert_true(self->child >= 0);
    if (self->child)
        return;
    testbed bed;
    testbed_open(&bed, TESTBED_TCP);
    testbed_run(&bed, delay_ns);
    rpc_server_options options = rpc_server_defaults();
    rpc_server *server = rpc_server_create(&bed.server, &options);
    rpc_server_add(server, &sampler.protocol, &bed.server);
    if (rpc_server_listen(server, &self->address, &bed.loop->problem))
        rpc_tcp_run(bed.tcp, 2 * RPC_MINUTE);
    _exit(1);
}

static void it_waits_for_a_server_and_then_calls(void **state)
{
    fixture *self = *state;
    rpc_problem problem;
    rpc_proxy_options options = rpc_proxy_defaults(&sampler.protocol, "al");
    options.connection.connect_policy.kind = RPC_RETRY_NEVER;
    rpc_session *session = self->session = rpc_session_open(
        rpc_format(&self->bed.heap, "127.0.0.1:%d", self->address.port), options, &problem);
    assert_false(rpc_session_wait(session, 20 * RPC_MS));
    assert_string_equal(rpc_session_error(session)->class_name, RPC_CONNECT_EXCEPTION);
    assert_false(rpc_session_supports(session, "add"));
    assert_false(rpc_session_error(session)->remote);

    serve_after(self, 50 * RPC_MS);
    assert_true(rpc_session_wait(session, RPC_MINUTE));
    assert_null(rpc_session_error(session));
    assert_true(rpc_session_supports(session, "add"));
    assert_false(rpc_session_supports(session, "absent"));
    assert_null(rpc_session_error(session));

    rpc_proxy_set_caller_context(rpc_session_proxy(session), &(rpc_caller_context){.text = "me"});
    const rpc_value *label = rpc_session_call(session, "caller", NULL);
    assert_null(rpc_session_call(session, "fail", label));
    assert_string_equal(rpc_session_error(session)->message, "me");
    assert_true(rpc_session_error(session)->remote);
}

static void bad_addresses_are_refused(void **state)
{
    const char *const addresses[] = {
        "127.0.0.1",      ":80", "127.0.0.1:0", "127.0.0.1:65536", "127.0.0.1:80x",
        "127.0.0.1:80,x", " , "};
    for (size_t i = 0; i < RPC_COUNT(addresses); i++) {
        rpc_problem problem = {0};
        assert_null(
            rpc_session_open(addresses[i], rpc_proxy_defaults(&sampler.protocol, "al"), &problem));
        assert_int_equal(problem.status, RPC_EXIT_INPUT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(it_waits_for_a_server_and_then_calls, set_up, tear_down),
        cmocka_unit_test(bad_addresses_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
