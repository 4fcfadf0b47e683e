#include "tests/support/sampler.h"

#include "rpc/exception.h"

#define NUMBERS(type, ...)                                                                         \
    .data = (const type[]){__VA_ARGS__}, .count = sizeof((type[]){__VA_ARGS__}) / sizeof(type)
#define ITEMS(...)                                                                                 \
    .items = (const rpc_value[]){__VA_ARGS__},                                                     \
    .count = sizeof((rpc_value[]){__VA_ARGS__}) / sizeof(rpc_value)
#define ONE(name, value)                                                                           \
    {                                                                                              \
        .class_name = RPC_HADOOP "io." name "Writable", value                                      \
    }
#define WORDS "a\xc3\xa9\xe2\x82\xac\xf0\x9f\x90\x98" /* characters of 1, 2, 3 and 4 bytes */

/* clang-format off */
#define EACH_SAMPLE(X) \
    X(boolean, "boolean", .integer = 1) \
    X(byte, "byte", .integer = -128) \
    X(char, "char", .integer = 0xfffd) \
    X(short, "short", .integer = -300) \
    X(int, "int", .integer = INT32_MIN) \
    X(long, "long", .integer = -1234567890123456789) \
    X(float, "float", .real = -1.5) \
    X(double, "double", .real = 1e300) \
    X(string, RPC_JAVA_STRING, .text = WORDS) \
    X(booleans, "[Z", NUMBERS(uint8_t, 1, 0)) \
    X(bytes, "[B", NUMBERS(uint8_t, 0, 255, 7)) \
    X(chars, "[C", NUMBERS(uint16_t, 'a', 0x20ac)) \
    X(shorts, "[S", .count = 0) \
    X(ints, "[I", NUMBERS(int32_t, 1, -2, 70000)) \
    X(longs, "[J", NUMBERS(int64_t, INT64_MAX, -1)) \
    X(floats, "[F", NUMBERS(float, 0.25F)) \
    X(doubles, "[D", NUMBERS(double, -2.5, 1e-300)) \
    X(strings, "[L" RPC_JAVA_STRING ";", ITEMS({.text = ""}, {.is_null = true}, {.text = "z"})) \
    X(grid, "[[I", ITEMS({NUMBERS(int32_t, 1, 2)}, {.is_null = true}, {.count = 0})) \
    X(colour, SAMPLER_COLOUR, .text = "GREEN") \
    X(text, RPC_TEXT, .text = WORDS) \
    X(intWritable, RPC_INT_WRITABLE, .integer = -7) \
    X(nothing, RPC_LONG_WRITABLE, .is_null = true) \
    X(bytesWritable, RPC_BYTES_WRITABLE, NUMBERS(uint8_t, 9, 0, 200)) \
    X(point, SAMPLER_POINT, .integer = -70000, .text = "there") \
    X(writables, "[L" RPC_WRITABLE ";", ITEMS( \
        ONE("Boolean", .integer = 1), ONE("Byte", .integer = -2), ONE("Short", .integer = 300), \
        ONE("Long", .integer = INT64_MIN), ONE("VInt", .integer = -113), \
        ONE("VLong", .integer = INT64_MAX), ONE("Float", .real = 0.5), ONE("Double", .real = -8), \
        ONE("Null", .count = 0)))

#define SAMPLE(method, type, ...) {#method, type, {__VA_ARGS__}},
#define SIGNATURE(method, type, ...) {#method, type, {type}, "same"},
#define ROW(method, ...) {.name = #method, .handler = same},
/* clang-format on */

const sample samples[] = {EACH_SAMPLE(SAMPLE)};
const size_t sample_count = RPC_COUNT(samples);

static void read_point(rpc_data_in *in, rpc_value *value)
{
    value->integer = rpc_read_vlong(in);
    value->text = rpc_read_text(in);
}

static void write_point(rpc_data_out *out, const rpc_value *value)
{
    rpc_write_vlong(out, value->integer);
    rpc_write_text(out, value->text);
}

