/* MRClientProtocol, which a simulated master serves on a port of its own. Its job has the number of
 * its application, and each container counts as a map. */
#include "nodes/yarn/shell_master.h"
#include "proto/mapreduce.pb-c.h"

static bool is_own_job(const shell_master *master, const Mapreduce__JobId *job)
{
    container_key own = master->container->key;
    return job && job->app_id && job->id == own.application && job->app_id->id == own.application &&
           job->app_id->cluster_timestamp == own.cluster_timestamp;
}

static Mapreduce__JobState state_of(const shell_master *master)
{
    return master->outcome == FINAL_STATUS(SUCCEEDED) ? MAPREDUCE__JOB_STATE__J_SUCCEEDED
           : master->outcome == FINAL_STATUS(KILLED)  ? MAPREDUCE__JOB_STATE__J_KILLED
                                                      : MAPREDUCE__JOB_STATE__J_RUNNING;
}

static void get_job_report(void *context, rpc_incoming *call, const void *message)
{
    const shell_master *master = context;
    Mapreduce__JobReport report = MAPREDUCE__JOB_REPORT__INIT;
    report.job_id = ((const Mapreduce__GetJobReportRequest *)message)->job_id;
    report.user = master->container->grant->submitter;
    report.diagnostics = "";
    YARN_SET(&report, state, state_of(master));
    YARN_SET(&report, map_progress,
             yarn_fraction(master->succeeded, master->container->plan.containers));
    YARN_SET(&report, start_time, master->start_ms);
    YARN_SET(&report, finish_time, master->finish_ms);
    Mapreduce__GetJobReportResponse response = MAPREDUCE__GET_JOB_REPORT_RESPONSE__INIT;
    response.report = is_own_job(master, report.job_id) ? &report : NULL;
    rpc_reply(call, &response);
}

static void kill_job(void *context, rpc_incoming *call, const void *message)
{
    shell_master *master = context;
    if (!is_own_job(master, ((const Mapreduce__KillJobRequest *)message)->job_id)) {
        rpc_throw(call, RPC_IO_EXCEPTION, "Unknown Job");
        return;
    }
    shell_master_conclude(master, FINAL_STATUS(KILLED));
    rpc_reply_empty(call);
}

static const rpc_method methods[] = {
    {.name = "getJobReport", .handler = get_job_report, .service_ns = 50 * RPC_US},
    {.name = "killJob", .handler = kill_job, .service_ns = 100 * RPC_US},
};

const rpc_protocol mr_client_protocol = {
    .name = RPC_HADOOP "mapreduce.v2.api.MRClientProtocolPB",
    .version = 1,
    .service = &mapreduce__mrclient_protocol_service__descriptor,
    .methods = methods,
    .method_count = RPC_COUNT(methods),
};
