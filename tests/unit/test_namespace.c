/* Each operation's results and exceptions. The expected values are those of Hadoop 3.4.2, except
 * that a refused call keeps no new parent and spends no inode id. */
#include <string.h>

#include "nodes/hdfs/namespace.h"
#include "proto/hdfs_client.pb-c.h"
#include "tests/support/preloading.h"
#include "tests/support/testing.h"

#define IO "java.io.IOException"
#define NOT_FOUND "java.io.FileNotFoundException"
#define NOT_ABSOLUTE "java.lang.AssertionError"
#define ILLEGAL "java.lang.IllegalArgumentException"
#define RESERVED "org.apache.hadoop.HadoopIllegalArgumentException"
#define EXISTS "org.apache.hadoop.fs.FileAlreadyExistsException"
#define INVALID "org.apache.hadoop.fs.InvalidPathException"
#define NOT_DIRECTORY "org.apache.hadoop.fs.ParentNotDirectoryException"
#define DENIED "org.apache.hadoop.security.AccessControlException"
#define PROTOCOL "org.apache.hadoop.hdfs.protocol."
#define OPEN PROTOCOL "AlreadyBeingCreatedException"
#define LONG_NAME PROTOCOL "FSLimitException$PathComponentTooLongException"
#define FULL PROTOCOL "FSLimitException$MaxDirectoryItemsExceededException"
#define NO_LEASE "org.apache.hadoop.hdfs.server.namenode.LeaseExpiredException"

#define expect(outcome, expected) assert_string_equal(outcome, expected)

enum {
    CREATE = 1,
    OVERWRITE = 2,
    LAZY_PERSIST = 16,
    MIB = 1 << 20
};

static rpc_heap heap;
static rpc_arena arena;
static fs_call call;
static Hdfs__FsPermission permission;

static int set_up(void **state)
{
    (void)state;
    fs_limits limits = {.max_name_bytes = 10, .max_directory_items = 5, .listing_items = 3};
    limits.min_block_bytes = MIB;
    call = (fs_call){.arena = &arena, .user = "alice", .now_ms = 100};
    call.tree = fs_namespace_create(&heap, &limits, 7);
    permission.perm = 0755;
    preload_plain(call.tree, "/d/f", "bob", false, 10); /* inodes 16386 and 16387 */
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    fs_namespace_destroy(call.tree);
    rpc_arena_reset(&arena);
    return rpc_heap_sweep(&heap) != 0;
}

static const void *run(fs_operation *operation, const void *request)
{
    call.changed = false;
    const void *response = operation(&call, request);
    assert_true(response || !call.changed);
    return response;
}

/* Each operation's outcome is text: its result, or its exception's class. */
#define OUTCOME(response) ((response) ? truth((response)->result) : call.exception.class_name)

static const char *truth(bool result)
{
    return result ? "true" : "false";
}

static const char *mkdirs(char *src, bool parents)
{
    Hdfs__MkdirsRequest request = {.src = src, .masked = &permission, .create_parent = parents};
    const Hdfs__MkdirsResponse *response = run(fs_mkdirs, &request);
    return OUTCOME(response);
}

static const char *create_as(char *src, int flags, bool parents, int copies, int64_t block_bytes)
{
    Hdfs__CreateRequest request = {.src = src, .masked = &permission, .client_name = "one"};
    request.create_flag = flags;
    request.create_parent = parents;
    request.replication = copies;
    request.block_size = block_bytes;
    const Hdfs__CreateResponse *response = run(fs_create, &request);
    return response ? rpc_arena_format(&arena, "%d", (int)response->fs->file_id)
                    : call.exception.class_name;
}

static const char *create(char *src, int flags)
{
    return create_as(src, flags, true, 2, MIB);
}

static const char *complete(char *src, char *client, uint64_t id, Hdfs__ExtendedBlock *last)
{
    Hdfs__CompleteRequest request = {
        .src = src, .client_name = client, .last = last, .file_id = id};
    const Hdfs__CompleteResponse *response = run(fs_complete, &request);
    return OUTCOME(response);
}

