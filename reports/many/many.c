/* The report of a sweep, and the part of it that `run --vary` prints. */
#include "reports/many/many.h"

#include <ctype.h>
#include <string.h>

#include "reports/document/terminal.h"
#include "reports/document/text.h"
#include "reports/many/causes.h"
#include "reports/run/run_page.h"

/* These keep the page small and quick, however many runs there are. */
enum {
    MAX_FAMILIES_DRAWN = 8,
    MAX_WORST_SEEDS = 4,
    MAX_FAILURES_TOLD = 2,
};

static const char *family_title(const family *self, rpc_heap *heap)
{
    size_t least = SIZE_MAX, most = 0;
    for (size_t i = 0; i < self->count; i++) {
        least = RPC_MIN(least, self->members[i]->count);
        most = RPC_MAX(most, self->members[i]->count);
    }
    const char *seeds = rpc_format(heap, "%s%s", least < most ? "up to " : "",
                                   text_amount(heap, (int64_t)most, "seed"));
    if (!self->is_varied)
        return rpc_format(heap, "Means over %s", seeds);
    cohort unset = *self->members[0];
    unset.setting = "";
    return rpc_format(heap, "%s: %s, over %s", cohort_title(&unset, heap), unset.keys, seeds);
}

void many_read(many_runs *runs)
{
    rpc_heap *heap = &runs->page->heap;
    cohorts_read(&runs->cohorts, runs->results, runs->run_ids, runs->run_count, COHORTS_TO_TELL,
                 heap);
    for (const cohort *each = rpc_map_first(&runs->cohorts); each; each = rpc_map_next(each)) {
        const char *key = *each->keys ? each->family : "";
        family *group = RPC_MAP_NAMED(&runs->families, heap, family, key);
        group->is_varied = *key;
        group->members =
            rpc_resize(heap, (void *)group->members, (group->count + 1) * sizeof(cohort *));
        group->members[group->count++] = each;
        runs->failed_count += each->failed_count;
    }
    for (family *group = rpc_map_first(&runs->families); group; group = rpc_map_next(group))
        group->title = family_title(group, heap);
}

/* Hadoop's class names would fill a table's width. */
static char *without_packages(char *text)
{
    for (char *at = text; (at = strstr(at, "org.apache.hadoop."));) {
        char *end = at + strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789.");
        if (end[-1] == '.' && isupper((unsigned char)*end))
            memmove(at, end, strlen(end) + 1);
        else
            at = end;
    }
    return text;
}

const char *family_label(const family *self, const cohort *member, rpc_heap *heap)
{
    return self->is_varied ? without_packages(text_clean(heap, member->values))
                           : cohort_title(member, heap);
}

static void add_figures(document *page, const family *group)
{
    many_add_means(page, group);
    if (group->is_varied)
        many_add_differences(page, group);
    many_add_cautions(page, group);
}

bool report_print_settings(store *results, const int64_t *run_ids, size_t run_count, FILE *out,
                           bool colour, rpc_problem *problem)
{
    document page = {0};
    many_runs runs = {&page, results, run_ids, .run_count = run_count};
    many_read(&runs);
    for (const family *group = rpc_map_first(&runs.families); group; group = rpc_map_next(group))
        add_figures(&page, group);
    many_add_legend(&page, true);
    bool good = store_status(results, problem);
    if (good)
        document_print(&page, out, colour);
    rpc_heap_sweep(&page.heap);
    return good;
}

static void add_causes(document *page, const cause **causes, size_t count, bool names_scenarios)
{
    rpc_heap *heap = &page->heap;
    sheet table = {.title = "Failures by cause",
                   .alignment = "Lrll",
                   .columns = {"check", "runs", "cause", "seeds"}};
    for (size_t i = 0; i < RPC_MIN(count, CAUSES_SHOWN); i++) {
        const cause *each = causes[i];
        SHEET_ADD(
            &table, heap, TONE_BAD,
            CELL_TEXT(names_scenarios ? rpc_format(heap, "%s: %s", each->title, each->check)
                                      : each->check),
            CELL_COUNT(each->count),
            CELL_TEXT(rpc_format(heap, "%s%s%s (rpcsim replay %lld)", each->why,
                                 *each->why ? "; measured " : "",
                                 text_shorten(heap, each->measured, 240), (long long)each->run_id)),
            CELL_TEXT(cause_seeds(each, heap)));
    }
    table.caption =
        "A cause is told by its first seed. A run counts once for each check that it failed.";
    if (count > CAUSES_SHOWN)
        table.caption = rpc_format(heap, "%s Left out: %s.", table.caption,
                                   text_amount(heap, (int64_t)count - CAUSES_SHOWN, "rarer cause"));
    document_sheet(page, &table);
}

