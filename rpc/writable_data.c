/* Numbers and strings, as DataOutput, WritableUtils, Text and UTF8 lay them out. */
#include <endian.h>
#include <string.h>

#include "rpc/writable.h"

enum {
    SMALL_INPUT_ALLOWANCE_BYTES = 4096,
    VLONG_LEAST_SINGLE_BYTE = -112,
    VLONG_NEGATIVE_MARK = -120,
};

rpc_data_in rpc_data_in_of(rpc_arena *arena, rpc_bytes bytes, const rpc_java_class *const *classes)
{
    return (rpc_data_in){
        .rest = bytes,
        .arena = arena,
        .classes = classes,
        .spare_bytes = SMALL_INPUT_ALLOWANCE_BYTES + RPC_VALUE_MAX_GROWTH * bytes.size,
    };
}

void rpc_read_fail(rpc_data_in *in, const char *why)
{
    in->error = in->error ? in->error : why;
    in->rest.size = 0;
}

void *rpc_read_alloc(rpc_data_in *in, size_t size)
{
    if (size > in->spare_bytes)
        rpc_read_fail(in, "the value would take too much memory");
    if (in->error)
        return NULL;
    in->spare_bytes -= size;
    return rpc_arena_alloc(in->arena, size);
}

rpc_bytes rpc_read_bytes(rpc_data_in *in, size_t size)
{
    if (size > in->rest.size)
        rpc_read_fail(in, "the value is cut short");
    if (in->error || !size)
        return (rpc_bytes){(const uint8_t *)"", 0};
    rpc_bytes taken = {in->rest.bytes, size};
    in->rest = rpc_bytes_after(in->rest, size);
    return taken;
}

void rpc_write_bytes(rpc_data_out *out, const void *bytes, size_t size)
{
    if (out->room && size)
        memcpy(out->room + out->size, bytes, size);
    out->size += size;
}

int64_t rpc_read_integer(rpc_data_in *in, size_t size)
{
    rpc_bytes taken = rpc_read_bytes(in, size);
    uint64_t value = taken.size && taken.bytes[0] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < taken.size; i++)
        value = value << 8 | taken.bytes[i];
    return (int64_t)value;
}

void rpc_write_integer(rpc_data_out *out, size_t size, int64_t value)
{
    uint64_t big_endian = htobe64((uint64_t)value);
    rpc_write_bytes(out, (uint8_t *)&big_endian + sizeof big_endian - size, size);
}

typedef union real_bits {
    float narrow;
    int32_t narrow_bits;
    double wide;
    int64_t wide_bits;
} real_bits;

double rpc_read_real(rpc_data_in *in, size_t size)
{
    int64_t bits = rpc_read_integer(in, size);
    return size == sizeof(float) ? (real_bits){.narrow_bits = (int32_t)bits}.narrow
                                 : (real_bits){.wide_bits = bits}.wide;
}

void rpc_write_real(rpc_data_out *out, size_t size, double value)
{
    rpc_write_integer(out, size,
                      size == sizeof(float) ? (real_bits){.narrow = (float)value}.narrow_bits
                                            : (real_bits){.wide = value}.wide_bits);
}

int64_t rpc_read_vlong(rpc_data_in *in)
{
    int64_t first = rpc_read_integer(in, 1);
    if (first >= VLONG_LEAST_SINGLE_BYTE)
        return first;
    bool negative = first < VLONG_NEGATIVE_MARK;
    size_t size = (size_t)((negative ? VLONG_NEGATIVE_MARK : VLONG_LEAST_SINGLE_BYTE) - first);
    uint64_t magnitude = 0;
    for (size_t i = 0; i < size; i++)
        magnitude = magnitude << 8 | (uint8_t)rpc_read_integer(in, 1);
    return (int64_t)(negative ? ~magnitude : magnitude);
}

void rpc_write_vlong(rpc_data_out *out, int64_t value)
{
    if (value >= VLONG_LEAST_SINGLE_BYTE && value <= INT8_MAX) {
        rpc_write_integer(out, 1, value);
        return;
    }
    int64_t magnitude = value < 0 ? ~value : value;
    int size = 8 - __builtin_clzll((uint64_t)magnitude) / 8;
    rpc_write_integer(out, 1, (value < 0 ? VLONG_NEGATIVE_MARK : VLONG_LEAST_SINGLE_BYTE) - size);
    rpc_write_integer(out, (size_t)size, magnitude);
}

size_t rpc_read_count(rpc_data_in *in, size_t size_each)
{
    int64_t count = rpc_read_integer(in, sizeof(int32_t));
    if (count < 0 || (size_t)count * size_each > in->rest.size)
        rpc_read_fail(in, "a count is negative, or more than the bytes that follow");
    return in->error ? 0 : (size_t)count;
}

