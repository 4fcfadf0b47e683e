/* The C side of EnginesTest.java.
 *   engine_peer serve                          prints its port, and serves for five minutes
 *   engine_peer writable|built-in HOST:PORT    calls, and prints what comes back
 *   engine_peer supports HOST:PORT METHOD...   asks about HAServiceProtocol
 *   engine_peer hashes PROTOCOL METHOD...      prints a protocol's interface, and each hash */
#include <stdio.h>

#include "proto/ha.pb-c.h"
#include "rpc/java_names.h"
#include "rpc/session.h"
#include "rpc/tcp.h"
#include "tests/support/sampler.h"

static int serve(void)
{
    rpc_heap heap = {0};
    rpc_loop *loop = rpc_loop_create(&heap, 1);
    rpc_tcp *tcp = rpc_tcp_create(loop, &loop->problem);
    if (!tcp)
        return RPC_EXIT_MACHINE;
    rpc_host host;
    rpc_host_init(&host, loop, rpc_tcp_transport(tcp), "peer");
    rpc_server_options options = rpc_server_defaults();
    rpc_server *server = rpc_server_create(&host, &options);
    rpc_server_add(server, &sampler.protocol, &host);
    rpc_server_add(server, &measurer.protocol, NULL);
    rpc_address address = {RPC_LOOPBACK, 0};
    if (!rpc_server_listen(server, &address, &loop->problem))
        return RPC_EXIT_MACHINE;
    printf("%d\n", address.port);
    fflush(stdout);
    rpc_tcp_run(tcp, 5 * RPC_MINUTE);
    return RPC_EXIT_FAILED;
}

static void show(rpc_session *session, const char *method, const rpc_value *arguments)
{
    const rpc_value *result = rpc_session_call(session, method, arguments);
    if (!result)
        printf("%s %s\n", method, rpc_session_error(session)->class_name);
    else if (result->is_null || result->text)
        printf("%s %s\n", method, result->text ? result->text : "null");
    else
        printf("%s %lld\n", method, (long long)result->integer);
}

static void show_support(rpc_session *session, const char *method)
{
    bool supported = rpc_session_supports(session, method);
    const rpc_exception *error = rpc_session_error(session);
    printf("%s %s\n", method, error ? error->message : supported ? "supported" : "unsupported");
}

static void call_sampler(rpc_session *session)
{
    size_t equal = 0;
    for (const sample *next = samples; next < samples + sample_count; next++) {
        const rpc_value *result = rpc_session_call(session, next->method, &next->value);
        if (result && sample_equals(next, result) && rpc_session_supports(session, next->method))
            equal++;
        else
            printf("%s differs\n", next->method);
    }
    printf("%zu samples\n", equal);
    show(session, "add", (rpc_value[]){{.integer = -1}, {.integer = 5000000000}});
    show(session, "ping", NULL);
    show(session, "fail", &(rpc_value){.text = "why"});
    show(session, "absent", NULL);
    show(session, "getProtocolVersion", (rpc_value[]){{.text = sampler.protocol.name}, {0}});
    static const rpc_caller_context caller = {"query-1", {(const uint8_t *)"sig", 3}};
    rpc_proxy_set_caller_context(rpc_session_proxy(session), &caller);
    show(session, "caller", NULL);
    show_support(session, "absent");
}

static int print_hashes(const char *protocol, char **methods)
{
    rpc_binding binding = {.java_names = rpc_hadoop_java_names(protocol)};
    if (!binding.java_names)
        return RPC_EXIT_INPUT;
    puts(binding.java_names->interface);
    for (; *methods; methods++) {
        rpc_stub stub = {.method = &(rpc_method){.name = *methods}};
        printf("%s %d\n", *methods, rpc_hash_protobuf_method(&binding, &stub));
    }
    return RPC_EXIT_OK;
}

int main(int argc, char **argv)
{
    static const rpc_method ha_methods[] = {{.name = "monitorHealth"},
                                            {.name = "transitionToActive"}};
    static const rpc_protocol ha = {.name = RPC_HADOOP "ha.HAServiceProtocol",
                                    .version = 1,
                                    .service = &ha__haservice_protocol_service__descriptor,
                                    .methods = ha_methods,
                                    .method_count = RPC_COUNT(ha_methods)};
    if (argc < 3)
        return argc == 2 && strcmp(argv[1], "serve") == 0 ? serve() : RPC_EXIT_INPUT;
    if (strcmp(argv[1], "hashes") == 0)
        return print_hashes(argv[2], argv + 3);
    const rpc_protocol *protocol = strcmp(argv[1], "writable") == 0   ? &sampler.protocol
                                   : strcmp(argv[1], "built-in") == 0 ? &measurer.protocol
                                                                      : &ha;
    rpc_problem problem;
    rpc_session *session = rpc_session_open(argv[2], rpc_proxy_defaults(protocol, "al"), &problem);
    if (!session)
        return RPC_EXIT_INPUT;
    if (protocol == &sampler.protocol)
        call_sampler(session);
    if (protocol == &measurer.protocol)
        show(session, "call", &(rpc_value){.text = "four"});
    for (int i = 3; i < argc; i++)
        show_support(session, argv[i]);
    rpc_session_close(session);
    return RPC_EXIT_OK;
}
