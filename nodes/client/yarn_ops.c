/* The YARN ops. submitApplication is YarnClient's whole sequence: get an id, submit, poll until
 * the application is accepted, and submit again if the ResourceManager has never heard of it. */
#include "nodes/client/yarn_ops.h"

#include "nodes/client/ops.h"
#include "nodes/yarn/containers.h"
#include "nodes/yarn/rm_proxy.h"
#include "proto/yarn_client.pb-c.h"

enum {
    MASTER_MB = 1024
};

static void submit(caller *self);
static void poll_report(void *context);

static void *create_proxy(caller *self)
{
    return rm_proxy_create(self->self, caller_client(self), &yarn_client_protocol);
}

static void call(caller *self, const char *method, const void *request, rpc_done *done)
{
    static const client_state proxy = {create_proxy, caller_destroy_proxy};
    rpc_call_for(self->op, caller_state(self, &proxy), method, request, done, self);
}

static Yarn__ApplicationId id_of(const caller *self)
{
    return yarn_application_id(self->cluster_timestamp, self->application_id);
}

void yarn_give_up(caller *self, const char *why)
{
    caller_finish(self, &(rpc_exception){YARN_EXCEPTION, why, false});
}

static void judge(caller *self, const Yarn__ApplicationReport *report)
{
    rpc_host *host = &self->self->host;
    int64_t timeout_ns = node_conf(self->self, CONF_YARN_POLL_TIMEOUT);
    if (!report || report->state >= YARN__YARN_APPLICATION_STATE__FAILED)
        yarn_give_up(self, "the application failed or was killed");
    else if (report->state >= YARN__YARN_APPLICATION_STATE__ACCEPTED &&
             self->step->op == &op_run_application)
        job_await_end(self);
    else if (report->state >= YARN__YARN_APPLICATION_STATE__ACCEPTED)
        caller_finish(self, NULL);
    else if (timeout_ns >= 0 && rpc_now_ns(host) - self->polling_since_ns >= timeout_ns)
        yarn_give_up(self, "timed out waiting for the application to be accepted");
    else
        caller_sleep(self, node_conf(self->self, CONF_YARN_POLL_INTERVAL), poll_report, self);
}

static void on_report(void *context, const void *response, const rpc_exception *error)
{
    caller *self = context;
    if (!error) {
        judge(self, ((const Yarn__GetApplicationReportResponse *)response)->report);
    } else if (strcmp(error->class_name, YARN_NOT_FOUND_EXCEPTION) == 0) {
        rpc_mark(&self->self->host, MARK_RESUBMIT);
        submit(self);
    } else {
        caller_finish(self, error);
    }
}

void yarn_ask_report(caller *self, rpc_done *done)
{
    Yarn__ApplicationId id = id_of(self);
    Yarn__GetApplicationReportRequest request = YARN__GET_APPLICATION_REPORT_REQUEST__INIT;
    request.application_id = &id;
    call(self, "getApplicationReport", &request, done);
}

static void poll_report(void *context)
{
    yarn_ask_report(context, on_report);
}

static void on_submitted(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    caller *self = context;
    self->polling_since_ns = RPC_MIN(self->polling_since_ns, rpc_now_ns(&self->self->host));
    if (error)
        caller_finish(self, error);
    else
        poll_report(self);
}

static void submit(caller *self)
{
    Yarn__ApplicationId id = id_of(self);
    Yarn__Resource resource = yarn_resource(MASTER_MB, 1);
    Yarn__ContainerLaunchContext launch = YARN__CONTAINER_LAUNCH_CONTEXT__INIT;
    Yarn__ApplicationSubmissionContext submission = YARN__APPLICATION_SUBMISSION_CONTEXT__INIT;
    submission.application_id = &id;
    submission.application_name = (char *)self->self->host.name;
    launch_plan plan = {self->step->containers, self->step->container_ns / RPC_MS};
    submission.am_container_spec =
        plan.containers ? launch_plan_write(&self->self->host, plan) : &launch;
    submission.resource = &resource;
    Yarn__SubmitApplicationRequest request = YARN__SUBMIT_APPLICATION_REQUEST__INIT;
    request.context = &submission;
    call(self, "submitApplication", &request, on_submitted);
}

static void on_new_application(void *context, const void *response, const rpc_exception *error)
{
    caller *self = context;
    const Yarn__ApplicationId *id =
        response ? ((const Yarn__GetNewApplicationResponse *)response)->application_id : NULL;
    if (error || self->step->op == &op_get_new_application) {
        caller_finish(self, error);
    } else if (!id) {
        yarn_give_up(self, "the ResourceManager gave no application id");
    } else {
        self->application_id = id->id;
        self->cluster_timestamp = id->cluster_timestamp;
        self->polling_since_ns = RPC_NEVER;
        submit(self);
    }
}

static void start_new_application(caller *self, const workload_step *step)
{
    (void)step;
    Yarn__GetNewApplicationRequest request = YARN__GET_NEW_APPLICATION_REQUEST__INIT;
    call(self, "getNewApplication", &request, on_new_application);
}

const workload_op op_get_new_application = {"getNewApplication", 0, &resourcemanager_role,
                                            start_new_application};
const workload_op op_submit_application = {"submitApplication", OP_TAKES_JOB, &resourcemanager_role,
                                           start_new_application};
const workload_op op_run_application = {"runApplication", OP_TAKES_JOB | OP_AWAITS_JOB,
                                        &resourcemanager_role, start_new_application};
