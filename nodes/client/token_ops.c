/* The ops on a user's HDFS delegation token. */
#include "nodes/client/hdfs_ops.h"
#include "nodes/client/ops.h"
#include "nodes/hdfs/namenode/security.h"
#include "nodes/security/login.h"
#include "proto/delegation.pb-c.h"
#include "rpc/message.h"

static void on_token(void *context, const void *response, const rpc_exception *error)
{
    static const rpc_exception none = {
        RPC_IO_EXCEPTION, "The NameNode gives out no tokens while security is off", false};
    caller *self = context;
    const Hdfs__Token *token =
        response ? ((const Hdfs__GetDelegationTokenResponse *)response)->token : NULL;
    if (token)
        login_keep_token(
            self->self, self->self->group->user,
            (rpc_token){rpc_binary_bytes(token->identifier), rpc_binary_bytes(token->password)});
    caller_finish(self, error || token ? error : &none);
}

static void get_token(caller *self, const workload_step *step)
{
    Hdfs__GetDelegationTokenRequest request = HDFS__GET_DELEGATION_TOKEN_REQUEST__INIT;
    request.renewer = (char *)self->self->group->user;
    hdfs_call(self, step->op->name, &request, on_token, self);
}

static void change_token(caller *self, const workload_step *step)
{
    rpc_token kept = login_kept_token(self->self, self->self->group->user);
    Hdfs__Token token = HDFS__TOKEN__INIT;
    token.identifier =
        (ProtobufCBinaryData){kept.identifier.size, (uint8_t *)kept.identifier.bytes};
    token.password = (ProtobufCBinaryData){kept.password.size, (uint8_t *)kept.password.bytes};
    token.kind = HDFS_TOKEN_KIND;
    token.service = "";
    Hdfs__RenewDelegationTokenRequest renew = HDFS__RENEW_DELEGATION_TOKEN_REQUEST__INIT;
    Hdfs__CancelDelegationTokenRequest cancel = HDFS__CANCEL_DELEGATION_TOKEN_REQUEST__INIT;
    renew.token = cancel.token = &token;
    hdfs_call(self, step->op->name, step->op == &op_renew_token ? (void *)&renew : (void *)&cancel,
              caller_on_reply, self);
}

const workload_op op_get_token = {"getDelegationToken", 0, &namenode_role, get_token};
const workload_op op_renew_token = {"renewDelegationToken", 0, &namenode_role, change_token};
const workload_op op_cancel_token = {"cancelDelegationToken", 0, &namenode_role, change_token};
