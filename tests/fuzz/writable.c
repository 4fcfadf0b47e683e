/* Whatever ObjectWritable's reader takes must be written, and read again. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/sampler.h"

/* NULL bytes if the value cannot be written. */
static rpc_bytes encode(rpc_heap *heap, const char *type, const rpc_value *value, bool compacts)
{
    rpc_data_out counted = {.classes = sampler_classes, .compacts_arrays = compacts}, out = counted;
    rpc_write_object(&counted, type, value);
    if (counted.failed)
        return (rpc_bytes){0};
    out.room = rpc_alloc(heap, counted.size);
    rpc_write_object(&out, type, value);
    return (rpc_bytes){out.room, out.size};
}

static void make_seeds(rpc_heap *heap)
{
    for (size_t i = 0; i < 2 * sample_count; i++)
        fuzz_add_seed(encode(heap, samples[i / 2].type, &samples[i / 2].value, i % 2));
}

static void try_input(rpc_heap *heap, rpc_bytes input)
{
    static rpc_arena arena;
    rpc_value value = {0};
    rpc_data_in in = rpc_data_in_of(&arena, input, sampler_classes);
    rpc_read_object(&in, NULL, &value);
    rpc_bytes written = in.error ? (rpc_bytes){0} : encode(heap, value.type, &value, true);
    if (written.bytes) {
        in = rpc_data_in_of(&arena, written, sampler_classes);
        rpc_read_object(&in, NULL, &value);
        if (in.error || in.rest.size)
            fuzz_fail("what was written is not read", in.error ? in.error : "bytes are left");
    }
    rpc_arena_reset(&arena);
}

const fuzz_target fuzz_writable = {"writable", make_seeds, try_input, false};
