/* Snapshots. The expected outcomes are those of Hadoop 3.4.2. */
#include "tests/support/metadata.h"

#define REFUSED "SnapshotException"
#define READ_ONLY "SnapshotAccessControlException"
#define ALLOW(user, path) RUN(user, fs_allow_snapshot, AllowSnapshot, .snapshot_root = (path))
#define DISALLOW(path) RUN("hdfs", fs_disallow_snapshot, DisallowSnapshot, .snapshot_root = (path))
#define TAKE(user, path, name)                                                                     \
    RUN(user, fs_create_snapshot, CreateSnapshot, .snapshot_root = (path), .snapshot_name = (name))
#define DROP(name)                                                                                 \
    RUN("alice", fs_delete_snapshot, DeleteSnapshot, .snapshot_root = "/d", .snapshot_name = (name))
#define RENAME(old, new)                                                                           \
    RUN("alice", fs_rename_snapshot, RenameSnapshot, .snapshot_root = "/d",                        \
        .snapshot_old_name = (old), .snapshot_new_name = (new))

static const char *joined(const char *text, const char *mark, ProtobufCBinaryData more)
{
    return rpc_arena_format(metadata_call.arena, "%s%s%.*s", text, mark, (int)more.len,
                            (char *)more.data);
}

static const char *names_in(char *path)
{
    const Hdfs__DirectoryListing *listing =
        RUN("eve", fs_get_listing, GetListing, .src = path)->dir_list;
    const char *text = "";
    for (size_t i = 0; i < listing->n_partial_listing; i++)
        text = joined(text, i ? " " : "", listing->partial_listing[i]->path);
    return text;
}

static const char *diff(char *from, char *to)
{
    const Hdfs__SnapshotDiffReport *report =
        RUN("alice", fs_get_snapshot_diff_report, GetSnapshotDiffReport, .snapshot_root = "/d",
            .from_snapshot = from, .to_snapshot = to)
            ->diff_report;
    const char *text = "";
    for (size_t i = 0; i < report->n_diff_report_entries; i++) {
        const Hdfs__SnapshotDiffReportEntry *entry = report->diff_report_entries[i];
        text = joined(text, i ? " " : "", fs_text_binary(entry->modification_label));
        text = joined(text, "/", entry->fullpath);
        if (entry->has_target_path)
            text = joined(text, ">", entry->target_path);
    }
    return text;
}

static void test_who_may_take_snapshots_where(void **state)
{
    (void)state;
    metadata_add("/d/e/", "alice", 0755);
    metadata_add("/other/", "alice", 0755);
    EXPECT(REFUSED, TAKE("alice", "/d", "s"));
    EXPECT(REFUSED, TAKE("hdfs", "/", "s"));
    EXPECT(DENIED, ALLOW("alice", "/d"));
    EXPECT("PathIsNotDirectoryException", ALLOW("hdfs", "/d/f"));
    EXPECT("FileNotFoundException", ALLOW("hdfs", "/.reserved/raw/d"));
    EXPECT("ok", ALLOW("hdfs", "/other"));
    EXPECT("ok", ALLOW("hdfs", "/d"));
    EXPECT(REFUSED, ALLOW("hdfs", "/"));
    EXPECT(REFUSED, ALLOW("hdfs", "/d/e"));
    EXPECT(REFUSED, metadata_rename("hdfs", "/other", "/d/e/other"));
    EXPECT(DENIED, TAKE("bob", "/d", "s"));
    EXPECT("InvalidPathException", TAKE("alice", "/d", "a/b"));
    assert_string_equal(TAKE("alice", "/d/", NULL)->snapshot_path,
                        "/d/.snapshot/s20231114-221320.123");
    EXPECT(REFUSED, TAKE("alice", "/d", ""));

    const Hdfs__GetSnapshottableDirListingResponse *all =
        metadata_run("alice", fs_get_snapshottable_dir_listing, NULL);
    assert_int_equal(all->snapshottable_dir_list->n_snapshottable_dir_listing, 2);
    assert_int_equal(all->snapshottable_dir_list->snapshottable_dir_listing[0]->snapshot_number, 1);
    all = metadata_run("bob", fs_get_snapshottable_dir_listing, NULL);
    assert_int_equal(all->snapshottable_dir_list->n_snapshottable_dir_listing, 0);
}

