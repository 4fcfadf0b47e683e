/* Usage: fuzz --target=NAME [--seeds=FOLDER] [libFuzzer's arguments]
 * With --seeds it writes the target's first inputs there and exits. With no target it lists them.
 * Targets write scratch files in the working folder. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

static const fuzz_target *const targets[] = {&fuzz_server,      &fuzz_client,    &fuzz_sasl,
                                             &fuzz_transfer,    &fuzz_writable,  &fuzz_scenario,
                                             &fuzz_expectation, &fuzz_audit_log, &fuzz_site_file};

/* libFuzzer's entry points take no context. */
static struct {
    const fuzz_target *target;
    const char *seed_folder;
    unsigned seed_count;
    rpc_heap heap;
} chosen;

void fuzz_fail(const char *what, const char *detail)
{
    fprintf(stderr, "ERROR: %s: %s\n", what, detail);
    abort();
}

void fuzz_write_file(const char *path, rpc_bytes content)
{
    remove(path); /* some file systems flush a file that is emptied and written again */
    FILE *file = fopen(path, "wb");
    if (!file || (content.size && !fwrite(content.bytes, content.size, 1, file)) || fclose(file))
        fuzz_fail("cannot write", path);
}

void fuzz_add_seed(rpc_bytes seed)
{
    fuzz_write_file(rpc_format(&chosen.heap, "%s/seed-%u", chosen.seed_folder, chosen.seed_count++),
                    seed);
}

const scenario *fuzz_load(rpc_heap *heap, const char *yaml)
{
    rpc_problem problem;
    scenario_source source = {.path = "fuzz.yaml", .text = yaml, .catalog = &hadoop_catalog};
    const scenario *plan = scenario_load(&source, heap, &problem);
    if (!plan)
        fuzz_fail("refused", problem.text);
    return plan;
}

static const char *option_value(char **arguments, const char *prefix)
{
    for (; *arguments; arguments++)
        if (strncmp(*arguments, prefix, strlen(prefix)) == 0)
            return *arguments + strlen(prefix);
    return NULL;
}

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    (void)count;
    const char *name = option_value(*arguments, "--target=");
    for (size_t i = 0; i < RPC_COUNT(targets); i++) {
        if (!name)
            puts(targets[i]->name);
        else if (strcmp(name, targets[i]->name) == 0)
            chosen.target = targets[i];
    }
    if (!chosen.target && name)
        fprintf(stderr, "there is no target '%s'\n", name);
    if (!chosen.target)
        exit(name ? RPC_EXIT_INPUT : RPC_EXIT_OK);
    chosen.seed_folder = option_value(*arguments, "--seeds=");
    if (!chosen.seed_folder)
        return 0;
    chosen.target->make_seeds(&chosen.heap);
    if (!chosen.seed_count)
        fuzz_fail("no seeds", name);
    exit(RPC_EXIT_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    chosen.target->try_input(&chosen.heap, (rpc_bytes){data, size});
    rpc_heap_sweep(&chosen.heap);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    if (!chosen.target->is_wire || size <= FUZZ_WRITE_NUMBER_BYTES || seed % 8 == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    rpc_buffer changed = {0};
    rpc_buffer_append(&changed, &chosen.heap, data, FUZZ_WRITE_NUMBER_BYTES);
    fuzz_mutate_frames(&changed, &chosen.heap,
                       rpc_bytes_after((rpc_bytes){data, size}, FUZZ_WRITE_NUMBER_BYTES), seed);
    size = RPC_MIN(changed.size, max_size);
    memcpy(data, changed.bytes, size);
    rpc_heap_sweep(&chosen.heap);
    return size;
}
