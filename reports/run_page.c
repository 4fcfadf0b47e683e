#include "reports/run_page.h"

#include "reports/chart.h"
#include "reports/story.h"

static bool draw_latency(plot *chart, void *context)
{
    story *run = context;
    rpc_buffer chosen = {0};
    scatter_choose(run->points, &run->heap, &chosen);
    if (chosen.size == 0)
        return false;
    const scatter_point *points = ARRAY_ITEMS(chosen, scatter_point);
    static const char *const outcomes[] = {"ok", "failed", "pending"};
    for (size_t outcome = 0; outcome < RPC_COUNT(outcomes); outcome++) {
        chart_series(chart, (chart_mark)(MARK_DOT + outcome), chart_colour(outcome),
                     outcomes[outcome]);
        for (size_t i = 0; i < ARRAY_SIZE(chosen, scatter_point); i++)
            if (points[i].outcome == outcome)
                plot_data(chart, "%f %lld\n", (double)points[i].start_us / 1e6,
                          (long long)points[i].latency_us);
    }
    plot_say(chart, "set xrange [0:%f]\n", (double)RPC_MAX(run->duration_us, 1) / 1e6);
    chart_latency_axis(chart, 'y', 1, tally_latency_us(&run->latencies, NULL, NULL, RPC_PPM));
    chart_panel(chart, (chart_axes){.title = "Latency", .x_label = "time (s)", .height = 200});
    return true;
}

static bool add_run(document *page, store *results, int64_t run_id, bool is_whole,
                    rpc_problem *problem)
{
    story run = {0};
    run.points = scatter_create(&run.heap);
    bool good = story_read(&run, results, run_id, problem);
    if (good && is_whole)
        document_verdict(page, run.passed ? TONE_GOOD : TONE_BAD, run.passed ? "PASS" : "FAIL",
                         run.title);
    if (good) {
        document_note(page, run.facts);
        document_chart(page, rpc_format(&run.heap, "run%lld-timeline", (long long)run_id), "", "",
                       draw_latency, &run);
    }
    for (size_t i = 0; good && i < (is_whole ? SHEET_COUNT : 1); i++)
        document_sheet(page, &run.sheets[i]);
    story_free(&run);
    return good;
}

bool run_page_add(document *page, store *results, int64_t run_id, rpc_problem *problem)
{
    return add_run(page, results, run_id, true, problem);
}

bool run_page_add_glance(document *page, store *results, int64_t run_id, rpc_problem *problem)
{
    return add_run(page, results, run_id, false, problem);
}
