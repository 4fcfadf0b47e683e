/* A client group's `workload`. */
#include "scenarios/engine/load/keys.h"

enum {
    MOST_CALLERS = 1000000,
    MOST_ROUNDS = 1000000000,
    MOST_WEIGHT = 1000000000,
};

const workload_op *choose_op(loader *self, const tree *at, const char *name)
{
    name_list valid = {0};
    for (const workload_op *const *op = self->catalog->ops; *op; op++)
        names_add(self->heap, &valid, (*op)->name);
    size_t index = load_choose(self, at, "op", name, valid);
    rpc_free((void *)valid.names);
    return self->catalog->ops[index];
}

static const workload_op *load_op(loader *self, const tree_entry *entry)
{
    if (entry->value->kind == TREE_LIST)
        load_refuse(self, entry->value, "this takes one op; a sequence of ops goes in `steps`");
    const workload_op *op = choose_op(self, entry->value, load_text(self, entry));
    if (op->server && !layout_find_role(&self->loaded->layout, op->server))
        load_refuse(self, entry->value, "the op %s needs a group with the role %s", op->name,
                    op->server->name);
    return op;
}

/* The entry for `key`, which only an op with `trait` takes; or NULL. */
static const tree_entry *op_field(loader *self, const fields *given, const workload_op *op,
                                  key_id key, unsigned trait)
{
    if (!given->of[key] || op->traits & trait)
        return given->of[key];
    name_list takers = {0};
    for (const workload_op *const *other = self->catalog->ops; *other; other++)
        if ((*other)->traits & trait)
            names_add(self->heap, &takers, (*other)->name);
    load_refuse(self, given->of[key]->key, "`%s` is not for the op %s; it is for: %s",
                key_name(key), op->name, names_join(self->heap, takers, ", "));
}

const char *load_path(loader *self, const tree_entry *entry)
{
    if (!entry)
        return NULL;
    const char *path = load_exact_text(self, entry);
    if (*path != '/')
        load_refuse(self, entry->value, "`%.80s` is not an absolute path; start it with `/`", path);
    return path;
}

static void load_job(loader *self, const fields *given, workload_step *step)
{
    const tree_entry *count = op_field(self, given, step->op, KEY_CONTAINERS, OP_TAKES_JOB);
    const tree_entry *time = op_field(self, given, step->op, KEY_CONTAINER_TIME, OP_TAKES_JOB);
    if (!count && !time && !(step->op->traits & OP_AWAITS_JOB))
        return;
    step->containers = count ? (int32_t)load_count(self, count, 1, WORKLOAD_MOST_CONTAINERS)
                             : (step->op->traits & OP_TAKES_JOB) != 0;
    step->container_ns = time ? load_time_ns(self, time) : WORKLOAD_DEFAULT_CONTAINER_NS;
}

static workload_step load_step(loader *self, const fields *given)
{
    static const char *const actions[] = {
        [SAFE_MODE_GET] = "get", [SAFE_MODE_ENTER] = "enter", [SAFE_MODE_LEAVE] = "leave"};
    const workload_op *op = load_op(self, fields_need(self, given, KEY_OP));
    workload_step step = {.op = op};
    step.path = load_path(self, op_field(self, given, op, KEY_PATH, OP_TAKES_PATH | OP_TAKES_TO));
    step.to = load_path(self, op_field(self, given, op, KEY_TO, OP_TAKES_TO));
    if (op->traits & OP_TAKES_TO && !step.path != !step.to)
        load_refuse(self, given->at, "%s takes `path` and `to` together, or neither", op->name);
    const tree_entry *size = op_field(self, given, op, KEY_SIZE, OP_TAKES_SIZE);
    step.size_bytes = size ? (uint64_t)load_size_bytes(self, size) : WORKLOAD_DEFAULT_SIZE_BYTES;
    load_job(self, given, &step);
    const tree_entry *action = op_field(self, given, op, KEY_ACTION, OP_NEEDS_ACTION);
    if (action)
        step.action = (safe_mode_action)load_choice(self, action, "action", NAME_LIST(actions));
    else if (op->traits & OP_NEEDS_ACTION)
        load_refuse(self, given->at, "%s needs `action`: enter, leave or get", op->name);
    return step;
}

