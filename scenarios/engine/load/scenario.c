/* Reads a scenario file, and loads the base and then each variant from its own changed tree. */
#include <limits.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "scenarios/engine/load/keys.h"

enum {
    MOST_VARIANTS = 100,
    MOST_CHANGES = 1000, /* in one variant */
};

/* What the base and its variants are made from. */
typedef struct origin {
    const loader *blank;
    const tree *root;
    const char *path;
    const tree_entry *overrides;
    size_t override_count;
} origin;

static const char *file_stem(loader *self, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *file = slash ? slash + 1 : path;
    const char *dot = strrchr(file, '.');
    const char *stem = load_trim(self, file, dot ? (size_t)(dot - file) : strlen(file));
    return *stem ? stem : "scenario";
}

static void load_network(loader *self, const tree_entry *entry)
{
    fields given = entry ? fields_read(self, entry->value, SHAPE_NETWORK) : (fields){0};
    const tree_entry *latency = given.of[KEY_LATENCY];
    const tree_entry *jitter = given.of[KEY_JITTER];
    self->loaded->latency_ns = latency ? load_time_ns(self, latency) : -1;
    self->loaded->jitter_ns = jitter ? load_time_ns(self, jitter) : -1;
}

static void keep_written_settings(loader *self, const tree_entry *entry)
{
    size_t count = entry ? entry->value->count : 0;
    written_setting *settings = LOAD_ARRAY(self, written_setting, count);
    self->loaded->settings = settings;
    name_list modelled = count ? modelled_keys(self) : (name_list){0};
    for (const tree_entry *each = count ? entry->value->entries : NULL; count--; each++) {
        size_t known = names_find(modelled, each->key->text);
        if (each->value->kind == TREE_TEXT)
            settings[self->loaded->setting_count++] =
                (written_setting){known < modelled.count ? modelled.names[known] : each->key->text,
                                  each->value->text};
    }
}

/* The name comes first, and the variants are left out. */
static const char *write_resolved(loader *self, const tree *root)
{
    tree_entry *entries = LOAD_ARRAY(self, tree_entry, root->count + 1);
    tree resolved = {.kind = TREE_MAP, .place = root->place, .entries = entries};
    entries[resolved.count++] = (tree_entry){tree_text(self, key_name(KEY_NAME), root->place),
                                             tree_text(self, self->loaded->name, root->place)};
    for (size_t i = 0; i < root->count; i++) {
        const char *key = root->entries[i].key->text;
        if (strcasecmp(key, key_name(KEY_NAME)) != 0 &&
            strcasecmp(key, key_name(KEY_VARIANTS)) != 0)
            entries[resolved.count++] = root->entries[i];
    }
    return tree_write(self, &resolved);
}

static const char *from_root(loader *self, const char *path)
{
    char folder[PATH_MAX];
    return *path != '/' && getcwd(folder, sizeof folder)
               ? rpc_format(self->heap, "%s/%s", folder, path)
               : path;
}

static scenario *load_one(loader *self, const tree *root, const char *path)
{
    scenario *loaded = self->loaded = RPC_NEW(self->heap, scenario);
    loaded->catalog = loaded->layout.catalog = self->catalog;
    loaded->path = rpc_copy_text(self->heap, path);
    loaded->full_path = from_root(self, loaded->path);
    loaded->written = root = load_site(self, root, path);
    loaded->variant = self->variant;
    fields given = fields_read(self, root, SHAPE_SCENARIO);
    loaded->name = given.of[KEY_NAME] ? load_text(self, given.of[KEY_NAME]) : file_stem(self, path);
    if (self->variant)
        loaded->name = rpc_format(self->heap, "%s/%s", loaded->name, self->variant);
    loaded->seed =
        given.of[KEY_SEED] ? (uint64_t)load_count(self, given.of[KEY_SEED], 0, INT64_MAX) : 1;
    loaded->duration_ns =
        self->is_for_serving && !given.of[KEY_DURATION]
            ? RPC_NEVER
            : load_positive_time_ns(self, fields_need(self, &given, KEY_DURATION));
    load_network(self, given.of[KEY_NETWORK]);
    loaded->layout.conf = load_settings(self, given.of[KEY_CONF], conf_create(self->heap, NULL));
    load_groups(self, fields_need(self, &given, KEY_NODES));
    load_check_ports(self);
    self->loaded->layout.users =
        load_users(self, given.of[KEY_USERS], &self->loaded->layout.user_count);
    load_data(self, given.of[KEY_DATA], given.of[KEY_NODES]->value);
    load_files(self, given.of[KEY_FILES], path);
    keep_written_settings(self, given.of[KEY_CONF]);
    root = load_chaos(self, load_admit_audit_logs(self, root), &given);
    load_faults(self, tree_find(root, key_name(KEY_FAULTS)));
    load_expectations(self, given.of[KEY_EXPECT]);
    loaded->ignored_keys = self->ignored_lines.names;
    loaded->ignored_key_count = self->ignored_lines.count;
    loaded->resolved = write_resolved(self, load_without_secrets(self, root));
    return loaded;
}

