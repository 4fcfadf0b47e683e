/* A sweep's failures by cause, and its settings side by side. Both are read back from the store. */
#include <errno.h>
#include <string.h>

#include "cli/sweep/sweep.h"
#include "reports/document/text.h"
#include "reports/many/causes.h"

struct sweep_findings {
    const sweep *asked;
    rpc_heap *heap;
    /* Of the runs that failed or are varied, in rising order of id. */
    rpc_buffer run_ids, scenario_indexes;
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

const char *sweep_command(const sweep *asked, size_t scenario_index, long long seed, rpc_heap *heap)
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
    for (size_t i = 0; i < asked->set.varied.key_count; i++) {
        add_word(&line, heap, "--set");
        add_word(&line, heap, vary_assignment(&asked->set.varied, scenario_index, i, heap));
    }
    return rpc_format(heap, "%.*s%s%s--seed %lld", (int)line.size, (const char *)line.bytes,
                      asked->options.transport == RUN_OVER_TCP ? "--transport tcp " : "",
                      asked->options.checks_determinism ? "--check-determinism " : "", seed);
}

sweep_findings *sweep_findings_create(const sweep *asked, rpc_heap *heap)
{
    sweep_findings *self = RPC_NEW(heap, sweep_findings);
    *self = (sweep_findings){.asked = asked, .heap = heap};
    return self;
}

void sweep_findings_add(sweep_findings *self, size_t scenario_index, const json_t *outcome)
{
    if (outcome_flag(outcome, "passed") && !self->asked->set.varied.key_count)
        return;
    *ARRAY_ADD(&self->run_ids, self->heap, int64_t) = outcome_number(outcome, "run_id");
    *ARRAY_ADD(&self->scenario_indexes, self->heap, size_t) = scenario_index;
}

static void print_cause(const sweep_findings *self, const cause *each)
{
    size_t at = 0;
    while (ARRAY_ITEMS(self->run_ids, int64_t)[at] != each->run_id)
        at++;
    printf("FAIL  %s: %s\n", each->title, each->check);
    if (*each->why && strcmp(each->why, each->measured) != 0)
        printf("      Cause: %s\n", each->why);
    printf("      %s: %s\n      Seed %lld (run %lld): %s\n      %s\n\n",
           text_amount(self->heap, each->count, "seed"), cause_seeds(each, self->heap),
           (long long)each->seeds[0], (long long)each->run_id, each->measured,
           sweep_command(self->asked, ARRAY_ITEMS(self->scenario_indexes, size_t)[at],
                         each->seeds[0], self->heap));
}

bool sweep_findings_print(const sweep_findings *self, store *results, rpc_problem *problem)
{
    const int64_t *run_ids = ARRAY_ITEMS(self->run_ids, int64_t);
    size_t run_count = ARRAY_SIZE(self->run_ids, int64_t), cause_count;
    if (!run_count)
        return true;
    rpc_map cohorts = {0};
    cohorts_read(&cohorts, results, run_ids, run_count, COHORTS_TO_TELL, self->heap);
    const cause **causes = causes_find(&cohorts, results, &cause_count, self->heap);
    for (size_t i = 0; i < RPC_MIN(cause_count, CAUSES_SHOWN); i++)
        print_cause(self, causes[i]);
    if (cause_count > CAUSES_SHOWN)
        printf("Rarer causes left out: %zu. --junit and --json name every failure.\n\n",
               cause_count - CAUSES_SHOWN);
    if (!self->asked->set.varied.key_count)
        return store_status(results, problem);
    bool good =
        report_print_settings(results, run_ids, run_count, stdout, takes_colour(stdout), problem);
    putchar('\n');
    return good;
}
