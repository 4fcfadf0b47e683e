/* Permissions, attributes and xattrs. The expected outcomes are those of Hadoop 3.4.2. */
#include "nodes/hdfs/fs/access.h"
#include "tests/support/metadata.h"

static void test_the_first_class_that_fits_decides(void **state)
{
    (void)state;
    EXPECT("ok", metadata_chmod("alice", "/d/f", 0124));
    EXPECT("ok", metadata_access("alice", "/d/f", FS_EXECUTE));
    EXPECT(DENIED, metadata_access("alice", "/d/f", FS_WRITE));
    EXPECT("ok", metadata_access("bob", "/d/f", FS_WRITE));
    EXPECT(DENIED, metadata_access("bob", "/d/f", FS_READ));
    assert_string_equal(metadata_call.exception.message,
                        "Permission denied: user=bob, access=READ, "
                        "inode=\"/d/f\":alice:staff:---x-w-r--");
    EXPECT("ok", metadata_access("eve", "/d/f", FS_READ));
    EXPECT("ok", metadata_access("admin", "/d/f", FS_ALL));
    EXPECT("FileNotFoundException", metadata_access("eve", "/d/none", FS_READ));
}

static void test_a_shut_directory_hides_what_is_in_it(void **state)
{
    (void)state;
    EXPECT("ok", metadata_chmod("alice", "/d", 0714));
    EXPECT("ok", RUN("eve", fs_get_file_info, GetFileInfo, .src = "/d"));
    EXPECT(DENIED, RUN("eve", fs_get_file_info, GetFileInfo, .src = "/d/none"));
    EXPECT(DENIED, RUN("eve", fs_get_file_info, GetFileInfo, .src = "/.reserved/.inodes/16387"));
    EXPECT("ok", RUN("bob", fs_get_file_link_info, GetFileLinkInfo, .src = "/d/f"));
    EXPECT(DENIED, RUN("bob", fs_get_listing, GetListing, .src = "/d"));
    EXPECT(DENIED, RUN("bob", fs_get_content_summary, GetContentSummary, .path = "/"));
    EXPECT(DENIED, metadata_chmod("alice", "/.reserved/raw/d", 0755));
}

static void test_removal_needs_the_parent_the_subtree_and_the_sticky_bit(void **state)
{
    (void)state;
    metadata_add("/t/", "hdfs", 01777);
    metadata_add("/t/b/", "bob", 0755);
    metadata_add("/t/b/shut/", "alice", 0700);
    metadata_add("/t/b/shut/f", "alice", 0777);
    EXPECT(DENIED, metadata_delete("bob", "/d/f"));
    EXPECT(DENIED, metadata_rename("alice", "/d/f", "/f"));
    EXPECT(DENIED, RUN("alice", fs_rename, Rename, .src = "/d/f", .dst = "/t/b"));
    EXPECT(DENIED, metadata_rename("alice", "/t/b", "/t/c"));
    EXPECT(DENIED, metadata_delete("bob", "/t/b"));
    EXPECT(DENIED,
           RUN("bob", fs_rename2, Rename2, .src = "/t/b", .dst = "/t/c", .move_to_trash = true));
    EXPECT("ok", metadata_rename("bob", "/t/b", "/t/c"));
    EXPECT("ok", metadata_delete("alice", "/t/c/shut/f"));
    EXPECT("ok", RUN("alice", fs_get_content_summary, GetContentSummary, .path = "/t"));
    EXPECT(DENIED, RUN("alice", fs_get_quota_usage, GetQuotaUsage, .path = "/t"));
    EXPECT("ok", metadata_delete("bob", "/t/c")); /* an empty directory is not checked */
    assert_null(metadata_status("/t/c"));
}

