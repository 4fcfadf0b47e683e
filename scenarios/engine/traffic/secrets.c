/* Every secret in Hadoop's messages is a `bytes` field: SASL's tokens, tokens' passwords, keys,
 * credentials, and the edits and state that hold those. So all such fields are blanked but the few
 * named here, and a field that is added later is safe until someone lists it. */
#include "rpc/frame.h"
#include "scenarios/engine/traffic/internal.h"

static bool is_public(const ProtobufCFieldDescriptor *field)
{
    static const char *const names[] = {"client_id", "path", "start_after"};
    for (size_t i = 0; i < RPC_COUNT(names); i++)
        if (strcmp(field->name, names[i]) == 0)
            return true;
    return field->type != PROTOBUF_C_TYPE_BYTES;
}

static bool take_varint(rpc_bytes *input, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; input->size > 0 && shift < 64; shift += 7) {
        uint8_t byte = input->bytes[0];
        *input = rpc_bytes_after(*input, 1);
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

/* `contents` is empty unless the value has a length. */
static bool take_value(rpc_bytes *input, unsigned wire_type, rpc_bytes *contents)
{
    *contents = (rpc_bytes){input->bytes, 0};
    if (wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        return rpc_frame_take_part(input, contents);
    if (wire_type == PROTOBUF_C_WIRE_TYPE_VARINT)
        return take_varint(input, &(uint64_t){0});
    size_t size = wire_type == PROTOBUF_C_WIRE_TYPE_64BIT ? sizeof(uint64_t) : sizeof(uint32_t);
    if (size > input->size)
        return false;
    *input = rpc_bytes_after(*input, size);
    return true;
}

void secrets_blank(const ProtobufCMessageDescriptor *type, uint8_t *bytes, size_t size)
{
    for (rpc_bytes input = {bytes, size}, contents; input.size > 0;) {
        size_t offset = size - input.size;
        uint64_t tag;
        if (!take_varint(&input, &tag) || !take_value(&input, tag & 7, &contents)) {
            memset(bytes + offset, 0, size - offset);
            return;
        }
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field(type, (unsigned)(tag >> 3));
        uint8_t *value = bytes + (contents.bytes - bytes);
        if (field && field->type == PROTOBUF_C_TYPE_MESSAGE)
            secrets_blank(field->descriptor, value, contents.size);
        else if (!field || !is_public(field))
            memset(value, 0, contents.size);
    }
}
