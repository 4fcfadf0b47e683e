/* Access control lists. The expected outcomes are those of Hadoop 3.4.2. */
#include "nodes/hdfs/fs/access.h"
#include "nodes/hdfs/fs/acl.h"
#include "tests/support/metadata.h"

static const char types[] = "ugmoUGMO";

/* Entries such as "u:eve:6 G::4": the type's letter, upper case for a default, a name, and the
 * bits. */
static fs_acl parse(const char *text)
{
    fs_acl acl = {.arena = metadata_call.arena};
    for (char *rest = rpc_arena_format(acl.arena, "%s", text); rest && *rest;) {
        long kind = strchr(types, *strsep(&rest, ":")) - types;
        const char *name = strsep(&rest, ":");
        fs_acl_add(&acl, kind / 4, kind % 4, name, *strsep(&rest, " ") - '0');
    }
    return acl;
}

#define SPEC(path, text)                                                                           \
    .src = (path), .n_acl_spec = parse(text).count, .acl_spec = parse(text).entries
#define MODIFY(path, text) RUN("alice", fs_modify_acl_entries, ModifyAclEntries, SPEC(path, text))
#define REMOVE(path, text) RUN("alice", fs_remove_acl_entries, RemoveAclEntries, SPEC(path, text))
#define SET(path, text) RUN("alice", fs_set_acl, SetAcl, SPEC(path, text))

static const char *shown(char *path)
{
    const Hdfs__AclStatus *status =
        RUN("hdfs", fs_get_acl_status, GetAclStatus, .src = path)->result;
    const char *text = rpc_arena_format(metadata_call.arena, "%o", status->permission->perm);
    for (size_t i = 0; i < status->n_entries; i++) {
        const fs_acl_entry *each = status->entries[i];
        text = rpc_arena_format(metadata_call.arena, "%s %c:%s:%d", text,
                                types[each->scope * 4 + each->type], each->name ? each->name : "",
                                each->permissions);
    }
    return text;
}

static void test_the_mask_follows_the_entries_and_limits_them(void **state)
{
    (void)state;
    EXPECT("ok", MODIFY("/d/f", "g:ops:1 u:eve:6"));
    assert_string_equal(shown("/d/f"), "670 u:eve:6 g::4 g:ops:1");
    assert_int_equal(metadata_status("/d/f")->flags, 1);
    EXPECT("ok", metadata_access("eve", "/d/f", FS_WRITE));
    EXPECT("ok", metadata_access("bob", "/d/f", FS_EXECUTE));
    EXPECT(DENIED,
           metadata_access("bob", "/d/f", FS_READ | FS_EXECUTE)); /* no one entry has both */
    EXPECT("ok", metadata_chmod("alice", "/d/f", 0657));
    EXPECT(DENIED, metadata_access("eve", "/d/f", FS_WRITE));
    EXPECT(DENIED, metadata_access("bob", "/d/f", FS_WRITE));
    EXPECT("AclException", REMOVE("/d/f", "m::0"));
    EXPECT("ok", REMOVE("/d/f", "u:eve:0 g:ops:0"));
    assert_string_equal(shown("/d/f"), "647 g::4");
    EXPECT("ok", MODIFY("/d/f", "m::1"));
    EXPECT("ok", RUN("alice", fs_remove_acl, RemoveAcl, .src = "/d/f"));
    assert_string_equal(shown("/d/f"), "647");
    assert_int_equal(metadata_status("/d/f")->flags, 0);
}

static void test_invalid_lists_are_refused(void **state)
{
    (void)state;
    EXPECT("AclException", SET("/d", "u::7 g::5"));
    EXPECT("AclException", MODIFY("/d", "u:eve:1 u:eve:2"));
    EXPECT("AclException", MODIFY("/d", "o:eve:1"));
    EXPECT("AclException", MODIFY("/d/f", "U:eve:1"));
    EXPECT(DENIED, MODIFY("/", "u:eve:1"));
    for (int i = 1; i <= 29; i++)
        EXPECT(i <= 28 ? "ok" : "AclException",
               MODIFY("/d", rpc_arena_format(metadata_call.arena, "u:%d:1", i)));
}

