/* A Writable protocol with one overload of `T same(T)` for each kind of value, and a protocol of
 * the built-in kind. EnginesTest.java declares both, and the same samples. */
#ifndef TESTS_SUPPORT_SAMPLER_H
#define TESTS_SUPPORT_SAMPLER_H

#include "rpc/server.h"
#include "rpc/writable_protocol.h"

#define SAMPLER_POINT "rpcsim.interop.EnginesTest$Point"
#define SAMPLER_COLOUR "rpcsim.interop.EnginesTest$Colour"

/* Its method throws unless it is given this value, and answers with it. */
typedef struct sample {
    const char *method, *type;
    rpc_value value;
} sample;

extern const sample samples[];
extern const size_t sample_count;
extern const rpc_java_class *const sampler_classes[];

/* Also `long add(int, long)`, `void ping()`, `void fail(String)`, `String caller()`, and `void
 * absent()`, which nobody serves. */
extern const rpc_writable_protocol sampler;
/* `call` takes a Text, and gives its length in bytes as a LongWritable. */
extern const rpc_writable_protocol measurer;

bool sample_equals(const sample *expected, const rpc_value *value);

#endif
