/* `faults`: what each does, when, and under what name. targets.c says to whom. */
#include <ctype.h>
#include <string.h>

#include "scenarios/engine/load/draft.h"

#define ACTIONS_ENDING_CALL (ACTIONS_ON_REQUEST | ACTION(DROP_REPLY))

enum {
    MOST_FAULTS = 1000000
};

static const char *const stage_names[] = {[RPC_STAGE_RECEIVED] = "received",
                                          [RPC_STAGE_COMMITTED] = "committed",
                                          [RPC_STAGE_REPLIED] = "replied"};

name_list load_action_names(loader *self, unsigned set)
{
    name_list names = {0};
    for (fault_kind kind = 0; kind < FAULT_KIND_COUNT; kind++)
        if (set >> kind & 1)
            names_add(self->heap, &names, fault_kind_name(kind));
    return names;
}

static void load_actions(loader *self, fault_draft *draft, name_list valid)
{
    const tree_entry *entry = fields_need(self, &draft->given, KEY_DO);
    size_t count = load_some_items(self, entry);
    fault_kind *actions = LOAD_ARRAY(self, fault_kind, count);
    draft->fault->actions = actions;
    for (size_t i = 0; i < count; i++) {
        tree_entry item = load_item(entry, i);
        fault_kind kind = (fault_kind)load_choice(self, &item, "fault", valid);
        unsigned action = 1U << kind;
        if (draft->actions & action)
            load_refuse(self, item.value, "`do` lists `%s` twice", fault_kind_name(kind));
        if (action & ACTIONS_ENDING_CALL && draft->actions & ACTIONS_ENDING_CALL)
            load_refuse(self, item.value, "`%s` and `%s` both end the call; keep one",
                        draft_action(draft, ACTIONS_ENDING_CALL), fault_kind_name(kind));
        draft->actions |= action;
        actions[draft->fault->action_count++] = kind;
    }
}

static const struct {
    key_id key;
    unsigned users;
    bool required;
} parameters[] = {
    {KEY_BY, ACTION(SKEW) | ACTION(DELAY) | ACTION(DELAY_REPLY), true},
    {KEY_FACTOR, ACTION(SLOW), true},
    {KEY_RATE, ACTION(LOSS), true},
    {KEY_BANDWIDTH, ACTION(THROTTLE), true},
    {KEY_EXCEPTION, ACTION(THROW), true},
    {KEY_TO, ACTION(FAILOVER), false},
    {KEY_BETWEEN, ACTIONS_ON_NETWORK, false},
    {KEY_ONEWAY, ACTION(PARTITION), false},
    {KEY_CONF, ACTION(CONFIGURE), false},
    {KEY_USERS, ACTION(CONFIGURE), false},
};

unsigned load_parameter_users(key_id key)
{
    for (size_t i = 0; i < RPC_COUNT(parameters); i++)
        if (parameters[i].key == key)
            return parameters[i].users;
    return 0;
}

static void check_parameters_fit(loader *self, const fault_draft *draft)
{
    for (size_t i = 0; i < RPC_COUNT(parameters); i++) {
        const tree_entry *entry = draft->given.of[parameters[i].key];
        if (entry && !(draft->actions & parameters[i].users))
            load_refuse(self, entry->key, "`%s` is not for the fault %s; it is for: %s",
                        key_name(parameters[i].key), draft_action(draft, draft->actions),
                        names_join(self->heap, load_action_names(self, parameters[i].users), ", "));
    }
    for (size_t i = 0; i < RPC_COUNT(parameters); i++) {
        const char *user = draft_action(draft, parameters[i].users);
        if (user && parameters[i].required && !draft->given.of[parameters[i].key])
            load_refuse(self, draft->given.at, "`%s` needs `%s`", user,
                        key_name(parameters[i].key));
    }
}

/* Clients compare the whole name, so one without its package would match no retry rule. */
static const char *load_class_name(loader *self, const tree_entry *entry)
{
    const char *name = load_text(self, entry);
    bool valid = strchr(name, '.') != NULL;
    bool in_word = false;
    for (const char *next = name; *next; next++) {
        unsigned char letter = (unsigned char)*next;
        bool starts_word = isalpha(letter) || letter == '_' || letter == '$';
        valid = valid && (starts_word || (in_word && (isdigit(letter) || letter == '.')));
        in_word = letter != '.';
    }
    if (!valid || !in_word)
        load_refuse(
            self, entry->value,
            "`%.200s` is not a Java class name with its package, such as java.io.IOException",
            name);
    return name;
}

