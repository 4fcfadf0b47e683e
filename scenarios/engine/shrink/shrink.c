/* The order of the passes, and the text that goes in and comes out. */
#include <stdlib.h>

#include "scenarios/engine/shrink/shrinker.h"

#define DEFAULT_PATIENCE_NS (5 * RPC_SECOND)

static const tree *with_lists(loader *load, const tree *root, const char *pattern)
{
    path_list found = paths_matching(load, root, pattern);
    for (size_t i = 0; i < found.count; i++) {
        const tree *value = path_get(root, found.paths[i]);
        if (value->kind == TREE_MAP || value->kind == TREE_TEXT)
            root = path_set(load, root, found.paths[i],
                            tree_replace(load, tree_create(load, TREE_LIST, value->place), 0,
                                         (tree_entry){NULL, value}));
    }
    return root;
}

/* The small scenario may be kept in another folder. */
static const tree *with_whole_paths(loader *load, const tree *root, const char *scenario_path,
                                    const char *pattern)
{
    path_list found = paths_matching(load, root, pattern);
    for (size_t i = 0; i < found.count; i++) {
        const tree *value = path_get(root, found.paths[i]);
        char *whole = *value->text == '/'
                          ? NULL
                          : realpath(load_beside(load, scenario_path, value->text), NULL);
        if (whole)
            root = path_set(load, root, found.paths[i],
                            tree_text(load, rpc_copy_text(load->heap, whole), value->place));
        free(whole);
    }
    return root;
}

static const tree *read_original(const shrinker *self)
{
    static const char *const lists[] = {"faults", "expect", "files", "nodes.*.workload",
                                        "nodes.*.workload.*.steps"};
    loader *load = self->loader;
    const tree *root =
        tree_read_text(load, (tree_place){.origin = self->options.path}, self->original->resolved);
    for (size_t i = 0; i < RPC_COUNT(lists); i++)
        root = with_lists(load, root, lists[i]);
    const char *name = rpc_format(load->heap, "%s-shrunk", self->original->name);
    root = key_put(load, root, KEY_NAME, tree_text(load, name, root->place));
    root = with_whole_paths(load, root, self->options.path, "files.*.from");
    return with_whole_paths(load, root, self->options.path, "nodes.*.workload.*.audit_log");
}

static void repeat(shrinker *self, void (*pass)(shrinker *self))
{
    size_t gains;
    do {
        gains = self->gains;
        pass(self);
    } while (self->gains > gains);
}

static void shrink_everything(shrinker *self)
{
    shrink_cluster(self);
    shrink_time(self);
    shrink_faults(self);
}

/* An expectation's faults are settled in the cluster that it was written for. If a smaller cluster
 * fails with fewer of them, that is a failure of its own, such as losing the only DataNode. */
static void run_passes(shrinker *self)
{
    shrink_expectations(self);
    repeat(self, shrink_faults);
    self->needs_every_fault = self->first.is_expectation && self->needs_faults;
    repeat(self, shrink_everything);
    shrink_wording(self);
}

static const char *as_comment(rpc_heap *heap, const char *text)
{
    char *line = rpc_copy_text(heap, text);
    for (char *next = line; *next; next++)
        if (*next < ' ' || *next > '~')
            *next = '?';
    return line;
}

static void shrink(shrinker *self, rpc_heap *heap, shrink_result *result)
{
    self->best = read_original(self);
    if (shrinker_begin(self)) {
        run_passes(self);
        result->check = rpc_copy_text(heap, self->latest.check);
        result->measured = rpc_copy_text(heap, self->latest.measured);
        result->text = rpc_format(
            heap, "# Fails %s: %s\n%s", as_comment(self->loader->heap, result->check),
            as_comment(self->loader->heap, result->measured), tree_write(self->loader, self->best));
    }
    result->before = self->first.size;
    result->after = self->latest.size;
    result->runs = self->runs;
}

static bool shrink_or_refuse(shrinker *self, rpc_heap *heap, shrink_result *result)
{
    if (setjmp(*self->loader->refused))
        return false;
    shrink(self, heap, result);
    return true;
}

bool shrink_scenario(const scenario *plan, const shrink_options *options, rpc_heap *heap,
                     shrink_result *result, rpc_problem *problem)
{
    *result = (shrink_result){0};
    if (plan->outside_place)
        return rpc_fail(
            problem, RPC_EXIT_INPUT,
            "%s: `address` names an outside server, and only simulated runs can be shrunk",
            plan->outside_place);
    rpc_heap scratch = {0};
    jmp_buf refused;
    loader load = {
        .heap = &scratch, .catalog = plan->catalog, .problem = problem, .refused = &refused};
    shrinker self = {.loader = &load, .options = *options, .original = plan};
    self.options.path = options->path ? options->path : plan->path;
    self.options.catalog = options->catalog ? options->catalog : plan->catalog;
    self.options.patience_ns = options->patience_ns ? options->patience_ns : DEFAULT_PATIENCE_NS;
    bool worked = shrink_or_refuse(&self, heap, result);
    rpc_heap_sweep(&scratch);
    return worked;
}
