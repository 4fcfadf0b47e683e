pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC rpcsim_test)
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Each test_*.c is one cmocka program.
file(GLOB test_sources CONFIGURE_DEPENDS unit/test_*.c scenario/test_*.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} test_support)
  target_compile_options(${name} PRIVATE -Wno-conversion -Wno-unused-parameter)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endforeach()

target_link_libraries(test_schema rpcsim_cli)

foreach(function rpc_throw rpc_call rpc_call_for rpc_mark node_proxy_to_group edit_log_sync
                 namenode_replay)
  target_link_options(test_planted_bugs PRIVATE -Wl,--wrap=${function})
endforeach()

# An outside client with a chosen flaw, for cli/test_verdict.sh.
add_executable(flawed_client cli/flawed_client.c)
target_link_libraries(flawed_client rpcsim_nodes PkgConfig::JANSSON)

# An outside client with many connections, for cli/test_limits.sh and bench/soak.sh.
add_executable(rough_client cli/rough_client.c)
target_link_libraries(rough_client rpcsim_rpc)

# rpcsim with nodes that crash and spin, for cli/test_sweep.sh.
add_executable(unruly_nodes cli/unruly_nodes.c)
target_link_libraries(unruly_nodes rpcsim_cli)

# Each cli/test_*.sh drives the rpcsim program.
file(GLOB shell_tests CONFIGURE_DEPENDS cli/test_*.sh)
foreach(script ${shell_tests})
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME ${name} COMMAND ${script} $<TARGET_FILE:rpcsim>)
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endforeach()

# The example, with the one-line change that the tutorial shows.
set(example ${PROJECT_SOURCE_DIR}/examples/jobs)
set(tutorial ${PROJECT_SOURCE_DIR}/docs/tutorial.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${example}/jobs.c ${tutorial})
file(READ ${tutorial} text)
string(REGEX MATCH "\n-(    [^\n]+)\n\\+([^\n]+)" change "${text}")
file(READ ${example}/jobs.c buggy)
string(REPLACE "${CMAKE_MATCH_1}" "${CMAKE_MATCH_2}" fixed "${buggy}")
file(CONFIGURE OUTPUT jobs_fixed.c CONTENT "@fixed@" @ONLY)
add_executable(jobs_fixed ${CMAKE_CURRENT_BINARY_DIR}/jobs_fixed.c ${example}/main.c)
target_include_directories(jobs_fixed PRIVATE ${example})
target_link_libraries(jobs_fixed rpcsim_cli jobs_protos)
add_test(NAME test_tutorial COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tutorial.sh $<TARGET_FILE:jobs>
                                    $<TARGET_FILE:jobs_fixed>)
set_tests_properties(test_tutorial PROPERTIES TIMEOUT 300)

# Keep this last: it applies to the tests above.
get_directory_property(all_tests TESTS)
set_property(TEST ${all_tests} APPEND PROPERTY ENVIRONMENT
             "LSAN_OPTIONS=print_suppressions=0:suppressions='${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp'")
