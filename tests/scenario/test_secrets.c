/* A run that is logged in full gives away neither a token's password nor the key that signs it. */
#include <sasl/sasl.h>
#include <sasl/saslutil.h>
#include <sys/stat.h>

#include "nodes/client/caller.h"
#include "nodes/client/ops.h"
#include "nodes/security/login.h"
#include "tests/support/running.h"

static rpc_heap heap;
static rpc_bytes secrets[2];

static rpc_bytes copy_of(rpc_bytes bytes)
{
    return (rpc_bytes){rpc_copy(&heap, bytes.bytes, bytes.size), bytes.size};
}

static void end_peek(void *self)
{
    caller_finish(self, NULL);
}

static void peek(caller *self, const workload_step *step)
{
    (void)step;
    secrets[0] = copy_of(login_kept_token(self->self, self->self->group->user).password);
    secrets[1] = copy_of(login_cluster_key(self->self));
    caller_sleep(self, 0, end_peek, self);
}

static rpc_bytes read_whole(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    uint8_t *bytes = rpc_alloc(&heap, (size_t)status.st_size);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    rpc_bytes whole = {bytes, fread(bytes, 1, (size_t)status.st_size, file)};
    fclose(file);
    return whole;
}

static bool holds(rpc_bytes file, const char *text)
{
    return memmem(file.bytes, file.size, text, strlen(text)) != NULL;
}

static void assert_hidden(rpc_bytes file, rpc_bytes secret)
{
    assert_in_range(secret.size, RPC_SECRET_KEY_BYTES, RPC_PASSWORD_BYTES);
    assert_null(memmem(file.bytes, file.size, secret.bytes, secret.size));
    const char *lower = "", *upper = "";
    for (size_t i = 0; i < secret.size; i++) {
        lower = rpc_format(&heap, "%s%02x", lower, secret.bytes[i]);
        upper = rpc_format(&heap, "%s%02X", upper, secret.bytes[i]);
    }
    char base64[4 * RPC_PASSWORD_BYTES];
    unsigned size;
    assert_int_equal(sasl_encode64((const char *)secret.bytes, (unsigned)secret.size, base64,
                                   sizeof base64, &size),
                     SASL_OK);
    assert_false(holds(file, lower) || holds(file, upper) || holds(file, base64));
}

static void results_and_logs_hold_no_secret(void **state)
{
    static const workload_op op_peek = {"peek", 0, &namenode_role, peek};
    node_catalog catalog = hadoop_catalog;
    catalog.ops = (const workload_op *const[]){&op_get_token, &op_renew_token, &op_cancel_token,
                                               &op_peek, NULL};
    scenario_source source = {
        .path = "inline.yaml",
        .catalog = &catalog,
        .text = "duration: 700ms\nconf: {dfs.namenode.delegation.token.always-use: true}\nnodes:\n"
                "  nn: {role: namenode}\n"
                "  owner: {role: client, workload: [{op: getDelegationToken, at: 0s}]}\n"
                "  task: {role: client, token: true, workload: [{at: 300ms, steps: [peek,\n"
                "    renewDelegationToken, cancelDelegationToken, renewDelegationToken]}]}\n"
                "expect: [ops.ok == 4, ops.failed == 1]"};
    rpc_problem problem;
    const scenario *plan = scenario_load(&source, &heap, &problem);
    assert_non_null(plan);
    const char *paths[] = {scratch_path("secrets.db"), scratch_path("secrets.log")};
    run_options options = {
        .transport = transport_of(state), .log_level = RPC_LOG_DEBUG, .log = fopen(paths[1], "w")};
    store *results = store_open(paths[0], STORE_APPEND, &problem);
    run_result result;
    assert_true(run_scenario(plan, &options, results, &heap, &result, &problem));
    store_close(results);
    fclose(options.log);
    assert_null(result.failures);

    for (size_t i = 0; i < RPC_COUNT(paths); i++) {
        rpc_bytes file = read_whole(paths[i]);
        assert_true(holds(file, "renewDelegationToken"));
        for (size_t j = 0; j < RPC_COUNT(secrets); j++)
            assert_hidden(file, secrets[j]);
    }
    rpc_heap_sweep(&heap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_BOTH_TRANSPORTS(results_and_logs_hold_no_secret)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
