/* What an administrator asks of the masters, one call at a time. */
#include "nodes/hdfs/namenode/namenode.h"
#include "nodes/yarn/rm_security.h"
#include "proto/admin.pb-c.h"
#include "proto/delegation.pb-c.h"
#include "proto/yarn_admin.pb-c.h"
#include "tests/support/stepping.h"

#define NAMENODE_AND(user) "nodes: {nn: {role: namenode}, client: {role: client, user: " user "}}"

static refresh_result count_arguments(void *context, const char *const *arguments, size_t count)
{
    ++*(int *)context;
    return (refresh_result){(int32_t)count, arguments[count - 1]};
}

static void a_generic_refresh_runs_every_handler_of_its_identifier(void **state)
{
    (void)state;
    stepping_start(NAMENODE_AND("alice"));
    static int runs[3];
    static refresh_handler handlers[] = {{"cache", "first", count_arguments, &runs[0], NULL},
                                         {"other", "second", count_arguments, &runs[1], NULL},
                                         {"cache", "third", count_arguments, &runs[2], NULL}};
    for (size_t i = 0; i < RPC_COUNT(handlers); i++)
        refresh_register(&((namenode *)stepping_node("nn1")->state)->refreshers, &handlers[i]);
    Admin__GenericRefreshRequest request = ADMIN__GENERIC_REFRESH_REQUEST__INIT;
    request.identifier = "cache";
    request.args = (char *[]){"a", "b"};
    request.n_args = 2;
    const Admin__GenericRefreshResponseCollection *all =
        stepping_call("nn1", 0, &generic_refresh_protocol, "refresh", &request);
    assert_int_equal(all->n_responses, 2);
    assert_string_equal(all->responses[1]->sender_name, "third");
    assert_string_equal(all->responses[1]->user_message, "b");
    assert_int_equal(all->responses[1]->exit_status, 2);
    request.identifier = "unknown";
    assert_string_equal(stepping_refusal("nn1", 0, &generic_refresh_protocol, "refresh", &request),
                        "IllegalArgumentException");
    assert_memory_equal(runs, ((int[]){1, 0, 1}), sizeof runs);
}

static void span_receivers_are_listed_until_removed(void **state)
{
    (void)state;
    stepping_start(NAMENODE_AND("hdfs"));
    Admin__AddSpanReceiverRequest add = ADMIN__ADD_SPAN_RECEIVER_REQUEST__INIT;
    Admin__RemoveSpanReceiverRequest drop = ADMIN__REMOVE_SPAN_RECEIVER_REQUEST__INIT;
    Admin__ListSpanReceiversRequest list = ADMIN__LIST_SPAN_RECEIVERS_REQUEST__INIT;
    add.class_name = "First";
    const Admin__AddSpanReceiverResponse *first =
        stepping_call("nn1", 0, &trace_admin_protocol, "addSpanReceiver", &add);
    add.class_name = "Second";
    stepping_call("nn1", 0, &trace_admin_protocol, "addSpanReceiver", &add);
    drop.id = first->id;
    stepping_call("nn1", 0, &trace_admin_protocol, "removeSpanReceiver", &drop);
    assert_string_equal(
        stepping_refusal("nn1", 0, &trace_admin_protocol, "removeSpanReceiver", &drop),
        "IOException");
    const Admin__ListSpanReceiversResponse *left =
        stepping_call("nn1", 0, &trace_admin_protocol, "listSpanReceivers", &list);
    assert_int_equal(left->n_descriptions, 1);
    assert_string_equal(left->descriptions[0]->class_name, "Second");
}

static void only_the_superuser_traces_and_acls_must_be_on_to_be_refreshed(void **state)
{
    (void)state;
    stepping_start(NAMENODE_AND("alice"));
    Admin__ListSpanReceiversRequest list = ADMIN__LIST_SPAN_RECEIVERS_REQUEST__INIT;
    Admin__RefreshServiceAclRequest acls = ADMIN__REFRESH_SERVICE_ACL_REQUEST__INIT;
    assert_string_equal(
        stepping_refusal("nn1", 0, &trace_admin_protocol, "listSpanReceivers", &list),
        "AccessControlException");
    assert_string_equal(
        stepping_refusal("nn1", 0, &refresh_policy_protocol, "refreshServiceAcl", &acls),
        "AuthorizationException");
}

