/* What clients ask before they read or write. The cluster has no encryption zones and no erasure
 * coding, and nothing sets a storage policy but create's LAZY_PERSIST. */
#include "nodes/hdfs/fs/access.h"
#include "proto/hdfs_attributes.pb-c.h"

enum {
    FILE_BUFFER_BYTES = 4096, /* io.file.buffer.size */
    HOT_POLICY = 7
};

const void *fs_get_server_defaults(fs_call *call, const void *request)
{
    (void)request;
    const conf *settings = call->tree->limits.conf;
    Hdfs__FsServerDefaults *defaults =
        rpc_message_new(call->arena, &hdfs__fs_server_defaults__descriptor);
    defaults->block_size = (uint64_t)conf_get(settings, CONF_DFS_BLOCK_SIZE);
    defaults->bytes_per_checksum = (uint32_t)conf_get(settings, CONF_DFS_BYTES_PER_CHECKSUM);
    defaults->write_packet_size = (uint32_t)conf_get(settings, CONF_DFS_PACKET_SIZE);
    defaults->replication = (uint32_t)conf_get(settings, CONF_DFS_REPLICATION);
    defaults->checksum_type = (Hdfs__ChecksumType)conf_get(settings, CONF_DFS_CHECKSUM_TYPE);
    defaults->file_buffer_size = FILE_BUFFER_BYTES;
    defaults->key_provider_uri = "";
    defaults->policy_id = HOT_POLICY;
    defaults->has_encrypt_data_transfer = defaults->has_trash_interval = true;
    defaults->has_checksum_type = defaults->has_policy_id = true;
    Hdfs__GetServerDefaultsResponse *response =
        rpc_message_new(call->arena, &hdfs__get_server_defaults_response__descriptor);
    response->server_defaults = defaults;
    return response;
}

/* `second` may be 0. */
static Hdfs__StorageTypes *storage_types(rpc_arena *arena, Hdfs__StorageType first,
                                         Hdfs__StorageType second)
{
    Hdfs__StorageTypes *types = rpc_message_new(arena, &hdfs__storage_types__descriptor);
    types->storage_types = rpc_arena_alloc(arena, 2 * sizeof first);
    types->storage_types[0] = first;
    types->storage_types[1] = second;
    types->n_storage_types = second ? 2 : 1;
    return types;
}

const void *fs_get_storage_policy(fs_call *call, const void *request)
{
    const Hdfs__GetStoragePolicyRequest *asked = request;
    fs_path path;
    if (!fs_resolve_existing(call, asked->path, FS_TO_READ, FS_READ, &path))
        return NULL;
    rpc_arena *arena = call->arena;
    Hdfs__BlockStoragePolicy *policy =
        rpc_message_new(arena, &hdfs__block_storage_policy__descriptor);
    Hdfs__StorageTypes *disk = storage_types(arena, HDFS__STORAGE_TYPE__DISK, 0);
    if (path.inode->storage_policy) {
        policy->policy_id = path.inode->storage_policy;
        policy->name = "LAZY_PERSIST";
        policy->creation_policy =
            storage_types(arena, HDFS__STORAGE_TYPE__RAM_DISK, HDFS__STORAGE_TYPE__DISK);
        policy->creation_fallback_policy = policy->replication_fallback_policy = disk;
    } else {
        policy->policy_id = HOT_POLICY;
        policy->name = "HOT";
        policy->creation_policy = disk;
        policy->replication_fallback_policy = storage_types(arena, HDFS__STORAGE_TYPE__ARCHIVE, 0);
    }
    Hdfs__GetStoragePolicyResponse *response =
        rpc_message_new(arena, &hdfs__get_storage_policy_response__descriptor);
    response->storage_policy = policy;
    return response;
}

static bool resolve_readable(fs_call *call, const char *text, fs_path *path)
{
    return fs_path_resolve(call, text, FS_TO_READ, path) &&
           fs_check_access(call, path->inode, FS_READ);
}

const void *fs_get_ez_for_path(fs_call *call, const void *request)
{
    const Hdfs__GetEZForPathRequest *asked = request;
    fs_path path;
    if (!resolve_readable(call, asked->src, &path))
        return NULL;
    return rpc_message_new(call->arena, &hdfs__get_ezfor_path_response__descriptor);
}

/* Only an encryption zone is a root of its own. */
const void *fs_get_enclosing_root(fs_call *call, const void *request)
{
    const Hdfs__GetEnclosingRootRequest *asked = request;
    fs_path path;
    if (!resolve_readable(call, asked->filename ? asked->filename : "", &path))
        return NULL;
    Hdfs__GetEnclosingRootResponse *response =
        rpc_message_new(call->arena, &hdfs__get_enclosing_root_response__descriptor);
    response->enclosing_root_path = "/";
    return response;
}

const void *fs_get_erasure_coding_policy(fs_call *call, const void *request)
{
    const Hdfs__GetErasureCodingPolicyRequest *asked = request;
    fs_path path;
    if (!resolve_readable(call, asked->src, &path) ||
        (!fs_path_is_reserved(&path) && !fs_path_ends_in_dot_snapshot(&path) &&
         !fs_check_exists(call, &path)))
        return NULL;
    return rpc_message_new(call->arena, &hdfs__get_erasure_coding_policy_response__descriptor);
}
