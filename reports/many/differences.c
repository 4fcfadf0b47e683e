/* What a table of settings does and does not show, in sentences. */
#include <math.h>

#include "reports/document/text.h"
#include "reports/many/many.h"

/* A smaller share of the first setting's figure is not worth a word, however sure it is. */
#define LEAST_SHARE 0.01

const char *list_with(rpc_heap *heap, const char *list, const char *item)
{
    return *list ? rpc_format(heap, "%s, %s", list, item) : item;
}

static bool is_sizeable(contrast found)
{
    return fabs(found.mean - found.base_mean) > LEAST_SHARE * found.base_mean;
}

static bool is_clear(contrast found)
{
    return found.exceeds_noise && is_sizeable(found);
}

/* A percentile of all ops also moves if more of a slow kind get done, with no op any slower. */
static bool moves_any_op(const cohort *base, const cohort *other, figure which, bool is_less)
{
    for (const cohort *op = rpc_map_first(&base->ops); op; op = rpc_map_next(op)) {
        const cohort *twin = cohort_twin(op, &other->ops);
        contrast found = twin ? cohort_contrast(op, twin, which) : (contrast){0};
        if (is_sizeable(found) && (found.mean < found.base_mean) == is_less)
            return true;
    }
    return false;
}

static const char *change_text(rpc_heap *heap, const cohort *base, const cohort *other,
                               figure which, contrast found)
{
    bool is_less = found.mean < found.base_mean;
    const char *size = figure_text(heap, which, fabs(found.mean - found.base_mean));
    if (which == FIGURE_STALL)
        return rpc_format(heap, "stall %s %s (give or take %s)", size,
                          is_less ? "shorter" : "longer", figure_text(heap, which, found.margin));
    bool is_from_mix = figure_is_time(which) && !moves_any_op(base, other, which, is_less);
    return rpc_format(heap, "%s %c%s%s", figure_name(which), is_less ? '-' : '+', size,
                      is_from_mix ? " (only because the mix of ops changed)" : "");
}

static bool runs_alike(const cohort *base, const cohort *other)
{
    contrast runs = cohort_contrast(base, other, FIGURE_OPS);
    return runs.pair_count && runs.identical_count == runs.pair_count;
}

/* The end of a sentence that names both. */
static const char *judge(rpc_heap *heap, const cohort *base, const cohort *other)
{
    contrast runs = cohort_contrast(base, other, FIGURE_OPS);
    if (!runs.pair_count)
        return ": no seed ran to its end with both";
    if (runs_alike(base, other))
        return ": the very same traffic in every seed";
    if (runs.pair_count < CONTRAST_MIN_SEEDS)
        return ": too few seeds in common to tell a difference from noise";
    const char *real = "", *noise = "";
    for (figure which = 0; which < FIGURE_COUNT; which++) {
        contrast found = cohort_contrast(base, other, which);
        if (is_clear(found))
            real = list_with(heap, real, change_text(heap, base, other, which, found));
        else if (is_sizeable(found) || (which == FIGURE_STALL && found.pair_count))
            noise = list_with(heap, noise, figure_name(which));
    }
    if (!*real)
        return ": no difference beyond noise";
    return rpc_format(heap, ", beyond noise: %s%s%s", real, *noise ? ". No clear change in " : "",
                      noise);
}

/* Whether its ops end as well as the base's do. A stall is easily shortened by giving up. */
static bool completes_ops(const cohort *base, const cohort *other)
{
    for (figure which = FIGURE_FAILED; which <= FIGURE_PENDING; which++) {
        contrast found = cohort_contrast(base, other, which);
        if (found.mean > found.base_mean || found.lost_count)
            return false;
    }
    return true;
}