#define MANAGERS                                                                                   \
    "nodes: {rm: {role: resourcemanager, count: 2}, client: {role: client, user: alice}}"

static void the_active_resourcemanager_obeys_its_admin_acl(void **state)
{
    (void)state;
    stepping_start(MANAGERS);
    Yarn__RefreshAdminAclsRequest request = YARN__REFRESH_ADMIN_ACLS_REQUEST__INIT;
    const char *method = "refreshAdminAcls";
    assert_string_equal(
        stepping_refusal("rm2", RM_ADMIN_PORT, &rm_admin_protocol, method, &request),
        "StandbyException");
    static const node_setting bob_only = {"yarn.admin.acl", "bob"};
    static const node_edit edit = {.settings = &bob_only, .setting_count = 1};
    node_edit_files(stepping_node("rm1"), &edit);
    stepping_call("rm1", RM_ADMIN_PORT, &rm_admin_protocol, method, &request);
    assert_string_equal(
        stepping_refusal("rm1", RM_ADMIN_PORT, &rm_admin_protocol, method, &request),
        "YarnException");
}

static Hdfs__Token *get_rm_token(char *renewer)
{
    Hdfs__GetDelegationTokenRequest request = HDFS__GET_DELEGATION_TOKEN_REQUEST__INIT;
    request.renewer = renewer;
    const Hdfs__GetDelegationTokenResponse *response =
        stepping_call("rm1", RM_CLIENT_PORT, &yarn_client_protocol, "getDelegationToken", &request);
    return response->token;
}

static void assert_not_renewed(Hdfs__Token *token)
{
    Hdfs__RenewDelegationTokenRequest renew = HDFS__RENEW_DELEGATION_TOKEN_REQUEST__INIT;
    renew.token = token;
    assert_string_equal(stepping_refusal("rm2", RM_CLIENT_PORT, &yarn_client_protocol,
                                         "renewDelegationToken", &renew),
                        "YarnException");
}

static void a_resourcemanagers_tokens_survive_its_failover(void **state)
{
    (void)state;
    stepping_start(MANAGERS);
    Hdfs__RenewDelegationTokenRequest renew = HDFS__RENEW_DELEGATION_TOKEN_REQUEST__INIT;
    Hdfs__CancelDelegationTokenRequest cancel = HDFS__CANCEL_DELEGATION_TOKEN_REQUEST__INIT;
    renew.token = get_rm_token("alice");
    cancel.token = get_rm_token("alice");
    Hdfs__Token *for_bob = get_rm_token("bob");
    stepping_call("rm1", RM_CLIENT_PORT, &yarn_client_protocol, "cancelDelegationToken", &cancel);
    node_crash(stepping_node("rm1"), RPC_DEATH_PROCESS);
    stepping_wait(RPC_MINUTE);

    int64_t asked_ms = rpc_wall_ms(&stepping_node("rm2")->host), day_ms = 24 * RPC_HOUR / RPC_MS;
    const Hdfs__RenewDelegationTokenResponse *renewed =
        stepping_call("rm2", RM_CLIENT_PORT, &yarn_client_protocol, "renewDelegationToken", &renew);
    assert_in_range(renewed->new_expiry_time, asked_ms + day_ms, asked_ms + day_ms + 1000);
    assert_not_renewed(cancel.token);
    assert_not_renewed(for_bob);
    renew.token->password.data[0] ^= 1;
    assert_not_renewed(renew.token);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STEPPED_TEST(a_generic_refresh_runs_every_handler_of_its_identifier),
        STEPPED_TEST(span_receivers_are_listed_until_removed),
        STEPPED_TEST(only_the_superuser_traces_and_acls_must_be_on_to_be_refreshed),
        STEPPED_TEST(the_active_resourcemanager_obeys_its_admin_acl),
        STEPPED_TEST(a_resourcemanagers_tokens_survive_its_failover),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
