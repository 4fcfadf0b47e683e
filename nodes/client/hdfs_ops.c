/* The HDFS ops, each one call of ClientProtocol, through a proxy set up as DFSClient's is.
 *
 * A caller's own paths are under its home: `file`, to read and complete; `a`, which rename moves
 * to `b` and back; `old/N`, for delete; `data`, for read; and `dirs/`, `files/` and `written/`,
 * where new names are made. */
#include "nodes/client/hdfs_ops.h"

#include <inttypes.h>

#include "nodes/client/ops.h"
#include "nodes/hdfs/observer_reads.h"
#include "nodes/security/login.h"

enum {
    NAMES_PER_DIRECTORY = 10000,
    /* The initial image holds at most this many files for one workload line to delete. */
    DELETIONS_PER_LINE = 100000,
};

static void fail_over(const node *self, rpc_proxy_options *options)
{
    options->shuffle = node_conf(self, CONF_DFS_FAILOVER_RANDOM_ORDER);
    options->policy = (rpc_retry_policy){
        .kind = RPC_RETRY_FAILOVER,
        .max_failovers = (int32_t)node_conf(self, CONF_DFS_FAILOVER_ATTEMPTS),
        .max_retries = (int32_t)node_conf(self, CONF_DFS_RETRY_ATTEMPTS),
        .sleep_ns = node_conf(self, CONF_DFS_FAILOVER_SLEEP_BASE),
        .max_sleep_ns = node_conf(self, CONF_DFS_FAILOVER_SLEEP_MAX),
    };
    options->connection.connect_timeout_retries =
        (int32_t)node_conf(self, CONF_DFS_FAILOVER_TIMEOUT_RETRIES);
}

/* The client's one default policy is for connects, and without HA for calls too. So Hadoop never
 * reads `ipc.client.connect.max.retries` here, nor its failover counterpart. */
rpc_proxy *hdfs_create_proxy(node *self, rpc_client *client, const char *user)
{
    static const char *const retried[] = {RPC_HADOOP "hdfs.server.namenode.SafeModeException",
                                          NULL};
    const node_group *namenodes = node_find(self, &namenode_role)->group;
    rpc_proxy_options options = node_proxy_options(self, &hdfs_client_protocol);
    if (node_conf(self, CONF_DFS_RETRY_POLICY)) {
        options.policy = (rpc_retry_policy){.kind = RPC_RETRY_STEPS, .classes = retried};
        options.policy.step_count = conf_retry_spec(node_settings(self), &options.policy.steps);
    }
    options.connection.connect_policy = options.policy;
    if (group_is_ha(namenodes))
        fail_over(self, &options);
    options.connection.user = user;
    login_apply_as(self, node_at(self, namenodes, 0), user, &options.connection);
    rpc_proxy *proxy = node_proxy_to_group(self, client, options, namenodes, 0);
    if (group_is_ha(namenodes))
        hdfs_choose_provider(self, proxy);
    return proxy;
}

static void *create_proxy(caller *self)
{
    return hdfs_create_proxy(self->self, caller_client(self), self->self->group->user);
}

rpc_proxy *hdfs_proxy(caller *self)
{
    static const client_state proxy = {create_proxy, caller_destroy_proxy};
    return caller_state(self, &proxy);
}

void hdfs_call(caller *self, const char *method, const void *request, rpc_done *done, void *context)
{
    rpc_call_for(self->op, hdfs_proxy(self), method, request, done, context);
}

static void call(caller *self, const void *request, rpc_done *done)
{
    hdfs_call(self, self->step->op->name, request, done, self);
}

static char *own_path(const caller *self, const char *name)
{
    size_t home_size = strlen(self->home), name_size = strlen(name);
    char *path = rpc_arena_alloc(rpc_scratch(&self->self->host), home_size + name_size + 1);
    memcpy(mempcpy(path, self->home, home_size), name, name_size + 1);
    return path;
}

char *hdfs_path_or_own(const caller *self, const char *name)
{
    return self->step->path ? (char *)self->step->path : own_path(self, name);
}

static char *numbered_path(rpc_heap *heap, const char *home, const char *kind, uint64_t number)
{
    return rpc_format(heap, "%s/%s/%" PRIu64 "/%" PRIu64, home, kind, number / NAMES_PER_DIRECTORY,
                      number);
}

char *hdfs_path_or_numbered(const caller *self, const char *kind, uint64_t number)
{
    return self->step->path
               ? (char *)self->step->path
               : numbered_path(&rpc_scratch(&self->self->host)->overflow, self->home, kind, number);
}

const rpc_exception hdfs_returned_false = {RPC_HADOOP "fs.PathIOException",
                                           "the NameNode returned false", false};

static void finish_unless_false(caller *self, bool result, const rpc_exception *error)
{
    caller_finish(self, error || result ? error : &hdfs_returned_false);
}

