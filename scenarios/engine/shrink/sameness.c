/* Whether a candidate fails as the original did, and not merely under the same name. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "scenarios/engine/shrink/shrinker.h"

#define LEAST_PATIENCE_NS (250 * RPC_MS)

enum {
    PATIENCE_IN_RUNS = 10
};

static trial run_candidate(shrinker *self, const tree *candidate)
{
    const char *yaml = tree_write(self->loader, candidate);
    trial outcome;
    if (!trial_run(yaml, &self->options, &outcome, self->loader->problem))
        longjmp(*self->loader->refused, 1);
    rpc_free((void *)yaml);
    self->runs += outcome.size.nodes > 0;
    return outcome;
}

static const char *skip_numbers(const char *text)
{
    while (*text && !isalpha((unsigned char)*text))
        text++;
    return text;
}

/* A violation's evidence follows its count, as in "3, the first: ...". */
static const char *evidence_in(const char *measured)
{
    const char *colon = strchr(measured, ':');
    return colon && isdigit((unsigned char)*measured) ? colon : measured;
}

/* Evidence of the same trouble differs only in its times, counts and node numbers. */
static bool has_same_words(const char *one, const char *other)
{
    for (;; one++, other++) {
        one = skip_numbers(one);
        other = skip_numbers(other);
        if (*one != *other || !*one)
            return *one == *other;
    }
}

/* Less of everything makes any number too low, so unless the faults are what lowers it, it must
 * stay as it was. */
static bool is_same_failure(const shrinker *self, const trial *outcome, bool may_be_lower)
{
    const trial *first = &self->first;
    if (outcome->ending != TRIAL_FAILED || strcmp(outcome->check, first->check) != 0 ||
        outcome->miss != first->miss)
        return false;
    if (first->miss == MISS_NO_NUMBER)
        return has_same_words(evidence_in(outcome->measured), evidence_in(first->measured));
    return first->miss == MISS_TOO_HIGH || may_be_lower ||
           strcmp(outcome->measured, first->measured) == 0;
}

static bool also_fails(shrinker *self, const tree *control)
{
    trial outcome = run_candidate(self, control);
    return is_same_failure(self, &outcome, true);
}

bool is_heal(const tree *item)
{
    const tree *action = key_value(item, KEY_DO);
    if (action && action->kind == TREE_LIST && action->count)
        action = action->entries[0].value;
    return action && action->kind == TREE_TEXT &&
           strcasecmp(action->text, fault_kind_name(FAULT_HEAL)) == 0;
}

static bool fails_without_faults(shrinker *self, const tree *root)
{
    path_list faults = paths_matching(self->loader, root, "faults.*");
    for (size_t i = 0; i < faults.count; i++)
        if (!is_heal(path_get(root, faults.paths[i])))
            root = path_set(self->loader, root, faults.paths[i], NULL);
    return also_fails(self, root);
}

static bool has_needless_fault(shrinker *self, const tree *root)
{
    path_list faults = paths_matching(self->loader, root, "faults.*");
    for (size_t i = 0; i < faults.count; i++)
        if (!is_heal(path_get(root, faults.paths[i])) &&
            also_fails(self, path_set(self->loader, root, faults.paths[i], NULL)))
            return true;
    return false;
}

bool shrinker_begin(shrinker *self)
{
    self->first = self->latest = run_candidate(self, self->best);
    if (self->first.ending == TRIAL_REFUSED) {
        *self->loader->problem = self->first.refusal;
        longjmp(*self->loader->refused, 1);
    }
    if (self->first.ending == TRIAL_PASSED)
        return false;
    self->options.check = self->first.check;
    self->options.patience_ns = RPC_MIN(self->options.patience_ns,
                                        LEAST_PATIENCE_NS + PATIENCE_IN_RUNS * self->first.busy_ns);
    self->needs_faults = self->first.size.faults && !fails_without_faults(self, self->best);
    return true;
}

bool shrinker_try(shrinker *self, const tree *candidate)
{
    trial outcome = run_candidate(self, candidate);
    if (!is_same_failure(self, &outcome, self->needs_faults))
        return false;
    /* An invariant or a crash is a bug however it is reached. An expectation holds only for the
     * cluster that it was written for. */
    bool is_controlled = self->needs_faults && (outcome.is_expectation || outcome.is_judged_at_end);
    if ((is_controlled && fails_without_faults(self, candidate)) ||
        (self->needs_every_fault && outcome.size.faults > 1 && has_needless_fault(self, candidate)))
        return false;
    self->best = candidate;
    self->latest = outcome;
    self->gains++;
    if (self->options.progress)
        self->options.progress(self->options.context, outcome.size, self->runs);
    return true;
}