static void test_each_scope_is_replaced_on_its_own(void **state)
{
    (void)state;
    EXPECT("ok", SET("/d", "U:eve:2"));
    assert_string_equal(shown("/d"), "755 U::7 U:eve:2 G::5 M::7 O::5");
    EXPECT("ok", SET("/d", "u::7 u:bob:7 g::0 m::1 o::0"));
    assert_string_equal(shown("/d"), "710 u:bob:7 g::0 U::7 U:eve:2 G::5 M::7 O::5");
    EXPECT("ok", RUN("alice", fs_remove_default_acl, RemoveDefaultAcl, .src = "/d"));
    assert_string_equal(shown("/d"), "710 u:bob:7 g::0");
    EXPECT("ok", SET("/d", ""));
    assert_string_equal(shown("/d"), "700");
}

static void test_defaults_are_inherited_with_the_unmasked_mode(void **state)
{
    (void)state;
    EXPECT("ok", MODIFY("/d", "U:eve:7"));
    fs_acl_inherit(&metadata_call, metadata_add("/d/g", "bob", 0600), 0666);
    fs_acl_inherit(&metadata_call, metadata_add("/d/e/", "bob", 0700), 01777);
    assert_string_equal(shown("/d/g"), "664 u:eve:7 g::5");
    assert_string_equal(shown("/d/e"), "1775 u:eve:7 g::5 U::7 U:eve:7 G::5 M::7 O::5");
    EXPECT("ok", SET("/d", "u::7 u:bob:7 g::5 o::5"));
    EXPECT("ok", RUN("alice", fs_remove_default_acl, RemoveDefaultAcl, .src = "/d"));
    fs_acl_inherit(&metadata_call, metadata_add("/d/h", "bob", 0600), 0666);
    assert_string_equal(shown("/d/h"), "600");
}

static void test_a_repeated_key_is_settled_only_where_it_replaces_or_is_a_mask(void **state)
{
    (void)state;
    EXPECT("ok", MODIFY("/d/f", "o::0 o::7"));
    assert_string_equal(shown("/d/f"), "640");
    EXPECT("ok", MODIFY("/d/f", "o::1 o::7 g::4"));
    assert_string_equal(shown("/d/f"), "641");
    EXPECT("ok", MODIFY("/d/f", "o::1 o::7 o::2"));
    assert_string_equal(shown("/d/f"), "647");
    EXPECT("AclException", MODIFY("/d/f", "u:eve:1 u:eve:2"));
    EXPECT("AclException", SET("/d/f", "u::6 g::4 o::0 o::7"));
    EXPECT("ok", SET("/d/f", "u::6 g::4 m::1 m::2 o::0"));
    assert_string_equal(shown("/d/f"), "620 g::4");
}

static void test_a_rename_may_take_each_right_from_another_entry(void **state)
{
    (void)state;
    metadata_add("/d/to/", "alice", 0750);
    metadata_add("/from/", "bob", 0755);
    metadata_add("/from/f", "bob", 0644);
    EXPECT(DENIED, RUN("bob", fs_rename, Rename, .src = "/from/f", .dst = "/d/to"));
    EXPECT("ok", MODIFY("/d/to", "g:ops:2"));
    EXPECT("ok", RUN("bob", fs_rename, Rename, .src = "/from/f", .dst = "/d/to"));
    assert_non_null(metadata_status("/d/to/f"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        METADATA_TEST(test_the_mask_follows_the_entries_and_limits_them),
        METADATA_TEST(test_invalid_lists_are_refused),
        METADATA_TEST(test_each_scope_is_replaced_on_its_own),
        METADATA_TEST(test_defaults_are_inherited_with_the_unmasked_mode),
        METADATA_TEST(test_a_repeated_key_is_settled_only_where_it_replaces_or_is_a_mask),
        METADATA_TEST(test_a_rename_may_take_each_right_from_another_entry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