static const char *rename1(char *src, char *dst)
{
    const Hdfs__RenameResponse *response =
        run(fs_rename, &(Hdfs__RenameRequest){.src = src, .dst = dst});
    return OUTCOME(response);
}

static const char *rename2(char *src, char *dst, bool overwrite)
{
    Hdfs__Rename2Request request = {.src = src, .dst = dst, .overwrite_dest = overwrite};
    return run(fs_rename2, &request) ? "ok" : call.exception.class_name;
}

static const char *erase(char *src, bool recursive)
{
    const Hdfs__DeleteResponse *response =
        run(fs_delete, &(Hdfs__DeleteRequest){.src = src, .recursive = recursive});
    return OUTCOME(response);
}

static const Hdfs__HdfsFileStatus *status(char *src)
{
    const Hdfs__GetFileInfoResponse *response =
        run(fs_get_file_info, &(Hdfs__GetFileInfoRequest){.src = src});
    assert_false(call.changed);
    return response ? response->fs : NULL;
}

static const char *info(char *src)
{
    call.exception.class_name = "none";
    const Hdfs__HdfsFileStatus *fs = status(src);
    if (!fs)
        return call.exception.class_name;
    return rpc_arena_format(&arena, "%s %d %o %s:%s time=%d/%d children=%d",
                            fs->file_type == 1 ? "dir" : "file", (int)fs->file_id,
                            fs->permission->perm, fs->owner, fs->group, (int)fs->modification_time,
                            (int)fs->access_time, fs->children_num);
}

static const Hdfs__GetListingResponse *listing(char *src, char *after, bool located)
{
    Hdfs__GetListingRequest request = {.src = src, .need_location = located};
    request.start_after = (ProtobufCBinaryData){strlen(after), (uint8_t *)after};
    return run(fs_get_listing, &request);
}

static const char *list(char *src, char *after)
{
    const Hdfs__GetListingResponse *response = listing(src, after, false);
    if (!response || !response->dir_list)
        return response ? "none" : call.exception.class_name;
    const char *text = "";
    for (size_t i = 0; i < response->dir_list->n_partial_listing; i++) {
        ProtobufCBinaryData name = response->dir_list->partial_listing[i]->path;
        text = rpc_arena_format(&arena, "%s[%.*s]", text, (int)name.len, (char *)name.data);
    }
    return rpc_arena_format(&arena, "%s+%u", text, response->dir_list->remaining_entries);
}

static char *repeat(const char *part, size_t count, const char *end)
{
    char *text = rpc_arena_alloc(&arena, strlen(part) * count + strlen(end) + 1);
    char *next = text;
    while (count--)
        next = stpcpy(next, part);
    stpcpy(next, end);
    return text;
}

static void test_preload(void **state)
{
    (void)state;
    preload_plain(call.tree, "/d/f", "eve", true, 20);
    preload_plain(call.tree, "/d/f", "eve", false, 20);
    preload_plain(call.tree, "/d/f/g", "eve", false, 20);
    preload_plain(call.tree, "relative", "eve", true, 20);
    preload_plain(call.tree, "/d/e", "eve", true, 30);
    expect(info("/"), "dir 16385 755 hdfs:supergroup time=10/0 children=1");
    expect(info("/d/f"), "file 16387 644 bob:supergroup time=10/10 children=0");
    expect(info("/d/e"), "dir 16388 755 eve:supergroup time=30/0 children=0");
    expect(create("/d/f", CREATE), EXISTS);
}

static void test_mkdirs(void **state)
{
    (void)state;
    expect(mkdirs("/d/a/b", false), NOT_FOUND);
    permission.perm = 07450;
    expect(mkdirs("/d/a/b//", true), "true");
    assert_true(call.changed);
    expect(info("/d"), "dir 16386 755 bob:supergroup time=100/0 children=2");
    expect(info("/d/a"), "dir 16388 750 alice:supergroup time=100/0 children=1");
    expect(info("/d/a/b"), "dir 16389 1450 alice:supergroup time=100/0 children=0");
    expect(mkdirs("/d/a", false), "true");
    assert_false(call.changed);
    expect(mkdirs("/", false), "true");
    expect(mkdirs("/d/f", true), EXISTS);
    expect(mkdirs("/d/f/x/y", true), NOT_DIRECTORY);
}

