/* Submitting, reporting, listing and killing applications. */
#include "tests/support/yarn_calls.h"

#define CLIENT "client: {role: client, user: alice}"
#define WITHOUT_NODES "nodes: {rm: {role: resourcemanager}, " CLIENT "}\n"
#define HA                                                                                         \
    "nodes: {rm: {role: resourcemanager, count: 2, application_time: 1m}, nm: {role: "             \
    "nodemanager}, " CLIENT "}\n"
#define RESOURCE_EXCEPTION "InvalidResourceRequestException"

static void fail_over(void)
{
    node *old = stepping_node(yarn_active());
    node_crash(old, RPC_DEATH_PROCESS);
    stepping_wait(15 * RPC_SECOND);
    node_start(old);
    assert_string_not_equal(yarn_active(), old->host.name);
}

static void a_report_follows_the_application_to_its_end(void **state)
{
    stepping_start(HA);
    yarn_draft draft;
    yarn_begin_draft(&draft, 1025);
    draft.context.application_type = "ééééééééééééééééééééx";
    draft.context.tags = (char *[]){"a", "b", "a"};
    draft.context.n_tags = 3;
    Yarn__ApplicationId id = yarn_submit_draft(&draft);
    assert_int_equal(yarn_report(id)->attempt_id->attempt, -1);
    stepping_wait(31 * RPC_SECOND);
    const Yarn__ApplicationReport *report = yarn_report(id);
    assert_int_equal(report->state, APP_STATE(RUNNING));
    assert_string_equal(report->host, "nm1");
    assert_int_equal(report->usage->used->memory, 2048);
    assert_in_range((int)(report->progress * 100), 50, 51);

    stepping_wait(31 * RPC_SECOND);
    fail_over();
    report = yarn_report(id);
    assert_int_equal(report->final_status, YARN__FINAL_APPLICATION_STATUS__APP_SUCCEEDED);
    assert_string_equal(report->user, "alice");
    assert_string_equal(report->queue, "root.default");
    assert_string_equal(report->application_type, "éééééééééééééééééééé");
    assert_int_equal(report->n_tags, 2);
    assert_int_equal(report->attempt_id->attempt, 1);
    assert_in_range(report->usage->memory_seconds, 2048 * 60, 2048 * 61);
}

static void assert_refused(const yarn_draft *draft, const char *class_name)
{
    assert_string_equal(yarn_refusal("submitApplication", &draft->request), class_name);
    Yarn__KillApplicationRequest kill = YARN__KILL_APPLICATION_REQUEST__INIT;
    kill.application_id = draft->context.application_id;
    assert_string_equal(yarn_refusal("forceKillApplication", &kill),
                        "ApplicationNotFoundException");
}

static void bad_resources_are_refused(void **state)
{
    stepping_start(WITHOUT_NODES);
    yarn_draft draft;
    yarn_begin_draft(&draft, 0);
    const resources bad[] = {{8193, 1}, {-1, 1}, {INT64_MAX, 1}, {1024, 5}, {1024, -1}};
    for (size_t i = 0; i < RPC_COUNT(bad); i++) {
        draft.resource = yarn_resource(bad[i].memory_mb, bad[i].cores);
        assert_refused(&draft, RESOURCE_EXCEPTION);
    }
    draft.context.resource = NULL;
    assert_refused(&draft, RESOURCE_EXCEPTION);

    draft.resource = yarn_resource(8192, 4);
    Yarn__ResourceRequest request = YARN__RESOURCE_REQUEST__INIT;
    request.capability = &draft.resource;
    request.resource_name = "nm1";
    draft.context.am_requests = (Yarn__ResourceRequest *[]){&request, &request};
    draft.context.n_am_requests = 1;
    assert_refused(&draft, RESOURCE_EXCEPTION);
    request.resource_name = "*";
    request.node_label_expression = "gpu";
    assert_refused(&draft, "InvalidLabelResourceRequestException");
    request.node_label_expression = "";
    draft.context.n_am_requests = 2;
    assert_refused(&draft, RESOURCE_EXCEPTION);
    draft.context.n_am_requests = 1;
    assert_state(yarn_submit_draft(&draft), NEW);
}

