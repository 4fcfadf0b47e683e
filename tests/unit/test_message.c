/* The decoder's guards, and what they assume of our .proto files. */
#include "nodes/hadoop.h"
#include "proto/yarn_client.pb-c.h"
#include "rpc/message.h"
#include "tests/support/rpc_rig.h"

static const void *decode(void **state, const ProtobufCMessageDescriptor *type,
                          const char *spelling)
{
    testbed *bed = &((rpc_rig *)*state)->bed;
    return rpc_message_decode(&bed->loop->arena, type, spell_bytes(&bed->heap, spelling));
}

static void a_nul_in_a_string_is_refused_at_any_depth(void **state)
{
    const ProtobufCMessageDescriptor *type = &ipc__ipc_connection_context__descriptor;
    assert_non_null(decode(state, type, "12 (0a ('al')) 1a ()"));
    assert_null(decode(state, type, "12 (0a ('al' 00 'x'))"));
    assert_null(decode(state, type, "1a ('p' 00)"));
    assert_non_null(decode(state, &ipc__rpc_sasl__descriptor, "10 00 1a (00 00)"));
}

static void an_unknown_enum_number_is_an_absent_field(void **state)
{
    const Ipc__RpcResponseHeader *header =
        decode(state, &ipc__rpc_response_header__descriptor, "08 00 10 01 30 63 f8 01 05");
    assert_false(header->has_error_code);
    assert_int_equal(header->error_code, IPC__ERROR_CODE__ERROR_APPLICATION);
    assert_int_equal(header->retry_count, -1);
    assert_null(decode(state, &ipc__rpc_response_header__descriptor, "08 00 10 63"));
    assert_null(decode(state, &ha__transition_request__descriptor, "0a (08 63)"));
    assert_null(decode(state, &ha__transition_request__descriptor, "0a ()"));
}

static void repeating_a_field_cannot_take_quadratic_memory(void **state)
{
    testbed *bed = &((rpc_rig *)*state)->bed;
    rpc_bytes launch = spell_bytes(&bed->heap, "2a (2a ('x'))");
    rpc_buffer repeated = {0};
    for (int copies = 1; copies <= 8000; copies++) {
        rpc_buffer_append(&repeated, &bed->heap, launch.bytes, launch.size);
        if (copies != 10 && copies != 8000)
            continue;
        const void *decoded =
            rpc_message_decode(&bed->loop->arena, &yarn__application_submission_context__descriptor,
                               rpc_buffer_bytes(&repeated));
        assert_int_equal(decoded != NULL, copies == 10);
    }
}

static void a_spliced_part_is_encoded_as_the_part_itself(void **state)
{
    rpc_heap *heap = &((rpc_rig *)*state)->bed.heap;
    const int name_sizes[] = {0, 5, 126, 20000};
    for (size_t i = 0; i < RPC_COUNT(name_sizes); i++) {
        Ipc__UserInformation user = IPC__USER_INFORMATION__INIT;
        user.effective_user = rpc_format(heap, "%*s", name_sizes[i], "");
        user.real_user = "real";
        Ipc__IpcConnectionContext context = IPC__IPC_CONNECTION_CONTEXT__INIT;
        context.user = &user;
        context.protocol = "after";
        rpc_buffer part = {0}, plain = {0}, spliced = {0};
        rpc_message_append(&part, heap, &user);
        rpc_message_append(&plain, heap, &context);
        rpc_spliced holder;
        context.user = rpc_message_splice(&holder, rpc_buffer_bytes(&part));
        rpc_message_append(&spliced, heap, &context);
        assert_int_equal(strlen(user.effective_user), name_sizes[i]);
        assert_int_equal(spliced.size, plain.size);
        assert_memory_equal(spliced.bytes, plain.bytes, plain.size);
    }
}

static void fields_that_are_encoded_apart_join_into_the_whole(void **state)
{
    testbed *bed = &((rpc_rig *)*state)->bed;
    Ipc__RequestHeader header = IPC__REQUEST_HEADER__INIT;
    header.method = "m";
    header.protocol = "p";
    header.version = 7;
    rpc_bytes first = rpc_message_encode_fields(&bed->loop->arena, &header, 0, 1);
    rpc_bytes rest = rpc_message_encode_fields(&bed->loop->arena, &header, 1, 3);
    rpc_buffer whole = {0};
    rpc_message_append(&whole, &bed->heap, &header);
    assert_int_equal(first.size, 3);
    assert_int_equal(first.size + rest.size, whole.size);
    assert_memory_equal(first.bytes, whole.bytes, first.size);
    assert_memory_equal(rest.bytes, whole.bytes + first.size, rest.size);
}

/* A message that contains itself has no greatest depth. */
static void assert_shallow(const ProtobufCMessageDescriptor *type, int depth)
{
    if (depth > 16)
        fail_msg("%s contains itself", type->name);
    for (unsigned i = 0; i < type->n_fields; i++)
        if (type->fields[i].type == PROTOBUF_C_TYPE_MESSAGE)
            assert_shallow(type->fields[i].descriptor, depth + 1);
}

static void no_served_message_contains_itself(void **state)
{
    int walked = 0;
    for (const node_role *const *role = hadoop_catalog.roles; *role; role++)
        for (const rpc_protocol *const *protocol = (*role)->protocols; protocol && *protocol;
             protocol++)
            for (unsigned i = 0; i < (*protocol)->service->n_methods; i++, walked++) {
                assert_shallow((*protocol)->service->methods[i].input, 0);
                assert_shallow((*protocol)->service->methods[i].output, 0);
            }
    assert_true(walked > 30);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_nul_in_a_string_is_refused_at_any_depth),
        RIG_TEST(an_unknown_enum_number_is_an_absent_field),
        RIG_TEST(repeating_a_field_cannot_take_quadratic_memory),
        RIG_TEST(a_spliced_part_is_encoded_as_the_part_itself),
        RIG_TEST(fields_that_are_encoded_apart_join_into_the_whole),
        cmocka_unit_test(no_served_message_contains_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
