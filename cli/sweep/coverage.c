/* What a sweep made happen, and what it never did: marks, kinds of fault, and named faults. */
#include <string.h>

#include "cli/sweep/sweep.h"
#include "nodes/invariant.h"
#include "reports/document/text.h"
#include "rpc/map.h"

enum {
    LINE_WIDTH = 100
};

#define MARK_PREFIX "marks."
#define INVARIANT_PREFIX "violations."

typedef struct counter {
    rpc_map_entry entry;
    int64_t runs, count;
} counter;

/* Drawn faults differ from seed to seed. Those that every run has are the scenario's own. */
typedef struct scenario_faults {
    rpc_map by_name; /* those of the first run: how many runs had each, and fired it */
    int64_t runs;
} scenario_faults;

struct sweep_coverage {
    const scenario_set *set;
    rpc_heap *heap;
    int64_t runs;
    rpc_map marks, invariants; /* by their names in `totals` */
    int64_t planned[FAULT_KIND_COUNT], fired[FAULT_KIND_COUNT];
    scenario_faults *scenarios;
};

static counter *counter_for(rpc_map *counters, rpc_heap *heap, const char *name)
{
    return RPC_MAP_NAMED(counters, heap, counter, name);
}

sweep_coverage *sweep_coverage_create(const sweep *asked, rpc_heap *heap)
{
    sweep_coverage *self = RPC_NEW(heap, sweep_coverage);
    self->set = &asked->set;
    self->heap = heap;
    self->scenarios = rpc_alloc(heap, scenario_set_count(self->set) * sizeof *self->scenarios);
    for (const char *const *mark = asked->set.catalog->marks; *mark; mark++)
        counter_for(&self->marks, heap, rpc_format(heap, MARK_PREFIX "%s", *mark));
    for (const node_invariant *const *rule = asked->set.catalog->invariants; rule && *rule; rule++)
        counter_for(&self->invariants, heap,
                    rpc_format(heap, INVARIANT_PREFIX "%s", (*rule)->name));
    return self;
}

static void add_fault(sweep_coverage *self, scenario_faults *faults, const json_t *told)
{
    long long fired = outcome_number(told, "fired"), kinds = outcome_number(told, "kinds");
    for (int kind = 0; kind < FAULT_KIND_COUNT; kind++) {
        self->planned[kind] += kinds >> kind & 1;
        self->fired[kind] += kinds >> kind & fired;
    }
    const char *name = outcome_text(told, "name");
    counter *named = faults->runs ? rpc_map_find(&faults->by_name, name, strlen(name))
                                  : counter_for(&faults->by_name, self->heap, name);
    if (named) {
        named->runs++;
        named->count += fired;
    }
}

void sweep_coverage_add(sweep_coverage *self, size_t scenario_index, const json_t *outcome)
{
    json_t *totals = json_object_get(outcome, "totals"),
           *faults = json_object_get(outcome, "faults");
    self->runs++;
    for (void *at = json_object_iter(totals); at; at = json_object_iter_next(totals, at)) {
        const char *name = json_object_iter_key(at);
        int64_t count = json_integer_value(json_object_iter_value(at));
        if (strncmp(name, MARK_PREFIX, strlen(MARK_PREFIX)) == 0) {
            counter *mark = counter_for(&self->marks, self->heap, name);
            mark->count += count;
            mark->runs += count > 0;
        } else if (strncmp(name, INVARIANT_PREFIX, strlen(INVARIANT_PREFIX)) == 0) {
            counter_for(&self->invariants, self->heap, name)->runs++;
        }
    }
    for (size_t i = 0; i < json_array_size(faults); i++)
        add_fault(self, &self->scenarios[scenario_index], json_array_get(faults, i));
    /* A run that crashed tells of no faults. */
    self->scenarios[scenario_index].runs += json_array_size(faults) > 0;
}

/* A list that wraps, and whose title appears with its first item. */
typedef struct listing {
    const char *title;
    size_t column;
} listing;

static void list_item(listing *list, const char *item)
{
    size_t width = text_width(item);
    if (!list->column)
        printf("%s\n  ", list->title);
    else if (list->column + width + 3 > LINE_WIDTH)
        fputs(",\n  ", stdout), list->column = 0;
    else
        fputs(", ", stdout);
    fputs(item, stdout);
    list->column += width + 2;
}

static void list_end(const listing *list)
{
    if (list->column)
        fputs("\n\n", stdout);
}

static void print_marks(const sweep_coverage *self)
{
    rpc_heap *heap = self->heap;
    listing reached = {"Marks reached", 0}, missed = {"Marks never reached", 0};
    for (const counter *mark = rpc_map_first(&self->marks); mark; mark = rpc_map_next(mark))
        if (mark->count)
            list_item(&reached,
                      rpc_format(heap, "%s %s in %s",
                                 text_clean(heap, rpc_map_name(mark) + strlen(MARK_PREFIX)),
                                 text_count(heap, mark->count),
                                 text_amount(heap, mark->runs, "run")));
    list_end(&reached);
    for (const counter *mark = rpc_map_first(&self->marks); mark; mark = rpc_map_next(mark))
        if (!mark->count)
            list_item(&missed, text_clean(heap, rpc_map_name(mark) + strlen(MARK_PREFIX)));
    list_end(&missed);
}

static void print_faults(const sweep_coverage *self)
{
    rpc_heap *heap = self->heap;
    listing fired = {"Faults fired", 0}, missed = {"Faults that never fired", 0};
    for (fault_kind kind = 0; kind < FAULT_KIND_COUNT; kind++)
        if (self->fired[kind])
            list_item(&fired, rpc_format(heap, "%s %s of %s", fault_kind_name(kind),
                                         text_count(heap, self->fired[kind]),
                                         text_count(heap, self->planned[kind])));
    list_end(&fired);
    for (fault_kind kind = 0; kind < FAULT_KIND_COUNT; kind++)
        if (self->planned[kind] && !self->fired[kind])
            list_item(&missed, rpc_format(heap, "any %s", fault_kind_name(kind)));
    for (size_t i = 0; i < scenario_set_count(self->set); i++) {
        const scenario_faults *faults = &self->scenarios[i];
        for (const counter *each = rpc_map_first(&faults->by_name); each; each = rpc_map_next(each))
            if (each->runs == faults->runs && !each->count)
                list_item(&missed,
                          text_clean(heap, rpc_format(heap, "`%s` in %s", rpc_map_name(each),
                                                      scenario_set_at(self->set, i)->name)));
    }
    list_end(&missed);
}

/* A sweep that passes because nothing judged it must say so. */
static void print_invariants(const sweep_coverage *self)
{
    rpc_heap *heap = self->heap;
    listing partial = {"Invariants that did not judge every run", 0};
    for (const counter *rule = rpc_map_first(&self->invariants); rule; rule = rpc_map_next(rule))
        if (rule->runs < self->runs)
            list_item(&partial,
                      rpc_format(heap, "%s judged %s of %s",
                                 text_clean(heap, rpc_map_name(rule) + strlen(INVARIANT_PREFIX)),
                                 text_count(heap, rule->runs), text_count(heap, self->runs)));
    list_end(&partial);
}

void sweep_coverage_print(const sweep_coverage *self)
{
    print_marks(self);
    print_faults(self);
    print_invariants(self);
}
