#include "rpc/cyrus.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/random.h>

/* Cyrus keeps its plug-ins for the whole process. These are written once, and then only read. */
static rpc_mechanism digest, gssapi;
static sasl_utils_t utils;

const char *rpc_mechanism_name(rpc_auth_method method)
{
    return method == RPC_AUTH_TOKEN ? "DIGEST-MD5" : method == RPC_AUTH_KERBEROS ? "GSSAPI" : "";
}

const char *rpc_auth_method_name(rpc_auth_method method)
{
    return method == RPC_AUTH_TOKEN ? "TOKEN" : method == RPC_AUTH_KERBEROS ? "KERBEROS" : "SIMPLE";
}

static int no_option(void *context, const char *plugin, const char *option, const char **result,
                     unsigned *size)
{
    (void)context, (void)plugin, (void)option;
    *result = NULL;
    if (size)
        *size = 0;
    return SASL_FAIL;
}

static int drop_message(void *context, int level, const char *message)
{
    (void)context, (void)level, (void)message;
    return SASL_OK;
}

static void drop_log(sasl_conn_t *conn, int level, const char *format, ...)
{
    (void)conn, (void)level, (void)format;
}

static int load_only_ours(void *context, const char *path, sasl_verify_type_t type)
{
    (void)context;
    bool wanted = strstr(path, "/libdigestmd5.") || strstr(path, "/libgssapiv2.");
    return type == SASL_VRFY_PLUGIN && wanted ? SASL_OK : SASL_CONTINUE;
}

/* Cyrus's own pool has 48 bits of state, which a fork would copy. */
static void draw_nonce(sasl_rand_t *pool, char *nonce, unsigned size)
{
    (void)pool;
    if (getrandom(nonce, size, 0) != (ssize_t)size)
        abort();
}

/* Only a plug-in is given the utilities, so this poses as one that has no mechanism. */
static int copy_utils(const sasl_utils_t *given, int max_version, int *version,
                      sasl_client_plug_t **plugs, int *count)
{
    utils = *given;
    utils.getopt = no_option;
    utils.log = drop_log;
    utils.rand = draw_nonce;
    *version = max_version;
    *plugs = NULL;
    *count = 0;
    return SASL_OK;
}

static void keep_client(client_sasl_mechanism_t *found, sasl_info_callback_stage_t stage,
                        void *mechanism)
{
    if (stage == SASL_INFO_LIST_MECH)
        ((rpc_mechanism *)mechanism)->client = found->plug;
}

static void keep_server(server_sasl_mechanism_t *found, sasl_info_callback_stage_t stage,
                        void *mechanism)
{
    if (stage == SASL_INFO_LIST_MECH)
        ((rpc_mechanism *)mechanism)->server = found->plug;
}

static void find(rpc_mechanism *mechanism, rpc_auth_method method)
{
    sasl_client_plugin_info(rpc_mechanism_name(method), keep_client, mechanism);
    sasl_server_plugin_info(rpc_mechanism_name(method), keep_server, mechanism);
    mechanism->utils = &utils;
}

#define CALLBACK(function) ((int (*)(void))(void (*)(void))(function))

static void load(void)
{
    static const sasl_callback_t callbacks[] = {
        {SASL_CB_GETOPT, CALLBACK(no_option), NULL},
        {SASL_CB_LOG, CALLBACK(drop_message), NULL},
        {SASL_CB_VERIFYFILE, CALLBACK(load_only_ours), NULL},
        {SASL_CB_LIST_END, NULL, NULL},
    };
    /* With no application name there is no configuration file. */
    if (sasl_client_init(callbacks) != SASL_OK || sasl_server_init(callbacks, NULL) != SASL_OK ||
        sasl_client_add_plugin("rpcsim", copy_utils) != SASL_OK)
        return;
    find(&digest, RPC_AUTH_TOKEN);
    find(&gssapi, RPC_AUTH_KERBEROS);
}

const rpc_mechanism *rpc_mechanism_for(rpc_auth_method method)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    const rpc_mechanism *mechanism = method == RPC_AUTH_TOKEN ? &digest : &gssapi;
    return mechanism->client && mechanism->server ? mechanism : NULL;
}