static void bad_tags_and_missing_parts_are_refused(void **state)
{
    stepping_start(WITHOUT_NODES);
    yarn_draft draft;
    yarn_begin_draft(&draft, 1024);
    char too_long[102] = {0};
    char *tags[] = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10"};
    draft.context.tags = tags;
    draft.context.n_tags = RPC_COUNT(tags);
    assert_refused(&draft, "YarnException");
    draft.context.n_tags--;
    tags[0] = "é";
    assert_refused(&draft, "YarnException");
    tags[0] = memset(too_long, 'x', 101);
    assert_refused(&draft, "YarnException");
    tags[0]++;
    draft.context.am_container_spec = NULL;
    assert_refused(&draft, "NullPointerException");
    draft.context.am_container_spec = &draft.launch;
    draft.context.queue = "";
    assert_refused(&draft, "YarnException");
    draft.context.queue = "default";
    assert_int_equal(yarn_report(yarn_submit_draft(&draft))->n_tags, 10);
    draft.context.application_id = NULL;
    assert_refused(&draft, "NullPointerException");
}

static const char *diagnostics_in(char *queue, Yarn__YarnApplicationState expected)
{
    yarn_draft draft;
    yarn_begin_draft(&draft, 1024);
    draft.context.queue = queue;
    yarn_submit_draft(&draft);
    stepping_wait(RPC_SECOND);
    assert_int_equal(yarn_report(draft.id)->state, expected);
    return yarn_report(draft.id)->diagnostics;
}

static void the_queue_fails_what_it_cannot_take(void **state)
{
    stepping_start("conf: {yarn.scheduler.capacity.maximum-applications: 1}\n" WITHOUT_NODES);
    assert_contains(diagnostics_in("reports", APP_STATE(FAILED)), "unknown queue: reports");
    assert_contains(diagnostics_in("root", APP_STATE(FAILED)), "non-leaf queue");
    Yarn__ApplicationId first = yarn_submit(1024);
    assert_contains(diagnostics_in("default", APP_STATE(FAILED)), "application limit");
    yarn_kill(first);
    assert_string_equal(diagnostics_in("root.default", APP_STATE(ACCEPTED)), "");
}

static void a_kill_in_any_state_outlasts_a_failover(void **state)
{
    stepping_start(HA);
    Yarn__ApplicationId ids[APP_STATE(RUNNING) + 1];
    for (unsigned from = APP_STATE(NEW); from <= APP_STATE(RUNNING); from++) {
        ids[from] = yarn_submit(1024);
        /* The store is held up, so that the application stays in NEW_SAVING. */
        rpc_host *zk = &stepping_node("zk1")->host;
        if (from == APP_STATE(NEW_SAVING))
            rpc_host_freeze(zk);
        while (yarn_report(ids[from])->state < from)
            stepping_wait(100 * RPC_US);
        assert_int_equal(yarn_report(ids[from])->state, from);
        assert_false(yarn_kill(ids[from]));
        if (from == APP_STATE(NEW_SAVING)) {
            stepping_wait(RPC_SECOND);
            assert_false(yarn_kill(ids[from]));
            assert_state(ids[from], NEW_SAVING);
            rpc_host_thaw(zk);
        }
        stepping_wait(10 * RPC_MS);
        assert_true(yarn_kill(ids[from]));
    }
    fail_over();
    for (unsigned from = APP_STATE(NEW); from <= APP_STATE(RUNNING); from++) {
        assert_state(ids[from], KILLED);
        assert_contains(yarn_report(ids[from])->diagnostics,
                        "killed by user alice with diagnostic message: enough");
    }
}

