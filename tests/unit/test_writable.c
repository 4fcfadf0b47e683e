/* ObjectWritable's values, apart from any connection. */
#include "rpc/exception.h"
#include "tests/support/sampler.h"
#include "tests/support/testbed.h"

#define UTF(text) " 00 ('" text "') "
#define NULL_OF(type) UTF(RPC_WRITABLE) UTF(RPC_HADOOP "io.ObjectWritable$NullInstance") UTF(type)
#define COMPACT UTF(RPC_HADOOP "io.ArrayPrimitiveWritable$Internal")
#define STRING UTF(RPC_JAVA_STRING)

static int set_up(void **state)
{
    *state = test_calloc(1, sizeof(rpc_arena));
    return 0;
}

static int tear_down(void **state)
{
    rpc_arena_reset(*state);
    test_free(*state);
    return 0;
}

/* Its bytes are NULL if the value cannot be written. */
static rpc_bytes encode(rpc_arena *arena, const char *type, const rpc_value *value, bool compact)
{
    rpc_data_out measure = {.classes = sampler_classes, .compacts_arrays = compact}, out = measure;
    rpc_write_object(&measure, type, value);
    if (measure.failed)
        return (rpc_bytes){NULL, 0};
    out.room = rpc_alloc(&arena->overflow, measure.size);
    rpc_write_object(&out, type, value);
    assert_int_equal(out.size, measure.size);
    return (rpc_bytes){out.room, out.size};
}

static const char *decode(rpc_arena *arena, rpc_bytes bytes, rpc_value *value)
{
    rpc_data_in in = rpc_data_in_of(arena, bytes, sampler_classes);
    rpc_read_object(&in, NULL, value);
    return in.error ? in.error : "";
}

static void values_are_laid_out_as_hadoop_does(void **state)
{
    static const int32_t ints[] = {1, -2};
    static const struct {
        const char *type;
        rpc_value value;
        bool compact;
        const char *bytes;
    } rows[] = {
        {"short", {.integer = -2}, false, UTF("short") "ff fe"},
        {"float", {.real = 1}, false, UTF("float") "3f 80 00 00"},
        {"void", {0}, false, NULL_OF("void")},
        {RPC_JAVA_STRING, {0}, false, NULL_OF(RPC_JAVA_STRING)},
        {RPC_JAVA_STRING, {.text = "\xf0\x9f\x90\x98"}, false, STRING "00 (ed a0 bd ed b0 98)"},
        {"[I", {.data = ints, .count = 2}, true, COMPACT UTF("int") "00000002 00000001 fffffffe"},
        {"[I", {.data = ints, .count = 1}, false, UTF("[I") "00000001" UTF("int") "00000001"},
        {RPC_TEXT, {.text = "hi"}, false, UTF(RPC_TEXT) UTF(RPC_TEXT) "('hi')"},
    };
    rpc_arena *arena = *state;
    for (size_t i = 0; i < RPC_COUNT(rows); i++) {
        rpc_bytes expected = spell_bytes(&arena->overflow, rows[i].bytes);
        rpc_bytes found = encode(arena, rows[i].type, &rows[i].value, rows[i].compact);
        assert_int_equal(found.size, expected.size);
        assert_memory_equal(found.bytes, expected.bytes, found.size);
    }
}

static void each_sample_reads_back_and_no_part_of_one_does(void **state)
{
    for (size_t i = 0; i < 2 * sample_count; i++) {
        const sample *given = &samples[i / 2];
        rpc_bytes bytes = encode(*state, given->type, &given->value, i % 2);
        rpc_value value;
        assert_string_equal(decode(*state, bytes, &value), "");
        assert_string_equal(value.type, given->type);
        assert_true(sample_equals(given, &value));
        while (bytes.size--)
            assert_string_not_equal(decode(*state, bytes, &value), "");
    }
}

