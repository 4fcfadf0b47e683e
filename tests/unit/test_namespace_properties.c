/* What holds for any tree: images, replay, order, and freeing everything. */
#include <string.h>

#include "nodes/hdfs/fs/block.h"
#include "nodes/hdfs/fs/children.h"
#include "proto/hdfs_client.pb-c.h"
#include "rpc/random.h"
#include "tests/support/preloading.h"
#include "tests/support/testing.h"

static const fs_limits limits = {.max_name_bytes = 9, .max_directory_items = 4, .listing_items = 2};
static rpc_heap heap;
static rpc_arena arena;

static int assert_all_freed(void **state)
{
    (void)state;
    rpc_arena_reset(&arena);
    return rpc_heap_sweep(&heap) != 0;
}

static rpc_buffer image_of(const fs_namespace *tree)
{
    rpc_buffer image = {0};
    fs_namespace_save(tree, &image, &heap);
    return image;
}

static fs_namespace *reload(const fs_namespace *tree)
{
    rpc_buffer image = image_of(tree);
    fs_namespace *copy = fs_namespace_load(&heap, &limits, (rpc_bytes){image.bytes, image.size});
    assert_non_null(copy);
    rpc_buffer_free(&image);
    return copy;
}

static void assert_same_images(const fs_namespace *a, const fs_namespace *b)
{
    rpc_buffer first = image_of(a), second = image_of(b);
    assert_int_equal(first.size, second.size);
    assert_true(memcmp(first.bytes, second.bytes, first.size) == 0);
    rpc_buffer_free(&first);
    rpc_buffer_free(&second);
}

#define PICK(random, array) ((array)[rpc_random_below(random, RPC_COUNT(array))])

static char *random_path(rpc_random *random)
{
    static const char *const common[] = {"a", "b", "c", "d", "é"};
    static const char *const odd[] = {"", "..", "x:y", ".snapshot", ".reserved", "far-too-long"};
    char *path = "";
    for (int64_t depth = 1 + rpc_random_below(random, 3); depth > 0; depth--)
        path = rpc_arena_format(&arena, "%s/%s", path,
                                rpc_random_below(random, 12) ? PICK(random, common)
                                                             : PICK(random, odd));
    return path;
}

static fs_operation *const operations[] = {fs_mkdirs,  fs_create, fs_complete,      fs_rename,
                                           fs_rename2, fs_delete, fs_get_file_info, fs_get_listing};

/* The same `random` gives the same request. */
static const void *run_random(fs_call *call, size_t kind, rpc_random random)
{
    static char *const users[] = {"alice", "bob"};
    char *src = random_path(&random), *dst = random_path(&random), *client = PICK(&random, users);
    bool option = rpc_random_below(&random, 3);
    Hdfs__FsPermission mode = {.perm = rpc_random_below(&random, 010000)};
    Hdfs__CreateRequest create = {.src = src, .masked = &mode, .client_name = client};
    create.create_flag = rpc_random_below(&random, 32);
    create.create_parent = option;
    create.replication = rpc_random_below(&random, 9);
    create.block_size = rpc_random_below(&random, 9 << 20);
    const void *requests[] = {
        &(Hdfs__MkdirsRequest){.src = src, .masked = &mode, .create_parent = option},
        &create,
        &(Hdfs__CompleteRequest){.src = src, .client_name = client},
        &(Hdfs__RenameRequest){.src = src, .dst = dst},
        &(Hdfs__Rename2Request){.src = src, .dst = dst, .overwrite_dest = option},
        &(Hdfs__DeleteRequest){.src = src, .recursive = option},
        &(Hdfs__GetFileInfoRequest){.src = src},
        &(Hdfs__GetListingRequest){.src = src, .need_location = option},
    };
    call->user = PICK(&random, users);
    call->now_ms = rpc_random_below(&random, 1000000);
    return operations[kind](call, requests[kind]);
}

static uint8_t *packed(const void *message, size_t size)
{
    assert_int_equal(protobuf_c_message_get_packed_size(message), size);
    uint8_t *bytes = rpc_arena_alloc(&arena, size);
    protobuf_c_message_pack(message, bytes);
    return bytes;
}

static void assert_same_responses(const void *a, const void *b)
{
    assert_non_null(b);
    size_t size = protobuf_c_message_get_packed_size(a);
    assert_memory_equal(packed(a, size), packed(b, size), size);
}

static void replay_changes(uint64_t seed, size_t changes[])
{
    rpc_random random = rpc_random_stream(seed, "namespace", "test");
    fs_namespace *active = fs_namespace_create(&heap, &limits, 5), *standby = reload(active);
    for (int step = 1; step <= 1000; step++) {
        size_t kind = rpc_random_below(&random, RPC_COUNT(operations));
        rpc_random request = {rpc_random_next(&random)};
        fs_call call = {.tree = active, .arena = &arena};
        const void *response = run_random(&call, kind, request);
        assert_true(!response == (call.exception.class_name != NULL));
        if (call.changed) {
            assert_non_null(response);
            fs_call replay = {.tree = standby, .arena = &arena};
            assert_same_responses(response, run_random(&replay, kind, request));
            changes[kind]++;
        }
        if (step % 50 == 0) {
            assert_same_images(active, standby);
            fs_namespace_destroy(standby);
            standby = reload(active);
        }
        rpc_arena_reset(&arena);
    }
    fs_namespace_destroy(active);
    fs_namespace_destroy(standby);
}

static void test_replaying_changes_on_an_image_gives_the_same_tree(void **state)
{
    (void)state;
    size_t changes[RPC_COUNT(operations)] = {0};
    for (uint64_t seed = 1; seed <= 30; seed++)
        replay_changes(seed, changes);
    for (size_t kind = 0; kind < RPC_COUNT(operations); kind++) {
        bool reads = operations[kind] == fs_get_file_info || operations[kind] == fs_get_listing;
        assert_true(reads ? changes[kind] == 0 : changes[kind] > 50);
    }
}