/* Those after the first are otherwise never compared with each other. */
static void add_shortest(document *page, const family *group)
{
    rpc_heap *heap = &page->heap;
    const cohort *base = group->members[0], *best = NULL;
    double best_us = INFINITY;
    for (size_t i = 1; i < group->count; i++) {
        contrast found = cohort_contrast(base, group->members[i], FIGURE_STALL);
        if (is_clear(found) && found.mean < RPC_MIN(found.base_mean, best_us) &&
            completes_ops(base, group->members[i])) {
            best = group->members[i];
            best_us = found.mean;
        }
    }
    if (!best || group->count == 2)
        return;
    const char *ties = "";
    for (size_t i = 1; i < group->count; i++) {
        const cohort *other = group->members[i];
        contrast found = cohort_contrast(best, other, FIGURE_STALL);
        if (other != best && found.pair_count && !is_clear(found) && completes_ops(base, other))
            ties = list_with(heap, ties, family_label(group, other, heap));
    }
    document_finding(
        page, TONE_GOOD,
        rpc_format(heap, "%s has the shortest stall with no more failed or pending ops: %s%s%s.",
                   family_label(group, best, heap), figure_text(heap, FIGURE_STALL, best_us),
                   *ties ? ". Not clearly longer: " : "", ties));
}

bool family_runs_alike(const family *self)
{
    for (size_t i = 1; i < self->count; i++)
        if (!runs_alike(self->members[0], self->members[i]))
            return false;
    return self->is_varied && self->count > 1;
}

void many_add_differences(document *page, const family *group)
{
    rpc_heap *heap = &page->heap;
    const cohort *base = group->members[0];
    if (family_runs_alike(group)) {
        document_finding(page, TONE_PLAIN,
                         "No difference: every value gives the very same traffic in every seed.");
        return;
    }
    if (base->count < CONTRAST_MIN_SEEDS) {
        document_finding(
            page, TONE_PLAIN,
            "These are too few seeds to tell a difference from noise; use --seeds 1..50.");
        return;
    }
    for (size_t i = 1; i < group->count; i++)
        document_finding(
            page, TONE_PLAIN,
            rpc_format(heap, "%s against %s%s.", family_label(group, group->members[i], heap),
                       family_label(group, base, heap), judge(heap, base, group->members[i])));
    add_shortest(page, group);
}

static bool never_ended(const trial *run)
{
    return !run->digest;
}

static bool has_no_ops(const trial *run)
{
    return run->figures[FIGURE_OPS] == 0;
}

static bool has_pending_ops(const trial *run)
{
    return run->figures[FIGURE_PENDING] > 0;
}

static bool has_failed_ops(const trial *run)
{
    return run->figures[FIGURE_FAILED] > 0;
}

/* From a little less, as an op may begin after the fault, to some backoff more. */
static bool stalled_for_a_fault(const trial *run)
{
    double share = (double)run->figures[FIGURE_STALL] / (double)RPC_MAX(run->longest_fault_us, 1);
    return run->longest_fault_us && share >= 0.95 && share <= 1.15;
}

void many_add_cautions(document *page, const family *group)
{
    static const struct {
        bool (*holds)(const trial *run);
        bool needs_most, is_for_settings;
        const char *what, *meaning;
    } cautions[] = {
        {never_ended, false, false, "the run crashed or got stuck", "Those are in no figure."},
        {has_no_ops, false, true, "there were no ops", "Stalls need a client with a workload."},
        {has_pending_ops, false, false, "ops were pending at the end",
         "They count at their age, so the stall may be longer; try a longer `duration`."},
        {has_failed_ops, false, true, "ops failed",
         "An op that gives up ends its stall, so a short one may be no gain."},
        {stalled_for_a_fault, true, true, "the stall was about as long as the longest fault",
         "Clients may have waited for it to heal, and would then wait out a longer one too."},
    };
    rpc_heap *heap = &page->heap;
    for (size_t at = 0; at < RPC_COUNT(cautions); at++) {
        const char *where = "";
        size_t whole_count = 0;
        for (size_t i = 0; i < group->count; i++) {
            const cohort *member = group->members[i];
            size_t count = 0;
            for (size_t j = 0; j < member->count; j++)
                count += cautions[at].holds(&member->trials[j]);
            whole_count += count == member->count;
            if (count > (cautions[at].needs_most ? member->count / 2 : 0))
                where = list_with(heap, where,
                                  rpc_format(heap, "%s (%s of %s seeds)",
                                             family_label(group, member, heap),
                                             text_count(heap, (int64_t)count),
                                             text_count(heap, (int64_t)member->count)));
        }
        if (whole_count == group->count && group->count > 1)
            where = "all of these";
        if (*where && (group->is_varied || !cautions[at].is_for_settings))
            document_finding(page, TONE_BAD,
                             rpc_format(heap, "Take care with %s: %s. %s", where, cautions[at].what,
                                        cautions[at].meaning));
    }
}
