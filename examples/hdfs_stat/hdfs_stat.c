/* Prints the owner and the length of a path in HDFS. */
#include <inttypes.h>
#include <stdio.h>

#include "namenode.pb-c.h"
#include "rpc/session.h"

static const rpc_method methods[] = {{.name = "getFileInfo", .marking = RPC_IDEMPOTENT}};

static const rpc_protocol client_protocol = {
    .name = "org.apache.hadoop.hdfs.protocol.ClientProtocol",
    .version = 1,
    .service = &nn__name_node__descriptor,
    .methods = methods,
    .method_count = RPC_COUNT(methods),
};

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: hdfs_stat HOST:PORT[,HOST:PORT] USER PATH\n", stderr);
        return 2;
    }
    rpc_proxy_options options = rpc_proxy_defaults(&client_protocol, argv[2]);
    options.connection.connect_policy.kind = RPC_RETRY_NEVER; /* try the other NameNode instead */
    options.policy = (rpc_retry_policy){.kind = RPC_RETRY_FAILOVER,
                                        .max_failovers = 15,
                                        .max_retries = 10,
                                        .sleep_ns = 500 * RPC_MS,
                                        .max_sleep_ns = 15 * RPC_SECOND};
    rpc_problem problem;
    rpc_session *session = rpc_session_open(argv[1], options, &problem);
    if (!session) {
        fprintf(stderr, "%s\n", problem.text);
        return 2;
    }

    Nn__Request request = NN__REQUEST__INIT;
    request.path = argv[3];
    const Nn__Response *response = rpc_session_wait(session, 30 * RPC_SECOND)
                                       ? rpc_session_call(session, "getFileInfo", &request)
                                       : NULL;
    const rpc_exception *error = rpc_session_error(session);
    bool found = response && response->status;
    if (found)
        printf("%s %" PRIu64 "\n", response->status->owner, response->status->length);
    else if (error)
        fprintf(stderr, "%s: %s\n", error->class_name, error->message);
    else
        fprintf(stderr, "%s: no such file or directory\n", argv[3]);
    rpc_session_close(session);
    return found ? 0 : 1;
}
