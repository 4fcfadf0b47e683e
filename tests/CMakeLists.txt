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

foreach(function rpc_throw rpc_call rpc_call_for rpc_mark node_proxy_to_group edit_log_sync
                 namenode_replay)
  target_link_options(test_planted_bugs PRIVATE -Wl,--wrap=${function})
endforeach()

# An outside client with a chosen flaw, for cli/test_verdict.sh.
add_executable(flawed_client cli/flawed_client.c)
target_link_libraries(flawed_client rpcsim_nodes PkgConfig::JANSSON)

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
