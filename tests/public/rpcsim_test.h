/* For cmocka tests that drive a simulated cluster by hand. No file is written. Each function fails
 * the test if what it is given is refused. */
#ifndef TESTS_PUBLIC_RPCSIM_TEST_H
#define TESTS_PUBLIC_RPCSIM_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "cli/rpcsim.h"
#include "scenarios/engine/result.h"

typedef struct test_cluster test_cluster;

/* Lists a test whose cluster is freed after it. Unless the test has called test_cluster_end, the
 * run is then judged, and any failed check fails the test. */
#define CLUSTER_TEST(test) cmocka_unit_test_teardown(test, test_cluster_teardown)
int test_cluster_teardown(void **state);

/* Starts a scenario, in which `duration` is optional, at time 0. `state` is the test's argument,
 * and owns the one cluster and all that these functions return. `additions` is borrowed until the
 * teardown, and may be NULL. */
test_cluster *test_cluster_start(void **state, const node_catalog *additions, const char *yaml);
void test_cluster_step(test_cluster *self, int64_t span_ns);
/* An item of `faults`. Its `at` counts from now; without one it strikes before this returns. */
void test_cluster_fault(test_cluster *self, const char *yaml);
/* Lent until the run ends. */
node *test_cluster_node(test_cluster *self, const char *name);
/* Shuts the cluster down and judges the run, for a test that expects a check to fail. */
const run_result *test_cluster_end(test_cluster *self);

/* Holds an item of `expect` against the run so far, or after its end, against all of it. Until the
 * end, `ops` metrics cover the ops that have ended, and `pending` and `violations` are refused. */
store_check test_cluster_measure(test_cluster *self, const char *yaml);
#define assert_metric(cluster, yaml) assert_metric_at(cluster, yaml, __FILE__, __LINE__)
void assert_metric_at(test_cluster *self, const char *yaml, const char *file, int line);

#endif