static void the_oldest_completed_application_is_dropped_for_good(void **state)
{
    stepping_start("conf: {yarn.resourcemanager.max-completed-applications: 1}\n" HA);
    Yarn__ApplicationId older = yarn_submit(1024), newer = yarn_submit(1024);
    yarn_kill(older);
    yarn_kill(newer);
    stepping_wait(RPC_SECOND);
    Yarn__GetApplicationReportRequest request = YARN__GET_APPLICATION_REPORT_REQUEST__INIT;
    request.application_id = &older;
    for (int term = 0; term < 2; term++) {
        assert_string_equal(yarn_refusal("getApplicationReport", &request),
                            "ApplicationNotFoundException");
        assert_state(newer, KILLED);
        fail_over();
    }
}

static void a_kill_leaves_a_finished_application_alone(void **state)
{
    stepping_start(HA);
    Yarn__ApplicationId id = yarn_submit(1024);
    stepping_wait(2 * RPC_MINUTE);
    assert_true(yarn_kill(id));
    assert_state(id, FINISHED);
}

static void a_kill_makes_room_even_before_the_node_is_back(void **state)
{
    stepping_start("conf: {yarn.client.failover-sleep-base-ms: 30000}\n" HA);
    Yarn__ApplicationId big = yarn_submit(8192), small = yarn_submit(1);
    stepping_wait(2 * RPC_SECOND);
    assert_state(big, RUNNING);
    assert_state(small, ACCEPTED);
    rpc_host_freeze(&stepping_node("nm1")->host);
    fail_over();
    assert_state(big, ACCEPTED);
    yarn_kill(big);
    rpc_host_thaw(&stepping_node("nm1")->host);
    stepping_wait(50 * RPC_SECOND);
    assert_state(big, KILLED);
    assert_state(small, RUNNING);
}

static void a_lifetime_ends_an_application_across_a_failover(void **state)
{
    stepping_start(HA);
    yarn_draft draft;
    yarn_begin_draft(&draft, 1024);
    draft.context.has_unmanaged_am = draft.context.unmanaged_am = true;
    Yarn__ApplicationTimeoutMap lifetime = YARN__APPLICATION_TIMEOUT_MAP__INIT;
    draft.context.timeouts = (Yarn__ApplicationTimeoutMap *[]){&lifetime};
    draft.context.n_timeouts = 1;
    assert_refused(&draft, "YarnException");
    YARN_SET(&lifetime, seconds, 20);
    Yarn__ApplicationId id = yarn_submit_draft(&draft);
    stepping_wait(1500 * RPC_MS);
    assert_state(id, ACCEPTED);
    fail_over();
    const Yarn__ApplicationTimeout *timeout = yarn_report(id)->timeouts[0]->timeout;
    assert_string_equal(timeout->expire_time, "2025-01-01T00:00:20.001+0000");
    assert_int_equal(timeout->remaining_seconds, 3);
    stepping_wait(4 * RPC_SECOND);
    assert_state(id, KILLED);
}

/* The numbers of the listed applications, as the digits of one number. */
static int listed(Yarn__GetApplicationsRequest filter)
{
    filter.base =
        (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&yarn__get_applications_request__descriptor);
    const Yarn__GetApplicationsResponse *response = yarn_call("getApplications", &filter);
    int digits = 0;
    for (size_t i = 0; i < response->n_applications; i++)
        digits = digits * 10 + response->applications[i]->application_id->id;
    return digits;
}

#define assert_listed(digits, ...)                                                                 \
    assert_int_equal(listed((Yarn__GetApplicationsRequest){__VA_ARGS__}), digits)
#define ONE(field, text)                                                                           \
    .n_##field = 1, .field = (char *[])                                                            \
    {                                                                                              \
        text                                                                                       \
    }
#define GIVEN(field, value) .has_##field = true, .field = (value)

