#include "reports/many/compare.h"

#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "reports/document/terminal.h"
#include "reports/document/text.h"

static const char help[] =
    "Usage: rpcsim compare BASE.db NEW.db [--threshold PERCENT] [-o FILE]\n"
    "\n"
    "Pairs runs by scenario, varied values, transport and seed, and compares each op's stall, "
    "p50,\n"
    "p99, and failed and pending ops. The exit status is 1 if a mean rose by more than the\n"
    "threshold, and 2 if there is nothing to compare.\n"
    "\n"
    "  --threshold PERCENT   the rise that is allowed (default 10%)\n"
    "  -o, --output FILE     also write the comparison as .html, .md or .csv\n"
    "\n"
    "Example: rpcsim compare main.db branch.db --threshold 5%\n";

enum {
    DEFAULT_THRESHOLD_PERCENT = 10
};

/* The sign is required, since 0.1 could mean a tenth. */
static bool read_percent(const char *text, double *percent)
{
    text += strspn(text, " ");
    char *end;
    *percent = strtod(text, &end);
    bool is_plain = end > text && (size_t)(end - text) == strspn(text, "0123456789.");
    end += strspn(end, " ");
    return is_plain && *percent <= 1e6 && *end == '%' && !end[1 + strspn(end + 1, " ")];
}

static int compare(document *page, char **paths, double threshold_percent)
{
    rpc_problem problem;
    size_t regression_count = 0;
    const char *output = page->output.path;
    store *base = store_open(paths[0], STORE_READ, &problem);
    store *next = base ? store_open(paths[1], STORE_READ, &problem) : NULL;
    bool good =
        next && compare_results(page, base, next, threshold_percent, &regression_count, &problem);
    if (good)
        document_print(page, stdout, takes_colour(stdout));
    good = good && (!output || (report_spares_database(base, output, &problem) &&
                                report_spares_database(next, output, &problem) &&
                                document_save(page, &problem)));
    store_close(base);
    store_close(next);
    if (!good)
        return complain(&problem);
    return regression_count ? RPC_EXIT_FAILED : RPC_EXIT_OK;
}

int command_compare(int argc, char **argv, const node_catalog *catalog)
{
    (void)catalog;
    static const struct option options[] = {{"threshold", required_argument, NULL, 't'},
                                            {"output", required_argument, NULL, 'o'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    document page = {0};
    double threshold_percent = DEFAULT_THRESHOLD_PERCENT;
    int status;
    for (int option;
         (option = next_option(argc, argv, ":ho:", options, help, &status)) != OPTIONS_END;) {
        if (option == OPTIONS_DONE)
            return status;
        if (option == 'o')
            page.output.path = optarg;
        else if (!read_percent(optarg, &threshold_percent))
            return complain_of_usage(argv[0],
                                     "--threshold takes a percentage with its sign, "
                                     "such as 10%%, not `%s`",
                                     optarg);
    }
    if (argc - optind != 2)
        return complain_of_usage(argv[0], "name two databases: the base, and then the new one");
    if (is_same_file(argv[optind], argv[optind + 1]))
        return complain_of_usage(argv[0], "those are one file, which cannot differ from itself");
    if (page.output.path && !choose_format(&page.output))
        return complain_of_usage(argv[0], "`%s` must end in .html, .md or .csv", page.output.path);
    locale_t previous = text_enter_locale();
    status = compare(&page, argv + optind, threshold_percent);
    text_leave_locale(previous);
    rpc_heap_sweep(&page.heap);
    return status;
}