static void finish_lookup(caller *self, bool found, const rpc_exception *error)
{
    if (!error && !found)
        rpc_mark(&self->self->host, MARK_NOT_FOUND);
    caller_finish(self, error);
}

static void start_mkdirs(caller *self, const workload_step *step)
{
    Hdfs__FsPermission permission = HDFS__FS_PERMISSION__INIT;
    permission.perm = 0755;
    Hdfs__MkdirsRequest request = HDFS__MKDIRS_REQUEST__INIT;
    request.src = hdfs_path_or_numbered(self, "dirs", self->progress->directories += !step->path);
    request.masked = &permission;
    request.create_parent = true;
    call(self, &request, caller_on_reply);
}

char *hdfs_client_name(const caller *self)
{
    return rpc_arena_format(rpc_scratch(&self->self->host), "DFSClient_%s", self->self->host.name);
}

void hdfs_create(caller *self, char *path, uint32_t flags, rpc_done *done, void *context)
{
    Hdfs__FsPermission permission = HDFS__FS_PERMISSION__INIT;
    permission.perm = 0644;
    Hdfs__CreateRequest request = HDFS__CREATE_REQUEST__INIT;
    request.src = path;
    request.masked = &permission;
    request.client_name = hdfs_client_name(self);
    request.create_flag = flags;
    request.create_parent = true;
    request.replication = (uint32_t)node_conf(self->self, CONF_DFS_REPLICATION);
    request.block_size = (uint64_t)node_conf(self->self, CONF_DFS_BLOCK_SIZE);
    hdfs_call(self, "create", &request, done, context);
}

static void start_create(caller *self, const workload_step *step)
{
    hdfs_create(self, hdfs_path_or_numbered(self, "files", self->progress->files += !step->path),
                HDFS__CREATE_FLAG__CREATE, caller_on_reply, self);
}

static void start_complete(caller *self, const workload_step *step)
{
    (void)step;
    Hdfs__CompleteRequest request = HDFS__COMPLETE_REQUEST__INIT;
    request.src = self->progress->files
                      ? hdfs_path_or_numbered(self, "files", self->progress->files)
                      : hdfs_path_or_own(self, "/file");
    request.client_name = hdfs_client_name(self);
    call(self, &request, caller_on_reply);
}

static void on_file_info(void *context, const void *response, const rpc_exception *error)
{
    finish_lookup(context, response && ((const Hdfs__GetFileInfoResponse *)response)->fs, error);
}

static void start_get_file_info(caller *self, const workload_step *step)
{
    (void)step;
    Hdfs__GetFileInfoRequest request = HDFS__GET_FILE_INFO_REQUEST__INIT;
    request.src = hdfs_path_or_own(self, "/file");
    call(self, &request, on_file_info);
}

static void on_listing(void *context, const void *response, const rpc_exception *error)
{
    finish_lookup(context, response && ((const Hdfs__GetListingResponse *)response)->dir_list,
                  error);
}

static void start_get_listing(caller *self, const workload_step *step)
{
    (void)step;
    Hdfs__GetListingRequest request = HDFS__GET_LISTING_REQUEST__INIT;
    request.src = hdfs_path_or_own(self, "");
    request.start_after.data = (uint8_t *)"";
    call(self, &request, on_listing);
}

static void choose_rename(const caller *self, char **source, char **destination)
{
    bool renamed = self->progress->renamed;
    *source = hdfs_path_or_own(self, renamed ? "/b" : "/a");
    *destination = self->step->to ? (char *)self->step->to : own_path(self, renamed ? "/a" : "/b");
}

/* If the source is missing, an earlier rename took effect although it failed. Either way the
 * file is now at the destination. */
static void note_rename(caller *self, const rpc_exception *error)
{
    if (!self->step->path &&
        (!error || strcmp(error->class_name, "java.io.FileNotFoundException") == 0))
        self->progress->renamed = !self->progress->renamed;
}

static void on_rename(void *context, const void *response, const rpc_exception *error)
{
    note_rename(context, error);
    finish_unless_false(context, response && ((const Hdfs__RenameResponse *)response)->result,
                        error);
}

static void start_rename(caller *self, const workload_step *step)
{
    (void)step;
    Hdfs__RenameRequest request = HDFS__RENAME_REQUEST__INIT;
    choose_rename(self, &request.src, &request.dst);
    call(self, &request, on_rename);
}

static void on_rename2(void *context, const void *response, const rpc_exception *error)
{
    note_rename(context, error);
    caller_on_reply(context, response, error);
}

static void start_rename2(caller *self, const workload_step *step)
{
    (void)step;
    Hdfs__Rename2Request request = HDFS__RENAME2_REQUEST__INIT;
    choose_rename(self, &request.src, &request.dst);
    call(self, &request, on_rename2);
}

static uint64_t count_own(const workload_line *line, const workload_op *op)
{
    uint64_t count = 0;
    for (size_t i = 0; i < line->step_count; i++)
        count += line->steps[i].op == op && !line->steps[i].path;
    return count;
}

