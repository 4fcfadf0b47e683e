/* Nodes, metrics and queues. The test plays the NodeManagers, all on one host. */
#include "proto/resource_tracker.pb-c.h"
#include "proto/yarn_admin.pb-c.h"
#include "rpc/message.h"
#include "tests/support/yarn_calls.h"

#define CLUSTER "nodes: {rm: {role: resourcemanager, application_time: 1h}, client: {role: client}}"

static const void *tracker_call(const char *method, const void *request)
{
    return stepping_call("rm1", RM_TRACKER_PORT, &resource_tracker_protocol, method, request);
}

static Yarn__NodeAction enrol(int32_t port, int64_t memory_mb, int64_t cores)
{
    Yarn__NodeId id = yarn_node_id("shared", port);
    Yarn__Resource resource = yarn_resource(memory_mb, cores);
    Yarn__RegisterNodeManagerRequest request = YARN__REGISTER_NODE_MANAGER_REQUEST__INIT;
    request.node_id = &id;
    request.resource = &resource;
    YARN_SET(&request, http_port, port + 100);
    const Yarn__RegisterNodeManagerResponse *response =
        tracker_call("registerNodeManager", &request);
    return response->node_action;
}

/* With a complaint, the node is unhealthy. */
static Yarn__NodeAction beat(int32_t port, int32_t response_id, char *complaint)
{
    Yarn__NodeId id = yarn_node_id("shared", port);
    Yarn__NodeHealthStatus health = YARN__NODE_HEALTH_STATUS__INIT;
    YARN_SET(&health, is_node_healthy, !complaint);
    health.health_report = complaint;
    Yarn__NodeStatus status = YARN__NODE_STATUS__INIT;
    status.node_id = &id;
    status.health = &health;
    YARN_SET(&status, response_id, response_id);
    Yarn__NodeHeartbeatRequest request = YARN__NODE_HEARTBEAT_REQUEST__INIT;
    request.node_status = &status;
    const Yarn__NodeHeartbeatResponse *response = tracker_call("nodeHeartbeat", &request);
    return response->node_action;
}

static const Yarn__NodeReport *only_node_in(Yarn__NodeState state)
{
    Yarn__GetClusterNodesRequest request = YARN__GET_CLUSTER_NODES_REQUEST__INIT;
    request.states = &state;
    request.n_states = 1;
    const Yarn__GetClusterNodesResponse *response = yarn_call("getClusterNodes", &request);
    assert_int_equal(response->n_nodes, 1);
    return response->nodes[0];
}

static Yarn__ApplicationId accepted(int64_t memory_mb)
{
    Yarn__ApplicationId id = yarn_submit(memory_mb);
    stepping_wait(10 * RPC_MS);
    return id;
}

static void nodes_are_reported_in_each_state(void **state)
{
    stepping_start(CLUSTER);
    enrol(1, 2048, 2);
    stepping_wait(14 * RPC_MINUTE);
    for (int32_t port = 2; port <= 4; port++)
        assert_int_equal(enrol(port, 1024 * port, port), YARN__NODE_ACTION__NORMAL);
    assert_int_equal(enrol(5, 1023, 1), YARN__NODE_ACTION__SHUTDOWN);
    assert_int_equal(enrol(5, 1024, 0), YARN__NODE_ACTION__SHUTDOWN);
    beat(2, 0, "disks full");
    Yarn__NodeId leaving = yarn_node_id("shared", 3);
    Yarn__UnRegisterNodeManagerRequest farewell = YARN__UN_REGISTER_NODE_MANAGER_REQUEST__INIT;
    farewell.node_id = &leaving;
    tracker_call("unRegisterNodeManager", &farewell);
    for (int32_t gone = 1; gone <= 5; gone += 2)
        assert_int_equal(beat(gone, 0, NULL), YARN__NODE_ACTION__RESYNC);

    assert_int_equal(only_node_in(NODE_STATE(LOST))->node_id->port, 1);
    assert_string_equal(only_node_in(NODE_STATE(UNHEALTHY))->health_report, "disks full");
    assert_int_equal(only_node_in(NODE_STATE(SHUTDOWN))->node_id->port, 3);
    const Yarn__NodeReport *running = only_node_in(NODE_STATE(RUNNING));
    assert_string_equal(running->http_address, "shared:104");
    assert_int_equal(running->capability->memory, 4096);
    assert_int_equal(running->capability->virtual_cores, 4);

    Yarn__GetClusterMetricsRequest request = YARN__GET_CLUSTER_METRICS_REQUEST__INIT;
    const Yarn__GetClusterMetricsResponse *response = yarn_call("getClusterMetrics", &request);
    const Yarn__YarnClusterMetrics *metrics = response->metrics;
    assert_int_equal(metrics->node_managers, 2);
    assert_true(metrics->active == 1 && metrics->unhealthy == 1 && metrics->lost == 1 &&
                metrics->shut_down == 1);
}

static void applications_go_where_they_fit_and_leave_an_unhealthy_node(void **state)
{
    stepping_start(CLUSTER);
    enrol(1, 1024, 1);
    enrol(2, 4096, 2);
    Yarn__ApplicationId big = accepted(3000), small = accepted(10);
    beat(1, 0, NULL);
    assert_state(big, ACCEPTED);
    assert_state(small, RUNNING);
    beat(2, 0, NULL);
    assert_state(big, RUNNING);
    beat(2, 1, "disks full");
    assert_state(big, ACCEPTED);
    assert_int_equal(only_node_in(NODE_STATE(UNHEALTHY))->used->memory, 0);
    assert_int_equal(only_node_in(NODE_STATE(RUNNING))->containers, 1);
    beat(2, 2, NULL);
    assert_state(big, RUNNING);
    assert_int_equal(yarn_report(big)->attempt_id->attempt, 2);
}

