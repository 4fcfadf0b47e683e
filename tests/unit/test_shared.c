#include "rpc/shared.h"
#include "tests/support/rpc_rig.h"

static void equal_bytes_are_kept_once_until_the_last_holder_leaves(void **state)
{
    (void)state;
    rpc_heap heap = {0};
    rpc_loop *loop = rpc_loop_create(&heap, 1);
    char name[] = "alice";
    const char *first = rpc_share(loop, name, sizeof name);
    const char *second = rpc_share(loop, name, sizeof name);
    name[0] = 'A';
    const char *other = rpc_share(loop, name, sizeof name);
    assert_ptr_equal(first, second);
    assert_string_equal(other, "Alice");
    rpc_unshare(loop, first);
    rpc_unshare(loop, other);
    assert_string_equal(second, "alice");
    assert_int_equal(rpc_map_count(&loop->shared), 1);
    rpc_unshare(loop, second);
    assert_int_equal(rpc_heap_sweep(&loop->heap), 0);
    rpc_loop_destroy(loop);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_bytes_are_kept_once_until_the_last_holder_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
