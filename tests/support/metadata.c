#include "tests/support/metadata.h"

#include "nodes/hdfs/fs/path.h"

fs_call metadata_call;
conf *metadata_conf;
static rpc_heap heap, conf_heap;
static rpc_arena arena;

fs_inode *metadata_add(const char *path, const char *owner, uint32_t mode)
{
    fs_namespace *tree = metadata_call.tree;
    fs_path place;
    assert_true(fs_path_follow(&metadata_call, path, &place));
    fs_attributes attributes = {
        .id = tree->next_inode_id++,
        .name = place.name,
        .owner = owner,
        .group = "staff",
        .mode = mode,
        .is_directory = path[strlen(path) - 1] == '/',
    };
    fs_inode *inode = fs_inode_add(tree, place.parent, &attributes);
    if (!inode->is_directory)
        inode->file = fs_file_create(tree, inode->id, 3, 1 << 20);
    return inode;
}

int metadata_set_up(void **state)
{
    (void)state;
    static const char *const groups[] = {"staff", "ops", "supergroup"};
    static const cluster_user users[] = {
        {"admin", groups + 2, 1}, {"alice", groups, 1}, {"bob", groups, 2}};
    metadata_conf = conf_create(&conf_heap, NULL);
    fs_limits limits = {
        .max_directory_items = 100,
        .listing_items = 100,
        .max_xattrs = 2,
        .max_xattr_bytes = 40,
        .checks_permissions = true,
        .users = users,
        .user_count = RPC_COUNT(users),
        .conf = metadata_conf,
    };
    metadata_call = (fs_call){
        .tree = fs_namespace_create(&heap, &limits, 1), .arena = &arena, .now_ms = 1700000000123};
    metadata_add("/d/", "alice", 0755);
    metadata_add("/d/f", "alice", 0640);
    return 0;
}

int metadata_tear_down(void **state)
{
    (void)state;
    fs_namespace_destroy(metadata_call.tree);
    rpc_arena_reset(&arena);
    rpc_heap_sweep(&conf_heap);
    return rpc_heap_sweep(&heap) != 0;
}

static rpc_bytes image_of(const fs_namespace *tree)
{
    rpc_buffer image = {0};
    fs_namespace_save(tree, &image, &arena.overflow);
    return rpc_buffer_bytes(&image);
}

const void *metadata_run(const char *user, fs_operation *operation, const void *request)
{
    fs_call *call = &metadata_call;
    call->user = user;
    call->changed = false;
    rpc_bytes before = image_of(call->tree);
    const void *response = operation(call, request);
    rpc_bytes after = image_of(call->tree);
    if (!call->changed) {
        assert_int_equal(before.size, after.size);
        assert_memory_equal(before.bytes, after.bytes, after.size);
        return response;
    }
    assert_non_null(response);
    fs_namespace *loaded = fs_namespace_load(&heap, &call->tree->limits, after);
    assert_non_null(loaded);
    fs_namespace_destroy(call->tree);
    call->tree = loaded;
    return response;
}

const char *metadata_outcome(const void *response)
{
    return response ? "ok" : rpc_short_class_name(metadata_call.exception.class_name);
}

const Hdfs__HdfsFileStatus *metadata_status(char *path)
{
    return RUN("hdfs", fs_get_file_info, GetFileInfo, .src = path)->fs;
}

const void *metadata_chmod(const char *user, char *path, uint32_t mode)
{
    Hdfs__FsPermission permission = {.perm = mode};
    return RUN(user, fs_set_permission, SetPermission, .src = path, .permission = &permission);
}

const void *metadata_access(const char *user, char *path, unsigned actions)
{
    return RUN(user, fs_test_access, CheckAccess, .path = path, .mode = actions);
}

const void *metadata_delete(const char *user, char *path)
{
    return RUN(user, fs_delete, Delete, .src = path, .recursive = true);
}

const void *metadata_rename(const char *user, char *from, char *to)
{
    return RUN(user, fs_rename2, Rename2, .src = from, .dst = to);
}
