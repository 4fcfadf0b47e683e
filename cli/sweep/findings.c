/* A sweep's failures, grouped by scenario and failed check. */
#include <errno.h>
#include <string.h>

#include "cli/sweep/sweep.h"
#include "reports/text.h"
#include "rpc/map.h"

enum {
    SEEDS_SHOWN = 8
};

typedef struct cause {
    rpc_map_entry entry;
    const char *title;
    const char *measured, *command; /* of its first run */
    long long run_id;
    long long seeds[SEEDS_SHOWN];
    int64_t count;
} cause;

struct sweep_findings {
    const sweep *asked;
    rpc_heap *heap;
    rpc_map causes;
};

static void add_word(rpc_buffer *line, rpc_heap *heap, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
    size_t quote_size = !*word || word[strspn(word, plain)];
    rpc_buffer_append(line, heap, "'", quote_size);
    for (; *word; word++)
        rpc_buffer_append(line, heap, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    rpc_buffer_append(line, heap, "'", quote_size);
    rpc_buffer_append(line, heap, " ", 1);
}

const char *sweep_command(const sweep *asked, size_t scenario_index, const json_t *outcome,
                          rpc_heap *heap)
{
    rpc_buffer line = {0};
    const char *path = scenario_set_at(&asked->set, scenario_index)->path;
    add_word(&line, heap, program_invocation_name);
    add_word(&line, heap, "run");
    add_word(&line, heap, *path == '-' ? rpc_format(heap, "./%s", path) : path);
    const char *const *overrides = (const void *)asked->set.overrides.bytes;
    for (size_t i = 0; i < asked->set.overrides.size / sizeof *overrides; i++) {
        add_word(&line, heap, "--set");
        add_word(&line, heap, overrides[i]);
    }
    return rpc_format(heap, "%.*s%s%s--seed %lld", (int)line.size, (const char *)line.bytes,
                      asked->options.transport == RUN_OVER_TCP ? "--transport tcp " : "",
                      asked->options.checks_determinism ? "--check-determinism " : "",
                      outcome_number(outcome, "seed"));
}

sweep_findings *sweep_findings_create(const sweep *asked, rpc_heap *heap)
{
    sweep_findings *self = RPC_NEW(heap, sweep_findings);
    *self = (sweep_findings){.asked = asked, .heap = heap};
    return self;
}

void sweep_findings_add(sweep_findings *self, size_t scenario_index, const json_t *outcome)
{
    const json_t *failures = json_object_get(outcome, "failures");
    for (size_t i = 0; i < json_array_size(failures); i++) {
        const json_t *failure = json_array_get(failures, i);
        char *key = rpc_format(self->heap, "%zu %s: %s", scenario_index,
                               outcome_text(outcome, "scenario"), outcome_text(failure, "name"));
        cause *found = rpc_map_find(&self->causes, key, strlen(key));
        if (found) {
            rpc_free(key);
        } else {
            found = RPC_NEW(self->heap, cause);
            found->title = text_clean(self->heap, strchr(key, ' ') + 1);
            found->measured = text_clean(self->heap, outcome_text(failure, "measured"));
            found->command = sweep_command(self->asked, scenario_index, outcome, self->heap);
            found->run_id = outcome_number(outcome, "run_id");
            rpc_map_add(&self->causes, self->heap, found, key, strlen(key));
        }
        if (found->count < SEEDS_SHOWN)
            found->seeds[found->count] = outcome_number(outcome, "seed");
        found->count++;
    }
}

void sweep_findings_print(const sweep_findings *self)
{
    for (const cause *each = rpc_map_first(&self->causes); each; each = rpc_map_next(each)) {
        printf("FAIL  %s\n      %s %s:", each->title, text_count(self->heap, each->count),
               each->count == 1 ? "seed" : "seeds");
        for (int64_t i = 0; i < RPC_MIN(each->count, SEEDS_SHOWN); i++)
            printf(" %lld", each->seeds[i]);
        printf("%s\n      Seed %lld (run %lld): %s\n      %s\n\n",
               each->count > SEEDS_SHOWN ? " ..." : "", each->seeds[0], each->run_id,
               each->measured, each->command);
    }
}
