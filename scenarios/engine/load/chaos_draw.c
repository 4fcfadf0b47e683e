/* Draws a seed's faults. Each seed first draws its own mix of kinds and targets, because a run
 * with a few kinds on a few nodes reaches states that an even spread seldom does.
 *
 * No expression here draws twice: C leaves the order of the draws to the compiler. */
#include <stdlib.h>

#include "rpc/random.h"
#include "scenarios/engine/load/chaos.h"

typedef struct drawing {
    loader *loader;
    rpc_heap *heap;
    const chaos_plan *plan;
    rpc_random random;
    int64_t kind_weights[FAULT_KIND_COUNT];
    int64_t *target_weights;
    int64_t percent_on_calls; /* of the faults that could also come at a time */
} drawing;

typedef struct drawn_fault {
    int64_t at_ms;
    int64_t order;
    const char *text;
} drawn_fault;

static int64_t below(drawing *self, int64_t bound)
{
    return rpc_random_below(&self->random, bound);
}

#define PICK(self, list) (list)[below(self, RPC_COUNT(list))]

static size_t pick_weighted(drawing *self, const int64_t *weights, size_t count)
{
    int64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i];
    size_t index = 0;
    for (int64_t left = below(self, total); left >= weights[index]; index++)
        left -= weights[index];
    return index;
}

/* Masters and the faults that depose them are where protocols go wrong, so they weigh more. */
static void draw_mix(drawing *self)
{
    static const int64_t scales[] = {1, 1, 4, 16};
    static const int64_t percents[] = {0, 25, 50, 75};
    const unsigned deposing = ACTION(CRASH) | ACTION(PAUSE) | ACTION(PARTITION);
    const chaos_plan *plan = self->plan;
    for (bool has_any = false; !has_any;) {
        for (fault_kind kind = 0; kind < FAULT_KIND_COUNT; kind++) {
            if (!(plan->kinds >> kind & 1) || below(self, 2))
                continue;
            self->kind_weights[kind] = PICK(self, scales) * (deposing >> kind & 1 ? 3 : 1);
            has_any = true;
        }
    }
    self->target_weights = LOAD_ARRAY(self, int64_t, plan->target_count);
    for (size_t i = 0; i < plan->target_count; i++)
        self->target_weights[i] =
            PICK(self, scales) * (plan->targets[i].group->role->traits & ROLE_MASTER ? 4 : 1);
    self->percent_on_calls = PICK(self, percents);
}

static const chaos_target *draw_target(drawing *self, fault_kind kind)
{
    const chaos_plan *plan = self->plan;
    int64_t *weights = LOAD_ARRAY(self, int64_t, plan->target_count);
    for (size_t i = 0; i < plan->target_count; i++)
        weights[i] = plan->targets[i].kinds >> kind & 1 ? self->target_weights[i] : 0;
    size_t index = pick_weighted(self, weights, plan->target_count);
    rpc_free(weights);
    return &plan->targets[index];
}

static const char *name_group(drawing *self, const node_group *group, const char *suffix)
{
    if (group->owner)
        return rpc_format(self->heap, "%s%s.%s", group->owner->name, suffix, group->name);
    return rpc_format(self->heap, "%s%s", group->name, suffix);
}

static const char *draw_member(drawing *self, const chaos_target *target)
{
    uint32_t first = target->range.first - target->group->first_node;
    return layout_node_name(self->heap, target->group,
                            first + (uint32_t)below(self, target->range.count));
}

/* A node, the active, a rack or the group. A call is watched where it is likely to succeed. */
static const char *draw_nodes(drawing *self, const chaos_target *target, bool is_watched)
{
    const node_group *group = target->group;
    const node_group *machines = group->owner ? group->owner : group;
    bool is_whole = target->range.count == group->count && group->count > 1;
    bool has_active = is_whole && machines->role->traits & ROLE_MASTER;
    if (target->range.active_only || (has_active && below(self, is_watched ? 4 : 2)))
        return name_group(self, group, ".active");
    if (group->racks && self->plan->strikes_racks && !has_active && !is_watched && !below(self, 3))
        return rpc_format(self->heap, "rack%d", 1 + (int)below(self, group->racks));
    if (is_whole && (is_watched || !below(self, 6)))
        return name_group(self, group, "");
    return draw_member(self, target);
}

static const char *seconds(drawing *self, int64_t time_ms)
{
    return format_time(self->loader, time_ms * RPC_MS);
}

/* From a few round trips to all the time that is left, so that every timeout is straddled. */
static int64_t draw_span_ms(drawing *self, int64_t most_ms)
{
    static const int64_t scales_ms[] = {20, 2000, 20000, 60000, INT64_MAX};
    int64_t scale_ms = PICK(self, scales_ms);
    return 1 + below(self, RPC_MIN(scale_ms, most_ms));
}

