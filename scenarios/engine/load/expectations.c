/* `expect`: METRIC OP VALUE, or {sql, is}. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "nodes/client/audit/commands.h"
#include "nodes/hadoop.h"
#include "nodes/invariant.h"
#include "reports/store.h"
#include "scenarios/engine/load/keys.h"
#include "scenarios/engine/load/lookup.h"

#define OPERATOR_LETTERS "=!<>"

static const char *const operators[] = {
    [COMPARE_EQUAL] = "==",   [COMPARE_NOT_EQUAL] = "!=", [COMPARE_LESS] = "<",
    [COMPARE_AT_MOST] = "<=", [COMPARE_GREATER] = ">",    [COMPARE_AT_LEAST] = ">=",
};

/* In the order of metric_kind. */
static const char *const op_measures[] = {"count", "ok", "failed", "pending", "retries", "max"};
static const char *const worker_measures[] = {"live", "stale", "dead", "false_deaths"};

typedef enum family {
    FAMILY_OPS,
    FAMILY_FAILOVERS,
    FAMILY_WORKERS,
    FAMILY_READS,
    FAMILY_MARKS,
    FAMILY_VIOLATIONS,
    FAMILY_SAFE_MODE,
} family;

static const char *const families[] = {"ops",   "failovers",  "workers", "reads",
                                       "marks", "violations", "safemode"};

/* A metric's name, taken word by word. */
typedef struct metric_reader {
    loader *loader;
    const tree *at;
    const char *whole;
    char *rest;
    expectation *loaded;
} metric_reader;

static const char *take_rest(metric_reader *self, name_list valid)
{
    if (!self->rest || !*self->rest)
        load_refuse(self->loader, self->at, "the metric `%s` needs another word; %s", self->whole,
                    names_advice(self->loader->heap, valid, ""));
    return self->rest;
}

static size_t choose_rest(metric_reader *self, const char *what, name_list valid)
{
    return load_choose(self->loader, self->at, what, take_rest(self, valid), valid);
}

static void choose_group(metric_reader *self, const char *name, unsigned trait, const char *kind)
{
    bool is_outside = strcasecmp(name, outside_group.name) == 0;
    const node_group *group = is_outside ? &outside_group : find_group(self->loader, name);
    if (!group || !(group->role->traits & trait))
        load_refuse(self->loader, self->at, "`%.80s` is not a group of %s; %s", name, kind,
                    names_advice(self->loader->heap, group_names(self->loader, trait), name));
    self->loaded->group = group;
}

static bool is_percentile(const char *text)
{
    return tolower((unsigned char)text[0]) == 'p' && isdigit((unsigned char)text[1]);
}

/* An audit log's ops are not all ones that a workload can name. NULL if `path` starts with none. */
static const char *logged_op_at(const loader *load, const char *path)
{
    size_t length = strcspn(path, ".");
    for (const audit_command *each = audit_commands; load->loaded->has_audit_log && each->logged_as;
         each++)
        if (strncasecmp(each->op.name, path, length) == 0 && !each->op.name[length])
            return each->op.name;
    return NULL;
}

static void read_ops(metric_reader *self)
{
    loader *load = self->loader;
    name_list advised = {0};
    for (size_t i = 0; i < RPC_COUNT(op_measures); i++)
        names_add(load->heap, &advised, op_measures[i]);
    names_add(load->heap, &advised, "p50");
    names_add(load->heap, &advised, "p99");

    const char *next = take_rest(self, advised);
    bool names_op = strchr(next, '.') && !is_percentile(next);
    for (const workload_op *const *op = load->catalog->ops; *op; op++)
        names_op = names_op || strcasecmp((*op)->name, next) == 0;
    const char *logged = names_op ? logged_op_at(load, next) : NULL;
    if (names_op) {
        const char *name = strsep(&self->rest, ".");
        self->loaded->subject = logged ? logged : choose_op(load, self->at, name)->name;
    }

    const char *measure = take_rest(self, advised);
    if (is_percentile(measure)) {
        self->loaded->metric = METRIC_OPS_LATENCY;
        self->loaded->rank_ppm = parse_percentile_ppm(load, self->at, measure + 1);
        return;
    }
    self->loaded->metric = METRIC_OPS_COUNT + (metric_kind)choose_rest(self, "metric", advised);
    if (self->loaded->metric == METRIC_OPS_LATENCY)
        self->loaded->rank_ppm = RPC_PPM;
}

