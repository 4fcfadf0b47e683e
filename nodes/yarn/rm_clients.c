/* ApplicationClientProtocol. Only an active ResourceManager listens for it. */
#include "nodes/yarn/rm_clients.h"

#include "nodes/yarn/attempt.h"

static void get_new_application(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    resourcemanager *rm = context;
    Yarn__ApplicationId id = yarn_application_id(rm->cluster_timestamp, ++rm->last_application_id);
    resources most = rm_maximum_allocation(rm);
    Yarn__Resource maximum = yarn_resource(most.memory_mb, most.cores);
    Yarn__GetNewApplicationResponse response = YARN__GET_NEW_APPLICATION_RESPONSE__INIT;
    response.application_id = &id;
    response.maximum_capability = &maximum;
    rpc_reply(call, &response);
}

static application *find_or_throw(resourcemanager *rm, const Yarn__ApplicationId *id,
                                  rpc_incoming *call)
{
    application *app = id ? rm_find_application(rm, id) : NULL;
    if (!id)
        rpc_throw(call, YARN_NOT_FOUND_EXCEPTION, "The request names no application");
    else if (!app)
        rpc_throw(call, YARN_NOT_FOUND_EXCEPTION,
                  "Application with id '" APP_ID_FORMAT "' doesn't exist in RM.", APP_ID_PARTS(id));
    return app;
}

static void get_application_report(void *context, rpc_incoming *call, const void *message)
{
    const Yarn__GetApplicationReportRequest *request = message;
    application *app = find_or_throw(context, request->application_id, call);
    if (!app)
        return;
    Yarn__GetApplicationReportResponse response = YARN__GET_APPLICATION_REPORT_RESPONSE__INIT;
    response.report = rm_report_application(app);
    if (app->attempt && application_is_unmanaged(app) && !app->attempt->is_registered &&
        strcmp(rpc_incoming_user(call), app->record.user) == 0)
        response.report->am_rm_token = rm_amrm_token(app->attempt);
    rpc_reply(call, &response);
}

/* A client asks again until the answer says that the end is durable. */
static void force_kill_application(void *context, rpc_incoming *call, const void *message)
{
    const Yarn__KillApplicationRequest *request = message;
    application *app = find_or_throw(context, request->application_id, call);
    if (!app)
        return;
    const char *why = request->diagnostics ? request->diagnostics : "";
    Yarn__KillApplicationResponse response = YARN__KILL_APPLICATION_RESPONSE__INIT;
    YARN_SET(&response, is_kill_completed, application_has_ended(app));
    if (!app->ending) {
        application_end(app, APP_STATE(KILLED),
                        rpc_arena_format(rpc_scratch(rm_host(context)),
                                         "Application " APP_ID_FORMAT " was killed by user %s%s%s",
                                         APP_ID_PARTS(&app->record), rpc_incoming_user(call),
                                         *why ? " with diagnostic message: " : "", why));
        if (rpc_incoming_commit_is_watched(call)) {
            rpc_incoming_hold(call);
            app->held_kill = call;
        }
    }
    rpc_reply(call, &response);
}

#define METHOD(name, handler, service_us)                                                          \
    {                                                                                              \
        name, handler, RPC_IDEMPOTENT, RPC_LOCK_NONE, (service_us)*RPC_US, NULL                    \
    }

static const rpc_method methods[] = {
    METHOD("getNewApplication", get_new_application, 19),
    METHOD("submitApplication", rm_submit_application, 65),
    METHOD("getApplicationReport", get_application_report, 38),
    METHOD("getApplications", rm_get_applications, 500),
    METHOD("forceKillApplication", force_kill_application, 40),
    METHOD("getDelegationToken", rm_get_token, 100),
    METHOD("renewDelegationToken", rm_renew_token, 100),
    METHOD("cancelDelegationToken", rm_cancel_token, 100),
    METHOD("getClusterMetrics", rm_get_cluster_metrics, 24),
    METHOD("getClusterNodes", rm_get_cluster_nodes, 500),
    METHOD("getQueueInfo", rm_get_queue_info, 100),
    METHOD("getQueueUserAcls", rm_get_queue_user_acls, 50),
    METHOD("getResourceTypeInfo", rm_get_resource_types, 50),
};

const rpc_protocol yarn_client_protocol = {RPC_HADOOP "yarn.api.ApplicationClientProtocolPB",
                                           1,
                                           &yarn__application_client_protocol_service__descriptor,
                                           methods,
                                           RPC_COUNT(methods),
                                           NULL};