static void test_a_snapshot_keeps_what_was_there(void **state)
{
    (void)state;
    metadata_add("/d/e/", "alice", 0755);
    metadata_add("/d/e/g", "alice", 0644);
    metadata_add("/z", "alice", 0644);
    EXPECT("ok", ALLOW("hdfs", "/d"));
    EXPECT("ok", TAKE("alice", "/d", "s1"));
    EXPECT("ok", metadata_chmod("alice", "/d/f", 0600));
    EXPECT("ok", TAKE("alice", "/d", "s2"));
    EXPECT("ok", metadata_delete("alice", "/d/e"));
    assert_string_equal(names_in("/d"), "f");
    assert_string_equal(names_in("/d/.snapshot"), "s1 s2");
    const Hdfs__DirectoryListing *snapshots =
        RUN("eve", fs_get_listing, GetListing, .src = "/d/.snapshot")->dir_list;
    assert_int_equal(snapshots->partial_listing[0]->children_num, 1);
    assert_string_equal(names_in("/d/.snapshot/s1/e"), "g");
    assert_int_equal(metadata_status("/d/.snapshot/s1/f")->permission->perm, 0640);
    assert_int_equal(metadata_status("/d/.snapshot/s2/f")->permission->perm, 0600);
    assert_int_equal(metadata_status("/d/.snapshot/s2/f")->file_id,
                     metadata_status("/d/f")->file_id);

    const Hdfs__ContentSummary *summary =
        RUN("alice", fs_get_content_summary, GetContentSummary, .path = "/d")->summary;
    assert_int_equal(summary->file_count, 2);
    assert_int_equal(summary->snapshot_file_count, 1);
    assert_int_equal(RUN("alice", fs_get_quota_usage, GetQuotaUsage, .path = "/")
                         ->usage->file_and_directory_count,
                     6);
}

static void test_the_way_into_a_snapshot_is_judged_as_it_was(void **state)
{
    (void)state;
    EXPECT("ok", ALLOW("hdfs", "/d"));
    EXPECT("ok", TAKE("alice", "/d", "open"));
    EXPECT("ok", metadata_chmod("alice", "/d", 0700));
    assert_string_equal(names_in("/d/.snapshot"), "open");
    EXPECT("ok", TAKE("alice", "/d", "later"));
    EXPECT(DENIED, RUN("eve", fs_get_listing, GetListing, .src = "/d/.snapshot"));
    assert_string_equal(names_in("/d/.snapshot/open"), "f");
    EXPECT("ok", metadata_chmod("alice", "/d", 0755));
    EXPECT(DENIED, RUN("eve", fs_get_file_info, GetFileInfo, .src = "/d/.snapshot/later"));
    EXPECT(DENIED, RUN("eve", fs_get_snapshot_diff_report, GetSnapshotDiffReport,
                       .snapshot_root = "/d", .from_snapshot = "open", .to_snapshot = "later"));
}

static void test_a_snapshot_keeps_the_blocks_of_a_deleted_file(void **state)
{
    (void)state;
    initial_file file = {.path = "/d/big",
                         .owner = "alice",
                         .mode = -1,
                         .size_bytes = 2500,
                         .replication = 2,
                         .block_bytes = 1024};
    fs_namespace_preload(metadata_call.tree, &file, 1);
    EXPECT("ok", ALLOW("hdfs", "/d"));
    EXPECT("ok", TAKE("alice", "/d", "s"));
    EXPECT("ok", metadata_delete("alice", "/d/big"));
    assert_int_equal(metadata_status("/d/.snapshot/s/big")->length, 2500);
    assert_int_equal(
        RUN("alice", fs_get_quota_usage, GetQuotaUsage, .path = "/d")->usage->space_consumed, 5000);
    EXPECT("ok", metadata_rename("hdfs", "/d/f", "/moved"));
    assert_int_equal(RUN("alice", fs_get_content_summary, GetContentSummary, .path = "/d")
                         ->summary->snapshot_file_count,
                     2);
    EXPECT("ok", DROP("s"));
    assert_int_equal(
        RUN("alice", fs_get_quota_usage, GetQuotaUsage, .path = "/d")->usage->space_consumed, 0);
}

