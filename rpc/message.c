#include "rpc/message.h"

#include <assert.h>
#include <string.h>

void *rpc_message_new(rpc_arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = rpc_arena_alloc(arena, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

/* Real messages grow less than tenfold. One that repeats a field makes protobuf-c merge the copies,
 * which in an arena would take quadratic memory. */
enum {
    BUDGET_BASE_BYTES = 1 << 16,
    BUDGET_PER_BYTE = 32
};

typedef struct decoding {
    rpc_arena *arena;
    size_t budget_bytes;
} decoding;

/* protobuf-c drops a string's length, so a NUL inside one would silently shorten it. Each block is
 * therefore preceded by its size, which for a string is its length and one. */
static void *allocate(void *context, size_t size)
{
    decoding *self = context;
    if (size > self->budget_bytes)
        return NULL;
    self->budget_bytes -= size;
    size_t *block = rpc_arena_alloc(self->arena, sizeof *block + size);
    *block = size;
    return block + 1;
}

static void release(void *context, void *memory)
{
    (void)context, (void)memory;
}

static bool string_is_whole(const ProtobufCFieldDescriptor *field, const char *text)
{
    if (text == field->default_value)
        return true;
    return strlen(text) + 1 == ((const size_t *)(const void *)text)[-1];
}

/* Most enums count up in ones. */
static bool is_listed(const ProtobufCEnumDescriptor *type, int number)
{
    unsigned place = (unsigned)number - (unsigned)type->values[0].value;
    return (place < type->n_values && type->values[place].value == number) ||
           protobuf_c_enum_descriptor_get_value(type, number);
}

/* Drops the numbers that the enum does not list, and returns how many values are left. */
static size_t keep_known_values(const ProtobufCFieldDescriptor *field, int *values, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (is_listed(field->descriptor, values[i]))
            values[kept++] = values[i];
    return kept;
}

static bool guard_enum(const ProtobufCFieldDescriptor *field, void *member, void *quantifier)
{
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        *(size_t *)quantifier = keep_known_values(field, *(int **)member, *(size_t *)quantifier);
        return true;
    }
    /* proto3's enums are open. */
    if (field->label == PROTOBUF_C_LABEL_NONE || is_listed(field->descriptor, *(int *)member))
        return true;
    if (field->label == PROTOBUF_C_LABEL_REQUIRED)
        return false;
    const ProtobufCEnumDescriptor *type = field->descriptor;
    *(protobuf_c_boolean *)quantifier = false;
    *(int *)member =
        field->default_value ? *(const int *)field->default_value : type->values[0].value;
    return true;
}

static bool guard(ProtobufCMessage *message);

static bool guard_item(const ProtobufCFieldDescriptor *field, void *item)
{
    return field->type == PROTOBUF_C_TYPE_STRING ? string_is_whole(field, item) : guard(item);
}

/* Not inlined, so that it adds nothing to the cost of the usual fields. */
__attribute__((noinline)) static bool guard_items(const ProtobufCFieldDescriptor *field,
                                                  void **items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!guard_item(field, items[i]))
            return false;
    return true;
}

static bool guard_field(const ProtobufCFieldDescriptor *field, char *message)
{
    void *member = message + field->offset;
    void *quantifier = message + field->quantifier_offset;
    if ((field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) && *(uint32_t *)quantifier != field->id)
        return true;
    if (field->type == PROTOBUF_C_TYPE_ENUM)
        return guard_enum(field, member, quantifier);
    void *value = *(void **)member;
    if (!value)
        return true;
    return field->label == PROTOBUF_C_LABEL_REPEATED
               ? guard_items(field, value, *(size_t *)quantifier)
               : guard_item(field, value);
}

static bool guard(ProtobufCMessage *message)
{
    const ProtobufCFieldDescriptor *field = message->descriptor->fields;
    for (unsigned left = message->descriptor->n_fields; left; left--, field++)
        if (field->type >= PROTOBUF_C_TYPE_ENUM && field->type != PROTOBUF_C_TYPE_BYTES &&
            !guard_field(field, (char *)message))
            return false;
    return true;
}

void *rpc_message_decode(rpc_arena *arena, const ProtobufCMessageDescriptor *type,
                         rpc_bytes encoded)
{
    decoding self = {arena, BUDGET_BASE_BYTES + BUDGET_PER_BYTE * encoded.size};
    ProtobufCAllocator allocator = {allocate, release, &self};
    ProtobufCMessage *message =
        protobuf_c_message_unpack(type, &allocator, encoded.size, encoded.bytes);
    return message && guard(message) ? message : NULL;
}

static void *allocate_kept(void *heap, size_t size)
{
    return rpc_alloc(heap, size);
}

static void release_kept(void *heap, void *memory)
{
    (void)heap;
    rpc_free(memory);
}

void *rpc_message_keep(rpc_heap *heap, const void *message)
{
    rpc_buffer encoded = {0};
    rpc_message_append(&encoded, heap, message);
    void *kept = protobuf_c_message_unpack(((const ProtobufCMessage *)message)->descriptor,
                                           &(ProtobufCAllocator){allocate_kept, release_kept, heap},
                                           encoded.size, encoded.bytes);
    rpc_buffer_free(&encoded);
    assert(kept);
    return kept;
}

void rpc_message_release(void *kept)
{
    protobuf_c_message_free_unpacked(kept,
                                     &(ProtobufCAllocator){allocate_kept, release_kept, NULL});
}

void rpc_message_append(rpc_buffer *buffer, rpc_heap *heap, const void *message)
{
    protobuf_c_message_pack(
        message, rpc_buffer_extend(buffer, heap, protobuf_c_message_get_packed_size(message)));
}

rpc_bytes rpc_message_encode_fields(rpc_arena *arena, void *message, unsigned first, unsigned end)
{
    ProtobufCMessage *base = message;
    const ProtobufCMessageDescriptor *whole = base->descriptor;
    base->descriptor = &(ProtobufCMessageDescriptor){
        .magic = whole->magic, .fields = whole->fields + first, .n_fields = end - first};
    uint8_t *bytes = rpc_arena_alloc(arena, protobuf_c_message_get_packed_size(base));
    rpc_bytes part = {bytes, protobuf_c_message_pack(base, bytes)};
    base->descriptor = whole;
    return part;
}

/* protobuf-c copies out a field that it does not know, so the whole encoding poses as one: its
 * first byte as the tag, and the rest as the value. */
void *rpc_message_splice(rpc_spliced *holder, rpc_bytes encoded)
{
    static const ProtobufCMessageDescriptor no_fields = {.magic =
                                                             PROTOBUF_C__MESSAGE_DESCRIPTOR_MAGIC};
    assert(encoded.size && encoded.bytes[0] < 0x80);
    holder->message = (ProtobufCMessage){&no_fields, 1, &holder->all};
    holder->all = (ProtobufCMessageUnknownField){encoded.bytes[0] >> 3, encoded.bytes[0] & 7,
                                                 encoded.size - 1, (uint8_t *)encoded.bytes + 1};
    return holder;
}
