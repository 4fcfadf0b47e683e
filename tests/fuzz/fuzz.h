/* libFuzzer targets. One program holds them all, and `--target=NAME` chooses. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "scenarios/engine/scenario.h"

typedef struct fuzz_target {
    const char *name;
    /* Gives its first inputs to fuzz_add_seed. */
    void (*make_seeds)(rpc_heap *heap);
    /* `heap` is swept afterwards. */
    void (*try_input)(rpc_heap *heap, rpc_bytes input);
    bool is_wire; /* its input is the number of a write, then frames */
} fuzz_target;

extern const fuzz_target fuzz_server, fuzz_client, fuzz_sasl, fuzz_transfer, fuzz_writable;
extern const fuzz_target fuzz_scenario, fuzz_expectation, fuzz_audit_log, fuzz_site_file;

enum {
    FUZZ_WRITE_NUMBER_BYTES = 2
};

void fuzz_add_seed(rpc_bytes seed);
/* Writes a file in the working folder. */
void fuzz_write_file(const char *path, rpc_bytes content);
/* A finding: says what is wrong, and aborts. */
_Noreturn void fuzz_fail(const char *what, const char *detail);
/* A scenario that must load. It lives on `heap`. */
const scenario *fuzz_load(rpc_heap *heap, const char *yaml);

/* Appends `frames` with one change, and with the lengths around it corrected. */
void fuzz_mutate_frames(rpc_buffer *out, rpc_heap *heap, rpc_bytes frames, unsigned seed);
void fuzz_append_varint(rpc_buffer *out, rpc_heap *heap, uint64_t value);
void fuzz_append_delimited(rpc_buffer *out, rpc_heap *heap, rpc_bytes bytes);

/* libFuzzer's own mutation, in place. Returns the new size. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

#endif