typedef struct worst_seed {
    const cohort *owner;
    const trial *run;
} worst_seed;

static int64_t stall_us(worst_seed seed)
{
    return seed.run ? seed.run->figures[FIGURE_STALL] : -1;
}

/* Keeps the worst seed of each of the scenarios that stalled longest, the longest first. */
static void find_worst(const many_runs *runs, worst_seed worst[MAX_WORST_SEEDS])
{
    for (size_t found = 0; found < MAX_WORST_SEEDS; found++) {
        for (const cohort *each = rpc_map_first(&runs->cohorts); each; each = rpc_map_next(each)) {
            bool is_told = false;
            for (size_t i = 0; i < found && worst[i].run; i++)
                is_told = is_told || strcmp(worst[i].owner->family, each->family) == 0;
            worst_seed next = {each, cohort_spread(each, FIGURE_STALL, &runs->page->heap).worst};
            if (!is_told && stall_us(next) > stall_us(worst[found]))
                worst[found] = next;
        }
    }
}

static bool is_among(const int64_t *run_ids, size_t count, int64_t run_id)
{
    for (size_t i = 0; i < count; i++)
        if (run_ids[i] == run_id)
            return true;
    return false;
}

/* The worst seeds at a glance, and in full, the first run of each of the commonest causes. */
static bool add_single_runs(const many_runs *runs, const worst_seed *worst, const cause **causes,
                            size_t cause_count, rpc_problem *problem)
{
    int64_t told[MAX_FAILURES_TOLD];
    size_t told_count = 0;
    for (size_t i = 0; i < cause_count && told_count < MAX_FAILURES_TOLD; i++)
        if (!is_among(told, told_count, causes[i]->run_id))
            told[told_count++] = causes[i]->run_id;
    for (size_t i = 0; i < MAX_WORST_SEEDS && worst[i].run; i++)
        if (!is_among(told, told_count, worst[i].run->run_id) &&
            !many_add_glance(runs, worst[i].owner, worst[i].run, problem))
            return false;
    many_add_coverage(runs);
    for (size_t i = 0; i < told_count; i++)
        if (!run_page_add(runs->page, runs->results, told[i], problem))
            return false;
    return true;
}

static void add_headline(const many_runs *runs, const cause *commonest, worst_seed worst)
{
    document *page = runs->page;
    rpc_heap *heap = &page->heap;
    document_verdict(
        page, runs->failed_count ? TONE_BAD : TONE_GOOD, runs->failed_count ? "FAIL" : "PASS",
        rpc_format(heap, "%s, %s failed", text_amount(heap, (int64_t)runs->run_count, "run"),
                   text_count(heap, (int64_t)runs->failed_count)));
    if (commonest)
        document_finding(page, TONE_BAD,
                         rpc_format(heap, "The commonest failure, in %s of %s, is %s%s%s.",
                                    text_amount(heap, commonest->count, "run"), commonest->title,
                                    commonest->check, *commonest->why ? ": " : "", commonest->why));
    if (worst.run)
        document_finding(page, TONE_PLAIN,
                         rpc_format(heap, "The longest stall is %s, in seed %lld of %s (run %lld).",
                                    text_duration(heap, stall_us(worst)),
                                    (long long)worst.run->seed, cohort_title(worst.owner, heap),
                                    (long long)worst.run->run_id));
}

bool many_add_sweep(many_runs *runs, bool tells_runs, rpc_problem *problem)
{
    document *page = runs->page;
    size_t cause_count, number = 0;
    const cause **causes = causes_find(&runs->cohorts, runs->results, &cause_count, &page->heap);
    worst_seed worst[MAX_WORST_SEEDS] = {0};
    find_worst(runs, worst);
    add_headline(runs, cause_count ? causes[0] : NULL, worst[0]);
    add_causes(page, causes, cause_count, rpc_map_count(&runs->cohorts) > 1);
    for (const family *group = rpc_map_first(&runs->families); group; group = rpc_map_next(group)) {
        document_heading(page, group->is_varied ? group->members[0]->scenario : "Seeds");
        add_figures(page, group);
        if (++number == 1)
            many_add_legend(page, group->is_varied);
        if (number <= MAX_FAMILIES_DRAWN && !family_runs_alike(group))
            many_add_distributions(page, group, number,
                                   RPC_MIN(rpc_map_count(&runs->families), MAX_FAMILIES_DRAWN));
        many_add_spreads(page, group);
    }
    if (!tells_runs)
        many_add_coverage(runs);
    return (!tells_runs || add_single_runs(runs, worst, causes, cause_count, problem)) &&
           store_status(runs->results, problem);
}
