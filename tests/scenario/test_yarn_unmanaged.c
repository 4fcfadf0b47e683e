/* The protocols of an application master, which the test plays. */
#include <stdio.h>

#include "nodes/yarn/attempt.h"
#include "proto/yarn_node.pb-c.h"
#include "tests/support/yarn_calls.h"

#define expect assert_string_equal

static struct {
    Yarn__ApplicationId id;
    rpc_token amrm_token, nm_token;
    int32_t response_id;
} master;

static const void *rm_call(const char *method, const void *request)
{
    stepping_show_token(master.amrm_token);
    const void *response =
        stepping_call("rm1", RM_SCHEDULER_PORT, &application_master_protocol, method, request);
    stepping_show_token((rpc_token){0});
    return response;
}

static const char *rm_refusal(const char *method, const void *request)
{
    stepping_show_token(master.amrm_token);
    const char *refusal =
        stepping_refusal("rm1", RM_SCHEDULER_PORT, &application_master_protocol, method, request);
    stepping_show_token((rpc_token){0});
    return refusal;
}

static const void *nm_call(const char *method, const void *request)
{
    stepping_show_token(master.nm_token);
    const void *response = stepping_call("nm1", 0, &container_management_protocol, method, request);
    stepping_show_token((rpc_token){0});
    return response;
}

static void start_master(const char *settings)
{
    char yaml[300];
    snprintf(yaml, sizeof yaml,
             "conf: {%s}\nnodes: {rm: {role: resourcemanager}, nm: {role: nodemanager},"
             " client: {role: client}}",
             settings);
    stepping_start(yaml);
    yarn_draft draft;
    yarn_begin_draft(&draft, 0);
    YARN_SET(&draft.context, unmanaged_am, true);
    master.id = yarn_submit_draft(&draft);
    stepping_wait(RPC_SECOND);
    master.amrm_token = yarn_token_parts(yarn_report(master.id)->am_rm_token);
    master.response_id = 0;
    rm_call(
        "registerApplicationMaster",
        &(Yarn__RegisterApplicationMasterRequest)YARN__REGISTER_APPLICATION_MASTER_REQUEST__INIT);
}

/* A request for containers anywhere, and the parts that it points to. */
typedef struct allocation {
    Yarn__AllocateRequest request;
    Yarn__ResourceRequest ask, *asks;
    Yarn__Resource size;
} allocation;

static void begin_allocation(allocation *draft, int32_t count)
{
    *draft = (allocation){YARN__ALLOCATE_REQUEST__INIT, YARN__RESOURCE_REQUEST__INIT, &draft->ask,
                          yarn_resource(1024, 1)};
    draft->ask.resource_name = "*";
    draft->ask.capability = &draft->size;
    YARN_SET(&draft->ask, count, count);
    draft->request.ask = &draft->asks;
    draft->request.n_ask = count > 0;
    YARN_SET(&draft->request, response_id, master.response_id);
}

static const Yarn__AllocateResponse *allocate(const allocation *draft)
{
    const Yarn__AllocateResponse *response = rm_call("allocate", &draft->request);
    master.response_id = response->response_id;
    if (response->n_nm_tokens)
        master.nm_token = yarn_token_parts(response->nm_tokens[0]->token);
    return response;
}

static const Yarn__AllocateResponse *news_after(int64_t wait_ns)
{
    allocation draft;
    begin_allocation(&draft, 0);
    stepping_wait(wait_ns);
    return allocate(&draft);
}

static Yarn__Container *take_container(void)
{
    allocation draft;
    begin_allocation(&draft, 1);
    allocate(&draft);
    const Yarn__AllocateResponse *news = news_after(2 * RPC_SECOND);
    assert_int_equal(news->n_allocated, 1);
    return news->allocated[0];
}

/* "started", or why it was not. */
static const char *start(const Yarn__Container *container)
{
    Yarn__StartContainerRequest one = YARN__START_CONTAINER_REQUEST__INIT, *list = &one;
    one.launch = &(Yarn__ContainerLaunchContext)YARN__CONTAINER_LAUNCH_CONTEXT__INIT;
    one.container_token = container->container_token;
    Yarn__StartContainersRequest request = YARN__START_CONTAINERS_REQUEST__INIT;
    request.requests = &list;
    request.n_requests = 1;
    const Yarn__StartContainersResponse *response = nm_call("startContainers", &request);
    return response->n_failed ? response->failed[0]->exception->message : "started";
}

static const Yarn__GetContainerStatusesResponse *ask_node_about(Yarn__Container *container)
{
    Yarn__GetContainerStatusesRequest request = YARN__GET_CONTAINER_STATUSES_REQUEST__INIT;
    request.ids = &container->id;
    request.n_ids = 1;
    return nm_call("getContainerStatuses", &request);
}

static const Yarn__QueueStatistics *queue_statistics(void)
{
    Yarn__GetQueueInfoRequest request = YARN__GET_QUEUE_INFO_REQUEST__INIT;
    request.name = "default";
    const Yarn__GetQueueInfoResponse *response = yarn_call("getQueueInfo", &request);
    return response->queue->statistics;
}