static void every_filter_narrows_the_list(void **state)
{
    stepping_start(WITHOUT_NODES);
    Yarn__ApplicationId first = yarn_submit(1024);
    stepping_wait(RPC_SECOND);
    yarn_draft draft;
    yarn_begin_draft(&draft, 1024);
    draft.context.application_name = "second";
    draft.context.application_type = "Spark";
    draft.context.tags = (char *[]){"a", "b"};
    draft.context.n_tags = 2;
    int64_t second_ms = yarn_report(yarn_submit_draft(&draft))->start_time;
    stepping_wait(RPC_SECOND);
    diagnostics_in("other", APP_STATE(FAILED));
    yarn_kill(first);
    stepping_wait(RPC_SECOND);

    assert_listed(123, .name = NULL);
    assert_listed(2, .name = "second");
    assert_listed(2, ONE(types, "sPARK"));
    assert_listed(2, ONE(tags, "b"));
    assert_listed(0, ONE(tags, "c"));
    assert_listed(123, ONE(users, "alice"));
    assert_listed(0, ONE(users, "bob"));
    assert_listed(12, ONE(queues, "default"));
    assert_listed(3, ONE(queues, "other"));
    assert_listed(1, ONE(queues, "root.default"), ONE(types, "yarn"));
    assert_listed(13, .n_states = 2,
                  .states = (Yarn__YarnApplicationState[]){APP_STATE(FAILED), APP_STATE(KILLED)});
    assert_listed(12, GIVEN(limit, 2));
    assert_listed(0, GIVEN(limit, 0));
    assert_listed(23, GIVEN(start_begin, second_ms));
    assert_listed(12, GIVEN(start_end, second_ms));
    assert_listed(13, GIVEN(finish_begin, 1));
    assert_listed(23, GIVEN(finish_end, yarn_report(first)->finish_time - 1));
    assert_listed(123, GIVEN(scope, YARN__APPLICATIONS_REQUEST_SCOPE__OWN));
    ((node_group *)stepping_node("client1")->group)->user = "bob";
    assert_listed(0, GIVEN(scope, YARN__APPLICATIONS_REQUEST_SCOPE__OWN));
}

/* Each term begins with the clock set back to the same instant, and no state store to ask. */
static void ids_never_repeat_whatever_the_clocks_say(void **state)
{
    stepping_start("conf: {yarn.resourcemanager.recovery.enabled: false}\n"
                   "nodes: {rm: {role: resourcemanager, count: 3, failover: manual}, " CLIENT "}");
    int64_t seen[7];
    for (size_t term = 0; term < RPC_COUNT(seen); term++) {
        seen[term] = yarn_new_application()->application_id->cluster_timestamp;
        for (size_t earlier = 0; earlier < term; earlier++)
            assert_int_not_equal(seen[earlier], seen[term]);
        node *old = stepping_node(yarn_active());
        node *next = node_at(old, old->group, (old->index + 1) % 3);
        node_crash(old, RPC_DEATH_PROCESS);
        node_start(old);
        next->host.skew_ns = -rpc_now_ns(&next->host);
        ha_target_request(next->state, true, NULL, NULL);
        stepping_wait(RPC_SECOND);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STEPPED_TEST(a_report_follows_the_application_to_its_end),
        STEPPED_TEST(bad_resources_are_refused),
        STEPPED_TEST(bad_tags_and_missing_parts_are_refused),
        STEPPED_TEST(the_queue_fails_what_it_cannot_take),
        STEPPED_TEST(a_kill_in_any_state_outlasts_a_failover),
        STEPPED_TEST(the_oldest_completed_application_is_dropped_for_good),
        STEPPED_TEST(a_kill_leaves_a_finished_application_alone),
        STEPPED_TEST(a_kill_makes_room_even_before_the_node_is_back),
        STEPPED_TEST(a_lifetime_ends_an_application_across_a_failover),
        STEPPED_TEST(every_filter_narrows_the_list),
        STEPPED_TEST(ids_never_repeat_whatever_the_clocks_say),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
