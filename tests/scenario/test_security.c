/* Logins, proxy users, service ACLs and delegation tokens, as a scenario's clients meet them. */
#include "tests/support/running.h"

#define OUTCOMES "select coalesce(short(error), 'ok') from ops order by start_us"
#define ONE_CALL "workload: [{op: mkdirs, at: 10ms}]"
#define LOCKED "files: [{path: /locked/, mode: 700}]\n"
#define DENIED "AuthorizationException"
#define INVALID "SecretManager$InvalidToken"
#define KERBEROS "hadoop.security.authentication: kerberos"
#define ACLS_ON "hadoop.security.authorization: true, security."
#define HIVE "hadoop.proxyuser.hive."
#define FROM_ANYWHERE HIVE "hosts: '*', " HIVE

typedef struct login_case {
    const char *conf, *client, *outcome;
} login_case;

static void try_each(run_transport transport, const login_case *cases, size_t count)
{
    for (const login_case *each = cases; each < cases + count; each++) {
        run_on(transport,
               "duration: 10s\nusers: {alice: [staff]}\nconf: {%s}\n"
               "nodes: {nn: {role: namenode}, app: {role: client, user: alice, " ONE_CALL ", %s}}",
               each->conf, each->client);
        if (strcmp(query_text(OUTCOMES), each->outcome) != 0)
            fail_msg("{%s} {%s} gave %s", each->conf, each->client, query_text(OUTCOMES));
    }
}

static void proxy_users_need_a_rule_and_a_host(void **state)
{
    (void)state;
    static const login_case cases[] = {
        {"", "real_user: hive", DENIED},
        {HIVE "users: alice", "real_user: hive", DENIED},
        {FROM_ANYWHERE "users: 'bob, alice'", "real_user: hive", "ok"},
        {FROM_ANYWHERE "users: 'bob,*'", "real_user: hive", DENIED},
        {FROM_ANYWHERE "users: '*'", "real_user: oozie", DENIED},
        {FROM_ANYWHERE "groups: staff", "real_user: hive", "ok"},
        {FROM_ANYWHERE "groups: alice", "real_user: hive", DENIED},
        {HIVE "groups: '*', " HIVE "hosts: app1", "real_user: hive", "ok"},
        {HIVE "groups: '*', " HIVE "hosts: 10.0.0.0/8", "real_user: hive", "ok"},
        {HIVE "groups: '*', " HIVE "hosts: 'nn,11.0.0.0/8,localhost'", "real_user: hive", DENIED},
        {KERBEROS, "real_user: hive", DENIED},
        {KERBEROS ", " FROM_ANYWHERE "users: alice", "real_user: hive", "ok"},
    };
    try_each(RUN_SIMULATED, cases, RPC_COUNT(cases));
}

static void service_acls_allow_and_block(void **state)
{
    (void)state;
    static const login_case cases[] = {
        {"security.client.protocol.acl: bob", "", "ok"},
        {ACLS_ON "client.protocol.acl: bob", "", DENIED},
        {ACLS_ON "client.protocol.acl: 'bob,alice'", "", "ok"},
        {ACLS_ON "client.protocol.acl: 'bob staff'", "", "ok"},
        {ACLS_ON "client.protocol.acl: ' staff'", "", "ok"},
        {ACLS_ON "client.protocol.acl: staff", "", DENIED},
        {ACLS_ON "client.protocol.acl: ' '", "", DENIED},
        {ACLS_ON "datanode.protocol.acl: bob", "", "ok"},
        {ACLS_ON "client.protocol.acl.blocked: ' staff'", "", DENIED},
        {ACLS_ON "service.authorization.default.acl: bob", "", DENIED},
        {ACLS_ON "service.authorization.default.acl: bob, security.client.protocol.acl: '*'", "",
         "ok"},
        {ACLS_ON "service.authorization.default.acl.blocked: alice", "", DENIED},
        {ACLS_ON "client.protocol.hosts: nn1", "", DENIED},
        {ACLS_ON "client.protocol.hosts.blocked: app", "", DENIED},
        {ACLS_ON "client.protocol.acl: '~hive', " FROM_ANYWHERE "users: '*'", "real_user: hive",
         "ok"},
    };
    try_each(RUN_SIMULATED, cases, RPC_COUNT(cases));
}

