#include "rpc/call_index.h"
#include "rpc/random.h"
#include "tests/support/testing.h"

enum {
    CLIENTS = 3,
    CALLS = 40
};

typedef struct record {
    rpc_call_entry entry;
    int added_in; /* the round; 0 while it is not in the index */
} record;

/* The clients differ only in their first byte or only in their last. */
static rpc_call_key key_of(int client, int call_id)
{
    uint8_t id[RPC_CLIENT_ID_BYTES] = {client == 1, [RPC_CLIENT_ID_BYTES - 1] = client == 2};
    rpc_call_key key;
    assert_true(rpc_call_key_of(&(rpc_call_identity){{id, sizeof id}, call_id, 0}, &key));
    return key;
}

static void records_are_found_by_both_ids_and_listed_by_age(void **state)
{
    record records[CLIENTS][CALLS] = {0};
    rpc_call_index index = {0};
    rpc_random random = {3};
    size_t count = 0;
    for (int round = 1; round < 3000; round++) {
        int client = (int)rpc_random_below(&random, CLIENTS);
        int call_id =
            (int)rpc_random_below(&random, round < 300 ? 1 : CALLS); /* so it empties too */
        record *chosen = &records[client][call_id];
        assert_ptr_equal(rpc_call_index_find(&index, key_of(client, call_id)),
                         chosen->added_in ? chosen : NULL);
        if (chosen->added_in)
            rpc_call_index_remove(&index, chosen);
        else
            rpc_call_index_add(&index, chosen, key_of(client, call_id));
        count += chosen->added_in ? -1 : 1;
        chosen->added_in = chosen->added_in ? 0 : round;

        size_t listed = 0;
        int before = 0;
        for (const record *each = rpc_call_index_oldest(&index); each;
             each = rpc_call_index_next(each), listed++) {
            assert_true(each->added_in > before);
            before = each->added_in;
        }
        assert_int_equal(listed, count);
        assert_int_equal(index.count, count);
    }
}

static void a_call_needs_a_whole_client_id_and_a_call_id(void **state)
{
    const uint8_t id[RPC_CLIENT_ID_BYTES + 1] = {0};
    const rpc_call_identity calls[] = {{{id, RPC_CLIENT_ID_BYTES - 1}, 1, 0},
                                       {{id, RPC_CLIENT_ID_BYTES + 1}, 1, 0},
                                       {{id, RPC_CLIENT_ID_BYTES}, RPC_CALL_ID_UNKNOWN, 0}};
    for (size_t i = 0; i < RPC_COUNT(calls); i++)
        assert_false(rpc_call_key_of(&calls[i], &(rpc_call_key){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_are_found_by_both_ids_and_listed_by_age),
        cmocka_unit_test(a_call_needs_a_whole_client_id_and_a_call_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
