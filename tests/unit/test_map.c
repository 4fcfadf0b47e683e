/* A map against a plain list, at the sizes where its table comes and goes. */
#include "rpc/map.h"
#include "rpc/random.h"
#include "tests/support/testing.h"

enum {
    KEYS = 4,
    STEPS = 5000
};

typedef struct item {
    rpc_map_entry entry;
    int64_t key;
    int added_at; /* 0: not in the map */
} item;

static void assert_holds(const rpc_map *map, const item *items)
{
    size_t count = 0, walked = 0;
    for (int64_t key = 0; key < KEYS; key++) {
        assert_ptr_equal(rpc_map_find(map, &key, sizeof key),
                         items[key].added_at ? &items[key] : NULL);
        assert_null(rpc_map_find(map, &key, 1));
        count += items[key].added_at != 0;
    }
    int last_added_at = 0;
    for (const item *next = rpc_map_first(map); next; next = rpc_map_next(next), walked++) {
        assert_true(next->added_at > last_added_at);
        last_added_at = next->added_at;
    }
    assert_int_equal(walked, count);
    assert_int_equal(rpc_map_count(map), count);
}

static void note_removed(void *removed)
{
    ((item *)removed)->added_at = 0;
}

static void entries_are_found_and_keep_their_order(void **state)
{
    (void)state;
    rpc_heap heap = {0};
    rpc_map map = {0};
    item items[KEYS] = {{.key = 0}, {.key = 1}, {.key = 2}, {.key = 3}};
    rpc_random random = rpc_random_stream(1, "map", "test");
    for (int step = 1; step <= STEPS; step++) {
        item *chosen = &items[rpc_random_below(&random, KEYS)];
        if (step == STEPS || rpc_random_below(&random, 10) == 0) {
            rpc_map_clear(&map, note_removed);
        } else if (chosen->added_at) {
            rpc_map_remove(&map, chosen);
            note_removed(chosen);
        } else {
            rpc_map_add(&map, &heap, chosen, &chosen->key, sizeof chosen->key);
            chosen->added_at = step;
        }
        assert_holds(&map, items);
    }
    assert_int_equal(rpc_heap_sweep(&heap), 0);
}

static void an_entry_is_made_once_and_keeps_its_own_name(void **state)
{
    (void)state;
    rpc_heap heap = {0};
    rpc_map map = {0};
    char name[] = "one";
    item *one = RPC_MAP_NAMED(&map, &heap, item, name);
    assert_int_equal(one->added_at, 0);
    name[0] = '\0';
    assert_ptr_not_equal(RPC_MAP_NAMED(&map, &heap, item, name), one);
    assert_ptr_equal(RPC_MAP_NAMED(&map, &heap, item, "one"), one);
    assert_string_equal(rpc_map_name(one), "one");
    assert_false(rpc_set_add(&map, &heap, "one", 3));
    assert_true(rpc_set_add(&map, &heap, "one", 2));
    rpc_map_clear(&map, rpc_free);
    assert_int_equal(rpc_heap_sweep(&heap), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_are_found_and_keep_their_order),
        cmocka_unit_test(an_entry_is_made_once_and_keeps_its_own_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