static void both_sides_must_agree_on_the_login(void **state)
{
    (void)state;
    static const login_case cases[] = {
        {KERBEROS, "", "ok"},
        {KERBEROS, "conf: {hadoop.security.authentication: simple}", "AccessControlException"},
        {KERBEROS, "token: true", "AccessControlException"},
        {"", "conf: {" KERBEROS "}", "AccessControlException"},
        {"ipc.client.fallback-to-simple-auth-allowed: true", "conf: {" KERBEROS "}", "ok"},
        {KERBEROS ", hadoop.rpc.protection: 'integrity,privacy'",
         "conf: {hadoop.rpc.protection: integrity}", "ok"},
        {KERBEROS ", hadoop.rpc.protection: privacy", "conf: {hadoop.rpc.protection: integrity}",
         "SaslException"},
    };
    try_each(RUN_SIMULATED, cases, RPC_COUNT(cases));
}

static void rules_and_tokens_hold(void **state)
{
    run_on(
        transport_of(state),
        "duration: 600ms\n"
        "conf: {dfs.namenode.delegation.token.always-use: true, hadoop.rpc.protection: privacy,\n"
        "       " HIVE "users: alice, " HIVE "hosts: hive}\n"
        "nodes:\n"
        "  nn: {role: namenode}\n"
        "  bob: {role: client, user: bob, real_user: hive, workload: [{op: mkdirs, at: 0s}]}\n"
        "  hive: {role: client, user: alice, real_user: hive,\n"
        "         workload: [{steps: [getDelegationToken, renewDelegationToken], at: 1ms}]}\n"
        "  task: {role: client, user: alice, token: true, workload: [{op: mkdirs, at: 300ms}]}");
    assert_rows(OUTCOMES, DENIED ", ok, ok, ok");
}

static void an_operators_kerberos_site_runs_without_a_kdc(void **state)
{
    (void)state;
    run_sim("duration: 2m\n"
            "conf:\n"
            "  " KERBEROS "\n"
            "  hadoop.security.authorization: true\n"
            "  hadoop.security.auth_to_local: 'RULE:[2:$1@$0]([nd]n@EX.COM)s/.*/store/ DEFAULT'\n"
            "  security.datanode.protocol.acl: store\n"
            "  security.resourcetracker.protocol.acl: nm\n"
            "  dfs.namenode.kerberos.principal: nn/_HOST@EX.COM\n"
            "  dfs.namenode.keytab.file: /nowhere/nn.keytab\n"
            "  dfs.datanode.kerberos.principal: dn/_HOST@EX.COM\n"
            "  yarn.resourcemanager.principal: rm/_HOST@EX.COM\n"
            "  yarn.nodemanager.principal: nm/_HOST@EX.COM\n"
            "nodes:\n"
            "  nn: {role: namenode, count: 2}\n"
            "  dn: {role: datanode, count: 3}\n"
            "  rm: {role: resourcemanager, count: 2}\n"
            "  nm: {role: nodemanager, count: 2}\n"
            "  app: {role: client, workload: [{steps: [write, submitApplication], at: 70s}]}\n"
            "  root: {role: client, user: store,\n"
            "         workload: [{op: setSafeMode, action: leave, at: 5s}]}\n"
            "faults: [{at: 10s, do: failover, node: nn}, {at: 10s, do: failover, node: rm}]\n"
            "expect: [ops.ok == 3, failovers.nn == 1, failovers.rm == 1, workers.dn.live == 3,\n"
            "         workers.nm.live == 2]");
}

