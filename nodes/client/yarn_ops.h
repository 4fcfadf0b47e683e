/* Shared by yarn_ops.c, which submits applications, and job_ops.c, which follows them. Each works
 * on the caller's latest application. */
#ifndef NODES_CLIENT_YARN_OPS_H
#define NODES_CLIENT_YARN_OPS_H

#include "nodes/client/caller.h"

/* `done` gets a GetApplicationReportResponse, and the caller as its context. */
void yarn_ask_report(caller *self, rpc_done *done);
/* Fails the op with a YarnException. */
void yarn_give_up(caller *self, const char *why);
/* Polls until the application has ended, and ends the op. Its context is the caller. */
rpc_callback job_await_end;

#endif
