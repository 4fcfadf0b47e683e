/* Reading the options and arguments that several commands share. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "cli/cli.h"
#include "reports/report.h"

/* getopt takes any unambiguous prefix, which a later option could turn into something else. */
static bool is_spelled_out(const char *argument, const char *name)
{
    return strcspn(argument + 2, "=") == strlen(name);
}

/* getopt stays on a word such as `-seed` until its last letter, and may have passed operands on the
 * way to it. */
static const char *unknown_option(char **argv, int first)
{
    const char *passed = argv[optind - 1];
    return optind > first && passed[0] == '-' && passed[1] ? passed : argv[optind];
}

int next_option(int argc, char **argv, const char *short_options, const struct option *options,
                const char *usage, int *status)
{
    int index = -1, first = optind;
    int option = getopt_long(argc, argv, short_options, options, &index);
    const char *argument = argv[optind - 1 - (index >= 0 && optarg == argv[optind - 1])];
    if (option == 'h') {
        fputs(usage, stdout);
        *status = RPC_EXIT_OK;
    } else if (option == ':') {
        *status = complain_of_usage(argv[0], "%s needs a value", argument);
    } else if (option == '?' || (index >= 0 && !is_spelled_out(argument, options[index].name))) {
        *status = complain_of_usage(argv[0], "unknown option %s",
                                    option == '?' ? unknown_option(argv, first) : argument);
    } else {
        return option;
    }
    return OPTIONS_DONE;
}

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

const char *read_number(const char *text, uint64_t *number)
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
