#include "tests/support/yarn_calls.h"

const char *yarn_active(void)
{
    const node *first = stepping_node("rm1");
    const node *active = node_active_in(first, first->group);
    assert_non_null(active);
    return active->host.name;
}

const void *yarn_call(const char *method, const void *request)
{
    return stepping_call(yarn_active(), RM_CLIENT_PORT, &yarn_client_protocol, method, request);
}

const char *yarn_refusal(const char *method, const void *request)
{
    return stepping_refusal(yarn_active(), RM_CLIENT_PORT, &yarn_client_protocol, method, request);
}

const Yarn__GetNewApplicationResponse *yarn_new_application(void)
{
    Yarn__GetNewApplicationRequest request = YARN__GET_NEW_APPLICATION_REQUEST__INIT;
    return yarn_call("getNewApplication", &request);
}

void yarn_begin_draft(yarn_draft *draft, int64_t memory_mb)
{
    *draft = (yarn_draft){YARN__SUBMIT_APPLICATION_REQUEST__INIT,
                          YARN__APPLICATION_SUBMISSION_CONTEXT__INIT,
                          *yarn_new_application()->application_id, yarn_resource(memory_mb, 1),
                          YARN__CONTAINER_LAUNCH_CONTEXT__INIT};
    draft->request.context = &draft->context;
    draft->context.application_id = &draft->id;
    draft->context.resource = &draft->resource;
    draft->context.am_container_spec = &draft->launch;
}

Yarn__ApplicationId yarn_submit_draft(const yarn_draft *draft)
{
    yarn_call("submitApplication", &draft->request);
    return draft->id;
}

Yarn__ApplicationId yarn_submit(int64_t memory_mb)
{
    yarn_draft draft;
    yarn_begin_draft(&draft, memory_mb);
    return yarn_submit_draft(&draft);
}

bool yarn_kill(Yarn__ApplicationId id)
{
    Yarn__KillApplicationRequest request = YARN__KILL_APPLICATION_REQUEST__INIT;
    request.application_id = &id;
    request.diagnostics = "enough";
    const Yarn__KillApplicationResponse *response = yarn_call("forceKillApplication", &request);
    return response->is_kill_completed;
}

const Yarn__ApplicationReport *yarn_report(Yarn__ApplicationId id)
{
    Yarn__GetApplicationReportRequest request = YARN__GET_APPLICATION_REPORT_REQUEST__INIT;
    request.application_id = &id;
    const Yarn__GetApplicationReportResponse *response =
        yarn_call("getApplicationReport", &request);
    return response->report;
}
