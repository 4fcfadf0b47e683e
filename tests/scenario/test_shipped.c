/* Every shipped scenario, with its variants, meets its own expectations. */
#include <glob.h>

#include "tests/support/running.h"

static void run_files(const char *pattern, run_transport transport, const char *seed)
{
    glob_t files;
    assert_int_equal(glob(pattern, GLOB_BRACE, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        scenario_source source = {
            .path = files.gl_pathv[i], .overrides = &seed, .override_count = 1};
        assert_passed(try_run_source(transport, source));
    }
    globfree(&files);
}

static void every_scenario_passes_in_simulation(void **state)
{
    run_files(SOURCE_DIR "/scenarios/{hdfs,yarn,security,rpc,chaos,conformance,incidents}/*.yaml",
              RUN_SIMULATED, "seed=1");
}

static void the_quick_one_passes_over_tcp(void **state)
{
    run_files(SOURCE_DIR "/scenarios/rpc/quick-failover.yaml", RUN_OVER_TCP, "seed=1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_scenario_passes_in_simulation),
        cmocka_unit_test(the_quick_one_passes_over_tcp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
