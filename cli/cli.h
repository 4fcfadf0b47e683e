/* The commands. Each returns the process's exit status, and `argv[0]` is its name. `catalog` is
 * the built-in one with the program's own additions, and outlives the command. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include <getopt.h>
#include <jansson.h>

#include "cli/sweep/vary.h"
#include "reports/report.h"
#include "scenarios/engine/run.h"

#define DEFAULT_DATABASE "rpcsim.db"

int command_run(int argc, char **argv, const node_catalog *catalog);
int command_shrink(int argc, char **argv, const node_catalog *catalog);
int command_check(int argc, char **argv, const node_catalog *catalog);
int command_conf(int argc, char **argv, const node_catalog *catalog);
int command_init(int argc, char **argv, const node_catalog *catalog);
int command_serve(int argc, char **argv, const node_catalog *catalog);
int command_ctl(int argc, char **argv, const node_catalog *catalog);
int command_conform(int argc, char **argv, const node_catalog *catalog);
int command_replay(int argc, char **argv, const node_catalog *catalog);
int command_merge(int argc, char **argv, const node_catalog *catalog);
int command_compare(int argc, char **argv, const node_catalog *catalog);
int command_scenarios(int argc, char **argv, const node_catalog *catalog);
int command_schema(int argc, char **argv, const node_catalog *catalog);
int command_report(int argc, char **argv, const node_catalog *catalog);

/* The scenarios that a command was given, each followed by its variants. Each of those is
 * there once for every setting of `varied`, in a row. */
typedef struct scenario_set {
    rpc_heap heap;
    const node_catalog *catalog; /* the command's */
    bool is_for_serving;
    rpc_buffer overrides; /* of const char * */
    vary varied;
    rpc_buffer scenarios; /* of const scenario * */
} scenario_set;

/* `argument` itself if it is a path, or else the path of the shipped scenario that it names, on
 * `heap`. NULL if it is neither. */
const char *resolve_scenario(rpc_heap *heap, const char *argument, rpc_problem *problem);

void scenario_set_override(scenario_set *set, const char *assignment);
/* Loads files, and the .yaml and .yml files under folders. Every problem and ignored key goes to
 * stderr. Returns the exit status. */
int scenario_set_load(scenario_set *set, char **paths, size_t path_count);
/* One file, or with `text`, that text under the name `path`. */
int scenario_set_load_file(scenario_set *set, const char *path, const char *text);
bool has_yaml_extension(const char *path);
size_t scenario_set_count(const scenario_set *set);
const scenario *scenario_set_at(const scenario_set *set, size_t index);

/* options.c */

enum {
    OPTIONS_END = -1,
    OPTIONS_DONE = -2
};

/* getopt_long that deals with --help (give it the value 'h') and with mistakes. For those it
 * returns OPTIONS_DONE and sets `*status`. */
int next_option(int argc, char **argv, const char *short_options, const struct option *options,
                const char *usage, int *status);

/* The end of an option table; take_run_option deals with these. */
#define RUN_OPTIONS                                                                                \
    {"seed", required_argument, NULL, 's'}, {"set", required_argument, NULL, 'S'},                 \
        {"log", required_argument, NULL, 'l'}, {"help", no_argument, NULL, 'h'},                   \
    {                                                                                              \
        0                                                                                          \
    }

/* The word's place in a list that ends with NULL, or -1. */
int find_word(const char *word, const char *const *words);
/* In any letter case; `extension` starts with its dot. */
bool has_extension(const char *path, const char *extension);
/* By the path's extension. False if it has none of a report's. */
bool choose_format(report_output *output);
bool is_same_file(const char *path, const char *other_path);
int take_run_option(const char *command, int option, scenario_set *set, run_options *options);
/* A whole number up to INT64_MAX. Returns what follows it and its spaces, or NULL. */
const char *read_number(const char *text, uint64_t *number);
/* Nothing but such a number, or with a `separator`, two of them. */
bool read_numbers(const char *text, const char *separator, uint64_t *first, uint64_t *second);
/* Refuses a --break-at that lies past the scenario's end. */
bool break_is_reached(const run_options *options, const scenario *plan, rpc_problem *problem);
/* Finds what follows `--`, so that its options are not taken for ours. Returns the new `argc`. */
int cut_command(int argc, char **argv, char ***command);
void raise_descriptor_limit(void);

/* output.c */

/* Both print to stderr and return the status. */
int complain(const rpc_problem *problem);
int complain_of_usage(const char *command, const char *format, ...) RPC_PRINTF(2, 3);

bool takes_colour(FILE *out);

#define JSON_LINE (JSON_COMPACT | JSON_REAL_PRECISION(15))

/* The caller owns the result. */
json_t *json_text(const char *text);

/* A text field of a run's outcome, lent by it; NULL if there is none. */
static inline const char *outcome_text(const json_t *outcome, const char *key)
{
    return json_string_value(json_object_get(outcome, key));
}

static inline long long outcome_number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static inline bool outcome_flag(const json_t *outcome, const char *key)
{
    return json_is_true(json_object_get(outcome, key));
}

/* Takes the value. */
void print_json_line(json_t *value);
/* The caller owns the result. */
json_t *result_as_json(const run_result *result);
/* As a line of JSON on stdout, or as a story on `summary`. */
bool print_result(store *results, const run_result *result, bool as_json, FILE *summary,
                  rpc_problem *problem);

#endif
