file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(rpcsim_rpc STATIC ${sources})
target_link_libraries(rpcsim_rpc PUBLIC rpcsim_proto_ipc PkgConfig::UV PkgConfig::XXHASH)
