/* Java values as Hadoop's ObjectWritable writes them. This part needs no loop and no connection.
 *
 * A type is named as Java's Class.getName() names it: "int", "void", "java.lang.String", "[I",
 * "[Ljava.lang.String;", "org.apache.hadoop.io.Text". */
#ifndef RPC_WRITABLE_H
#define RPC_WRITABLE_H

#include "rpc/arena.h"

#define RPC_JAVA_STRING "java.lang.String"
#define RPC_WRITABLE "org.apache.hadoop.io.Writable"
#define RPC_TEXT "org.apache.hadoop.io.Text"
#define RPC_INT_WRITABLE "org.apache.hadoop.io.IntWritable"
#define RPC_LONG_WRITABLE "org.apache.hadoop.io.LongWritable"
#define RPC_BYTES_WRITABLE "org.apache.hadoop.io.BytesWritable"
#define RPC_PROTOCOL_SIGNATURE "org.apache.hadoop.ipc.ProtocolSignature"

enum {
    RPC_VALUE_MAX_DEPTH = 32,
    RPC_VALUE_MAX_GROWTH = 32, /* decoded bytes for each encoded one */
    RPC_STRING_MAX_BYTES = 65535,
};

/* The declared type says which fields count. Everything that it points to is borrowed. */
typedef struct rpc_value {
    /* boolean, byte, char, short, int, long and their Writables; a ProtocolSignature's version */
    int64_t integer;
    double real;      /* float, double and their Writables */
    const char *text; /* String, Text, an enum's constant: UTF-8 with no NUL */
    /* `count` of uint8_t (boolean[], byte[], BytesWritable), uint16_t (char[]), int16_t, int32_t
     * (also a ProtocolSignature's methods, NULL for none), int64_t, float or double */
    const void *data;
    const struct rpc_value *items; /* `count` of them, in any other array */
    size_t count;
    bool is_null;
    /* A Writable's own class. For writing, it is needed only if the declared type is another. */
    const char *class_name;
    const char *type; /* the declared type; set by reading, and ignored by writing */
} rpc_value;

typedef struct rpc_data_in rpc_data_in;
typedef struct rpc_data_out rpc_data_out;

/* An enum has `constants`. A Writable has `read` and `write`, which may use the value's fields as
 * they like. Lists of classes and of constants end with NULL.
 *
 * These need no listing: Text, BytesWritable, NullWritable, ProtocolSignature, and the Boolean,
 * Byte, Short, Int, Long, VInt, VLong, Float and Double Writables. */
typedef struct rpc_java_class {
    const char *name;
    void (*read)(rpc_data_in *in, rpc_value *value);
    void (*write)(rpc_data_out *out, const rpc_value *value);
    const char *const *constants;
} rpc_java_class;

/* Java's DataInput. After the first error, reads give zeros and empty strings. */
struct rpc_data_in {
    rpc_bytes rest;
    rpc_arena *arena; /* owns all that is read */
    const rpc_java_class *const *classes;
    const char *error; /* or NULL */
    size_t spare_bytes;
    int depth;
};

/* Java's DataOutput. With no `room` it only counts, so a value is measured, then written. */
struct rpc_data_out {
    uint8_t *room;
    size_t size;
    const rpc_java_class *const *classes;
    bool compacts_arrays; /* as Hadoop does in requests, and not in responses */
    bool failed;
    int depth;
};

/* `classes` may be NULL. */
rpc_data_in rpc_data_in_of(rpc_arena *arena, rpc_bytes bytes, const rpc_java_class *const *classes);
/* `why` is borrowed. The first error is the one that is kept. */
void rpc_read_fail(rpc_data_in *in, const char *why);
/* Zeroed memory, or NULL and an error once the input has grown RPC_VALUE_MAX_GROWTH times. */
void *rpc_read_alloc(rpc_data_in *in, size_t size);

/* Signed and big-endian, of 1 to 8 bytes. */
int64_t rpc_read_integer(rpc_data_in *in, size_t size);
void rpc_write_integer(rpc_data_out *out, size_t size, int64_t value);
/* Of 4 or 8 bytes. */
double rpc_read_real(rpc_data_in *in, size_t size);
void rpc_write_real(rpc_data_out *out, size_t size, double value);
/* WritableUtils' variable-length numbers. */
int64_t rpc_read_vlong(rpc_data_in *in);
void rpc_write_vlong(rpc_data_out *out, int64_t value);
/* Points into the input; empty after an error. */
rpc_bytes rpc_read_bytes(rpc_data_in *in, size_t size);
void rpc_write_bytes(rpc_data_out *out, const void *bytes, size_t size);
/* An int that counts things of at least `size_each` bytes, which the input must still hold. */
size_t rpc_read_count(rpc_data_in *in, size_t size_each);
void rpc_write_count(rpc_data_out *out, size_t count);
/* A count, and that many numbers of `size_each` bytes, to or from the value's `data`. */
void rpc_read_numbers(rpc_data_in *in, size_t size_each, rpc_value *value);
void rpc_write_numbers(rpc_data_out *out, size_t size_each, const rpc_value *value);
/* Text.readString and Text.writeString. */
const char *rpc_read_text(rpc_data_in *in);
void rpc_write_text(rpc_data_out *out, const char *text);
/* UTF8.readString and UTF8.writeString. A string that is too long fails, where Hadoop cuts it. */
const char *rpc_read_string(rpc_data_in *in);
void rpc_write_string(rpc_data_out *out, const char *text);

/* A Writable's own fields, with no class name before them. */
void rpc_read_writable(rpc_data_in *in, const char *class_name, rpc_value *value);
void rpc_write_writable(rpc_data_out *out, const char *class_name, const rpc_value *value);
/* ObjectWritable. Reading takes any declared type if `type` is NULL. */
void rpc_read_object(rpc_data_in *in, const char *type, rpc_value *value);
void rpc_write_object(rpc_data_out *out, const char *type, const rpc_value *value);

/* Among `classes`, and then Hadoop's own. NULL if there is none. */
const rpc_java_class *rpc_find_java_class(const rpc_java_class *const *classes, const char *name);

#endif
