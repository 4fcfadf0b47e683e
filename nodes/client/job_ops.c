/* The ops that follow an application. As with Hadoop's ClientServiceDelegate, getJobReport and
 * killJob ask the ResourceManager where the master is, call that, and start again if it does not
 * answer. For an application that has ended, the ResourceManager's word is the answer. */
#include "nodes/client/ops.h"
#include "nodes/client/yarn_ops.h"
#include "nodes/security/login.h"
#include "nodes/yarn/containers.h"
#include "proto/mapreduce.pb-c.h"
#include "proto/yarn_client.pb-c.h"

#define POLL_NS RPC_SECOND

enum {
    MASTER_CONNECT_RETRIES = 3
};

static void find_master(void *context);

/* NULL if the op has failed. */
static const Yarn__ApplicationReport *take_report(caller *self, const void *response,
                                                  const rpc_exception *error)
{
    const Yarn__ApplicationReport *report =
        error ? NULL : ((const Yarn__GetApplicationReportResponse *)response)->report;
    if (error)
        caller_finish(self, error);
    else if (!report)
        yarn_give_up(self, "the ResourceManager gave no report");
    return report;
}

static bool has_ended(const Yarn__ApplicationReport *report)
{
    return report->state >= YARN__YARN_APPLICATION_STATE__FINISHED;
}

static void on_polled(void *context, const void *response, const rpc_exception *error)
{
    caller *self = context;
    const Yarn__ApplicationReport *report = take_report(self, response, error);
    if (!report)
        return;
    if (!has_ended(report))
        caller_sleep(self, POLL_NS, job_await_end, self);
    else if (report->final_status == FINAL_STATUS(SUCCEEDED))
        caller_finish(self, NULL);
    else
        yarn_give_up(self, "the application failed or was killed");
}

void job_await_end(void *context)
{
    yarn_ask_report(context, on_polled);
}

/* A kill is repeated until the application has ended, since a later attempt knows nothing of it. */
static void on_master_answered(void *context, const void *response, const rpc_exception *error)
{
    caller *self = context;
    if (!error && self->step->op == &op_get_job_report &&
        ((const Mapreduce__GetJobReportResponse *)response)->report)
        caller_finish(self, NULL);
    else
        caller_sleep(self, POLL_NS, find_master, self);
}

/* Only the cluster's own nodes run masters that serve the protocol. */
static bool locate(const caller *self, const Yarn__ApplicationReport *report, rpc_endpoint *master)
{
    if (report->state != YARN__YARN_APPLICATION_STATE__RUNNING || !report->host ||
        report->rpc_port <= 0 || report->rpc_port > UINT16_MAX)
        return false;
    const node *nm = yarn_find_node_named(self->self, report->host);
    *master = (rpc_endpoint){{nm ? nm->addresses[0].ip : RPC_LOOPBACK, (uint16_t)report->rpc_port},
                             nm ? nm->host.name : "master"};
    return nm || strcmp(report->host, rpc_ip_text(RPC_LOOPBACK).text) == 0;
}

static void call_master(caller *self, const rpc_endpoint *master)
{
    rpc_proxy_options options = node_proxy_options(self->self, &mr_client_protocol);
    options.servers = master;
    options.server_count = 1;
    options.connection.connect_policy.max_retries = MASTER_CONNECT_RETRIES;
    options.connection.connect_timeout_retries = MASTER_CONNECT_RETRIES;
    login_apply(self->self, node_find(self->self, &nodemanager_role), &options.connection);
    rpc_proxy_destroy(self->task);
    self->task = rpc_proxy_create(caller_client(self), &options);
    self->release_task = caller_destroy_proxy;

    Yarn__ApplicationId id = yarn_application_id(self->cluster_timestamp, self->application_id);
    Mapreduce__JobId job = MAPREDUCE__JOB_ID__INIT;
    job.app_id = &id;
    YARN_SET(&job, id, id.id);
    Mapreduce__GetJobReportRequest report = MAPREDUCE__GET_JOB_REPORT_REQUEST__INIT;
    Mapreduce__KillJobRequest kill = MAPREDUCE__KILL_JOB_REQUEST__INIT;
    report.job_id = kill.job_id = &job;
    const void *request = self->step->op == &op_kill_job ? (const void *)&kill : &report;
    rpc_call_for(self->op, self->task, self->step->op->name, request, on_master_answered, self);
}

static void on_located(void *context, const void *response, const rpc_exception *error)
{
    caller *self = context;
    const Yarn__ApplicationReport *report = take_report(self, response, error);
    rpc_endpoint master;
    if (!report)
        return;
    if (has_ended(report))
        caller_finish(self, NULL);
    else if (locate(self, report, &master))
        call_master(self, &master);
    else
        caller_sleep(self, POLL_NS, find_master, self);
}

static void find_master(void *context)
{
    yarn_ask_report(context, on_located);
}

static void start(caller *self, const workload_step *step)
{
    (void)step;
    find_master(self);
}

const workload_op op_get_job_report = {"getJobReport", OP_NEEDS_JOB | OP_AWAITS_JOB,
                                       &nodemanager_role, start};
const workload_op op_kill_job = {"killJob", OP_NEEDS_JOB | OP_AWAITS_JOB, &nodemanager_role, start};
