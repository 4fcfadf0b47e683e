/* Who Hadoop's daemons log in as. */
#include "nodes/security/login.h"
#include "tests/support/stepping.h"

static const char *login_of(node *daemon)
{
    rpc_connection_options connection = {0};
    login_apply(daemon, stepping_node("nn1"), &connection);
    return connection.user;
}

static void a_namenode_and_its_controller_use_that_namenodes_principal(void **state)
{
    stepping_start("conf: {hadoop.security.authentication: kerberos,\n"
                   "       dfs.namenode.kerberos.principal: hdfs/one@EX.COM,\n"
                   "       dfs.namenode.kerberos.principal.site.nn2: hdfs/two@EX.COM}\n"
                   "nodes: {nn: {role: namenode, count: 2}}");
    node *first = stepping_node("nn1"), *second = stepping_node("nn2");
    assert_string_equal(login_of(first), "hdfs/one@EX.COM");
    assert_string_equal(login_of(second), "hdfs/two@EX.COM");
    assert_string_equal(login_of(node_helper(first, &zkfc_role)), "hdfs/one@EX.COM");
    assert_string_equal(login_of(node_helper(second, &zkfc_role)), "hdfs/two@EX.COM");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STEPPED_TEST(a_namenode_and_its_controller_use_that_namenodes_principal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