static uint64_t files_to_delete(const node *self, const workload_line *line)
{
    uint64_t share =
        RPC_MAX(DELETIONS_PER_LINE / ((uint64_t)self->group->count * self->group->threads), 1);
    return RPC_MIN(workload_rounds(line, self->group->threads), share) *
           count_own(line, &op_delete);
}

/* Once the image's files are used up there is nothing to delete, and false is the right answer. */
static void on_delete(void *context, const void *response, const rpc_exception *error)
{
    caller *self = context;
    bool result = response && ((const Hdfs__DeleteResponse *)response)->result;
    if (!self->step->path && self->progress->deletions > files_to_delete(self->self, self->line))
        finish_lookup(self, result, error);
    else
        finish_unless_false(self, result, error);
}

static void start_delete(caller *self, const workload_step *step)
{
    Hdfs__DeleteRequest request = HDFS__DELETE_REQUEST__INIT;
    request.src = hdfs_path_or_numbered(self, "old", self->progress->deletions += !step->path);
    request.recursive = true;
    call(self, &request, on_delete);
}

static void start_msync(caller *self, const workload_step *step)
{
    (void)step;
    Hdfs__MsyncRequest request = HDFS__MSYNC_REQUEST__INIT;
    call(self, &request, caller_on_reply);
}

static void start_set_safe_mode(caller *self, const workload_step *step)
{
    static const Hdfs__SafeModeAction actions[] = {
        [SAFE_MODE_GET] = HDFS__SAFE_MODE_ACTION__SAFEMODE_GET,
        [SAFE_MODE_ENTER] = HDFS__SAFE_MODE_ACTION__SAFEMODE_ENTER,
        [SAFE_MODE_LEAVE] = HDFS__SAFE_MODE_ACTION__SAFEMODE_LEAVE,
    };
    Hdfs__SetSafeModeRequest request = HDFS__SET_SAFE_MODE_REQUEST__INIT;
    request.action = actions[step->action];
    request.has_checked = request.checked = true;
    call(self, &request, caller_on_reply);
}

static uint64_t longest_own_read(const workload_line *line)
{
    uint64_t size_bytes = 0;
    for (size_t i = 0; i < line->step_count; i++)
        if (line->steps[i].op == &op_read && !line->steps[i].path)
            size_bytes = RPC_MAX(size_bytes, line->steps[i].size_bytes);
    return size_bytes;
}

void hdfs_ops_list_paths(const node *self, const workload_line *line, const char *home,
                         node_path_visitor *visit, void *context)
{
    initial_file file = {.owner = self->group->user, .mode = -1};
    initial_file directory = {.path = home, .owner = file.owner, .mode = -1, .is_directory = true};
    rpc_heap heap = {0};
    if (count_own(line, &op_get_file_info) || count_own(line, &op_get_listing) ||
        count_own(line, &op_complete)) {
        file.path = rpc_format(&heap, "%s/file", home);
        visit(context, &file);
    }
    if (count_own(line, &op_rename) || count_own(line, &op_rename2)) {
        file.path = rpc_format(&heap, "%s/a", home);
        visit(context, &file);
    }
    if (count_own(line, &op_mkdirs) || count_own(line, &op_create) || count_own(line, &op_write))
        visit(context, &directory);
    for (uint64_t i = files_to_delete(self, line); i > 0; i--) {
        file.path = numbered_path(&heap, home, "old", i);
        visit(context, &file);
        rpc_heap_sweep(&heap);
    }
    if (count_own(line, &op_read)) {
        file.path = rpc_format(&heap, "%s" OWN_DATA_FILE, home);
        file.size_bytes = longest_own_read(line);
        visit(context, &file);
    }
    rpc_heap_sweep(&heap);
}

const workload_op op_mkdirs = {"mkdirs", OP_TAKES_PATH, &namenode_role, start_mkdirs};
const workload_op op_create = {"create", OP_TAKES_PATH, &namenode_role, start_create};
const workload_op op_complete = {"complete", OP_TAKES_PATH, &namenode_role, start_complete};
const workload_op op_get_file_info = {"getFileInfo", OP_TAKES_PATH, &namenode_role,
                                      start_get_file_info};
const workload_op op_get_listing = {"getListing", OP_TAKES_PATH, &namenode_role, start_get_listing};
const workload_op op_rename = {"rename", OP_TAKES_PATH | OP_TAKES_TO, &namenode_role, start_rename};
const workload_op op_rename2 = {"rename2", OP_TAKES_PATH | OP_TAKES_TO, &namenode_role,
                                start_rename2};
const workload_op op_delete = {"delete", OP_TAKES_PATH, &namenode_role, start_delete};
const workload_op op_msync = {"msync", 0, &namenode_role, start_msync};
const workload_op op_set_safe_mode = {"setSafeMode", OP_NEEDS_ACTION, &namenode_role,
                                      start_set_safe_mode};