static const tree *apply_overrides(loader *self, const origin *from, const tree *root)
{
    for (size_t i = 0; i < from->override_count; i++)
        root = override_apply(self, root, from->overrides[i]);
    return root;
}

static const tree *apply_variant(loader *self, const tree *root, const tree *variant)
{
    fields given = fields_read(self, variant, SHAPE_VARIANT);
    if (given.of[KEY_EXPECT])
        root = tree_put(self, root, *given.of[KEY_EXPECT]);
    if (!given.of[KEY_SET])
        return root;
    const tree *changes = load_map(self, given.of[KEY_SET]->value, "`set`");
    if (changes->count > MOST_CHANGES)
        load_refuse(self, changes, "a variant sets at most %d keys", MOST_CHANGES);
    for (size_t i = 0; i < changes->count; i++) {
        const tree *key = changes->entries[i].key;
        const char *section = load_trim(self, key->text, strcspn(key->text, "."));
        if (strcasecmp(section, key_name(KEY_VARIANTS)) == 0)
            load_refuse(self, key, "a variant cannot set `variants`");
        root = override_apply(self, root, changes->entries[i]);
    }
    return root;
}

static scenario *load_variant(const origin *from, const tree_entry *entry)
{
    loader self = *from->blank;
    tree_entry name = {tree_text(&self, "a variant's name", entry->key->place), entry->key};
    self.variant = load_text(&self, &name);
    const tree *root = apply_variant(&self, from->root, entry->value);
    return load_one(&self, apply_overrides(&self, from, root), from->path);
}

static const char served_nodes[] = "nodes:\n"
                                   "  nn: {role: namenode, count: 2}\n"
                                   "  dn: {role: datanode, count: 3}\n"
                                   "  rm: {role: resourcemanager, count: 2}\n"
                                   "  nm: {role: nodemanager, count: 3}\n";

static origin read_origin(loader *blank, const scenario_source *source)
{
    tree_place start = {rpc_copy_text(blank->heap, source->path), 1, 1};
    rpc_bytes yaml = source->text ? (rpc_bytes){(const uint8_t *)source->text, strlen(source->text)}
                                  : load_read_file(blank, (tree_place){.origin = source->path},
                                                   source->path, TREE_MAX_BYTES);
    const tree *root = load_map(blank, tree_read(blank, start, yaml), "a scenario");
    if (root->kind == TREE_NULL)
        load_refuse_at(blank, start, "the file is empty; a scenario needs `duration` and `nodes`");
    if (source->is_for_serving && !tree_find(root, key_name(KEY_NODES)))
        root = tree_put(blank, root, tree_read_text(blank, start, served_nodes)->entries[0]);
    tree_entry *overrides = LOAD_ARRAY(blank, tree_entry, source->override_count);
    size_t set_count = source->override_count - source->varied_count;
    for (size_t i = 0; i < source->override_count; i++)
        overrides[i] =
            override_parse(blank, i < set_count ? OPTION_SET : OPTION_VARY, source->overrides[i]);
    return (origin){blank, root, source->path, overrides, source->override_count};
}