void rpc_write_count(rpc_data_out *out, size_t count)
{
    out->failed |= count > INT32_MAX;
    rpc_write_integer(out, sizeof(int32_t), (int64_t)count);
}

/* Between big-endian and this machine's order, either way. */
static void copy_numbers(uint8_t *to, const uint8_t *from, size_t size, size_t size_each)
{
    size_t mirror = BYTE_ORDER == LITTLE_ENDIAN ? size_each - 1 : 0;
    for (size_t i = 0; i < size; i++)
        to[i] = from[i ^ mirror];
}

void rpc_read_numbers(rpc_data_in *in, size_t size_each, rpc_value *value)
{
    rpc_bytes encoded = rpc_read_bytes(in, rpc_read_count(in, size_each) * size_each);
    uint8_t *numbers = rpc_read_alloc(in, encoded.size);
    if (!numbers)
        return;
    copy_numbers(numbers, encoded.bytes, encoded.size, size_each);
    value->data = numbers;
    value->count = encoded.size / size_each;
}

void rpc_write_numbers(rpc_data_out *out, size_t size_each, const rpc_value *value)
{
    rpc_write_count(out, value->count);
    if (out->room)
        copy_numbers(out->room + out->size, value->data, value->count * size_each, size_each);
    out->size += value->count * size_each;
}

/* NULL after an error. */
static char *read_characters(rpc_data_in *in, size_t size)
{
    rpc_bytes encoded = rpc_read_bytes(in, size);
    if (memchr(encoded.bytes, 0, encoded.size))
        rpc_read_fail(in, "a string holds a NUL");
    char *text = rpc_read_alloc(in, encoded.size + 1);
    return text ? memcpy(text, encoded.bytes, encoded.size) : NULL;
}

const char *rpc_read_text(rpc_data_in *in)
{
    const char *text = read_characters(in, (size_t)rpc_read_vlong(in));
    return text ? text : "";
}

void rpc_write_text(rpc_data_out *out, const char *text)
{
    size_t size = strlen(text);
    rpc_write_vlong(out, (int64_t)size);
    rpc_write_bytes(out, text, size);
}

/* UTF8 writes a character above U+FFFF as two surrogates of three bytes each. */
static bool is_surrogate(const uint8_t *bytes, uint8_t half)
{
    return bytes[0] == 0xed && (bytes[1] & 0xf0) == half && (bytes[2] & 0xc0) == 0x80;
}

static bool is_four_byte_character(const uint8_t *bytes)
{
    return (bytes[0] & 0xf8) == 0xf0 && (bytes[1] & 0xc0) == 0x80 && (bytes[2] & 0xc0) == 0x80 &&
           (bytes[3] & 0xc0) == 0x80;
}

static uint32_t surrogate_bits(const uint8_t *bytes)
{
    return (bytes[1] & 0x0fU) << 6 | (bytes[2] & 0x3fU);
}

const char *rpc_read_string(rpc_data_in *in)
{
    char *text = read_characters(in, (uint16_t)rpc_read_integer(in, sizeof(uint16_t)));
    if (!text)
        return "";
    uint8_t *to = (uint8_t *)text;
    for (const uint8_t *from = to; *from;) {
        if (!is_surrogate(from, 0xa0) || !is_surrogate(from + 3, 0xb0)) {
            *to++ = *from++;
            continue;
        }
        uint32_t code = 0x10000 + (surrogate_bits(from) << 10 | surrogate_bits(from + 3));
        from += 6;
        *to++ = (uint8_t)(0xf0 | code >> 18);
        for (int shift = 12; shift >= 0; shift -= 6)
            *to++ = (uint8_t)(0x80 | (code >> shift & 0x3f));
    }
    *to = 0;
    return text;
}

static void write_surrogate(rpc_data_out *out, uint32_t half, uint32_t bits)
{
    rpc_write_integer(out, 3, 0xed0080 | (half | (bits >> 6 & 0x0f)) << 8 | (bits & 0x3f));
}

static void write_characters(rpc_data_out *out, const uint8_t *next)
{
    while (*next) {
        if (!is_four_byte_character(next)) {
            rpc_write_bytes(out, next++, 1);
            continue;
        }
        uint32_t code = *next++ & 0x07U;
        for (int i = 0; i < 3; i++)
            code = code << 6 | (*next++ & 0x3fU);
        write_surrogate(out, 0xa0, (code - 0x10000) >> 10);
        write_surrogate(out, 0xb0, code);
    }
}

void rpc_write_string(rpc_data_out *out, const char *text)
{
    rpc_data_out measure = {0};
    write_characters(&measure, (const uint8_t *)text);
    out->failed |= measure.size > RPC_STRING_MAX_BYTES;
    rpc_write_integer(out, sizeof(uint16_t), (int64_t)measure.size);
    write_characters(out, (const uint8_t *)text);
}
