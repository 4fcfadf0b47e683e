/* Spread over seeds, and differences paired by seed. */
#include <math.h>
#include <stdlib.h>

#include "reports/many/cohort.h"

static int by_value(const void *left, const void *right)
{
    const int64_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

spread cohort_spread(const cohort *self, figure which, rpc_heap *heap)
{
    spread found = {0};
    int64_t *values = rpc_alloc(heap, self->count * sizeof *values);
    for (const trial *each = self->trials; each < self->trials + self->count; each++) {
        int64_t value = each->figures[which];
        if (value == FIGURE_NONE)
            continue;
        values[found.count++] = value;
        found.mean += (double)value;
        if (!found.worst || value > found.worst->figures[which])
            found.worst = each;
    }
    if (found.count) {
        qsort(values, found.count, sizeof *values, by_value);
        found.mean /= (double)found.count;
        double squares = 0;
        for (size_t i = 0; i < found.count; i++)
            squares += pow((double)values[i] - found.mean, 2);
        found.deviation = sqrt(squares / (double)RPC_MAX(found.count - 1, 1));
        found.least = values[0];
        found.lower_quartile = values[(found.count - 1) / 4];
        found.median = values[(found.count - 1) / 2];
        found.upper_quartile = values[(3 * found.count - 1) / 4];
        found.most = values[found.count - 1];
    }
    rpc_free(values);
    return found;
}

/* The 99.5th percentile of Student's t, by the Cornish-Fisher series. From 4 degrees of freedom on,
 * it is within 0.5%. */
static double student_t(double freedom)
{
    const double z = 2.5758293, s = z * z;
    const double terms[] = {(s + 1) / 4, ((5 * s + 16) * s + 3) / 96,
                            (((3 * s + 19) * s + 17) * s - 15) / 384,
                            ((((79 * s + 776) * s + 1482) * s - 1920) * s - 945) / 92160};
    double sum = 0;
    for (size_t i = RPC_COUNT(terms); i-- > 0;)
        sum = (sum + terms[i]) / freedom;
    return z * (1 + sum);
}

contrast cohort_contrast(const cohort *base, const cohort *other, figure which)
{
    contrast found = {0};
    double difference = 0, squares = 0; /* Welford's running mean and sum of squares */
    for (size_t i = 0, j = 0; i < base->count && j < other->count;) {
        const trial *a = &base->trials[i], *b = &other->trials[j];
        i += a->seed <= b->seed;
        j += b->seed <= a->seed;
        if (a->seed != b->seed || a->figures[which] == FIGURE_NONE)
            continue;
        if (b->figures[which] == FIGURE_NONE) {
            found.lost_count++;
            continue;
        }
        double step = (double)b->figures[which] - (double)a->figures[which];
        double surprise = step - difference;
        difference += surprise / (double)++found.pair_count;
        squares += surprise * (step - difference);
        found.base_mean += (double)a->figures[which];
        found.mean += (double)b->figures[which];
        found.identical_count += a->digest == b->digest;
    }
    double count = (double)RPC_MAX(found.pair_count, 1);
    found.base_mean /= count;
    found.mean /= count;
    if (found.pair_count >= CONTRAST_MIN_SEEDS) {
        found.margin = student_t(count - 1) * sqrt(squares / (count - 1) / count);
        found.exceeds_noise = fabs(difference) > found.margin;
    }
    return found;
}

sheet_cell figure_cell(rpc_heap *heap, figure which, double value)
{
    int64_t whole = llround(RPC_MIN(value, 0x1p62));
    if (figure_is_time(which))
        return CELL_DURATION(whole);
    if (value >= 100 || value == (double)whole)
        return CELL_COUNT(whole);
    /* A mean that is not 0 never reads as 0. */
    return CELL_TEXT(rpc_format(heap, value < 1 ? "%.2g" : "%.1f", value));
}

const char *figure_text(rpc_heap *heap, figure which, double value)
{
    return sheet_cell_text(heap, figure_cell(heap, which, value));
}