static void test_invalid_names(void **state)
{
    (void)state;
    char *invalid[] = {"a", "//a", "/a//b", "/a/.", "/../a", "/a:b", "hdfs://nn/a"};
    for (size_t i = 0; i < RPC_COUNT(invalid); i++) {
        expect(mkdirs(invalid[i], true), INVALID);
        expect(create(invalid[i], CREATE), INVALID);
        expect(rename1("/d", invalid[i]), INVALID);
        expect(rename2("/d", invalid[i], false), INVALID);
    }
    expect(mkdirs("", true), ILLEGAL);
    expect(mkdirs("a:b", true), ILLEGAL);
    expect(info("d"), NOT_ABSOLUTE);
    expect(erase("", true), NOT_ABSOLUTE);
    expect(info("/d/."), "none");
    assert_int_equal(status("//d///f/")->file_id, 16387);
}

static void test_path_size_limits(void **state)
{
    (void)state;
    expect(mkdirs(repeat("/a", 1001, ""), true), IO);
    expect(mkdirs(repeat("/a", 1000, "/"), true), "true");
    expect(create(repeat("/bcdefghij", 800, "k"), CREATE), IO);
    expect(rename1("/none", repeat("/bcdefghij", 800, "k")), IO);
    expect(mkdirs(repeat("/bcdefghié", 800, ""), true), "true");
    expect(mkdirs(repeat("/bcdef😀g", 889, ""), true), IO); /* Java counts the face as two */
}

static void test_name_and_directory_limits(void **state)
{
    (void)state;
    expect(mkdirs("/d/0123456789", true), "true");
    expect(mkdirs("/d/new/012345678é", true), LONG_NAME);
    expect(info("/d/new"), "none");
    expect(rename1("/d/f", "/0123456789a"), LONG_NAME);
    expect(mkdirs("/d/a", true), "true");
    expect(mkdirs("/d/b", true), "true");
    expect(mkdirs("/d/c", true), "true");
    expect(create("/d/e/f", CREATE), FULL);
    expect(create("/d/f", OVERWRITE), "16392");
    expect(rename1("/d/a", "/d/e"), "true");
    expect(mkdirs("/x", true), "true");
    expect(rename1("/x", "/d"), FULL);
    expect(rename2("/x", "/d/b", true), FULL);
}

static void test_create(void **state)
{
    (void)state;
    permission.perm = 01450;
    expect(mkdirs("/p", false), "true");
    permission.perm = 0600;
    expect(create_as("/p/q/f", CREATE, false, 2, MIB), NOT_FOUND);
    expect(create("/p/q/f", OVERWRITE), NOT_FOUND);
    expect(create("/p/q/f", CREATE | LAZY_PERSIST), "16390");
    expect(info("/p/q"), "dir 16389 750 alice:supergroup time=100/0 children=1");
    expect(info("/p/q/f"), "file 16390 600 alice:supergroup time=100/100 children=0");
    assert_int_equal(status("/p/q/f")->block_replication, 2);
    assert_int_equal(status("/p/q/f")->blocksize, MIB);
    assert_int_equal(status("/p/q/f")->storage_policy, 15);
    expect(create("/p/q/f", CREATE), OPEN);
    expect(create("/p/q/f", CREATE | OVERWRITE), "16391");
    expect(create("/d/f", CREATE), EXISTS);
    expect(create("/d", CREATE | OVERWRITE), EXISTS);
    expect(create("/", CREATE), EXISTS);
    expect(create("/d/f/g", CREATE), NOT_DIRECTORY);
}

static void test_create_checks_layout(void **state)
{
    (void)state;
    expect(create_as("/d/f", CREATE, true, 1, MIB - 1), IO);
    expect(create_as("/g", CREATE, true, 1, -1), IO);
    expect(create_as("/g", CREATE, true, 0, MIB), IO);
    expect(create_as("/g", CREATE, true, 513, MIB), IO);
    expect(create_as("/g", CREATE, true, 1, INT64_C(1) << 48), ILLEGAL);
    expect(create_as("/g", CREATE, true, 512, (INT64_C(1) << 48) - 1), "16388");
}

