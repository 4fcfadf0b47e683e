/* What `run` and `serve` share: options, and how a result is printed. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"
#include "reports/report.h"

bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

bool choose_format(report_output *output)
{
    static const struct {
        const char *extension;
        report_format format;
    } formats[] = {{".html", REPORT_HTML},
                   {".htm", REPORT_HTML},
                   {".md", REPORT_MARKDOWN},
                   {".csv", REPORT_CSV}};
    for (size_t i = 0; i < RPC_COUNT(formats); i++) {
        output->format = formats[i].format;
        if (has_extension(output->path, formats[i].extension))
            return true;
    }
    return false;
}

bool is_same_file(const char *path, const char *other_path)
{
    struct stat one, other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

bool takes_colour(FILE *out)
{
    const char *no_colour = getenv("NO_COLOR");
    return isatty(fileno(out)) && !(no_colour && *no_colour);
}

int find_word(const char *word, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (strcasecmp(word, words[i]) == 0)
            return i;
    return -1;
}

int take_run_option(const char *command, int option, scenario_set *set, run_options *options)
{
    if (option == 's' || option == 'S') {
        scenario_set_override(set,
                              option == 's' ? rpc_format(&set->heap, "seed=%s", optarg) : optarg);
    } else if (option == 'b') {
        rpc_problem problem;
        options->breaks = true;
        if (!scenario_read_time("--break-at", optarg, &options->break_at_ns, &set->heap, &problem))
            return complain(&problem);
    } else if (option == 'M') {
        options->traces = true;
    } else if (option == 'P') {
        /* So that a forgotten value does not overwrite the scenario that follows it. */
        if (!has_extension(optarg, ".pcap"))
            return complain_of_usage(command, "--pcap takes a name that ends in .pcap, not `%s`",
                                     optarg);
        options->capture_path = optarg;
    } else if (option == 't') {
        int found = find_word(optarg, (const char *[]){run_transport_name(RUN_SIMULATED),
                                                       run_transport_name(RUN_OVER_TCP), NULL});
        if (found < 0)
            return complain_of_usage(command, "--transport is sim or tcp, not `%s`", optarg);
        options->transport = (run_transport)found;
    } else {
        int found =
            find_word(optarg, (const char *[]){"off", "error", "warn", "info", "debug", NULL});
        if (found < 0)
            return complain_of_usage(command, "--log is off, error, warn, info or debug, not `%s`",
                                     optarg);
        options->log_level = (rpc_log_level)found;
    }
    return RPC_EXIT_OK;
}

/* Returns what follows the number and its spaces, or NULL. */
static const char *read_number(const char *text, uint64_t *number)
{
    text += strspn(text, " ");
    char *end;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && *number <= INT64_MAX ? end + strspn(end, " ") : NULL;
}

bool read_numbers(const char *text, const char *separator, uint64_t *first, uint64_t *second)
{
    text = read_number(text, first);
    if (text && separator)
        text = strncmp(text, separator, strlen(separator)) == 0
                   ? read_number(text + strlen(separator), second)
                   : NULL;
    return text && !*text;
}

bool break_is_reached(const run_options *options, const scenario *plan, rpc_problem *problem)
{
    return !options->breaks || options->break_at_ns <= plan->duration_ns ||
           rpc_fail(problem, RPC_EXIT_INPUT, "--break-at is past the end of %s, at %s", plan->name,
                    report_duration(plan->duration_ns / RPC_US).text);
}

int cut_command(int argc, char **argv, char ***command)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--") == 0) {
            *command = argv + i + 1;
            return i;
        }
    }
    return argc;
}

/* Over TCP every node and connection takes a descriptor. */
void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/* A file's name need not be UTF-8, and that must not cost the whole line. */
json_t *json_text(const char *text)
{
    json_t *value = json_string(text);
    return value ? value : json_string("(not UTF-8)");
}

void print_json_line(json_t *value)
{
    json_dumpf(value, stdout, JSON_LINE);
    putchar('\n');
    json_decref(value);
}

json_t *result_as_json(const run_result *result)
{
    const store_run *row = &result->row;
    json_t *failures = json_array();
    for (const run_failure *failure = result->failures; failure; failure = failure->next)
        json_array_append_new(failures, json_pack("{s:o, s:o}", "name", json_text(failure->name),
                                                  "measured", json_text(failure->measured)));
    return json_pack("{s:o, s:I, s:s, s:b, s:o, s:s, s:I, s:f, s:f, s:I}", "scenario",
                     json_text(row->scenario), "seed", (json_int_t)row->seed, "transport",
                     row->transport, "passed", row->passed, "failures", failures, "digest",
                     row->digest, "rpcs", (json_int_t)row->rpcs, "simulated_s",
                     (double)row->duration_us / 1e6, "wall_s", (double)row->wall_us / 1e6, "run_id",
                     (json_int_t)result->run_id);
}

bool print_result(store *results, const run_result *result, bool as_json, FILE *summary,
                  rpc_problem *problem)
{

    if (as_json)
        print_json_line(result_as_json(result));
    bool worked = as_json || report_print_summary(results, result->run_id, summary,
                                                  takes_colour(summary), problem);
    fflush(NULL);
    return worked;
}
