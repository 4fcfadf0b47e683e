/* `rolling`: a fault that strikes its nodes a batch at a time becomes one fault for each batch. */
#include "scenarios/engine/load/draft.h"

enum {
    MOST_BATCHES = 10000
};

static void check_can_roll(loader *self, const fault_draft *draft)
{
    const tree *at = draft->given.of[KEY_ROLLING]->key;
    const char *unfit = draft_action(draft, ~(ACTIONS_ON_PROCESS | ACTIONS_ON_NETWORK));
    if (unfit)
        load_refuse(self, at, "`%s` cannot be `rolling`", unfit);
    if (self->faults_may_be_now)
        load_refuse(self, at, "`rolling` is only for the faults of a scenario's file");
    fields_exclude(self, &draft->given, KEY_ROLLING, KEY_WHEN);
    fields_exclude(self, &draft->given, KEY_ROLLING, KEY_BETWEEN);
    const tree_entry *nodes = fields_need(self, &draft->given, KEY_NODE);
    for (size_t i = 0; i < draft->fault->node.range_count; i++)
        if (draft->fault->node.ranges[i].active_only)
            load_refuse(self, nodes->value,
                        "`rolling` cannot go through `.active`; name the group");
}

static const char *name_of(loader *self, uint32_t number)
{
    const node_group *group = self->loaded->layout.groups;
    while (number - group->first_node >= group->count)
        group = group->next;
    return layout_node_name(self->heap, group, number - group->first_node);
}

/* Takes up to `count` nodes off the front of `left`, whose ranges it changes. */
static fault_targets take_batch(loader *self, fault_range **left, const fault_range *end,
                                int64_t count)
{
    rpc_buffer ranges = {0};
    name_list texts = {0};
    while (count && *left < end) {
        fault_range taken = {(*left)->first, (uint32_t)RPC_MIN(count, (*left)->count), false};
        rpc_buffer_append(&ranges, self->heap, &taken, sizeof taken);
        const char *first = name_of(self, taken.first);
        names_add(self->heap, &texts,
                  taken.count == 1 ? first
                                   : rpc_format(self->heap, "%s..%s", first,
                                                name_of(self, taken.first + taken.count - 1)));
        count -= taken.count;
        (*left)->first += taken.count;
        (*left)->count -= taken.count;
        *left += !(*left)->count;
    }
    return (fault_targets){(const void *)ranges.bytes, texts.count, false,
                           names_join(self->heap, texts, ",")};
}

void load_rolling(loader *self, const fault_draft *draft, rpc_buffer *faults, rpc_map *taken)
{
    check_can_roll(self, draft);
    fields given = fields_read(self, draft->given.of[KEY_ROLLING]->value, SHAPE_ROLLING);
    int64_t size = given.of[KEY_BATCH] ? load_count(self, given.of[KEY_BATCH], 1, INT32_MAX) : 1;
    const fault *whole = draft->fault;
    int64_t step_ns = load_time_ns(self, fields_need(self, &given, KEY_GAP)) +
                      (whole->for_ns == RPC_NEVER ? 0 : whole->for_ns);
    fault_range *left =
        rpc_copy(self->heap, whole->node.ranges, whole->node.range_count * sizeof *left);
    const fault_range *end = left + whole->node.range_count;
    fault batch = *whole;
    for (int number = 1; left < end; number++) {
        if (number > MOST_BATCHES)
            load_refuse(self, given.at, "`rolling` makes at most %d batches; raise `batch`",
                        MOST_BATCHES);
        batch.node = batch.between[0] = take_batch(self, &left, end, size);
        if (whole->name && number > 1) {
            batch.name = rpc_format(self->heap, "%s (%d)", whole->name, number);
            if (names_claim(self->heap, taken, batch.name, batch.name))
                load_refuse(self, given.at, "two faults are named `%.80s`", batch.name);
        }
        rpc_buffer_append(faults, self->heap, &batch, sizeof batch);
        batch.at_ns = RPC_MIN(batch.at_ns + step_ns, RPC_NEVER);
        /* The run may end before the roll does. */
        if (batch.at_ns >= self->loaded->duration_ns)
            return;
    }
}
