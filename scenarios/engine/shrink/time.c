/* The pass that cuts stretches out of a scenario's time. All that follows a cut moves up together,
 * so faults and workloads keep their order and their distances. */
#include "scenarios/engine/shrink/shrinker.h"

static const char *const instants[] = {"duration", "faults.*.at", "nodes.*.workload.*.at",
                                       "nodes.*.workload.*.from", "nodes.*.workload.*.until"};

typedef struct cut {
    int64_t from_ns, length_ns;
} cut;

static int64_t time_of(loader *load, const tree *value)
{
    return value ? parse_time_ns(load, value, trimmed_text(load, value), false) : 0;
}

/* The start of the fault whose `for` is at `path`. */
static int64_t start_of(loader *load, const tree *root, tree_path path)
{
    path.depth--;
    return time_of(load, key_value(path_get(root, path), KEY_AT));
}

static int64_t after_cut(cut removed, int64_t time_ns)
{
    return time_ns - RPC_MIN(RPC_MAX(time_ns - removed.from_ns, 0), removed.length_ns);
}

static const tree *set_time(loader *load, const tree *root, tree_path path, int64_t time_ns)
{
    if (time_ns == time_of(load, path_get(root, path)))
        return root;
    return path_set(load, root, path, tree_text(load, format_time(load, time_ns), root->place));
}

static const tree *apply_cut(loader *load, const tree *before, cut removed)
{
    const tree *root = before;
    path_list spans = paths_matching(load, before, "faults.*.for");
    for (const tree_path *path = spans.paths; spans.count--; path++) {
        int64_t start_ns = start_of(load, before, *path);
        int64_t end_ns = start_ns + time_of(load, path_get(before, *path));
        root =
            set_time(load, root, *path, after_cut(removed, end_ns) - after_cut(removed, start_ns));
    }
    for (size_t i = 0; i < RPC_COUNT(instants); i++) {
        path_list times = paths_matching(load, before, instants[i]);
        for (const tree_path *path = times.paths; times.count--; path++)
            root = set_time(load, root, *path,
                            after_cut(removed, time_of(load, path_get(before, *path))));
    }
    return root;
}

/* The latest time before `limit_ns` at which a fault starts or ends; 0 if there is none. */
static int64_t fault_time_before(loader *load, const tree *root, int64_t limit_ns)
{
    const tree *faults = key_value(root, KEY_FAULTS);
    int64_t latest_ns = 0;
    for (size_t i = 0; faults && i < faults->count; i++) {
        int64_t start_ns = time_of(load, key_value(faults->entries[i].value, KEY_AT));
        int64_t end_ns = start_ns + time_of(load, key_value(faults->entries[i].value, KEY_FOR));
        if (start_ns < limit_ns)
            latest_ns = RPC_MAX(latest_ns, end_ns < limit_ns ? end_ns : start_ns);
    }
    return latest_ns;
}

/* Cuts are whole seconds, which keeps most heartbeats and schedules in step with the faults. They
 * come off the end of the gap, and never close it. */
static void narrow_gap(shrinker *self, int64_t from_ns, int64_t to_ns)
{
    int64_t unit_ns = self->first.size.duration_ns > 10 * RPC_SECOND ? RPC_SECOND : 10 * RPC_MS;
    int64_t spare = (to_ns - from_ns - 1) / unit_ns;
    for (int64_t units = spare; units > 0; units = RPC_MIN(units, spare)) {
        cut removed = {to_ns - units * unit_ns, units * unit_ns};
        if (shrinker_try(self, apply_cut(self->loader, self->best, removed))) {
            to_ns -= removed.length_ns;
            spare -= units;
        }
        units = units == 1 ? 0 : (units + 1) / 2;
    }
}

/* A check that is judged at the end keeps all the calm that followed the last fault. */
void shrink_time(shrinker *self)
{
    int64_t to_ns = self->latest.size.duration_ns;
    if (self->first.is_judged_at_end)
        to_ns = fault_time_before(self->loader, self->best, to_ns + 1);
    while (to_ns > 0) {
        int64_t from_ns = fault_time_before(self->loader, self->best, to_ns);
        narrow_gap(self, from_ns, to_ns);
        to_ns = from_ns;
    }
}