static scenario *load_all(loader *blank, const scenario_source *source)
{
    origin from = read_origin(blank, source);
    loader self = *blank;
    const tree *root = apply_overrides(&self, &from, from.root);
    scenario *base = load_one(&self, root, from.path);

    const tree_entry *entry = tree_find(root, key_name(KEY_VARIANTS));
    if (!entry)
        return base;
    const tree *variants = load_map(&self, entry->value, "`variants`");
    if (variants->count > MOST_VARIANTS)
        load_refuse(&self, variants->entries[MOST_VARIANTS].key,
                    "a scenario has at most %d variants", MOST_VARIANTS);
    scenario *last = base;
    for (size_t i = 0; i < variants->count; i++) {
        last->next_variant = load_variant(&from, &variants->entries[i]);
        last = last->next_variant;
    }
    return base;
}

scenario *scenario_load(const scenario_source *source, rpc_heap *heap, rpc_problem *problem)
{
    jmp_buf refused;
    if (setjmp(refused))
        return NULL;
    loader blank = {.heap = heap,
                    .catalog = source->catalog,
                    .problem = problem,
                    .refused = &refused,
                    .is_for_serving = source->is_for_serving};
    return load_all(&blank, source);
}

scenario *scenario_reseed(const scenario *plan, uint64_t seed, rpc_heap *heap, rpc_problem *problem)
{
    jmp_buf refused;
    if (setjmp(refused))
        return NULL;
    loader self = {.heap = heap,
                   .catalog = plan->catalog,
                   .problem = problem,
                   .refused = &refused,
                   .variant = plan->variant};
    tree_entry change =
        override_parse(&self, OPTION_SET, rpc_format(heap, "seed=%llu", (unsigned long long)seed));
    scenario *reseeded = load_one(&self, override_apply(&self, plan->written, change), plan->path);
    /* The site files that this came from are not read again. */
    reseeded->why_not_over_tcp = plan->why_not_over_tcp;
    return reseeded;
}

bool scenario_read_time(const char *option, const char *text, int64_t *time_ns, rpc_heap *heap,
                        rpc_problem *problem)
{
    jmp_buf refused;
    if (setjmp(refused))
        return false;
    loader self = {.heap = heap, .problem = problem, .refused = &refused};
    tree_place place = {.origin = option};
    *time_ns = load_time_ns(
        &self, &(tree_entry){tree_text(&self, option, place), tree_text(&self, text, place)});
    return true;
}

/* A loader for additions to a copy of `plan`. */
static loader resume(const scenario *plan, const node_catalog *catalog, rpc_heap *heap,
                     rpc_problem *problem, jmp_buf *refused)
{
    loader self = {.heap = heap,
                   .catalog = catalog,
                   .problem = problem,
                   .refused = refused,
                   .loaded = rpc_copy(heap, plan, sizeof *plan)};
    load_index_groups(&self);
    return self;
}

const fault *scenario_load_fault(const scenario *plan, const node_catalog *catalog,
                                 const char *text, rpc_heap *heap, rpc_problem *problem)
{
    jmp_buf refused;
    if (setjmp(refused))
        return NULL;
    loader self = resume(plan, catalog, heap, problem, &refused);
    /* On a command line the braces are easily left out. */
    bool is_bare = *load_skip_spaces(text) != '{' && !strchr(text, '\n');
    const tree *map = tree_read_text(&self, (tree_place){.origin = "fault"},
                                     is_bare ? rpc_format(heap, "{%s}", text) : text);
    return load_lone_fault(&self, map);
}

const expectation *scenario_load_expectation(const scenario *plan, const char *text, rpc_heap *heap,
                                             rpc_problem *problem)
{
    jmp_buf refused;
    if (setjmp(refused))
        return NULL;
    loader self = resume(plan, plan->catalog, heap, problem, &refused);
    tree_place place = {.origin = "expectation"};
    tree_entry entry = {tree_text(&self, key_name(KEY_EXPECT), place),
                        tree_read_text(&self, place, text)};
    load_expectations(&self, &entry);
    if (self.loaded->expectation_count != 1)
        load_refuse_at(&self, place, "give one, such as `ops.failed == 0`");
    return self.loaded->expectations;
}