static workload_step load_listed_step(loader *self, tree_entry item, bool is_mixed)
{
    fields given = {.at = item.value, .shape = SHAPE_STEP, .of[KEY_OP] = &item};
    if (item.value->kind == TREE_MAP)
        given = fields_read(self, item.value, SHAPE_STEP);
    workload_step step = load_step(self, &given);
    const tree_entry *weight = given.of[KEY_WEIGHT];
    if (weight && !is_mixed)
        load_refuse(self, weight->key, "`weight` is for the ops of a `mix`");
    step.weight = weight ? load_count(self, weight, 0, MOST_WEIGHT) : is_mixed;
    return step;
}

/* A list of steps, or a map from op to weight. */
static void load_mix(loader *self, const tree_entry *mix, workload_line *line)
{
    bool is_map = mix->value->kind == TREE_MAP;
    line->step_count = is_map ? mix->value->count : load_item_count(mix);
    workload_step *steps = LOAD_ARRAY(self, workload_step, line->step_count);
    for (size_t i = 0; i < line->step_count; i++) {
        const tree_entry *pair = is_map ? &mix->value->entries[i] : NULL;
        steps[i] = load_listed_step(
            self, pair ? (tree_entry){mix->key, pair->key} : load_item(mix, i), true);
        if (pair)
            steps[i].weight =
                pair->value->kind == TREE_REMOVED ? 0 : load_count(self, pair, 0, MOST_WEIGHT);
        if (steps[i].op->traits & OP_NEEDS_JOB)
            load_refuse(self, mix->value, "%s follows a submission, so it cannot be in a `mix`",
                        steps[i].op->name);
        line->mix_weight += steps[i].weight;
    }
    if (!line->mix_weight)
        load_refuse(self, mix->value, "a `mix` needs an op whose weight is above 0");
    line->steps = steps;
}

static void load_steps(loader *self, const fields *given, workload_line *line)
{
    static const key_id of_a_step[] = {KEY_PATH,           KEY_TO,  KEY_ACTION, KEY_CONTAINERS,
                                       KEY_CONTAINER_TIME, KEY_SIZE};
    key_id list_key = given->of[KEY_MIX] ? KEY_MIX : KEY_STEPS;
    const tree_entry *listed = given->of[list_key];
    if (!listed && !given->of[KEY_OP])
        load_refuse(self, given->at,
                    "a workload line needs `op` or `steps`, or else `mix` or `audit_log`");
    fields_exclude(self, given, KEY_OP, list_key);
    fields_exclude(self, given, KEY_STEPS, KEY_MIX);
    for (size_t i = 0; listed && i < RPC_COUNT(of_a_step); i++)
        if (given->of[of_a_step[i]])
            load_refuse(self, given->of[of_a_step[i]]->key,
                        "with `%s`, `%s` goes in the step that it is for", key_name(list_key),
                        key_name(of_a_step[i]));
    if (list_key == KEY_MIX) {
        load_mix(self, listed, line);
        return;
    }
    line->step_count = listed ? load_some_items(self, listed) : 1;
    workload_step *steps = LOAD_ARRAY(self, workload_step, line->step_count);
    for (size_t i = 0; i < line->step_count; i++)
        steps[i] =
            listed ? load_listed_step(self, load_item(listed, i), false) : load_step(self, given);
    bool has_job = false;
    for (const workload_step *step = steps; step < steps + line->step_count; step++) {
        if (step->op->traits & OP_TAKES_JOB)
            has_job = step->containers > 0;
        else if (step->op->traits & OP_NEEDS_JOB && !has_job)
            load_refuse(self, given->at,
                        "%s must follow, in `steps`, a submission with `containers`",
                        step->op->name);
    }
    line->steps = steps;
}