static void test_owners_and_times(void **state)
{
    (void)state;
    EXPECT(DENIED, metadata_chmod("bob", "/d/f", 0777));
    EXPECT(DENIED, RUN("alice", fs_set_owner, SetOwner, .src = "/d/f", .username = "bob"));
    EXPECT(DENIED, RUN("alice", fs_set_owner, SetOwner, .src = "/d/f", .groupname = "ops"));
    EXPECT("ok", RUN("admin", fs_set_owner, SetOwner, .src = "/d/f", .username = "bob"));
    EXPECT("ok", RUN("bob", fs_set_owner, SetOwner, .src = "/d/f", .groupname = "ops"));
    EXPECT(DENIED, RUN("alice", fs_set_times, SetTimes, .src = "/d/f"));
    EXPECT("ok", RUN("bob", fs_set_times, SetTimes, .src = "/d/f", .mtime = 5, .atime = 6));
    EXPECT("ok", RUN("bob", fs_set_times, SetTimes, .src = "/d/f", .mtime = -1, .atime = 7));
    const Hdfs__HdfsFileStatus *status = metadata_status("/d/f");
    assert_string_equal(status->owner, "bob");
    assert_string_equal(status->group, "ops");
    assert_int_equal(status->modification_time, 5);
    assert_int_equal(status->access_time, 7);
}

static void test_with_permissions_off_only_ownership_counts(void **state)
{
    (void)state;
    metadata_call.tree->limits.checks_permissions = false;
    EXPECT(DENIED, metadata_chmod("eve", "/d/f", 0777));
    EXPECT("ok", metadata_access("eve", "/d/f", FS_ALL));
    EXPECT("ok", metadata_delete("eve", "/d"));
}

static void test_server_defaults_follow_the_settings(void **state)
{
    (void)state;
    rpc_problem problem;
    assert_int_equal(conf_set(metadata_conf, "dfs.blocksize", "8G", &problem), CONF_SET);
    assert_int_equal(conf_set(metadata_conf, "dfs.blocksize", "8e", &problem), CONF_REFUSED);
    assert_int_equal(conf_set(metadata_conf, "dfs.blocksize", "1MB", &problem), CONF_REFUSED);
    assert_int_equal(conf_set(metadata_conf, "dfs.checksum.type", "CRC32", &problem), CONF_SET);
    assert_int_equal(conf_set(metadata_conf, "dfs.checksum.type", "MD5", &problem), CONF_REFUSED);
    const Hdfs__GetServerDefaultsResponse *response =
        metadata_run("eve", fs_get_server_defaults, NULL);
    assert_int_equal(response->server_defaults->block_size, UINT64_C(8) << 30);
    assert_int_equal(response->server_defaults->checksum_type, 1);
    assert_int_equal(response->server_defaults->bytes_per_checksum, 512);
    assert_string_equal(
        RUN("alice", fs_get_storage_policy, GetStoragePolicy, .path = "/d/f")->storage_policy->name,
        "HOT");
    EXPECT("ok", RUN("eve", fs_get_ez_for_path, GetEZForPath, .src = "/none"));
    EXPECT("FileNotFoundException",
           RUN("eve", fs_get_erasure_coding_policy, GetErasureCodingPolicy, .src = "/none"));
}

enum {
    USER,
    TRUSTED,
    SECURITY,
    SYSTEM,
    RAW
};
enum {
    CREATE = 1,
    REPLACE = 2
};

static const void *set(const char *user, char *path, int space, char *name, const char *value,
                       uint32_t flags)
{
    Hdfs__XAttr xattr = {.namespace_ = space, .name = name, .has_value = value != NULL};
    xattr.value = fs_text_binary(value ? value : "");
    return RUN(user, fs_set_xattr, SetXAttr, .src = path, .x_attr = &xattr, .flag = flags);
}

static const char *xattrs(const char *user, char *path)
{
    const Hdfs__ListXAttrsResponse *response = RUN(user, fs_list_xattrs, ListXAttrs, .src = path);
    const char *text = response ? "" : metadata_outcome(response);
    for (size_t i = 0; response && i < response->n_x_attrs; i++) {
        const Hdfs__XAttr *each = response->x_attrs[i];
        text =
            rpc_arena_format(metadata_call.arena, "%s[%s=%.*s]", text, each->name,
                             (int)each->value.len, each->has_value ? (char *)each->value.data : "");
    }
    return text;
}

