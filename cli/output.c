/* What commands print: complaints, and results as text or JSON. */
#include <stdlib.h>
#include <unistd.h>

#include "cli/cli.h"

int complain(const rpc_problem *problem)
{
    fprintf(stderr, "%s\n", problem->text);
    return (int)problem->status;
}

int complain_of_usage(const char *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "rpcsim %s: ", command);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\nSee `rpcsim %s --help`.\n", command);
    va_end(arguments);
    return RPC_EXIT_INPUT;
}

bool takes_colour(FILE *out)
{
    const char *no_colour = getenv("NO_COLOR");
    return isatty(fileno(out)) && !(no_colour && *no_colour);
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
