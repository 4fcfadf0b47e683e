/* A simulated cluster that a test drives by hand, making one call at a time. There is one such
 * cluster at a time. */
#ifndef TESTS_SUPPORT_STEPPING_H
#define TESTS_SUPPORT_STEPPING_H

#include "nodes/hadoop.h"
#include "tests/support/testing.h"

/* Starts the nodes of a scenario that has no duration, faults or expectations. */
void stepping_start(const char *yaml);
/* A cmocka teardown. Fails if one of the run's own checks does. */
int stepping_stop(void **state);
#define STEPPED_TEST(test) cmocka_unit_test_teardown(test, stepping_stop)

node *stepping_node(const char *name);
void stepping_wait(int64_t span_ns);

/* Calls log in with this token from now on, unless it is empty. It is borrowed. */
void stepping_show_token(rpc_token token);

/* These call a port of `server` from the node `client1`, with no retry. The response, or the
 * exception's class name without its package, is lent until the stop. The test fails if the
 * other of the two comes back. */
const void *stepping_call(const char *server, size_t port_index, const rpc_protocol *protocol,
                          const char *method, const void *request);
const char *stepping_refusal(const char *server, size_t port_index, const rpc_protocol *protocol,
                             const char *method, const void *request);

#endif