static void load_parameters(loader *self, const fault_draft *draft)
{
    fault *loaded = draft->fault;
    const tree_entry *const *of = draft->given.of;
    check_parameters_fit(self, draft);
    loaded->for_ns = of[KEY_FOR] ? load_time_ns(self, of[KEY_FOR]) : RPC_NEVER;
    loaded->optional = of[KEY_OPTIONAL] && load_bool(self, of[KEY_OPTIONAL]);
    loaded->oneway = of[KEY_ONEWAY] && load_bool(self, of[KEY_ONEWAY]);
    if (of[KEY_BY])
        loaded->by_ns = parse_time_ns(self, of[KEY_BY]->value, load_text(self, of[KEY_BY]),
                                      !(draft->actions & (ACTION(DELAY) | ACTION(DELAY_REPLY))));
    if (of[KEY_FACTOR])
        loaded->factor_ppm = load_factor_ppm(self, of[KEY_FACTOR]);
    if (of[KEY_RATE])
        loaded->rate_ppm = load_rate_ppm(self, of[KEY_RATE]);
    if (of[KEY_BANDWIDTH])
        loaded->bytes_per_s = load_bytes_per_s(self, of[KEY_BANDWIDTH]);
    if (of[KEY_EXCEPTION])
        loaded->exception = load_class_name(self, of[KEY_EXCEPTION]);
    if (draft->actions & ACTION(CONFIGURE))
        load_fault_edit(self, draft);
}

static rpc_stage load_stage(loader *self, const fault_draft *draft)
{
    const char *on_request = draft_action(draft, ACTIONS_ON_REQUEST);
    const char *on_reply = draft_action(draft, ACTIONS_ON_REPLY);
    if (on_request && on_reply)
        load_refuse(self, draft->given.of[KEY_DO]->value,
                    "`%s` acts at stage received and `%s` at committed; make them two faults",
                    on_request, on_reply);
    rpc_stage implied = on_reply ? RPC_STAGE_COMMITTED : RPC_STAGE_RECEIVED;
    const tree_entry *entry = draft->when.of[KEY_STAGE];
    if (!entry)
        return implied;
    rpc_stage stage = (rpc_stage)load_choice(self, entry, "stage", NAME_LIST(stage_names));
    if (stage != implied && (on_request || on_reply))
        load_refuse(self, entry->value, "`%s` acts only at stage %s",
                    on_reply ? on_reply : on_request, stage_names[implied]);
    return stage;
}

static void load_trigger(loader *self, fault_draft *draft)
{
    fault *loaded = draft->fault;
    const tree_entry *at = draft->given.of[KEY_AT];
    const tree_entry *when = draft->given.of[KEY_WHEN];
    if (!at && !when && !self->faults_may_be_now)
        load_refuse(self, draft->given.at, "a fault needs `at` or `when`");
    loaded->has_at = at != NULL;
    if (at)
        loaded->at_ns = load_time_ns(self, at);
    if (when && when->value->kind == TREE_NULL)
        load_refuse(self, when->key, "`when` has no value; for every call, write `when: {}`");
    if (when)
        draft->when = fields_read(self, when->value, SHAPE_WHEN);
    loaded->on_calls = when || draft->actions & ACTIONS_ON_CALL;
    fields_exclude(self, &draft->when, KEY_NTH, KEY_FIRST);
    fields_exclude(self, &draft->when, KEY_NTH, KEY_NEXT);
    fields_exclude(self, &draft->when, KEY_FIRST, KEY_NEXT);
    if (draft->when.of[KEY_NEXT])
        loaded->next = (uint64_t)load_count(self, draft->when.of[KEY_NEXT], 1, INT64_MAX);
    if (draft->when.of[KEY_NTH])
        loaded->nth = (uint64_t)load_count(self, draft->when.of[KEY_NTH], 1, INT64_MAX);
    if (draft->when.of[KEY_FIRST])
        loaded->first = (uint64_t)load_count(self, draft->when.of[KEY_FIRST], 1, INT64_MAX);
    loaded->stage = load_stage(self, draft);
}

