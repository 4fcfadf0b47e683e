/* Failures of calls, named as Hadoop names them: by Java exception class. */
#ifndef RPC_EXCEPTION_H
#define RPC_EXCEPTION_H

#include <string.h>

#include "rpc/base.h"

/* The strings are borrowed for the length of the callback that receives them. */
typedef struct rpc_exception {
    const char *class_name;
    const char *message;
    bool remote; /* thrown by the server, so Hadoop's client would see a RemoteException */
} rpc_exception;

/* "EOFException" for "java.io.EOFException". */
static inline const char *rpc_short_class_name(const char *class_name)
{
    const char *dot = strrchr(class_name, '.');
    return dot ? dot + 1 : class_name;
}

#define RPC_HADOOP "org.apache.hadoop."

#define RPC_IO_EXCEPTION "java.io.IOException"
#define RPC_EOF_EXCEPTION "java.io.EOFException"
#define RPC_CONNECT_EXCEPTION "java.net.ConnectException"
#define RPC_NO_ROUTE_EXCEPTION "java.net.NoRouteToHostException"
#define RPC_UNKNOWN_HOST_EXCEPTION "java.net.UnknownHostException"
#define RPC_SOCKET_EXCEPTION "java.net.SocketException"
#define RPC_SOCKET_TIMEOUT_EXCEPTION "java.net.SocketTimeoutException"
#define RPC_CONNECT_TIMEOUT_EXCEPTION "org.apache.hadoop.net.ConnectTimeoutException"
#define RPC_STANDBY_EXCEPTION "org.apache.hadoop.ipc.StandbyException"
#define RPC_RETRY_ON_ACTIVE_EXCEPTION RPC_HADOOP "ipc.ObserverRetryOnActiveException"
#define RPC_RETRIABLE_EXCEPTION "org.apache.hadoop.ipc.RetriableException"
#define RPC_ACCESS_CONTROL_EXCEPTION "org.apache.hadoop.security.AccessControlException"
#define RPC_BAD_MESSAGE_EXCEPTION RPC_HADOOP "thirdparty.protobuf.InvalidProtocolBufferException"

#endif