static void test_complete(void **state)
{
    (void)state;
    expect(create("/d/g", CREATE), "16388");
    expect(rename1("/d/g", "/d/h"), "true");
    call.now_ms = 200;
    expect(complete("/d/g", "one", 0, NULL), NOT_FOUND);
    expect(complete("/d/h", "one", 99999, NULL), NOT_FOUND);
    expect(complete("/d/h", "two", 0, NULL), NO_LEASE);
    expect(complete("/d", "one", 0, NULL), NO_LEASE);
    expect(complete("/d/h/i", "one", 0, NULL), DENIED);
    expect(complete("/d/g", "one", 16388, NULL), "true");
    assert_true(call.changed);
    expect(info("/d/h"), "file 16388 755 alice:supergroup time=200/100 children=0");
    assert_int_equal(status("/d")->modification_time, 100);
    expect(complete("/d/h", "two", 0, NULL), "true");
    assert_false(call.changed);
    expect(complete("/d/h", "one", 0, &(Hdfs__ExtendedBlock){.block_id = 1}), NO_LEASE);
    expect(create("/d/h", OVERWRITE), "16389");
    expect(complete("/d/h", "one", 16388, NULL), NOT_FOUND);
}

static void test_rename(void **state)
{
    (void)state;
    expect(create("/e/f", CREATE), "16389");
    char *refused[][2] = {{"/none", "/x"}, {"/", "/x"},    {"/d", "/d"},  {"/d", "/d/x"},
                          {"/d", "/x/y"},  {"/d/f", "/e"}, {"/d", "/e/f"}};
    for (size_t i = 0; i < RPC_COUNT(refused); i++) {
        expect(rename1(refused[i][0], refused[i][1]), "false");
        assert_false(call.changed);
    }
    expect(rename1("/", "/d"), "java.lang.NullPointerException");
    expect(rename1("/.reserved/raw", "/d"), "false");
    expect(rename1("/d/f", "/d/f"), "true");
    expect(rename1("/d/f", "/d"), "true");
    expect(rename1("/d/f/x", "/x"), DENIED);
    expect(rename1("/e", "/d/f/x"), NOT_DIRECTORY);
    call.now_ms = 200;
    expect(rename1("/d", "/e"), "true");
    expect(info("/e/d"), "dir 16386 755 bob:supergroup time=10/0 children=1");
    expect(info("/e"), "dir 16388 755 alice:supergroup time=200/0 children=2");
    expect(info("/"), "dir 16385 755 hdfs:supergroup time=200/0 children=1");
}

static void test_rename2(void **state)
{
    (void)state;
    expect(create("/e/g", CREATE), "16389");
    expect(rename2("/none", "/x", true), NOT_FOUND);
    expect(rename2("/d", "/x/y", true), NOT_FOUND);
    expect(rename2("/", "/x", true), IO);
    expect(rename2("/d", "/", true), IO);
    expect(rename2("/d", "/d/x/y", true), IO);
    expect(rename2("/d/f", "/d/f", true), EXISTS);
    expect(rename2("/d/f", "/e", false), IO);
    expect(rename2("/d", "/e/g", true), IO);
    expect(rename2("/d", "/e", false), EXISTS);
    expect(rename2("/d", "/e", true), IO);
    expect(rename2("/d/f", "/e/g", false), EXISTS);
    expect(rename2("/d/f", "/e/g", true), "ok");
    expect(complete("/e/g", "one", 16389, NULL), NOT_FOUND);
    expect(rename2("/e", "/d", true), "ok");
    expect(list("/", ""), "[d]+0");
    assert_int_equal(status("/d/g")->file_id, 16387);
}