static void test_an_image_keeps_every_attribute(void **state)
{
    (void)state;
    fs_namespace *tree = fs_namespace_create(&heap, &limits, 5);
    preload_plain(tree, "/file", "alice", false, 6);
    preload_plain(tree, "/gone", "alice", false, 7);
    fs_inode_remove(tree, fs_inode_find(tree, 16387));
    fs_inode *file = fs_inode_find(tree, 16386);
    file->modified_ms = 8;
    file->storage_policy = 15;
    fs_file_set_lease(tree->contents, file->file, "writer", 0);

    fs_namespace *copy = reload(tree);
    assert_int_equal(copy->formatted_ms, 5);
    assert_int_equal(copy->next_inode_id, 16388);
    file = fs_inode_find(copy, 16386);
    assert_ptr_equal(file->parent, copy->root);
    assert_string_equal(rpc_arena_format(&arena, "%s %s:%s %o %d/%d %dx%d %d %s", file->name,
                                         file->owner->text, file->group->text, file->mode,
                                         (int)file->modified_ms, (int)file->accessed_ms,
                                         file->file->replication, (int)file->file->block_bytes,
                                         file->storage_policy, fs_file_writer(file->file)),
                        "file alice:supergroup 644 8/6 3x134217728 15 writer");
    fs_namespace_destroy(tree);
    fs_namespace_destroy(copy);
}

static void test_damaged_images_are_refused_or_sound(void **state)
{
    (void)state;
    fs_namespace *tree = fs_namespace_create(&heap, &limits, 5);
    preload_plain(tree, "/a/b", "alice", false, 6);
    preload_plain(tree, "/a/c", "bob", true, 7);
    rpc_buffer image = image_of(tree);
    fs_namespace_destroy(tree);
    for (size_t size = 0; size < image.size; size++)
        assert_null(fs_namespace_load(&heap, &limits, (rpc_bytes){image.bytes, size}));
    for (size_t bit = 0; bit < image.size * 8; bit++) {
        image.bytes[bit / 8] ^= 1 << bit % 8;
        tree = fs_namespace_load(&heap, &limits, (rpc_bytes){image.bytes, image.size});
        if (tree)
            fs_namespace_destroy(reload(tree));
        fs_namespace_destroy(tree);
        image.bytes[bit / 8] ^= 1 << bit % 8;
    }
    rpc_buffer_append(&image, &heap, "", 1);
    assert_null(fs_namespace_load(&heap, &limits, (rpc_bytes){image.bytes, image.size}));
    rpc_buffer_free(&image);
}

static fs_inode *add_directory(fs_namespace *tree, fs_inode *parent, const char *name)
{
    fs_attributes attributes = {.owner = "alice", .group = "staff", .is_directory = true};
    attributes.id = tree->next_inode_id++;
    attributes.name = (rpc_bytes){(const uint8_t *)name, strlen(name)};
    return fs_inode_add(tree, parent, &attributes);
}

static void test_children_stay_ordered_and_counted(void **state)
{
    (void)state;
    rpc_random random = rpc_random_stream(1, "children", "test");
    fs_namespace *tree = fs_namespace_create(&heap, &limits, 0);
    fs_inode *present[300] = {0};
    for (int step = 0; step < 5000; step++) {
        int toggled = (int)rpc_random_below(&random, RPC_COUNT(present));
        if (present[toggled]) {
            fs_inode_remove(tree, present[toggled]);
            present[toggled] = NULL;
        } else {
            present[toggled] =
                add_directory(tree, tree->root, rpc_arena_format(&arena, "%03d", toggled));
        }
        size_t later = 0;
        fs_inode *next = NULL;
        for (size_t i = RPC_COUNT(present); i-- > 0;) {
            if (!present[i])
                continue;
            assert_ptr_equal(fs_children_next(present[i]), next);
            assert_int_equal(fs_children_count_after(present[i]), later++);
            next = present[i];
        }
        assert_int_equal(fs_children_count(tree->root), later);
    }
    fs_namespace_destroy(tree);
}

static void test_a_very_deep_tree_is_saved_loaded_and_removed(void **state)
{
    (void)state;
    fs_namespace *tree = fs_namespace_create(&heap, &limits, 0);
    fs_inode *top = add_directory(tree, tree->root, "d"), *bottom = top;
    for (int depth = 0; depth < 200000; depth++)
        bottom = add_directory(tree, bottom, "d");
    fs_namespace *copy = reload(tree);
    assert_same_images(tree, copy);
    fs_inode_remove(tree, top);
    for (uint64_t id = FS_ROOT_ID; id < tree->next_inode_id; id++)
        assert_ptr_equal(fs_inode_find(tree, id), id == FS_ROOT_ID ? tree->root : NULL);
    assert_int_equal(rpc_map_count(&tree->id_pages), 1);
    assert_int_equal(rpc_map_count(&tree->labels), 2); /* the root's owner and group */
    fs_namespace_destroy(tree);
    fs_namespace_destroy(copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(test_replaying_changes_on_an_image_gives_the_same_tree,
                                  assert_all_freed),
        cmocka_unit_test_teardown(test_an_image_keeps_every_attribute, assert_all_freed),
        cmocka_unit_test_teardown(test_damaged_images_are_refused_or_sound, assert_all_freed),
        cmocka_unit_test_teardown(test_children_stay_ordered_and_counted, assert_all_freed),
        cmocka_unit_test_teardown(test_a_very_deep_tree_is_saved_loaded_and_removed,
                                  assert_all_freed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