static void load_pace(loader *self, const fields *given, uint32_t clients, workload_line *line)
{
    static const key_id not_with_at[] = {KEY_EVERY, KEY_THINK, KEY_RATE, KEY_FROM, KEY_UNTIL};
    for (size_t i = 0; i < RPC_COUNT(not_with_at); i++)
        fields_exclude(self, given, KEY_AT, not_with_at[i]);
    fields_exclude(self, given, KEY_EVERY, KEY_THINK);
    fields_exclude(self, given, KEY_EVERY, KEY_RATE);
    fields_exclude(self, given, KEY_THINK, KEY_RATE);
    if (given->of[KEY_AT]) {
        line->pace = PACE_ONCE;
        line->from_ns = load_time_ns(self, given->of[KEY_AT]);
    } else if (given->of[KEY_EVERY]) {
        line->pace = PACE_EVERY;
        line->interval_ns = load_positive_time_ns(self, given->of[KEY_EVERY]);
    } else if (given->of[KEY_THINK]) {
        line->pace = PACE_THINK;
        line->interval_ns = load_time_ns(self, given->of[KEY_THINK]);
    } else if (given->of[KEY_RATE]) {
        line->pace = PACE_POISSON;
        line->interval_ns = load_mean_gap_ns(self, given->of[KEY_RATE], clients);
    } else {
        load_refuse(self, given->at,
                    "a workload line needs one of `at`, `every` and `think`, or a `rate`");
    }
}

static void load_span(loader *self, const fields *given, workload_line *line)
{
    if (given->of[KEY_FROM])
        line->from_ns = load_time_ns(self, given->of[KEY_FROM]);
    line->until_ns = self->loaded->duration_ns;
    if (given->of[KEY_UNTIL]) {
        int64_t until_ns = load_time_ns(self, given->of[KEY_UNTIL]);
        if (until_ns <= line->from_ns)
            load_refuse(self, given->of[KEY_UNTIL]->value, "`until` must be later than `from`");
        line->until_ns = RPC_MIN(line->until_ns, until_ns);
    }
}

static void check_schedule(loader *self, const fields *given, const workload_line *line,
                           const node_group *group)
{
    bool is_poisson = line->pace == PACE_POISSON;
    if (line->pace != PACE_EVERY && !is_poisson)
        return;
    uint64_t schedules = (uint64_t)group->count * (is_poisson ? 1 : group->threads);
    const tree *every = given->of[is_poisson ? KEY_RATE : KEY_EVERY]->value;
    if (line->interval_ns < RPC_US)
        load_refuse(self, every,
                    is_poisson ? "`rate` is at most 1000000/s for each client"
                               : "`every` must be at least 1us");
    bool ends = line->from_ns < line->until_ns && line->until_ns != RPC_NEVER;
    if (ends &&
        (uint64_t)((line->until_ns - line->from_ns) / line->interval_ns) > MOST_ROUNDS / schedules)
        load_refuse(self, every, "a workload line schedules at most %d rounds over all its callers",
                    MOST_ROUNDS);
}

void load_workload(loader *self, const tree_entry *entry, node_group *group)
{
    group->workload_count = load_item_count(entry);
    workload_line *lines = LOAD_ARRAY(self, workload_line, group->workload_count);
    for (size_t i = 0; i < group->workload_count; i++) {
        const tree *written = load_item(entry, i).value;
        const tree_entry *log = tree_find(written, key_name(KEY_AUDIT_LOG));
        bool is_logged = log && log->value->kind != TREE_REMOVED;
        fields given = fields_read(self, written, is_logged ? SHAPE_LOGGED_LINE : SHAPE_LINE);
        if (is_logged) {
            load_span(self, &given, &lines[i]);
            load_audit_log(self, &given, group, &lines[i]);
            continue;
        }
        load_steps(self, &given, &lines[i]);
        load_pace(self, &given, group->count, &lines[i]);
        load_span(self, &given, &lines[i]);
        check_schedule(self, &given, &lines[i], group);
        lines[i].fresh = given.of[KEY_FRESH] && load_bool(self, given.of[KEY_FRESH]);
        self->caller_count += (uint64_t)group->count * group->threads;
        if (self->caller_count > MOST_CALLERS)
            load_refuse(self, given.at,
                        "a scenario has at most %d callers in all (count x threads x lines)",
                        MOST_CALLERS);
    }
    group->workload = lines;
}
