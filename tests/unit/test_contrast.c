/* Spread over seeds and paired differences, against tables and simulated noise. */
#include <math.h>
#include <stdlib.h>

#include "reports/many/cohort.h"
#include "tests/support/testing.h"

enum {
    MOST_SEEDS = 121
};

typedef struct sample {
    trial trials[MOST_SEEDS];
    cohort runs;
} sample;

static void add(sample *self, int64_t seed, int64_t stall_us)
{
    self->runs.trials = self->trials;
    self->trials[self->runs.count++] = (trial){.seed = seed, .figures[FIGURE_STALL] = stall_us};
}

/* One difference of n among zeros has a standard error of 1, so its margin is t itself. */
static void margins_follow_students_table(void **state)
{
    (void)state;
    static const struct {
        int64_t seeds;
        double t;
    } table[] = {{5, 4.604}, {6, 4.032}, {11, 3.169}, {31, 2.750}, {121, 2.617}};
    for (size_t i = 0; i < RPC_COUNT(table); i++) {
        sample base = {0}, other = {0};
        for (int64_t seed = 0; seed < table[i].seeds; seed++) {
            add(&base, seed, 1000 * seed);
            add(&other, seed, 1000 * seed + (seed ? 0 : table[i].seeds));
        }
        contrast found = cohort_contrast(&base.runs, &other.runs, FIGURE_STALL);
        assert_true(fabs(found.margin / table[i].t - 1) < 0.005);
        assert_false(found.exceeds_noise);
    }
}

static void only_shared_seeds_are_paired(void **state)
{
    (void)state;
    sample base = {0}, other = {0};
    for (int64_t seed = 1; seed <= 9; seed++) {
        add(&base, seed, 1000 * seed);
        add(&other, seed + 3, seed == 1 ? FIGURE_NONE : 1000 * (seed + 3) + 7);
    }
    contrast found = cohort_contrast(&base.runs, &other.runs, FIGURE_STALL);
    assert_int_equal(found.pair_count, 5);
    assert_int_equal(found.lost_count, 1);
    assert_int_equal(llround(found.base_mean), 7000);
    assert_int_equal(llround(found.mean), 7007);
    /* Far smaller than the spread over seeds, and plain once they are paired. */
    assert_true(found.exceeds_noise);

    rpc_heap heap = {0};
    spread over = cohort_spread(&base.runs, FIGURE_STALL, &heap);
    assert_int_equal(llround(over.deviation), 2739);
    assert_int_equal(over.worst->seed, 9);
}

static void noise_passes_for_a_difference_once_in_a_hundred(void **state)
{
    (void)state;
    unsigned short random[3] = {1, 2, 3};
    int false_count = 0;
    for (int round = 0; round < 2000; round++) {
        sample base = {0}, other = {0};
        for (int64_t seed = 0; seed < 20; seed++) {
            add(&base, seed, nrand48(random));
            add(&other, seed, nrand48(random));
        }
        false_count += cohort_contrast(&base.runs, &other.runs, FIGURE_STALL).exceeds_noise;
    }
    assert_in_range(false_count, 8, 36);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(margins_follow_students_table),
        cmocka_unit_test(only_shared_seeds_are_paired),
        cmocka_unit_test(noise_passes_for_a_difference_once_in_a_hundred),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
