pkg_check_modules(SIMGRID REQUIRED IMPORTED_TARGET simgrid)

add_executable(simgrid_steady simgrid_steady.cpp)
target_compile_features(simgrid_steady PRIVATE cxx_std_17)
target_link_libraries(simgrid_steady PkgConfig::SIMGRID)

foreach(program tcp_client tcp_server)
  add_executable(${program} ${program}.c)
  target_link_libraries(${program} rpcsim_rpc rpcsim_proto_cluster)
endforeach()
