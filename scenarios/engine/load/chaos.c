/* `chaos`: what it may do in this cluster, and to whom. chaos_draw.c picks from that. */
#include "scenarios/engine/load/chaos.h"

#include <strings.h>

#include "scenarios/engine/load/selector.h"

enum {
    DEFAULT_FAULTS = 10,
    MOST_FAULTS = 1000,
};

static bool runs_op(const node_layout *layout, const char *name)
{
    for (const node_group *group = layout->groups; group; group = group->next)
        for (size_t i = 0; i < group->workload_count; i++)
            for (size_t j = 0; j < group->workload[i].step_count; j++)
                if (strcasecmp(group->workload[i].steps[j].op->name, name) == 0)
                    return true;
    return false;
}

static void find_methods(loader *self, chaos_target *target)
{
    const node_layout *layout = &self->loaded->layout;
    const node_role *role = target->group->role;
    name_list *methods = &target->methods;
    const rpc_method *method;
    for (size_t i = 0; (method = role_method(role, i)); i++)
        if (runs_op(layout, method->name))
            names_add(self->heap, methods, method->name);
    for (const role_traffic *each = role->traffic; each && each->method; each++)
        if (each->op && runs_op(layout, each->op) && !names_have(*methods, each->method))
            names_add(self->heap, methods, each->method);
    target->workload_method_count = methods->count;
    for (const role_traffic *each = role->traffic; each && each->method; each++)
        if (!each->op && (!each->caller || layout_find_role(layout, each->caller)))
            names_add(self->heap, methods, each->method);
    if (!role->traffic)
        add_method_names(self, methods, role);
}

static void add_target(loader *self, rpc_buffer *targets, const node_group *group,
                       fault_range range, bool is_named)
{
    chaos_target target = {.group = group, .range = range, .kinds = ACTIONS_ON_NETWORK};
    if (!group->addresses) {
        find_methods(self, &target);
        target.kinds |= ACTIONS_ON_PROCESS | (target.methods.count ? ACTIONS_ON_CALL : 0);
    }
    if (group->role->transition && group->count > 1)
        target.kinds |=
            ACTIONS_TRANSITION & ~ACTION(OBSERVER) & ~(range.active_only ? ACTION(ACTIVE) : 0);
    if (!is_named && (group->role->traits & ROLE_STAYS_FORCED) &&
        group->failover == FAILOVER_AUTOMATIC)
        target.kinds &= ~(ACTION(STANDBY) | ACTION(ACTIVE));
    rpc_buffer_append(targets, self->heap, &target, sizeof target);
}

/* The administrator is spared unless it is named, because it is what undoes transitions. */
static void load_targets(loader *self, const tree_entry *entry, chaos_plan *plan)
{
    rpc_buffer targets = {0};
    fault_targets named = entry ? select_written(self, entry).targets : (fault_targets){0};
    for (const node_group *group = self->loaded->layout.groups; group; group = group->next) {
        if (!entry && (group->role->protocols || !(group->role->traits & ROLE_IMPLIED)))
            add_target(self, &targets, group, (fault_range){group->first_node, group->count, false},
                       false);
        for (size_t i = 0; i < named.range_count; i++)
            if (named.ranges[i].first - group->first_node < group->count)
                add_target(self, &targets, group, named.ranges[i], true);
    }
    plan->strikes_racks = !entry;
    plan->targets = (const void *)targets.bytes;
    plan->target_count = targets.size / sizeof(chaos_target);
}

static void load_kinds(loader *self, const tree_entry *entry, chaos_plan *plan)
{
    unsigned possible = 0;
    for (size_t i = 0; i < plan->target_count; i++)
        possible |= plan->targets[i].kinds;
    plan->kinds = entry ? 0 : possible;
    for (size_t i = 0; entry && i < load_some_items(self, entry); i++) {
        tree_entry item = load_item(entry, i);
        fault_kind kind =
            (fault_kind)load_choice(self, &item, "fault", load_action_names(self, ~0U));
        if (!(possible >> kind & 1))
            load_refuse(self, item.value, "chaos cannot draw `%s` for these nodes; it can draw: %s",
                        fault_kind_name(kind),
                        names_join(self->heap, load_action_names(self, possible), ", "));
        plan->kinds |= 1U << kind;
    }
}

static void load_window(loader *self, const fields *given, chaos_plan *plan)
{
    int64_t duration_ns = self->loaded->duration_ns;
    const tree_entry *from = given->of[KEY_FROM];
    const tree_entry *until =
        duration_ns == RPC_NEVER ? fields_need(self, given, KEY_UNTIL) : given->of[KEY_UNTIL];
    int64_t until_ns = until ? load_time_ns(self, until) : duration_ns / 2;
    if (until && until_ns > duration_ns)
        load_refuse(self, until->value,
                    "`until` is after the run's `duration`, so nothing would heal");
    plan->from_ms = from ? (load_time_ns(self, from) + RPC_MS - 1) / RPC_MS : 0;
    plan->until_ms = until_ns / RPC_MS;
    if (plan->until_ms <= plan->from_ms)
        load_refuse(self, until ? until->value : given->at,
                    "`until`%s must be at least 1ms later than `from`",
                    until ? "" : ", which is half of `duration` by default,");
}

const tree *load_chaos(loader *self, const tree *root, const fields *sections)
{
    const tree_entry *entry = sections->of[KEY_CHAOS];
    if (!entry)
        return root;
    if (entry->value->kind == TREE_NULL)
        load_refuse(self, entry->key, "`chaos` has no value; for the defaults, write `chaos: {}`");
    fields given = fields_read(self, entry->value, SHAPE_CHAOS);
    chaos_plan plan = {.fault_count = DEFAULT_FAULTS};
    if (given.of[KEY_FAULTS])
        plan.fault_count = load_count(self, given.of[KEY_FAULTS], 0, MOST_FAULTS);
    load_window(self, &given, &plan);
    load_targets(self, given.of[KEY_NODES], &plan);
    load_kinds(self, given.of[KEY_KINDS], &plan);

    const tree *drawn = tree_read_text(self, (tree_place){.origin = load_place(self, entry->key)},
                                       chaos_draw(self, &plan));
    size_t written = load_item_count(sections->of[KEY_FAULTS]);
    tree *faults = tree_create(self, TREE_LIST, entry->key->place);
    faults->count = written + drawn->count;
    tree_entry *items = LOAD_ARRAY(self, tree_entry, faults->count);
    for (size_t i = 0; i < faults->count; i++)
        items[i].value = i < written ? load_item(sections->of[KEY_FAULTS], i).value
                                     : drawn->entries[i - written].value;
    faults->entries = items;
    return key_put(self, key_put(self, root, KEY_CHAOS, NULL), KEY_FAULTS, faults);
}
