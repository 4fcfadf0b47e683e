/* A story as plain text. */
#include <errno.h>
#include <string.h>

#include "reports/document/terminal.h"
#include "reports/report.h"
#include "reports/run/story.h"

static void print_story(const terminal *screen, const story *run)
{
    terminal_verdict(screen, run->passed ? TONE_GOOD : TONE_BAD, run->passed ? "PASS" : "FAIL",
                     run->title);
    terminal_verdict(screen, TONE_PLAIN, "", run->facts);
    fputc('\n', screen->out);
    for (size_t i = 0; i < ARRAY_SIZE(run->findings.rows, sheet_row); i++) {
        const sheet_row *row = &ARRAY_ITEMS(run->findings.rows, sheet_row)[i];
        terminal_finding(screen, row->tone, row->cells[0].text);
    }
    for (size_t i = 0; i < SHEET_COUNT; i++) {
        if (run->sheets[i].rows.size > 0) {
            fputc('\n', screen->out);
            terminal_sheet(screen, &run->sheets[i]);
        }
    }
}

bool report_print_summary(store *results, int64_t run_id, FILE *out, bool colour,
                          rpc_problem *problem)
{
    locale_t previous = text_enter_locale();
    story run = {0};
    bool good = story_read(&run, results, run_id, problem);
    if (good)
        print_story(&(terminal){&run.heap, out, colour}, &run);
    story_free(&run);
    text_leave_locale(previous);
    if (good && (fflush(out) != 0 || ferror(out)))
        return rpc_fail(problem, RPC_EXIT_MACHINE, "cannot write the summary: %s", strerror(errno));
    return good;
}
