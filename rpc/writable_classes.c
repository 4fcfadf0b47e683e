/* The Writables that Hadoop ships. */
#include "rpc/exception.h"
#include "rpc/writable.h"

#define NUMBER_CODEC(name, field, size)                                                            \
    static void read_##name(rpc_data_in *in, rpc_value *value)                                     \
    {                                                                                              \
        value->field = rpc_read_##field(in, size);                                                 \
    }                                                                                              \
    static void write_##name(rpc_data_out *out, const rpc_value *value)                            \
    {                                                                                              \
        rpc_write_##field(out, size, value->field);                                                \
    }

NUMBER_CODEC(nothing, integer, 0)
NUMBER_CODEC(byte, integer, 1)
NUMBER_CODEC(short, integer, 2)
NUMBER_CODEC(int, integer, 4)
NUMBER_CODEC(long, integer, 8)
NUMBER_CODEC(float, real, 4)
NUMBER_CODEC(double, real, 8)

static void read_vlong(rpc_data_in *in, rpc_value *value)
{
    value->integer = rpc_read_vlong(in);
}

static void write_vlong(rpc_data_out *out, const rpc_value *value)
{
    rpc_write_vlong(out, value->integer);
}

static void read_text(rpc_data_in *in, rpc_value *value)
{
    value->text = rpc_read_text(in);
}

static void write_text(rpc_data_out *out, const rpc_value *value)
{
    rpc_write_text(out, value->text ? value->text : "");
}

static void read_bytes(rpc_data_in *in, rpc_value *value)
{
    rpc_read_numbers(in, 1, value);
}

static void write_bytes(rpc_data_out *out, const rpc_value *value)
{
    rpc_write_numbers(out, 1, value);
}

static void read_signature(rpc_data_in *in, rpc_value *value)
{
    read_long(in, value);
    if (rpc_read_integer(in, 1))
        rpc_read_numbers(in, sizeof(int32_t), value);
}

static void write_signature(rpc_data_out *out, const rpc_value *value)
{
    write_long(out, value);
    rpc_write_integer(out, 1, value->data != NULL);
    if (value->data)
        rpc_write_numbers(out, sizeof(int32_t), value);
}

static const rpc_java_class shipped[] = {
    {RPC_TEXT, read_text, write_text, NULL},
    {RPC_INT_WRITABLE, read_int, write_int, NULL},
    {RPC_LONG_WRITABLE, read_long, write_long, NULL},
    {RPC_BYTES_WRITABLE, read_bytes, write_bytes, NULL},
    {RPC_PROTOCOL_SIGNATURE, read_signature, write_signature, NULL},
    {RPC_HADOOP "io.NullWritable", read_nothing, write_nothing, NULL},
    {RPC_HADOOP "io.BooleanWritable", read_byte, write_byte, NULL},
    {RPC_HADOOP "io.ByteWritable", read_byte, write_byte, NULL},
    {RPC_HADOOP "io.ShortWritable", read_short, write_short, NULL},
    {RPC_HADOOP "io.VIntWritable", read_vlong, write_vlong, NULL},
    {RPC_HADOOP "io.VLongWritable", read_vlong, write_vlong, NULL},
    {RPC_HADOOP "io.FloatWritable", read_float, write_float, NULL},
    {RPC_HADOOP "io.DoubleWritable", read_double, write_double, NULL},
};

const rpc_java_class *rpc_find_java_class(const rpc_java_class *const *classes, const char *name)
{
    for (; classes && *classes; classes++)
        if (strcmp((*classes)->name, name) == 0)
            return *classes;
    for (size_t i = 0; i < RPC_COUNT(shipped); i++)
        if (strcmp(shipped[i].name, name) == 0)
            return &shipped[i];
    return NULL;
}