static void test_xattr_flags_and_limits(void **state)
{
    (void)state;
    EXPECT("IOException", set("alice", "/d/f", USER, "a", "1", REPLACE));
    EXPECT("HadoopIllegalArgumentException", set("alice", "/d/f", USER, "a", "1", 0));
    EXPECT("ok", set("alice", "/d/f", USER, "a", "1", CREATE));
    EXPECT("IOException", set("alice", "/d/f", USER, "a", "2", CREATE));
    EXPECT("ok", set("alice", "/d/f", USER, "b", NULL, CREATE));
    EXPECT("IOException", set("alice", "/d/f", USER, "c", "3", CREATE));
    EXPECT("ok", set("alice", "/d/f", USER, "a", "2", REPLACE));
    EXPECT("HadoopIllegalArgumentException",
           set("alice", "/d/f", USER, "a", "0123456789012345678901234567890123456789", REPLACE));
    assert_string_equal(xattrs("bob", "/d/f"), "[a=2][b=]");

    Hdfs__XAttr a = {.name = "a"}, *wanted = &a;
    assert_int_equal(
        RUN("bob", fs_get_xattrs, GetXAttrs, .src = "/d/f", .n_x_attrs = 1, .x_attrs = &wanted)
            ->x_attrs[0]
            ->value.data[0],
        '2');
    EXPECT(DENIED, RUN("bob", fs_remove_xattr, RemoveXAttr, .src = "/d/f", .x_attr = &a));
    EXPECT("ok", RUN("alice", fs_remove_xattr, RemoveXAttr, .src = "/d/f", .x_attr = &a));
    EXPECT("IOException", RUN("alice", fs_remove_xattr, RemoveXAttr, .src = "/d/f", .x_attr = &a));
    EXPECT("XAttrNotFoundException",
           RUN("bob", fs_get_xattrs, GetXAttrs, .src = "/d/f", .n_x_attrs = 1, .x_attrs = &wanted));
}

static void test_xattr_namespaces(void **state)
{
    (void)state;
    EXPECT(DENIED, set("alice", "/d/f", TRUSTED, "t", "1", CREATE));
    EXPECT(DENIED, set("hdfs", "/d/f", SYSTEM, "s", "1", CREATE));
    EXPECT(DENIED, set("hdfs", "/d/f", RAW, "r", "1", CREATE));
    EXPECT("ok", set("hdfs", "/d/f", TRUSTED, "t", "1", CREATE));
    EXPECT("ok", set("hdfs", "/.reserved/raw/d/f", RAW, "r", "2", CREATE));
    assert_string_equal(xattrs("alice", "/d/f"), "");
    assert_string_equal(xattrs("hdfs", "/d/f"), "[t=1]");
    assert_string_equal(xattrs("hdfs", "/.reserved/raw/d/f"), "[r=2][t=1]");
    assert_string_equal(xattrs("eve", "/d/f"), DENIED);

    EXPECT("IOException",
           set("alice", "/d", SECURITY, "hdfs.unreadable.by.superuser", NULL, CREATE));
    EXPECT("ok", set("alice", "/d/f", SECURITY, "hdfs.unreadable.by.superuser", NULL, CREATE));
    const fs_inode *file = fs_inode_find(metadata_call.tree, 16387);
    assert_true(fs_check_readable(&metadata_call, file));
    metadata_call.user = "hdfs";
    assert_false(fs_check_readable(&metadata_call, file));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        METADATA_TEST(test_the_first_class_that_fits_decides),
        METADATA_TEST(test_a_shut_directory_hides_what_is_in_it),
        METADATA_TEST(test_removal_needs_the_parent_the_subtree_and_the_sticky_bit),
        METADATA_TEST(test_owners_and_times),
        METADATA_TEST(test_with_permissions_off_only_ownership_counts),
        METADATA_TEST(test_server_defaults_follow_the_settings),
        METADATA_TEST(test_xattr_flags_and_limits),
        METADATA_TEST(test_xattr_namespaces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
