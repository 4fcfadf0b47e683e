/* Runs a scenario in this process, and asks questions of the latest run. All that these functions
 * return is lent until the next run. */
#ifndef TESTS_SUPPORT_RUNNING_H
#define TESTS_SUPPORT_RUNNING_H

#include "scenarios/engine/run.h"
#include "tests/support/testing.h"

/* Each takes a printf format that gives the scenario's YAML. The test fails, showing the run's
 * summary, unless the scenario and its variants pass all their checks. */
#define run_on(transport, ...) assert_passed(try_run(transport, __VA_ARGS__))
#define run_sim(...) run_on(RUN_SIMULATED, __VA_ARGS__)

/* Leaves failed checks to the caller. Gives the first variant that failed, or else the last. Set
 * RPCSIM_TEST_LOG to see the nodes' logs. */
__attribute__((format(printf, 2, 3))) const run_result *try_run(run_transport transport,
                                                                const char *format, ...);
const run_result *try_run_source(run_transport transport, scenario_source source);

#define assert_passed(result) assert_passed_at(result, __FILE__, __LINE__)
void assert_passed_at(const run_result *result, const char *file, int line);

/* Columns are joined by " " and rows by ", ". NULL reads "-". Besides SQLite's functions there is
 * short(error), a class name without its package. */
const char *query_text(const char *sql);
/* The first column of the only row, which must not be NULL. */
int64_t query_number(const char *sql);

#define assert_rows(sql, expected) assert_string_equal(query_text(sql), expected)
#define assert_between(sql, least, most) assert_in_range(query_number(sql), least, most)
#define assert_at_least(sql, least) assert_between(sql, least, INT64_MAX)

/* Replaces the range if RPCSIM_TEST_SEEDS=FIRST..LAST is set. */
void choose_seeds(uint64_t *first, uint64_t *last);

/* Lists a test twice. It reads its transport with transport_of(state). */
#define ON_BOTH_TRANSPORTS(test)                                                                   \
    cmocka_unit_test(test), ((struct CMUnitTest){#test " over tcp", test, NULL, NULL, "tcp"})

static inline run_transport transport_of(void **state)
{
    return *state ? RUN_OVER_TCP : RUN_SIMULATED;
}

#endif