static void read_mark(metric_reader *self)
{
    name_list marks = {self->loader->catalog->marks, 0};
    while (marks.names[marks.count])
        marks.count++;
    self->loaded->metric = METRIC_MARK;
    self->loaded->subject = marks.names[choose_rest(self, "mark", marks)];
}

static void read_invariant(metric_reader *self)
{
    name_list names = {0};
    for (const node_invariant *const *each = self->loader->catalog->invariants; each && *each;
         each++)
        names_add(self->loader->heap, &names, (*each)->name);
    if (!names.names)
        load_refuse(self->loader, self->at, "this program has no invariants");
    size_t chosen = choose_rest(self, "invariant", names);
    self->loaded->metric = METRIC_VIOLATIONS;
    self->loaded->subject = names.names[chosen];
}

/* A stay ends when the NameNode leaves or goes down, or when the run does. */
static void read_safe_mode(metric_reader *self)
{
    static const char *const measures[] = {"max"};
    choose_rest(self, "metric", NAME_LIST(measures));
    self->loaded->metric = METRIC_SQL_TIME;
    self->loaded->subject =
        rpc_format(self->loader->heap,
                   "SELECT coalesce(max((SELECT min(at_us) FROM (SELECT %" PRId64 " AS at_us"
                   " UNION ALL SELECT at_us FROM events WHERE kind = '" MARK_SAFE_MODE_LEFT "'"
                   " AND node = entry.node AND at_us >= entry.at_us"
                   " UNION ALL SELECT at_us FROM transitions WHERE state = 'down'"
                   " AND node = entry.node AND at_us >= entry.at_us)) - at_us), 0)"
                   " FROM events AS entry WHERE kind = '" MARK_SAFE_MODE_ENTERED "'",
                   self->loader->loaded->duration_ns / RPC_US);
}

/* The first word, or the second after a group of clients. */
static family read_family(metric_reader *self)
{
    const char *word = strsep(&self->rest, ".");
    bool before_ops = self->rest && strncasecmp(self->rest, "ops.", strlen("ops.")) == 0;
    bool is_group = find_group(self->loader, word) != NULL;
    bool is_family = names_have(NAME_LIST(families), word) && !(is_group && before_ops);
    if (is_family || !(before_ops || is_group))
        return (family)load_choose(self->loader, self->at, "metric", word, NAME_LIST(families));
    if (!before_ops)
        load_refuse(self->loader, self->at,
                    "unknown metric `%.80s`; a group goes in GROUP.ops.failed, failovers.GROUP or "
                    "workers.GROUP.live",
                    self->whole);
    choose_group(self, word, ROLE_CLIENT, "clients");
    strsep(&self->rest, ".");
    return FAMILY_OPS;
}

static const char *take_group_word(metric_reader *self, unsigned trait)
{
    if (!self->rest || !*self->rest)
        take_rest(self, group_names(self->loader, trait));
    return strsep(&self->rest, ".");
}

static void read_metric(metric_reader *self)
{
    static const char *const read_measures[] = {"stale"};
    switch (read_family(self)) {
    case FAMILY_OPS:
        read_ops(self);
        break;
    case FAMILY_FAILOVERS:
        self->loaded->metric = METRIC_FAILOVERS;
        choose_group(self, take_group_word(self, ROLE_MASTER), ROLE_MASTER, "masters");
        if (self->rest)
            load_refuse(self->loader, self->at,
                        "unknown metric `%.80s`; did you mean `failovers.%s`?", self->whole,
                        self->loaded->group->name);
        break;
    case FAMILY_WORKERS:
        choose_group(self, take_group_word(self, ROLE_WORKER), ROLE_WORKER, "workers");
        self->loaded->metric = METRIC_WORKERS_LIVE +
                               (metric_kind)choose_rest(self, "metric", NAME_LIST(worker_measures));
        break;
    case FAMILY_READS:
        self->loaded->metric = METRIC_STALE_READS;
        choose_rest(self, "metric", NAME_LIST(read_measures));
        break;
    case FAMILY_MARKS:
        read_mark(self);
        break;
    case FAMILY_VIOLATIONS:
        read_invariant(self);
        break;
    case FAMILY_SAFE_MODE:
        read_safe_mode(self);
        break;
    }
}

