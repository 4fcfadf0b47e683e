/* ObjectWritable: the declared type's name, and then the value. Arrays and users' Writables nest,
 * so these functions recurse, as far as RPC_VALUE_MAX_DEPTH. */
#include "rpc/exception.h"
#include "rpc/writable.h"

#define NULL_INSTANCE RPC_HADOOP "io.ObjectWritable$NullInstance"
#define COMPACT_ARRAY RPC_HADOOP "io.ArrayPrimitiveWritable$Internal"

enum {
    MAX_TYPE_NAME_BYTES = 512,
    LEAST_OBJECT_BYTES = 6
};

typedef struct primitive {
    const char *name, *array_name;
    size_t size;
} primitive;

static const primitive primitives[] = {
    {"boolean", "[Z", 1}, {"byte", "[B", 1}, {"char", "[C", 2},  {"short", "[S", 2},
    {"int", "[I", 4},     {"long", "[J", 8}, {"float", "[F", 4}, {"double", "[D", 8},
};

static bool is(const char *type, const char *name)
{
    return strcmp(type, name) == 0;
}

static const primitive *find_primitive(const char *type, bool in_array)
{
    for (size_t i = 0; i < RPC_COUNT(primitives); i++)
        if (is(type, in_array ? primitives[i].array_name : primitives[i].name))
            return &primitives[i];
    return NULL;
}

static bool is_real(const char *type)
{
    return is(type, "float") || is(type, "double");
}

/* What an array of objects or of arrays holds, perhaps in `room`. NULL if the name is malformed. */
static const char *item_type(const char *array, char room[MAX_TYPE_NAME_BYTES])
{
    size_t size = strlen(array);
    if (array[1] == '[')
        return array + 1;
    if (array[1] != 'L' || array[size - 1] != ';' || size >= MAX_TYPE_NAME_BYTES)
        return NULL;
    room[size - 3] = '\0';
    return memcpy(room, array + 2, size - 3);
}

static bool has_constant(const rpc_java_class *java_class, const char *name)
{
    for (const char *const *constant = java_class->constants; *constant; constant++)
        if (is(*constant, name))
            return true;
    return false;
}

static void reject(rpc_data_in *in, const char *what, const char *name)
{
    if (!in->error)
        rpc_read_fail(in, rpc_arena_format(in->arena, "%s %.200s", what, name));
}

/* The caller lowers the depth again, whatever this returns. */
static bool read_deeper(rpc_data_in *in)
{
    if (++in->depth > RPC_VALUE_MAX_DEPTH)
        rpc_read_fail(in, "the value is nested too deeply");
    return !in->error;
}

static bool write_deeper(rpc_data_out *out)
{
    out->failed |= ++out->depth > RPC_VALUE_MAX_DEPTH;
    return !out->failed;
}

void rpc_read_writable(rpc_data_in *in, const char *class_name, rpc_value *value)
{
    const rpc_java_class *java_class = rpc_find_java_class(in->classes, class_name);
    *value = (rpc_value){.class_name = class_name, .type = class_name};
    if (read_deeper(in) && java_class && java_class->read)
        java_class->read(in, value);
    else
        reject(in, "unknown Writable", class_name);
    in->depth--;
}

void rpc_write_writable(rpc_data_out *out, const char *class_name, const rpc_value *value)
{
    const rpc_java_class *java_class = rpc_find_java_class(out->classes, class_name);
    if (write_deeper(out) && java_class && java_class->write)
        java_class->write(out, value);
    else
        out->failed = true;
    out->depth--;
}

/* An array of primitives that is not compact names the type before each element. */
static void read_spelled_numbers(rpc_data_in *in, const primitive *element, rpc_value *value)
{
    size_t name_size = strlen(element->name);
    size_t count = rpc_read_count(in, sizeof(uint16_t) + name_size + element->size);
    rpc_data_out compact = {.room = rpc_read_alloc(in, sizeof(int32_t) + count * element->size)};
    rpc_write_count(&compact, count);
    for (size_t i = 0; i < count && !in->error; i++) {
        rpc_bytes name = rpc_read_bytes(in, (uint16_t)rpc_read_integer(in, sizeof(uint16_t)));
        if (name.size != name_size || memcmp(name.bytes, element->name, name_size) != 0)
            reject(in, "an element of another type in", element->array_name);
        rpc_write_integer(&compact, element->size, rpc_read_integer(in, element->size));
    }
    if (in->error)
        return;
    rpc_data_in numbers = rpc_data_in_of(in->arena, (rpc_bytes){compact.room, compact.size}, NULL);
    rpc_read_numbers(&numbers, element->size, value);
}

static void write_spelled_numbers(rpc_data_out *out, const primitive *element,
                                  const rpc_value *value)
{
    rpc_write_count(out, value->count);
    for (size_t i = 0; i < value->count && !out->failed; i++) {
        uint8_t compact[sizeof(int32_t) + sizeof(int64_t)];
        rpc_value one = {.data = (const uint8_t *)value->data + i * element->size, .count = 1};
        rpc_write_numbers(&(rpc_data_out){.room = compact}, element->size, &one);
        rpc_write_string(out, element->name);
        rpc_write_bytes(out, compact + sizeof(int32_t), element->size);
    }
}