#define TOKEN_CLUSTER(lifetimes, masters, owner_work, task_work)                                   \
    "duration: 5m\nconf: {" KERBEROS ", dfs.namenode.checkpoint.txns: 1,\n"                        \
    "  dfs.namenode.checkpoint.check.period: 5, dfs.ha.tail-edits.period: 5, " lifetimes "}\n"     \
    "nodes:\n  nn: {role: namenode, " masters "}\n"                                                \
    "  owner: {role: client, workload: [{op: getDelegationToken, at: 1s}, " owner_work "]}\n"      \
    "  task: {role: client, token: true, workload: [" task_work "]}\n"
#define TASK_AT(time) "{op: mkdirs, fresh: true, at: " time "}, "

static void a_token_ends_at_its_lifetime_however_it_is_renewed(void **state)
{
    (void)state;
    run_sim(TOKEN_CLUSTER("dfs.namenode.delegation.token.renew-interval: 30000,"
                          "dfs.namenode.delegation.token.max-lifetime: 50000",
                          "count: 1",
                          "{op: renewDelegationToken, from: 30s, every: 30s, until: 61s}",
                          TASK_AT("50s") TASK_AT("52s")));
    assert_rows(OUTCOMES, "ok, ok, ok, " INVALID ", " INVALID);
}

static void a_token_cannot_get_or_renew_one_but_can_cancel(void **state)
{
    (void)state;
    run_sim(TOKEN_CLUSTER("", "count: 1", "{op: cancelDelegationToken, at: 6s}",
                          "{op: getDelegationToken, at: 2s}, {op: renewDelegationToken, at: 3s},"
                          "{op: cancelDelegationToken, at: 4s}, " TASK_AT("5s")));
    assert_rows(OUTCOMES, "ok, IOException, IOException, ok, " INVALID ", " INVALID);
}

static void tokens_and_their_ends_survive_checkpoints_and_restarts(void **state)
{
    (void)state;
    for (int count = 1; count <= 2; count++) {
        run_sim(TOKEN_CLUSTER("", "count: %d",
                              "{op: mkdirs, at: 30s}, {op: cancelDelegationToken, at: 190s}",
                              TASK_AT("180s") TASK_AT("280s")) //
                "faults: [{at: 150s, do: crash, node: nn, for: 1s},\n"
                "         {at: 200s, do: crash, node: nn, for: 1s}]\n"
                "expect: [marks.checkpoint > 0]",
                count);
        assert_rows(OUTCOMES, "ok, ok, ok, ok, " INVALID);
    }
}

static void a_standby_sends_a_token_on(void **state)
{
    (void)state;
    run_sim(TOKEN_CLUSTER("dfs.client.failover.random.order: false", "count: 2, active: nn2", "",
                          TASK_AT("2s")));
    assert_rows("select server, short(error) from attempts where method = 'mkdirs' order by n",
                "nn1 StandbyException, nn2 -");
}

static void each_refresh_reads_only_its_own_part(void **state)
{
    (void)state;
    static const struct {
        const char *op, *outcomes; /* for an ACL, a proxy user and a group */
    } cases[] = {
        {"refreshServiceAcl", "ok, ok, " DENIED ", AccessControlException"},
        {"refreshSuperUserGroupsConfiguration", "ok, " DENIED ", ok, AccessControlException"},
        {"refreshUserToGroupsMappings", "ok, " DENIED ", " DENIED ", ok"},
    };
    for (size_t i = 0; i < RPC_COUNT(cases); i++) {
        run_sim(
            "duration: 1m\nconf: {" ACLS_ON "client.protocol.acl.blocked: a}\n" LOCKED "nodes:\n"
            "  nn: {role: namenode, count: 2}\n"
            "  operator: {role: client, workload: [{op: %s, at: 2s}]}\n"
            "  a: {role: client, user: a, workload: [{op: mkdirs, at: 30s}]}\n"
            "  b: {role: client, user: b, real_user: hive, workload: [{op: mkdirs, at: 31s}]}\n"
            "  c: {role: client, user: c, workload: [{op: mkdirs, path: /locked/new, at: 32s}]}\n"
            "faults:\n"
            "- {at: 1s, do: configure, node: nn, users: {c: supergroup},\n"
            "   conf: {security.client.protocol.acl.blocked: '', " FROM_ANYWHERE "users: b}}\n"
            "- {at: 5s, do: failover, node: nn}",
            cases[i].op);
        assert_rows(OUTCOMES, cases[i].outcomes);
    }
}

