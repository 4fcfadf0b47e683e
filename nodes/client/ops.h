/* The ops that a workload can name. */
#ifndef NODES_CLIENT_OPS_H
#define NODES_CLIENT_OPS_H

#include "nodes/layout.h"

extern const workload_op op_mkdirs, op_create, op_complete, op_get_file_info, op_get_listing;
extern const workload_op op_rename, op_rename2, op_delete, op_msync, op_set_safe_mode;
extern const workload_op op_write, op_read;
extern const workload_op op_get_token, op_renew_token, op_cancel_token;
extern const workload_op op_refresh_service_acl, op_refresh_groups, op_refresh_proxy_users;
extern const workload_op op_refresh_call_queue;
extern const workload_op op_get_new_application, op_submit_application;
extern const workload_op op_run_application, op_get_job_report, op_kill_job;

#endif
