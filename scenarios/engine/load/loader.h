/* What the parts of the scenario loader share. All their memory is on the caller's heap, so the
 * first refusal simply jumps back to scenario_load, and no function here returns an error. */
#ifndef SCENARIOS_ENGINE_LOAD_LOADER_H
#define SCENARIOS_ENGINE_LOAD_LOADER_H

#include <setjmp.h>

#include "scenarios/engine/load/names.h"
#include "scenarios/engine/load/tree.h"
#include "scenarios/engine/scenario.h"

/* Loads one scenario: the base, or one variant. */
struct loader {
    rpc_heap *heap;
    const node_catalog *catalog;
    rpc_problem *problem;
    jmp_buf *refused;
    const char *variant; /* NULL for the base */
    bool is_for_serving;
    bool faults_may_be_now;

    scenario *loaded;
    rpc_buffer servers;      /* pointers to the groups that serve a protocol */
    rpc_map watched_servers; /* of `when` without `node`, by the methods that it names */
    rpc_buffer helpers;      /* pointers to the groups that have an owner */
    rpc_map ignored_index;   /* of unmodelled Hadoop keys */
    name_list ignored_lines;
    uint64_t caller_count;
    rpc_map addresses; /* those that nodes have been given */
};

#define NO_BREAK_SPACE "\xc2\xa0"
#define LOAD_ARRAY(self, type, count) ((type *)rpc_alloc((self)->heap, (count) * sizeof(type)))

/* loader.c: refusals, and values that are not numbers. */

_Noreturn void load_refuse_at(loader *self, tree_place place, const char *format, ...)
    RPC_PRINTF(3, 4);
#define load_refuse(self, at, ...) load_refuse_at(self, (at)->place, __VA_ARGS__)
/* "unknown WHAT `NAME`", with advice from `valid`. */
_Noreturn void load_refuse_name(loader *self, const tree *at, const char *what, const char *name,
                                name_list valid);
/* The index of `name` in `valid`. */
size_t load_choose(loader *self, const tree *at, const char *what, const char *name,
                   name_list valid);
const char *load_place(loader *self, const tree *at);

bool load_spells_null(const char *text);
const char *load_skip_spaces(const char *text);
/* A copy of the first `length` bytes, without spaces at either end. */
char *load_trim(loader *self, const char *text, size_t length);

/* A path that a scenario gives, which counts from the scenario's folder unless it is absolute. */
const char *load_beside(loader *self, const char *scenario_path, const char *path);
/* Stops just past `most_bytes`. A failure is refused at `place`. */
rpc_bytes load_read_file(loader *self, tree_place place, const char *path, size_t most_bytes);

/* Refuses anything but a map or an empty value. */
const tree *load_map(loader *self, const tree *value, const char *what);
/* The value as written; never empty. */
const char *load_exact_text(loader *self, const tree_entry *entry);
/* The value trimmed; one line, and never empty. */
const char *load_text(loader *self, const tree_entry *entry);
size_t load_choice(loader *self, const tree_entry *entry, const char *what, name_list valid);
bool load_bool(loader *self, const tree_entry *entry);

/* Wherever a list is taken, one value stands for a list of one. `entry` may be NULL. */
size_t load_item_count(const tree_entry *entry);
/* The same, but refuses an empty list. */
size_t load_some_items(loader *self, const tree_entry *entry);
/* The item, under its list's key. */
tree_entry load_item(const tree_entry *entry, size_t index);

/* quantity.c: numbers and their units, in integers. `text` is all or part of the value `at`. */

int64_t parse_time_ns(loader *self, const tree *at, const char *text, bool may_be_negative);
/* In seconds, as parse_time_ns reads them: "12s", "0.25s". The time is not negative. */
const char *format_time(loader *self, int64_t time_ns);
int64_t parse_count(loader *self, const tree *at, const char *text);
/* "99.9" is 999000. */
int64_t parse_percentile_ppm(loader *self, const tree *at, const char *text);
double parse_number(loader *self, const tree *at, const char *text);
int64_t load_time_ns(loader *self, const tree_entry *entry);
int64_t load_positive_time_ns(loader *self, const tree_entry *entry);
int64_t load_count(loader *self, const tree_entry *entry, int64_t least, int64_t most);
int64_t load_rate_ppm(loader *self, const tree_entry *entry);
/* For a rate such as 200/s that `sharers` make together, the mean time between the turns of one. */
int64_t load_mean_gap_ns(loader *self, const tree_entry *entry, uint32_t sharers);
int64_t load_factor_ppm(loader *self, const tree_entry *entry);
int64_t load_size_bytes(loader *self, const tree_entry *entry);
int64_t load_bytes_per_s(loader *self, const tree_entry *entry);

/* The sections, each in the file of its name. `entry` is NULL where a section may be absent. */

const conf *load_settings(loader *self, const tree_entry *entry, const conf *base);
name_list modelled_keys(loader *self);
void load_groups(loader *self, const tree_entry *entry);
/* NULL if the role has none. One that is missing is refused at `group`. */
const param_value *load_params(loader *self, const tree_entry *entry, const tree *group,
                               const node_role *role);
void load_service_times(loader *self, const tree_entry *entry, node_group *group);
void load_workload(loader *self, const tree_entry *entry, node_group *group);
const workload_op *choose_op(loader *self, const tree *at, const char *name);
/* An absolute path in HDFS, or NULL without an entry. */
const char *load_path(loader *self, const tree_entry *entry);
void load_addresses(loader *self, const tree_entry *entry, node_group *group);
void load_ports(loader *self, const tree_entry *entry, node_group *group);
void load_check_ports(loader *self);
/* `groups` is the value of `nodes`. */
void load_data(loader *self, const tree_entry *entry, const tree *groups);
void load_files(loader *self, const tree_entry *entry, const char *scenario_path);
const cluster_user *load_users(loader *self, const tree_entry *entry, size_t *count);
void load_faults(loader *self, const tree_entry *entry);
/* One fault for a cluster that is running, where `at` may be left out to mean now. */
const fault *load_lone_fault(loader *self, const tree *map);
/* Fills the loader's indexes from a layout that is complete. Returns a group whose name is taken.
 */
const node_group *load_index_groups(loader *self);
void load_expectations(loader *self, const tree_entry *entry);

/* overrides.c */

/* Returns `root` with the change made. The key is a path or a Hadoop key. */
const tree *override_apply(loader *self, const tree *root, tree_entry entry);
/* Reads KEY=VALUE. */
tree_entry override_parse(loader *self, const char *option, const char *argument);
#define OPTION_SET "--set"
#define OPTION_VARY "--vary"

#endif
