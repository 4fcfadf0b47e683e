/* A run that is logged, traced and captured in full gives away neither a token's password nor the
 * key that signs it. */
#include <sasl/sasl.h>
#include <sasl/saslutil.h>
#include <sys/stat.h>

#include "nodes/client/caller.h"
#include "nodes/client/ops.h"
#include "nodes/security/login.h"
#include "nodes/yarn/attempt.h"
#include "nodes/yarn/nodemanager.h"
#include "tests/support/running.h"

static rpc_heap heap;
static rpc_bytes secrets[8];
static size_t secret_count;

static void remember(rpc_bytes secret)
{
    assert_true(secret_count < RPC_COUNT(secrets));
    secrets[secret_count++] = (rpc_bytes){rpc_copy(&heap, secret.bytes, secret.size), secret.size};
}

static void end_peek(void *self)
{
    caller_finish(self, NULL);
}

static void peek_at_hdfs(caller *self, const workload_step *step)
{
    (void)step;
    remember(login_kept_token(self->self, self->self->group->user).password);
    remember(login_cluster_key(self->self));
    caller_sleep(self, 0, end_peek, self);
}

/* Waits until the job has a container. */
static void look_for_container(void *context)
{
    caller *self = context;
    resourcemanager *rm = node_find(self->self, &resourcemanager_role)->state;
    const application *app = rpc_map_first(&rm->applications);
    const rm_container *container = app->attempt ? rpc_map_first(&app->attempt->containers) : NULL;
    if (!container || container->phase != CONTAINER_RUNNING) {
        caller_sleep(self, 10 * RPC_MS, look_for_container, self);
        return;
    }
    remember(rpc_secret_key_bytes(&rm->keys.container.secret));
    remember(rpc_secret_key_bytes(&rm->keys.nm.secret));
    remember((rpc_bytes){(const uint8_t *)&app->record.token_key, sizeof app->record.token_key});
    remember(rpc_binary_bytes(rm_amrm_token(app->attempt)->password));
    remember(rpc_binary_bytes(rm_nm_token(app->attempt, container->node)->token->password));
    const nm_container *running = nm_find_container(container->node->own->state, container->key);
    remember(rpc_binary_bytes(
        yarn_token_sign(rm_host(rm), &rm->keys.container, running->grant, "", "")->password));
    rm_host(rm)->loop->stopped = true; /* over TCP, the rest would only be a wait */
    caller_finish(self, NULL);
}

static void peek_at_yarn(caller *self, const workload_step *step)
{
    (void)step;
    look_for_container(self);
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

/* Both files must have `word`, which shows that they got as far as the secrets. */
static void run_and_search(run_transport transport, const char *text, const char *word)
{
    static const workload_op hdfs_peek = {"peekAtHdfs", 0, &namenode_role, peek_at_hdfs};
    static const workload_op yarn_peek = {"peekAtYarn", 0, &resourcemanager_role, peek_at_yarn};
    node_catalog catalog = hadoop_catalog;
    catalog.ops = (const workload_op *const[]){&op_get_token,
                                               &op_renew_token,
                                               &op_cancel_token,
                                               &op_submit_application,
                                               &hdfs_peek,
                                               &yarn_peek,
                                               NULL};
    scenario_source source = {.path = "inline.yaml", .catalog = &catalog, .text = text};
    secret_count = 0;
    rpc_problem problem;
    const scenario *plan = scenario_load(&source, &heap, &problem);
    assert_non_null(plan);
    const char *paths[] = {scratch_path("secrets.db"), scratch_path("secrets.log"),
                           scratch_path("secrets.pcap")};
    bool captures = transport == RUN_SIMULATED;
    run_options options = {.transport = transport,
                           .log_level = RPC_LOG_DEBUG,
                           .log = fopen(paths[1], "w"),
                           .traces = true,
                           .capture_path = captures ? paths[2] : NULL};
    store *results = store_open(paths[0], STORE_APPEND, &problem);
    run_result result;
    assert_true(run_scenario(plan, &options, results, &heap, &result, &problem));
    store_close(results);
    fclose(options.log);
    assert_null(result.failures);

    for (size_t i = 0; i < RPC_COUNT(paths) - !captures; i++) {
        rpc_bytes file = read_whole(paths[i]);
        assert_true(holds(file, i == 2 ? "Token" : word));
        for (size_t j = 0; j < secret_count; j++)
            assert_hidden(file, secrets[j]);
    }
}

static void results_and_logs_hold_no_hdfs_secret(void **state)
{
    run_and_search(
        transport_of(state),
        "duration: 700ms\nconf: {dfs.namenode.delegation.token.always-use: true}\nnodes:\n"
        "  nn: {role: namenode}\n"
        "  owner: {role: client, workload: [{op: getDelegationToken, at: 0s}]}\n"
        "  task: {role: client, token: true, workload: [{at: 300ms, steps: [peekAtHdfs,\n"
        "    renewDelegationToken, cancelDelegationToken, renewDelegationToken]}]}\n"
        "expect: [ops.ok == 4, ops.failed == 1]",
        "renewDelegationToken");
    assert_int_equal(secret_count, 2);
}

static void run_job_and_search(void **state)
{
    run_and_search(
        transport_of(state),
        "duration: 10s\nconf: {yarn.resourcemanager.nodemanagers.heartbeat-interval-ms: 20,\n"
        "  yarn.resourcemanager.recovery.enabled: true}\nnodes:\n"
        "  rm: {role: resourcemanager}\n"
        "  nm: {role: nodemanager}\n"
        "  app: {role: client, workload: [{at: 0s, steps: [\n"
        "    {op: submitApplication, containers: 1, container_time: 1h}, peekAtYarn]}]}\n",
        "container_started");
    assert_int_equal(secret_count, 6);
}

/* The results hold the seed. */
static void yarn_secrets_are_hidden_and_follow_the_seed_only_in_simulation(void **state)
{
    rpc_bytes first[3];
    run_job_and_search(state);
    memcpy(first, secrets, sizeof first);
    run_job_and_search(state);
    for (size_t i = 0; i < RPC_COUNT(first); i++)
        assert_int_equal(memcmp(first[i].bytes, secrets[i].bytes, first[i].size) == 0,
                         transport_of(state) == RUN_SIMULATED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_TRANSPORTS(results_and_logs_hold_no_hdfs_secret),
        ON_BOTH_TRANSPORTS(yarn_secrets_are_hidden_and_follow_the_seed_only_in_simulation)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    rpc_heap_sweep(&heap);
    return failed;
}
