/* The parts of ApplicationClientProtocol. rm_clients.c holds its table. */
#ifndef NODES_YARN_RM_CLIENTS_H
#define NODES_YARN_RM_CLIENTS_H

#include "nodes/yarn/resourcemanager.h"

/* submission.c */
rpc_handler rm_submit_application;

/* application_report.c. The report is in scratch memory, and borrows from the application. */
Yarn__ApplicationReport *rm_report_application(const application *app);
rpc_handler rm_get_applications;

/* cluster_report.c */
rpc_handler rm_get_cluster_nodes, rm_get_cluster_metrics, rm_get_resource_types;

/* queue_report.c */
rpc_handler rm_get_queue_info, rm_get_queue_user_acls;

#endif