static void test_delete(void **state)
{
    (void)state;
    expect(erase("/d", false), "org.apache.hadoop.fs.PathIsNotEmptyDirectoryException");
    expect(erase("/", false), "org.apache.hadoop.fs.PathIsNotEmptyDirectoryException");
    expect(erase("/", true), "false");
    expect(erase("/none/x", true), "false");
    assert_false(call.changed);
    expect(erase("/d/f/x", true), DENIED);
    expect(erase("/d/f", false), "true");
    expect(info("/d"), "dir 16386 755 bob:supergroup time=100/0 children=0");
    expect(create("/d/e/f", CREATE), "16389");
    call.now_ms = 5; /* a directory's time does not follow the clock back */
    expect(erase("/d", true), "true");
    expect(info("/"), "dir 16385 755 hdfs:supergroup time=10/0 children=0");
    expect(complete("/d/e/f", "one", 16389, NULL), NOT_FOUND);
}

static void test_listing(void **state)
{
    (void)state;
    char *paths[] = {"/d/fa", "/d/é", "/d/Z", "/d/g"};
    for (size_t i = 0; i < RPC_COUNT(paths); i++)
        expect(mkdirs(paths[i], false), "true");
    expect(list("/d", ""), "[é][Z][f]+2");
    expect(list("/d", "é"), "[Z][f][fa]+1");
    expect(list("/d", "f0"), "[fa][g]+0");
    expect(list("/d", "g"), "+0");
    expect(list("/d/f", "z"), "[]+0");
    expect(list("/none", ""), "none");
    expect(list("/d/f/x", ""), DENIED);
    expect(info("/d/f/x"), DENIED);
    call.user = "hdfs";
    expect(info("/d/f/x"), "none");
    expect(create("/open", CREATE), "16392");
    Hdfs__HdfsFileStatus **entries = listing("/", "", true)->dir_list->partial_listing;
    assert_null(entries[0]->locations);
    assert_true(entries[1]->locations->under_construction);
    assert_null(listing("/open", "", false)->dir_list->partial_listing[0]->locations);
}

static void test_paths_by_id(void **state)
{
    (void)state;
    expect(create("/.reserved/.inodes/16386/g", CREATE), "16388");
    assert_int_equal(status("/.reserved/raw/d/g")->file_id, 16388);
    assert_int_equal(status("/.reserved/.inodes/16388/..")->file_id, 16386);
    assert_int_equal(status("/.reserved/.inodes/16385/..")->file_id, 16385);
    expect(info("/.reserved/.inodes/99999"), NOT_FOUND);
    expect(info("/.reserved/.inodes/16386x"), NOT_FOUND);
    expect(list("/d", "/.reserved/.inodes/16387"), "[g]+0");
    expect(list("/d", "/.reserved/.inodes/1"),
           "org.apache.hadoop.fs.DirectoryListingStartAfterNotFoundException");
}

static void test_reserved_names(void **state)
{
    (void)state;
    expect(info("/.reserved"), "dir -1 1770 : time=0/0 children=0");
    expect(list("/.reserved", ""), "[.inodes][raw]+0");
    expect(mkdirs("/.reserved/x", true), RESERVED);
    expect(mkdirs("/d/.reserved", true), "true");
    expect(create("/.reserved/x", CREATE), INVALID);
    expect(rename1("/d/.reserved", "/"), INVALID);
    expect(rename2("/d", "/.reserved", false), INVALID);
    expect(erase("/.reserved", true), INVALID);
    expect(info("/.snapshot"), "dir -1 777 : time=0/0 children=0");
    expect(list("/.snapshot", ""), "+0");
    expect(list("/.snapshot/.snapshot", ""), "none");
    expect(list("/none/.snapshot", ""), NOT_FOUND);
    expect(list("/d/.snapshot", ""), PROTOCOL "SnapshotException");
    expect(mkdirs("/.snapshot/x", true), PROTOCOL "SnapshotAccessControlException");
    expect(mkdirs("/d/.snapshot", true), RESERVED);
    expect(rename1("/d/f", "/d/.snapshot"), RESERVED);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_preload),
        TEST(test_mkdirs),
        TEST(test_invalid_names),
        TEST(test_path_size_limits),
        TEST(test_name_and_directory_limits),
        TEST(test_create),
        TEST(test_create_checks_layout),
        TEST(test_complete),
        TEST(test_rename),
        TEST(test_rename2),
        TEST(test_delete),
        TEST(test_listing),
        TEST(test_paths_by_id),
        TEST(test_reserved_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