static const rpc_java_class point = {SAMPLER_POINT, read_point, write_point, NULL};
static const rpc_java_class colour = {.name = SAMPLER_COLOUR,
                                      .constants = (const char *const[]){"RED", "GREEN", NULL}};
const rpc_java_class *const sampler_classes[] = {&point, &colour, NULL};

bool sample_equals(const sample *expected, const rpc_value *value)
{
    uint8_t rooms[2][2048];
    rpc_data_out ours = {.room = rooms[0], .classes = sampler_classes};
    rpc_data_out theirs = {.classes = sampler_classes};
    rpc_write_object(&ours, expected->type, &expected->value);
    rpc_write_object(&theirs, expected->type, value);
    if (theirs.failed || theirs.size != ours.size)
        return false;
    theirs = (rpc_data_out){.room = rooms[1], .classes = sampler_classes};
    rpc_write_object(&theirs, expected->type, value);
    return memcmp(rooms[0], rooms[1], ours.size) == 0 && value->integer == expected->value.integer;
}

static void same(void *context, rpc_incoming *call, const void *request)
{
    (void)context;
    const sample *expected = &samples[rpc_incoming_method(call) - sampler.protocol.methods];
    if (sample_equals(expected, request))
        rpc_reply(call, &expected->value);
    else
        rpc_throw(call, RPC_IO_EXCEPTION, "that is not the sample of %s", expected->type);
}

static void add(void *context, rpc_incoming *call, const void *request)
{
    (void)context;
    const rpc_value *arguments = request;
    rpc_reply(call, &(rpc_value){.integer = arguments[0].integer + arguments[1].integer});
}

static void ping(void *context, rpc_incoming *call, const void *request)
{
    (void)context, (void)request;
    rpc_reply_empty(call);
}

static void throw_text(void *context, rpc_incoming *call, const void *request)
{
    (void)context;
    const rpc_value *why = request;
    rpc_throw(call, "java.io.FileNotFoundException", "%s", why->is_null ? "" : why->text);
}

/* `context` is the host. */
static void tell_caller(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    const rpc_caller_context *caller = rpc_incoming_caller_context(call);
    rpc_value shown = {0};
    if (caller)
        shown.text = rpc_caller_context_show(rpc_scratch(context), caller, 1 << 20, 40);
    rpc_reply(call, &shown);
}

static const rpc_method methods[] = {
    EACH_SAMPLE(ROW){.name = "add", .handler = add},
    {.name = "ping", .handler = ping},
    {.name = "fail", .handler = throw_text},
    {.name = "caller", .handler = tell_caller},
    {.name = "absent"},
};

static const rpc_signature signatures[] = {
    EACH_SAMPLE(SIGNATURE){.name = "add", .result = "long", .parameters = {"int", "long"}},
    {.name = "ping", .result = "void"},
    {.name = "fail", .result = "void", .parameters = {RPC_JAVA_STRING}},
    {.name = "caller", .result = RPC_JAVA_STRING},
    {.name = "absent", .result = "void"},
};

const rpc_writable_protocol sampler = {
    .protocol = {.name = "rpcsim.interop.EnginesTest$Sampler",
                 .version = 7,
                 .service = &rpc_writable_kind,
                 .methods = methods,
                 .method_count = RPC_COUNT(methods)},
    .signatures = signatures,
    .signature_count = RPC_COUNT(signatures),
    .classes = sampler_classes,
};

static void measure(void *context, rpc_incoming *call, const void *request)
{
    (void)context;
    const rpc_value *text = request;
    rpc_reply(call, &(rpc_value){.integer = (int64_t)strlen(text->text)});
}

const rpc_writable_protocol measurer = {
    .protocol = {.name = "measurer",
                 .service = &rpc_built_in_kind,
                 .methods = &(const rpc_method){.name = "call", .handler = measure},
                 .method_count = 1},
    .signatures = &(const rpc_signature){"call", RPC_LONG_WRITABLE, {RPC_TEXT}, NULL},
    .signature_count = 1,

};
