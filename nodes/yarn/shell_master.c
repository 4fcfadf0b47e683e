/* Registers, calls allocate every second, and unregisters, as Hadoop's AMRMClient does. When a new
 * ResourceManager does not know it, it registers again and repeats what it still needs. */
#include "nodes/yarn/shell_master.h"

#include "nodes/yarn/rm_proxy.h"

#define HEARTBEAT_NS RPC_SECOND
#define UNREGISTER_POLL_NS (100 * RPC_MS)

static void send_registration(shell_master *master);
static void send_next(void *context);

static void on_success(void *context)
{
    nm_container_end(context, 0, "");
}

static void on_failure(void *context)
{
    nm_container_end(context, 1, "The master gave up on the ResourceManager");
}

/* Its client cannot be destroyed from inside its own callback. */
static void exit_soon(shell_master *master, rpc_callback *how)
{
    rpc_timer_start(&master->self->host, &master->timer, 0, how, master->container);
}

static bool is_class(const rpc_exception *error, const char *class_name)
{
    return strcmp(error->class_name, class_name) == 0;
}

static void take_error(shell_master *master, const rpc_exception *error)
{
    rpc_host *host = &master->self->host;
    if (is_class(error, YARN_NOT_REGISTERED_EXCEPTION)) {
        rpc_mark(host, MARK_MASTER_RESYNC);
        send_registration(master);
    } else {
        rpc_log(host, RPC_LOG_WARN, "the master of %s exits on %s: %s", master->user,
                error->class_name, error->message);
        exit_soon(master, on_failure);
    }
}

static void on_unregistered(void *context, const void *response, const rpc_exception *error)
{
    shell_master *master = context;
    if (error)
        take_error(master, error);
    else if (((const Yarn__FinishApplicationMasterResponse *)response)->is_unregistered)
        exit_soon(master, on_success);
    else
        rpc_timer_start(&master->self->host, &master->timer, UNREGISTER_POLL_NS, send_next, master);
}

static void send_finish(shell_master *master)
{
    Yarn__FinishApplicationMasterRequest request = YARN__FINISH_APPLICATION_MASTER_REQUEST__INIT;
    YARN_SET(&request, final_status, master->outcome);
    rpc_call(master->scheduler, "finishApplicationMaster", &request, on_unregistered, master);
}

static void on_allocated(void *context, const void *message, const rpc_exception *error)
{
    shell_master *master = context;
    const Yarn__AllocateResponse *response = message;
    if (error) {
        take_error(master, error);
        return;
    }
    master->response_id = response->response_id;
    rpc_buffer *releases = &master->releases;
    releases->size -= master->releases_sent;
    if (releases->size)
        memmove(releases->bytes, releases->bytes + master->releases_sent, releases->size);
    shell_tasks_take_news(master, response);
    rpc_timer_start(&master->self->host, &master->timer, master->outcome ? 0 : HEARTBEAT_NS,
                    send_next, master);
}

/* After it has registered, AMRMClient sends every request that the master has not removed. */
static int32_t containers_to_ask_for(const shell_master *master)
{
    bool repeats_all =
        !master->response_id && !node_conf(master->self, CONF_MASTER_REMOVES_REQUESTS);
    return repeats_all ? master->container->plan.containers : shell_tasks_missing(master);
}

static void send_allocate(shell_master *master)
{
    rpc_host *host = &master->self->host;
    Yarn__AllocateRequest request = YARN__ALLOCATE_REQUEST__INIT;
    YARN_SET(&request, response_id, master->response_id);
    YARN_SET(&request, progress,
             yarn_fraction(master->succeeded, master->container->plan.containers));

    Yarn__Resource size = yarn_resource(JOB_CONTAINER_MB, 1);
    Yarn__Priority priority = YARN__PRIORITY__INIT;
    Yarn__ResourceRequest ask = YARN__RESOURCE_REQUEST__INIT, *asks = &ask;
    ask.resource_name = "*";
    ask.capability = &size;
    ask.priority = &priority;
    YARN_SET(&ask, count, containers_to_ask_for(master));
    request.ask = &asks;
    request.n_ask = master->must_ask;
    master->must_ask = false;

    const container_key *released = (const void *)master->releases.bytes;
    master->releases_sent = master->releases.size;
    request.n_release = master->releases.size / sizeof *released;
    request.release = YARN_LIST(host, request.n_release);
    for (size_t i = 0; i < request.n_release; i++)
        request.release[i] = container_id_of(host, released[i]);
    rpc_call(master->scheduler, "allocate", &request, on_allocated, master);
}

static void send_next(void *context)
{
    shell_master *master = context;
    if (master->outcome)
        send_finish(master);
    else
        send_allocate(master);
}

/* Being registered already means that the answer to an earlier try got lost. */
static void on_registered(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    shell_master *master = context;
    if (error && !(is_class(error, YARN_MASTER_REQUEST_EXCEPTION) &&
                   strstr(error->message, YARN_ALREADY_REGISTERED))) {
        take_error(master, error);
        return;
    }
    master->response_id = 0;
    master->must_ask = true;
    send_next(master);
}

static void send_registration(shell_master *master)
{
    Yarn__RegisterApplicationMasterRequest request =
        YARN__REGISTER_APPLICATION_MASTER_REQUEST__INIT;
    request.host = (char *)yarn_reachable_host(master->self);
    request.tracking_url = "";
    YARN_SET(&request, rpc_port, master->address.port);
    rpc_call(master->scheduler, "registerApplicationMaster", &request, on_registered, master);
}

void shell_master_conclude(shell_master *master, Yarn__FinalApplicationStatus outcome)
{
    if (master->outcome)
        return;
    master->outcome = outcome;
    master->finish_ms = rpc_wall_ms(&master->self->host);
    shell_tasks_stop(master);
}

void shell_master_start(nm_container *container)
{
    node *self = container->nm->self;
    rpc_host *host = &self->host;
    shell_master *master = container->master = RPC_NEW(&host->heap, shell_master);
    *master = (shell_master){
        .container = container,
        .self = self,
        .user = rpc_copy_text(&host->heap, attempt_name(host, container->key)),
        .client = rpc_client_create(host),
        .credentials.token = yarn_credentials_find(
            host, rpc_binary_bytes(container->launch->tokens), AMRM_TOKEN_KIND),
        .server = node_create_server(self, NM_SPARE_PORT, node_conf(self, CONF_MR_CLIENT_HANDLERS)),
        .start_ms = rpc_wall_ms(host),
    };
    rpc_server_add(master->server, &mr_client_protocol, master);
    master->address = nm_listen_anywhere(self, master->server);
    master->scheduler =
        rm_scheduler_proxy_create(self, master->client, master->user, &master->credentials);
    send_registration(master);
}

void shell_master_stop(nm_container *container)
{
    shell_master *master = container->master;
    if (!master)
        return;
    rpc_timer_stop(&master->self->host, &master->timer);
    rpc_server_destroy(master->server);
    nm_return_port(master->self, master->address);
    rpc_proxy_destroy(master->scheduler);
    shell_tasks_free(master);
    rpc_client_destroy(master->client);
    rpc_buffer_free(&master->releases);
    rpc_free(master->user);
    rpc_free(master);
    container->master = NULL;
}
