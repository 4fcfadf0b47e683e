/* A sweep keeps no detail of a passing run, but it keeps all that is needed to run it again. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reports/document/text.h"
#include "reports/many/many.h"
#include "reports/run/run_page.h"

enum {
    LONGEST_REPLAY_US = 20 * 1000 * 1000
};

/* So that the page names the run as the user's database does. */
static bool number_next_run(store *results, int64_t run_id, rpc_problem *problem)
{
    store_begin_writing(results);
    sqlite3_stmt *insert =
        store_statement(results, "INSERT INTO file.sqlite_sequence VALUES ('runs', ? - 1)");
    sqlite3_bind_int64(insert, 1, run_id);
    store_finish(results, insert);
    return store_end_writing(results, problem);
}

/* False, with the reason as the problem, if it cannot be shown. */
static bool add_replayed(document *page, const store_run *stored, int64_t run_id,
                         rpc_problem *problem)
{
    if (!page->output.replay || strcmp(stored->transport, "sim") != 0)
        return rpc_fail(problem, RPC_EXIT_INPUT, "it cannot be repeated");
    if (stored->wall_us > LONGEST_REPLAY_US)
        return rpc_fail(problem, RPC_EXIT_INPUT, "it is slow to repeat; use `rpcsim replay %lld`",
                        (long long)run_id);
    const char *parent = getenv("TMPDIR");
    char *folder = rpc_format(&page->heap, "%s/rpcsim-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(folder))
        return rpc_fail(problem, RPC_EXIT_MACHINE, "%s: %s", folder, strerror(errno));
    const char *path = rpc_format(&page->heap, "%s/replay.db", folder);
    store *again = store_open(path, STORE_APPEND, problem);
    bool is_shown = again && number_next_run(again, run_id, problem) &&
                    page->output.replay(page->output.context, stored, again, problem) &&
                    run_page_add_glance(page, again, run_id, problem);
    store_close(again);
    unlink(path);
    rmdir(folder);
    return is_shown;
}

static bool is_detailed(const many_runs *runs, int64_t run_id)
{
    sqlite3_stmt *row =
        store_statement(runs->results, "SELECT detailed FROM file.runs WHERE id = ?");
    sqlite3_bind_int64(row, 1, run_id);
    return store_finish(runs->results, row);
}

bool many_add_glance(const many_runs *runs, const cohort *owner, const trial *run,
                     rpc_problem *problem)
{
    document *page = runs->page;
    rpc_heap *heap = &page->heap;
    document_heading(page, rpc_format(heap, "Worst seed of %s", owner->scenario));
    document_finding(page, run->passed ? TONE_PLAIN : TONE_BAD,
                     rpc_format(heap, "Seed %lld%s%s (run %lld) had the longest stall, %s, and %s.",
                                (long long)run->seed, *owner->setting ? " with " : "",
                                owner->setting, (long long)run->run_id,
                                text_duration(heap, run->figures[FIGURE_STALL]),
                                run->passed ? "passed" : "failed"));
    if (is_detailed(runs, run->run_id))
        return run_page_add_glance(page, runs->results, run->run_id, problem);
    store_run stored;
    if (!store_read_run(runs->results, run->run_id, &stored, heap, problem))
        return false;
    rpc_problem why_not = {0};
    document_note(page, add_replayed(page, &stored, run->run_id, &why_not)
                            ? "The sweep kept only this run's summary, so it was simulated again "
                              "from its stored scenario. The digests match."
                            : rpc_format(heap,
                                         "There is no timeline. The sweep kept only this run's "
                                         "summary, and %s.",
                                         why_not.text));
    return true;
}