static void the_largest_node_limits_requests_once_nodes_have_gathered(void **state)
{
    stepping_start(CLUSTER);
    enrol(1, 2048, 16);
    assert_int_equal(yarn_new_application()->maximum_capability->memory, 8192);
    stepping_wait(10 * RPC_SECOND);
    assert_int_equal(yarn_new_application()->maximum_capability->memory, 2048);
    assert_int_equal(yarn_new_application()->maximum_capability->virtual_cores, 4);
    enrol(2, 3072, 1);
    assert_int_equal(yarn_new_application()->maximum_capability->memory, 3072);
}

static const Yarn__QueueInfo *queue(char *name, bool with_contents)
{
    Yarn__GetQueueInfoRequest request = YARN__GET_QUEUE_INFO_REQUEST__INIT;
    request.name = name;
    YARN_SET(&request, include_applications, with_contents);
    YARN_SET(&request, include_children, with_contents);
    return ((const Yarn__GetQueueInfoResponse *)yarn_call("getQueueInfo", &request))->queue;
}

static void queues_count_their_applications(void **state)
{
    stepping_start(CLUSTER);
    enrol(1, 4096, 4);
    yarn_kill(accepted(1024));
    accepted(3072);
    accepted(2048);
    beat(1, 0, NULL);
    const Yarn__QueueInfo *leaf = queue("default", true);
    assert_string_equal(leaf->path, "root.default");
    assert_int_equal(leaf->n_applications, 2);
    assert_int_equal(leaf->n_children, 0);
    assert_true(leaf->current_capacity == 0.75F);
    const Yarn__QueueStatistics *counts = leaf->statistics;
    assert_int_equal(counts->submitted, 3);
    assert_true(counts->killed == 1 && counts->running == 1 && counts->pending == 1 &&
                counts->active_users == 1);
    assert_int_equal(counts->available_mb, 1024);
    assert_int_equal(counts->pending_mb, 2048);

    assert_int_equal(queue("root", false)->n_children + queue("root", false)->n_applications, 0);
    ProtobufCBinaryData encoded = queue("root", true)->children[0];
    const Yarn__QueueInfo *child =
        rpc_message_decode(rpc_scratch(&stepping_node("client1")->host),
                           &yarn__queue_info__descriptor, (rpc_bytes){encoded.data, encoded.len});
    assert_string_equal(child->name, "default");
    assert_null(queue("other", true));
    assert_null(queue(NULL, true));
}

static void clients_learn_of_resource_types_rights_and_groups(void **state)
{
    stepping_start("users: {alice: [staff]}\n" CLUSTER);
    const Yarn__GetAllResourceTypeInfoResponse *known = yarn_call(
        "getResourceTypeInfo",
        &(Yarn__GetAllResourceTypeInfoRequest)YARN__GET_ALL_RESOURCE_TYPE_INFO_REQUEST__INIT);
    assert_int_equal(known->n_types, 2);
    assert_string_equal(known->types[0]->units, "Mi");
    assert_string_equal(known->types[1]->name, "vcores");
    const Yarn__GetQueueUserAclsInfoResponse *acls =
        yarn_call("getQueueUserAcls",
                  &(Yarn__GetQueueUserAclsInfoRequest)YARN__GET_QUEUE_USER_ACLS_INFO_REQUEST__INIT);
    assert_string_equal(acls->queues[1]->queue, "root.default");
    assert_int_equal(acls->queues[1]->n_rights, 2);
    Yarn__GetGroupsForUserRequest request = YARN__GET_GROUPS_FOR_USER_REQUEST__INIT;
    request.user = "alice";
    const Yarn__GetGroupsForUserResponse *member =
        stepping_call("rm1", RM_ADMIN_PORT, &rm_admin_protocol, "getGroupsForUser", &request);
    assert_int_equal(member->n_groups, 1);
    assert_string_equal(member->groups[0], "staff");
}

static void a_nodemanager_offers_what_it_is_configured_to(void **state)
{
    stepping_start(
        "conf: {yarn.nodemanager.resource.memory-mb: 3000}\n"
        "nodes: {rm: {role: resourcemanager}, nm: {role: nodemanager}, client: {role: client},"
        " tiny: {role: nodemanager, conf: {yarn.nodemanager.resource.cpu-vcores: 0}}}");
    stepping_wait(RPC_SECOND);
    assert_int_equal(only_node_in(NODE_STATE(RUNNING))->capability->memory, 3000);
    assert_null(stepping_node("tiny1")->state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STEPPED_TEST(nodes_are_reported_in_each_state),
        STEPPED_TEST(applications_go_where_they_fit_and_leave_an_unhealthy_node),
        STEPPED_TEST(the_largest_node_limits_requests_once_nodes_have_gathered),
        STEPPED_TEST(queues_count_their_applications),
        STEPPED_TEST(clients_learn_of_resource_types_rights_and_groups),
        STEPPED_TEST(a_nodemanager_offers_what_it_is_configured_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
