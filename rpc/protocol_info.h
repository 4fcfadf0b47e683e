/* Hadoop's ProtocolInfoService, which every server offers: the versions that it has of a protocol,
 * and a hash of each method that it serves. */
#ifndef RPC_PROTOCOL_INFO_H
#define RPC_PROTOCOL_INFO_H

#include "rpc/proxy.h"

extern const rpc_protocol rpc_protocol_info;
/* The row of getProtocolSignature. */
extern const rpc_method *const rpc_signature_method;

/* Any proxy can call this, with the request that follows. It goes over the proxy's own connection,
 * as in Hadoop, whose service ACLs admit no connection for ProtocolInfo alone. */
#define RPC_GET_SIGNATURE "ProtocolInfo.getProtocolSignature"

/* In the loop's scratch memory. */
const void *rpc_signature_request(rpc_loop *loop, const rpc_protocol *protocol);
/* Whether the answer lists `method` for this version: RpcClientUtil.isMethodSupported. */
bool rpc_signature_has(rpc_loop *loop, const void *response, const rpc_protocol *protocol,
                       const char *method);

#endif