static const char *load_name(loader *self, const tree_entry *entry, rpc_map *taken)
{
    const char *name = load_text(self, entry);
    if (!name[strspn(name, "0123456789")])
        load_refuse(self, entry->value, "a fault's name cannot be a number, which is a position");
    if (names_claim(self->heap, taken, name, name))
        load_refuse(self, entry->value, "two faults are named `%.80s`", name);
    return name;
}

/* "crash nn1", "failover+drop-reply nn", "partition nn1/rest", or "delay" for every link. */
static const char *describe(loader *self, const fault *loaded)
{
    name_list actions = {0};
    for (size_t i = 0; i < loaded->action_count; i++)
        names_add(self->heap, &actions, fault_kind_name(loaded->actions[i]));
    const char *does = names_join(self->heap, actions, "+");
    const fault_targets *sides = loaded->between;
    if (fault_is_on_network(loaded->actions[0]) && !(sides[0].rest && sides[1].rest))
        return rpc_format(self->heap, "%s %s/%s", does, sides[0].text, sides[1].text);
    if (fault_is_on_network(loaded->actions[0]) || loaded->actions[0] == FAULT_HEAL)
        return does;
    return rpc_format(self->heap, "%s %s", does, loaded->node.text);
}

/* Runs after the written names are taken, so that those never change. */
static void generate_names(loader *self, fault *faults, size_t count, rpc_map *taken)
{
    rpc_map repeats = {0};
    for (size_t i = 0; i < count; i++) {
        if (faults[i].name)
            continue;
        const char *plain = describe(self, &faults[i]);
        size_t *uses = (size_t *)names_owner(self->heap, &repeats, plain);
        if (!uses) {
            uses = RPC_NEW(self->heap, size_t);
            names_claim(self->heap, &repeats, plain, uses);
        }
        do
            faults[i].name =
                ++*uses == 1 ? plain : rpc_format(self->heap, "%s (%zu)", plain, *uses);
        while (names_claim(self->heap, taken, faults[i].name, plain));
    }
}

static void check_heal(loader *self, const fault_draft *draft)
{
    const tree_entry *const *of = draft->given.of;
    if (draft->actions != ACTION(HEAL))
        load_refuse(self, of[KEY_DO]->value, "`heal` stands alone; make it a fault of its own");
    const tree_entry *limit = of[KEY_NODE] ? of[KEY_NODE] : of[KEY_WHEN];
    if (limit)
        load_refuse(self, limit->key,
                    "`heal` acts on the whole cluster at a time, and takes no `%s`",
                    limit->key->text);
}

/* Appends it to `faults`. */
static void load_fault(loader *self, const tree *map, rpc_buffer *faults, name_list actions,
                       rpc_map *taken)
{
    fault *loaded = &(fault){0};
    fault_draft draft = {.fault = loaded, .given = fields_read(self, map, SHAPE_FAULT)};
    if (draft.given.of[KEY_NAME])
        loaded->name = load_name(self, draft.given.of[KEY_NAME], taken);
    load_actions(self, &draft, actions);
    load_trigger(self, &draft);
    load_parameters(self, &draft);
    if (draft.actions & ACTION(HEAL))
        check_heal(self, &draft);
    else
        load_fault_targets(self, &draft);
    if (draft.given.of[KEY_ROLLING])
        load_rolling(self, &draft, faults, taken);
    else
        rpc_buffer_append(faults, self->heap, loaded, sizeof *loaded);
    if (faults->size / sizeof *loaded > MOST_FAULTS)
        load_refuse(self, map, "a scenario has at most %d faults, counting each batch",
                    MOST_FAULTS);
}

void load_faults(loader *self, const tree_entry *entry)
{
    rpc_buffer loaded = {0};
    name_list every_action = load_action_names(self, ~0U);
    rpc_map taken = {0};
    for (size_t i = 0; i < load_item_count(entry); i++)
        load_fault(self, load_item(entry, i).value, &loaded, every_action, &taken);
    fault *faults = (void *)loaded.bytes;
    size_t count = loaded.size / sizeof *faults;
    generate_names(self, faults, count, &taken);
    self->loaded->faults = faults;
    self->loaded->fault_count = count;
}

const fault *load_lone_fault(loader *self, const tree *map)
{
    rpc_buffer one = {0};
    rpc_map taken = {0};
    self->faults_may_be_now = true;
    load_fault(self, map, &one, load_action_names(self, ~0U), &taken);
    fault *loaded = (void *)one.bytes;
    generate_names(self, loaded, 1, &taken);
    return loaded;
}