static void bad_values_are_named(void **state)
{
    static const char *const rows[][2] = {
        {UTF("[I") "7fffffff", "more than the bytes"},
        {COMPACT UTF("long") "ffffffff", "negative"},
        {COMPACT UTF("void") "00000000", "a compact array of void"},
        {UTF("[I") "00000001" UTF("abc") "00000001", "another type"},
        {UTF("[Lx;") "00000001" UTF("int") "00000001", "not a x"},
        {UTF("[") "00000000", "malformed array type"},
        {UTF(RPC_TEXT) UTF(RPC_INT_WRITABLE) "00000001", "another class in place of"},
        {UTF(RPC_WRITABLE) UTF("no.Such"), "unknown Writable no.Such"},
        {UTF(SAMPLER_COLOUR) UTF("BLUE"), "no such constant"},
        {UTF(RPC_TEXT) UTF(RPC_TEXT) "ff", "cut short"},
        {NULL_OF("int"), "a null int"},
        {STRING "00 (61 00)", "NUL"},
    };
    rpc_arena *arena = *state;
    rpc_value value;
    for (size_t i = 0; i < RPC_COUNT(rows); i++)
        assert_contains(decode(arena, spell_bytes(&arena->overflow, rows[i][0]), &value),
                        rows[i][1]);
}

static void what_cannot_be_written_fails(void **state)
{
    char *text =
        memset(rpc_arena_alloc(*state, RPC_STRING_MAX_BYTES + 2), 'x', RPC_STRING_MAX_BYTES + 1);
    assert_null(encode(*state, RPC_JAVA_STRING, &(rpc_value){.text = text}, true).bytes);
    assert_non_null(encode(*state, RPC_JAVA_STRING, &(rpc_value){.text = text + 1}, true).bytes);
    assert_null(encode(*state, "int", &(rpc_value){.is_null = true}, true).bytes);
    assert_null(encode(*state, SAMPLER_COLOUR, &(rpc_value){.text = "BLUE"}, true).bytes);
    assert_null(encode(*state, RPC_WRITABLE, &(rpc_value){0}, true).bytes);
}

/* Arrays within arrays, each of which claims `count` items, and then `padding` zeros. */
static rpc_bytes nest(rpc_arena *arena, size_t depth, size_t count, size_t padding)
{
    char *type = memset(rpc_arena_alloc(arena, depth + 2), '[', depth);
    type[depth] = 'I';
    rpc_data_out out = {.room = rpc_arena_alloc(arena, depth * (depth + 8) + padding)};
    for (size_t i = 0; i < depth; i++) {
        rpc_write_string(&out, type + i);
        rpc_write_count(&out, i + 1 < depth ? count : 0);
    }
    return (rpc_bytes){out.room, out.size + padding};
}

static void nesting_and_memory_are_bounded(void **state)
{
    rpc_value value;
    assert_string_equal(decode(*state, nest(*state, RPC_VALUE_MAX_DEPTH, 1, 0), &value), "");
    assert_contains(decode(*state, nest(*state, RPC_VALUE_MAX_DEPTH + 1, 1, 0), &value), "deeply");
    assert_contains(decode(*state, nest(*state, 10, 1000, 6000), &value), "too much memory");
    char type[RPC_VALUE_MAX_DEPTH + 3] = {0};
    memset(type, '[', RPC_VALUE_MAX_DEPTH + 1);
    rpc_value cycle = {.items = &cycle, .count = 1};
    assert_null(encode(*state, type, &cycle, true).bytes);
}

static void damaged_values_are_refused_or_can_be_written_again(void **state)
{
    rpc_arena *arena = *state;
    rpc_random random = rpc_random_stream(1, "damage", "values");
    int accepted = 0, rounds = 20000;
    for (int round = 0; round < rounds; round++, rpc_arena_reset(arena)) {
        const sample *given = &samples[rpc_random_below(&random, (int64_t)sample_count)];
        rpc_bytes bytes = encode(arena, given->type, &given->value, round % 2);
        for (int hits = round % 3; bytes.bytes && hits >= 0; hits--)
            ((uint8_t *)bytes.bytes)[rpc_random_below(&random, (int64_t)bytes.size)] =
                rpc_random_next(&random);
        rpc_value value, again;
        if (*decode(arena, bytes, &value))
            continue;
        accepted++;
        assert_string_equal(decode(arena, encode(arena, value.type, &value, true), &again), "");
        assert_string_equal(again.type, value.type);
    }
    assert_in_range(accepted, rounds / 50, rounds / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_laid_out_as_hadoop_does),
        cmocka_unit_test(each_sample_reads_back_and_no_part_of_one_does),
        cmocka_unit_test(bad_values_are_named),
        cmocka_unit_test(what_cannot_be_written_fails),
        cmocka_unit_test(nesting_and_memory_are_bounded),
        cmocka_unit_test(damaged_values_are_refused_or_can_be_written_again),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
