/* ApplicationClientProtocol. Only an active ResourceManager listens for it. */
#include "nodes/yarn/resourcemanager.h"
#include "nodes/yarn/rm_proxy.h"

enum {
    MAX_ALLOCATION_MB = 8192,
    MAX_ALLOCATION_CORES = 4
};

static void get_new_application(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    resourcemanager *rm = context;
    Yarn__ApplicationId id = YARN__APPLICATION_ID__INIT;
    id.has_id = id.has_cluster_timestamp = true;
    id.id = ++rm->last_application_id;
    id.cluster_timestamp = rm->cluster_timestamp;
    Yarn__Resource maximum = YARN__RESOURCE__INIT;
    maximum.has_memory = maximum.has_virtual_cores = true;
    maximum.memory = MAX_ALLOCATION_MB;
    maximum.virtual_cores = MAX_ALLOCATION_CORES;
    Yarn__GetNewApplicationResponse response = YARN__GET_NEW_APPLICATION_RESPONSE__INIT;
    response.application_id = &id;
    response.maximum_capability = &maximum;
    rpc_reply(call, &response);
}

/* The answer does not wait for the store, and a second submission of an id is a success. */
static void submit_application(void *context, rpc_incoming *call, const void *message)
{
    resourcemanager *rm = context;
    const Yarn__ApplicationSubmissionContext *submission =
        ((const Yarn__SubmitApplicationRequest *)message)->context;
    if (!submission || !submission->application_id) {
        rpc_throw(call, "java.lang.NullPointerException", "The submission has no application id");
        return;
    }
    if (!rm_find_application(rm, submission->application_id)) {
        application *app = rm_submit(rm, submission, rpc_incoming_user(call));
        if (rpc_incoming_commit_is_watched(call)) {
            rpc_incoming_hold(call);
            app->held_submission = call;
        }
    }
    rpc_reply_empty(call);
}

static void get_application_report(void *context, rpc_incoming *call, const void *message)
{
    const Yarn__ApplicationId *id =
        ((const Yarn__GetApplicationReportRequest *)message)->application_id;
    application *app = id ? rm_find_application(context, id) : NULL;
    if (!app) {
        rpc_throw(call, YARN_NOT_FOUND_EXCEPTION,
                  "Application with id 'application_%lld_%04d' doesn't exist in RM.",
                  id ? (long long)id->cluster_timestamp : 0, id ? id->id : 0);
        return;
    }
    Yarn__GetApplicationReportResponse response = YARN__GET_APPLICATION_REPORT_RESPONSE__INIT;
    response.report = &app->report;
    rpc_reply(call, &response);
}

static const rpc_method methods[] = {
    {"getNewApplication", get_new_application, RPC_IDEMPOTENT, RPC_LOCK_NONE, 50 * RPC_US, NULL},
    {"submitApplication", submit_application, RPC_IDEMPOTENT, RPC_LOCK_NONE, 500 * RPC_US, NULL},
    {"getApplicationReport", get_application_report, RPC_IDEMPOTENT, RPC_LOCK_NONE, 50 * RPC_US,
     NULL},
};

const rpc_protocol yarn_client_protocol = {RPC_HADOOP "yarn.api.ApplicationClientProtocolPB",
                                           1,
                                           &yarn__application_client_protocol_service__descriptor,
                                           methods,
                                           RPC_COUNT(methods),
                                           NULL};