/* NOLINTBEGIN(misc-no-recursion) */
static void read_array(rpc_data_in *in, const char *type, rpc_value *value)
{
    char room[MAX_TYPE_NAME_BYTES];
    const primitive *element = find_primitive(type, true);
    const char *item = element ? NULL : item_type(type, room);
    if (element) {
        read_spelled_numbers(in, element, value);
    } else if (!item) {
        reject(in, "malformed array type", type);
    } else {
        value->count = rpc_read_count(in, LEAST_OBJECT_BYTES);
        rpc_value *items = rpc_read_alloc(in, value->count * sizeof *items);
        for (size_t i = 0; items && i < value->count && !in->error; i++)
            rpc_read_object(in, item, &items[i]);
        value->items = items;
    }
}

/* These two return the type that the value stands for, which is not the one that was written. */
static const char *read_compact_array(rpc_data_in *in, rpc_value *value)
{
    const char *name = rpc_read_string(in);
    const primitive *element = find_primitive(name, false);
    if (element)
        rpc_read_numbers(in, element->size, value);
    else
        reject(in, "a compact array of", name);
    return element ? element->array_name : name;
}

static const char *read_instance(rpc_data_in *in, const char *type, rpc_value *value)
{
    const char *class_name = rpc_read_string(in);
    if (is(class_name, NULL_INSTANCE)) {
        type = rpc_read_string(in);
        value->is_null = true;
        if (find_primitive(type, false))
            reject(in, "a null", type);
    } else if (!is(class_name, type) && rpc_find_java_class(in->classes, type)) {
        reject(in, "another class in place of", type);
    } else {
        rpc_read_writable(in, class_name, value);
    }
    return type;
}

static const char *read_contents(rpc_data_in *in, const char *type, rpc_value *value)
{
    const primitive *scalar = find_primitive(type, false);
    const rpc_java_class *java_class = scalar ? NULL : rpc_find_java_class(in->classes, type);
    if (scalar && is_real(type)) {
        value->real = rpc_read_real(in, scalar->size);
    } else if (scalar) {
        int64_t number = rpc_read_integer(in, scalar->size);
        value->integer = is(type, "char")      ? (uint16_t)number
                         : is(type, "boolean") ? number != 0
                                               : number;
    } else if (is(type, "void")) {
        value->is_null = true;
    } else if (type[0] == '[') {
        read_array(in, type, value);
    } else if (is(type, RPC_JAVA_STRING)) {
        value->text = rpc_read_string(in);
    } else if (java_class && java_class->constants) {
        value->text = rpc_read_string(in);
        if (!has_constant(java_class, value->text))
            reject(in, "no such constant in", type);
    } else {
        return is(type, COMPACT_ARRAY) ? read_compact_array(in, value)
                                       : read_instance(in, type, value);
    }
    return type;
}

void rpc_read_object(rpc_data_in *in, const char *type, rpc_value *value)
{
    *value = (rpc_value){0};
    const char *found = read_deeper(in) ? read_contents(in, rpc_read_string(in), value) : "";
    in->depth--;
    if (type && !is(type, found))
        reject(in, "a value that is not a", type);
    if (in->error)
        *value = (rpc_value){.text = ""};
    value->type = found;
}

static void write_array(rpc_data_out *out, const char *type, const rpc_value *value)
{
    char room[MAX_TYPE_NAME_BYTES];
    const primitive *element = find_primitive(type, true);
    if (element && out->compacts_arrays) {
        rpc_write_string(out, COMPACT_ARRAY);
        rpc_write_string(out, element->name);
        rpc_write_numbers(out, element->size, value);
        return;
    }
    rpc_write_string(out, type);
    if (element) {
        write_spelled_numbers(out, element, value);
        return;
    }
    const char *item = item_type(type, room);
    out->failed |= !item;
    rpc_write_count(out, value->count);
    for (size_t i = 0; item && i < value->count && !out->failed; i++)
        rpc_write_object(out, item, &value->items[i]);
}

static void write_contents(rpc_data_out *out, const char *type, const rpc_value *value)
{
    const primitive *scalar = find_primitive(type, false);
    const rpc_java_class *java_class = scalar ? NULL : rpc_find_java_class(out->classes, type);
    bool is_enum = java_class && java_class->constants;
    bool is_string = is_enum || is(type, RPC_JAVA_STRING);
    if (value->is_null || is(type, "void") || (is_string && !value->text)) {
        out->failed |= scalar != NULL;
        rpc_write_string(out, RPC_WRITABLE);
        rpc_write_string(out, NULL_INSTANCE);
        rpc_write_string(out, type);
        return;
    }
    if (type[0] == '[') {
        write_array(out, type, value);
        return;
    }
    rpc_write_string(out, type);
    if (scalar && is_real(type)) {
        rpc_write_real(out, scalar->size, value->real);
    } else if (scalar) {
        rpc_write_integer(out, scalar->size,
                          is(type, "boolean") ? value->integer != 0 : value->integer);
    } else if (is_string) {
        out->failed |= is_enum && !has_constant(java_class, value->text);
        rpc_write_string(out, value->text);
    } else {
        const char *class_name = value->class_name ? value->class_name : type;
        rpc_write_string(out, class_name);
        rpc_write_writable(out, class_name, value);
    }
}

void rpc_write_object(rpc_data_out *out, const char *type, const rpc_value *value)
{
    if (write_deeper(out))
        write_contents(out, type, value);
    out->depth--;
}
/* NOLINTEND(misc-no-recursion) */