static void a_standby_that_was_not_refreshed_still_replays(void **state)
{
    (void)state;
    run_sim(
        "duration: 1m\n" LOCKED "nodes:\n"
        "  nn: {role: namenode, count: 2}\n"
        "  app: {role: client, user: c, workload: [\n"
        "    {steps: [refreshUserToGroupsMappings, {op: mkdirs, path: /locked/new}], at: 2s}]}\n"
        "  root: {role: client, user: hdfs,\n"
        "         workload: [{op: mkdirs, path: /locked/new/below, at: 30s}]}\n"
        "faults: [{at: 1s, do: configure, node: nn1, users: {c: supergroup}},\n"
        "         {at: 5s, do: crash, node: nn1}]\n"
        "expect: [ops.ok == 3, failovers.nn == 1]");
}

static void a_running_client_follows_a_server_that_turns_kerberos_on_and_off(void **state)
{
    (void)state;
    run_sim(
        "duration: 2m\nnodes:\n"
        "  nn: {role: namenode}\n"
        "  app: {role: client, workload: [{op: getFileInfo, every: 30s, from: 5s}],\n"
        "        conf: {" KERBEROS ", ipc.client.fallback-to-simple-auth-allowed: true}}\n"
        "  plain: {role: client, workload: [{op: getFileInfo, every: 30s, from: 6s}]}\n"
        "faults: [{at: 9s, do: configure, node: nn1, conf: {" KERBEROS "}},\n"
        "  {at: 10s, do: crash, node: nn1, for: 1s},\n"
        "  {at: 69s, do: configure, node: nn1, conf: {hadoop.security.authentication: simple}},\n"
        "  {at: 70s, do: crash, node: nn1, for: 1s}]\n"
        "expect: [app.ops.ok == 4, plain.ops.ok == 2, plain.ops.failed == 2]");
}

static void a_yarn_client_that_is_refused_does_not_fail_over(void **state)
{
    (void)state;
    run_sim("duration: 1m\nconf: {" ACLS_ON "applicationclient.protocol.acl: bob}\nnodes:\n"
            "  rm: {role: resourcemanager, count: 2}\n"
            "  app: {role: client, workload: [{op: getNewApplication, at: 1s}]}\n"
            "expect: [ops.retries == 0]");
    assert_rows(OUTCOMES, DENIED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(proxy_users_need_a_rule_and_a_host),
        cmocka_unit_test(service_acls_allow_and_block),
        cmocka_unit_test(both_sides_must_agree_on_the_login),
        ON_BOTH_TRANSPORTS(rules_and_tokens_hold),
        cmocka_unit_test(an_operators_kerberos_site_runs_without_a_kdc),
        cmocka_unit_test(a_token_ends_at_its_lifetime_however_it_is_renewed),
        cmocka_unit_test(a_token_cannot_get_or_renew_one_but_can_cancel),
        cmocka_unit_test(tokens_and_their_ends_survive_checkpoints_and_restarts),
        cmocka_unit_test(a_running_client_follows_a_server_that_turns_kerberos_on_and_off),
        cmocka_unit_test(a_yarn_client_that_is_refused_does_not_fail_over),
        cmocka_unit_test(a_standby_sends_a_token_on),
        cmocka_unit_test(each_refresh_reads_only_its_own_part),
        cmocka_unit_test(a_standby_that_was_not_refreshed_still_replays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