static void a_container_is_started_stopped_and_then_forgotten(void **state)
{
    start_master("");
    Yarn__Container *container = take_container();
    assert_non_null(
        strstr(ask_node_about(container)->failed[0]->exception->message, "not handled"));
    expect(start(container), "started");
    assert_int_equal(ask_node_about(container)->statuses[0]->state, CONTAINER_STATE(RUNNING));
    Yarn__StopContainersRequest stop = YARN__STOP_CONTAINERS_REQUEST__INIT;
    stop.ids = &container->id;
    stop.n_ids = 1;
    const Yarn__StopContainersResponse *stopped = nm_call("stopContainers", &stop);
    assert_int_equal(stopped->n_succeeded, 1);
    assert_int_equal(news_after(2 * RPC_SECOND)->completed[0]->exit_status, EXIT_KILLED_BY_MASTER);
    assert_int_equal(news_after(0)->n_completed, 0);
    stepping_wait(2 * RPC_SECOND);
    assert_non_null(strstr(ask_node_about(container)->failed[0]->exception->message, "recently"));
}

static void a_container_that_is_never_started_expires(void **state)
{
    start_master("yarn.resourcemanager.rm.container-allocation.expiry-interval-ms: 5000");
    Yarn__Container *container = take_container();
    assert_int_equal(news_after(4 * RPC_SECOND)->n_completed, 0);
    assert_int_equal(news_after(2 * RPC_SECOND)->completed[0]->exit_status, EXIT_ABORTED);
    assert_non_null(strstr(start(container), "expired"));
}

static void a_master_waits_while_it_shuns_the_only_node(void **state)
{
    start_master("");
    assert_int_equal(queue_statistics()->active_users, 0);
    char *host = "nm1";
    Yarn__ResourceBlacklistRequest change = YARN__RESOURCE_BLACKLIST_REQUEST__INIT;
    change.additions = change.removals = &host;
    change.n_additions = 1;
    allocation draft;
    begin_allocation(&draft, 2);
    draft.request.blacklist = &change;
    allocate(&draft);
    assert_int_equal(news_after(2 * RPC_SECOND)->n_allocated, 0);
    assert_int_equal(queue_statistics()->pending_containers, 2);
    assert_int_equal(queue_statistics()->active_users, 1);
    change.n_additions = 0;
    change.n_removals = 1;
    begin_allocation(&draft, 0);
    draft.request.blacklist = &change;
    allocate(&draft);
    assert_int_equal(news_after(2 * RPC_SECOND)->n_allocated, 2);
}

static void usage_counts_containers_for_as_long_as_they_are_held(void **state)
{
    start_master("");
    expect(start(take_container()), "started");
    int64_t before = yarn_report(master.id)->usage->memory_seconds;
    stepping_wait(10 * RPC_SECOND);
    assert_in_range(yarn_report(master.id)->usage->memory_seconds - before, 10240, 10245);
    yarn_kill(master.id);
    stepping_wait(RPC_MINUTE);
    assert_in_range(yarn_report(master.id)->usage->vcore_seconds, 11, 12);
}

static void bad_requests_are_refused(void **state)
{
    start_master("");
    allocation draft;
    begin_allocation(&draft, 1);
    draft.request.response_id = 5;
    expect(rm_refusal("allocate", &draft.request), "InvalidApplicationMasterRequestException");
    begin_allocation(&draft, 1);
    draft.ask.node_label_expression = "gpu";
    expect(rm_refusal("allocate", &draft.request), "InvalidLabelResourceRequestException");
    begin_allocation(&draft, 1);
    draft.ask.count = -1;
    expect(rm_refusal("allocate", &draft.request), "InvalidResourceRequestException");
    begin_allocation(&draft, 1);
    YARN_SET(&draft.ask, relax_locality, false);
    expect(rm_refusal("allocate", &draft.request), "InvalidResourceRequestException");
    begin_allocation(&draft, 1);
    Yarn__ContainerId *unknown = &(Yarn__ContainerId)YARN__CONTAINER_ID__INIT;
    draft.request.release = &unknown;
    draft.request.n_release = 1;
    expect(rm_refusal("allocate", &draft.request), "InvalidContainerReleaseException");
    assert_int_equal(news_after(2 * RPC_SECOND)->n_allocated, 0);
}

static void the_queue_counts_a_silent_master_as_failed(void **state)
{
    start_master("yarn.am.liveness-monitor.expiry-interval-ms: 5000,"
                 " yarn.scheduler.capacity.maximum-applications: 1");
    stepping_wait(6 * RPC_SECOND);
    assert_state(master.id, FAILED);
    assert_int_equal(queue_statistics()->failed, 1);
    assert_int_equal(queue_statistics()->completed, 0);
    allocation draft;
    begin_allocation(&draft, 0);
    expect(rm_refusal("allocate", &draft.request), "ApplicationAttemptNotFoundException");
    Yarn__ApplicationId next = yarn_submit(1024);
    stepping_wait(2 * RPC_SECOND);
    assert_state(next, RUNNING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STEPPED_TEST(a_container_is_started_stopped_and_then_forgotten),
        STEPPED_TEST(a_container_that_is_never_started_expires),
        STEPPED_TEST(a_master_waits_while_it_shuns_the_only_node),
        STEPPED_TEST(usage_counts_containers_for_as_long_as_they_are_held),
        STEPPED_TEST(bad_requests_are_refused),
        STEPPED_TEST(the_queue_counts_a_silent_master_as_failed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