/* Each run of spaces or line ends becomes one space, and none is left at either end. */
static char *single_spaced(loader *self, const char *text)
{
    char *spaced = rpc_alloc(self->heap, strlen(text) + 1);
    char *end = spaced;
    for (const char *next = load_skip_spaces(text); *next;) {
        *end++ = *next++;
        const char *after = load_skip_spaces(next);
        if (after != next && *after)
            *end++ = ' ';
        next = after;
    }
    return spaced;
}

/* Reads "OP VALUE" for the metric that is already loaded, and completes the text. */
static void load_comparison(loader *self, const tree *at, const char *measured, const char *text,
                            expectation *loaded)
{
    size_t length = strspn(text, OPERATOR_LETTERS);
    const char *value = load_skip_spaces(text + length);
    if (!length || !*value)
        load_refuse(self, at, "this needs an operator and a value, such as `== 0`");
    const char *sign = load_trim(self, text, length);
    if (!names_have(NAME_LIST(operators), sign))
        load_refuse(self, at, "unknown operator `%.8s`; use ==, !=, <, <=, > or >=", sign);
    loaded->comparison = (comparison)names_find(NAME_LIST(operators), sign);
    if (loaded->metric == METRIC_OPS_LATENCY || loaded->metric == METRIC_SQL_TIME)
        loaded->value = (double)parse_time_ns(self, at, value, false) / (double)RPC_US;
    else if (loaded->metric == METRIC_SQL)
        loaded->value = parse_number(self, at, value);
    else
        loaded->value = (double)parse_count(self, at, value);
    loaded->text = rpc_format(self->heap, "%s %s %s", measured, sign, value);
}

static void load_measured(loader *self, const tree_entry *entry, expectation *loaded)
{
    const char *text = single_spaced(self, load_exact_text(self, entry));
    size_t length = strcspn(text, OPERATOR_LETTERS);
    if (!length || !text[length])
        load_refuse(self, entry->value,
                    "an expectation is a metric, one of ==, !=, <, <=, > and >=, and a value, such "
                    "as `ops.failed == 0`");
    const char *metric = load_trim(self, text, length);
    metric_reader reader = {self, entry->value, metric, rpc_copy_text(self->heap, metric), loaded};
    read_metric(&reader);
    load_comparison(self, entry->value, metric, text + length, loaded);
}

static void load_query(loader *self, const tree *map, expectation *loaded)
{
    if (map->count && strchr(map->entries[0].key->text, '.'))
        load_refuse(self, map, "write an expectation without a colon, as in `ops.failed == 0`");
    fields given = fields_read(self, map, SHAPE_QUERY);
    const tree_entry *sql = fields_need(self, &given, KEY_SQL);
    const tree_entry *is = fields_need(self, &given, KEY_IS);
    loaded->metric = METRIC_SQL;
    loaded->subject = load_exact_text(self, sql);
    rpc_problem problem;
    if (!store_validate_query(loaded->subject, &problem))
        load_refuse(self, sql->value, "%s", problem.text);
    load_comparison(self, is->value, single_spaced(self, loaded->subject), load_text(self, is),
                    loaded);
    if (given.of[KEY_NAME])
        loaded->text = load_text(self, given.of[KEY_NAME]);
}

void load_expectations(loader *self, const tree_entry *entry)
{
    size_t count = load_item_count(entry);
    expectation *expectations = LOAD_ARRAY(self, expectation, count);
    for (size_t i = 0; i < count; i++) {
        tree_entry item = load_item(entry, i);
        expectations[i].place = load_place(self, item.value);
        if (item.value->kind == TREE_MAP)
            load_query(self, item.value, &expectations[i]);
        else
            load_measured(self, &item, &expectations[i]);
    }
    self->loaded->expectations = expectations;
    self->loaded->expectation_count = count;
}