static void test_snapshots_are_read_only_and_pin_their_directory(void **state)
{
    (void)state;
    EXPECT("ok", ALLOW("hdfs", "/d"));
    EXPECT("ok", TAKE("alice", "/d", "s1"));
    EXPECT("ok", TAKE("alice", "/d", "s2"));
    EXPECT(READ_ONLY, metadata_delete("hdfs", "/d/.snapshot/s1/f"));
    EXPECT(READ_ONLY, metadata_chmod("hdfs", "/d/.snapshot/s1", 0));
    EXPECT(READ_ONLY, metadata_rename("hdfs", "/d/f", "/d/.snapshot/s3"));
    EXPECT(REFUSED, metadata_delete("hdfs", "/d"));
    EXPECT(REFUSED, metadata_rename("hdfs", "/d", "/e"));
    EXPECT(REFUSED, DISALLOW("/d"));
    EXPECT(REFUSED, RENAME("s1", "s2"));
    EXPECT("ok", RENAME("s1", "s3"));
    const Hdfs__SnapshotListing *listing =
        RUN("eve", fs_get_snapshot_listing, GetSnapshotListing, .snapshot_root = "/d")
            ->snapshot_list;
    assert_int_equal(listing->snapshot_listing[0]->snapshot_id, 1);
    assert_int_equal(listing->snapshot_listing[1]->snapshot_id, 0);
    EXPECT(REFUSED, DROP("s1"));
    EXPECT("ok", DROP("s2"));
    EXPECT("ok", DROP("s3"));
    assert_non_null(metadata_status("/d/.snapshot"));
    EXPECT("ok", DISALLOW("/d"));
    assert_null(metadata_status("/d/.snapshot"));
    EXPECT("ok", ALLOW("hdfs", "/d"));
    EXPECT("ok", metadata_delete("hdfs", "/d"));
    EXPECT("ok", ALLOW("hdfs", "/")); /* the deleted directory no longer stands in the way */
}

static void test_the_diff_report_in_both_directions(void **state)
{
    (void)state;
    metadata_add("/d/e/", "alice", 0755);
    metadata_add("/d/old", "alice", 0644);
    EXPECT("ok", ALLOW("hdfs", "/d"));
    EXPECT("ok", TAKE("alice", "/d", "s"));
    assert_string_equal(diff("s", ""), "");
    metadata_add("/d/e/new", "alice", 0644);
    EXPECT("ok", metadata_delete("alice", "/d/old"));
    EXPECT("ok", metadata_rename("alice", "/d/f", "/d/e/g"));
    EXPECT("ok", metadata_chmod("alice", "/d/e/g", 0600));
    assert_string_equal(diff("s", ""), "M/ R/f>e/g -/old M/e +/e/new M/f");
    assert_string_equal(diff("", "s"), "M/ R/e/g>f +/old M/e -/e/new M/f");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        METADATA_TEST(test_who_may_take_snapshots_where),
        METADATA_TEST(test_a_snapshot_keeps_what_was_there),
        METADATA_TEST(test_the_way_into_a_snapshot_is_judged_as_it_was),
        METADATA_TEST(test_a_snapshot_keeps_the_blocks_of_a_deleted_file),
        METADATA_TEST(test_snapshots_are_read_only_and_pin_their_directory),
        METADATA_TEST(test_the_diff_report_in_both_directions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