static const char *draw_parameter(drawing *self, fault_kind kind, int64_t left_ms)
{
    static const char *const factors[] = {"5", "50", "1000"};
    static const char *const skews[] = {"-1h", "-30s", "30s", "1h"};
    static const char *const delays[] = {"5ms", "100ms", "1s", "5s"};
    static const char *const rates[] = {"5%", "20%", "50%"};
    static const char *const bandwidths[] = {"10kB/s", "100kB/s", "1MB/s"};
    static const char *const exceptions[] = {"java.io.IOException",
                                             "org.apache.hadoop.ipc.RetriableException",
                                             "org.apache.hadoop.ipc.StandbyException"};
    switch (kind) {
    case FAULT_SLOW:
        return rpc_format(self->heap, ", factor: %s", PICK(self, factors));
    case FAULT_SKEW:
        return rpc_format(self->heap, ", by: %s", PICK(self, skews));
    case FAULT_DELAY:
        return rpc_format(self->heap, ", by: %s", PICK(self, delays));
    case FAULT_DELAY_REPLY:
        return rpc_format(self->heap, ", by: %s", seconds(self, draw_span_ms(self, left_ms)));
    case FAULT_LOSS:
        return rpc_format(self->heap, ", rate: %s", PICK(self, rates));
    case FAULT_THROTTLE:
        return rpc_format(self->heap, ", bandwidth: %s", PICK(self, bandwidths));
    case FAULT_THROW:
        return rpc_format(self->heap, ", exception: %s", PICK(self, exceptions));
    case FAULT_PARTITION:
        return below(self, 4) ? "" : ", oneway: true";
    default:
        return "";
    }
}

static const char *draw_method(drawing *self, const chaos_target *target)
{
    bool is_workloads = target->workload_method_count && below(self, 3);
    size_t count = is_workloads ? target->workload_method_count : target->methods.count;
    return target->methods.names[below(self, (int64_t)count)];
}

static const char *draw_on_call(drawing *self, fault_kind kind, const chaos_target *target)
{
    static const char *const stages[] = {"received", "committed", "replied"};
    static const int counts[] = {1, 1, 3, 20};
    const char *method = draw_method(self, target);
    const char *which = fault_is_on_call(kind)
                            ? rpc_format(self->heap, "next: %d", PICK(self, counts))
                            : rpc_format(self->heap, "next: 1, stage: %s", PICK(self, stages));
    return rpc_format(self->heap, "node: %s, when: {method: %s, %s}",
                      draw_nodes(self, target, true), method, which);
}

static const char *draw_at_time(drawing *self, fault_kind kind, const chaos_target *target)
{
    if (kind == FAULT_ACTIVE || (kind == FAULT_STANDBY && !target->range.active_only))
        return rpc_format(self->heap, "node: %s", draw_member(self, target));
    const char *nodes = draw_nodes(self, target, false);
    if (!fault_is_on_network(kind) || below(self, 2))
        return rpc_format(self->heap, "node: %s", nodes);
    const chaos_target *other = draw_target(self, kind);
    if (other->group == target->group)
        return rpc_format(self->heap, "between: [rest, %s]", nodes);
    return rpc_format(self->heap, "between: [%s, %s]", nodes, draw_nodes(self, other, false));
}

static const char *draw_fault(drawing *self, int64_t at_ms)
{
    fault_kind kind = (fault_kind)pick_weighted(self, self->kind_weights, FAULT_KIND_COUNT);
    const chaos_target *target = draw_target(self, kind);
    bool may_wait = target->methods.count && kind != FAULT_ACTIVE && kind != FAULT_STANDBY;
    bool on_calls =
        fault_is_on_call(kind) || (may_wait && below(self, 100) < self->percent_on_calls);
    const char *whom =
        on_calls ? draw_on_call(self, kind, target) : draw_at_time(self, kind, target);
    int64_t left_ms = self->plan->until_ms - at_ms;
    const char *parameter = draw_parameter(self, kind, left_ms);
    /* A failover leaves nothing to heal, and `next` bounds an action on calls. */
    const char *length =
        kind == FAULT_FAILOVER || fault_is_on_call(kind)
            ? ""
            : rpc_format(self->heap, ", for: %s", seconds(self, draw_span_ms(self, left_ms)));
    return rpc_format(self->heap, "- {at: %s, do: %s, %s%s%s, optional: true}",
                      seconds(self, at_ms), fault_kind_name(kind), whom, parameter, length);
}

static int compare_drawn(const void *left, const void *right)
{
    const drawn_fault *a = left, *b = right;
    if (a->at_ms != b->at_ms)
        return a->at_ms < b->at_ms ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

const char *chaos_draw(loader *self, const chaos_plan *plan)
{
    drawing draw = {.loader = self,
                    .heap = self->heap,
                    .plan = plan,
                    .random = rpc_random_stream(self->loaded->seed, "chaos", "")};
    draw_mix(&draw);
    size_t count = (size_t)plan->fault_count;
    drawn_fault *faults = LOAD_ARRAY(self, drawn_fault, count);
    int64_t at_ms = 0;
    for (size_t i = 0; i < count; i++) {
        /* Half follow the one before, so that they strike a cluster that is still recovering. */
        if (i && below(&draw, 2))
            at_ms += draw_span_ms(&draw, plan->until_ms - at_ms) - 1;
        else
            at_ms = plan->from_ms + below(&draw, plan->until_ms - plan->from_ms);
        faults[i] = (drawn_fault){at_ms, (int64_t)i, draw_fault(&draw, at_ms)};
    }
    qsort(faults, count, sizeof *faults, compare_drawn);
    name_list lines = {0};
    for (size_t i = 0; i < count; i++)
        names_add(self->heap, &lines, faults[i].text);
    names_add(self->heap, &lines,
              rpc_format(self->heap, "- {at: %s, do: heal, optional: true}",
                         seconds(&draw, plan->until_ms)));
    return names_join(self->heap, lines, "\n");
}
