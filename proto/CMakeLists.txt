find_program(PROTOC_C protoc-c REQUIRED)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
file(GLOB all_protos CONFIGURE_DEPENDS *.proto)

function(add_proto_library target)
  foreach(path ${ARGN})
    get_filename_component(name ${path} NAME_WE)
    add_custom_command(
      OUTPUT ${generated}/proto/${name}.pb-c.c ${generated}/proto/${name}.pb-c.h
      COMMAND ${PROTOC_C} --c_out=${generated} -I${PROJECT_SOURCE_DIR} ${path}
      DEPENDS ${all_protos})
    list(APPEND sources ${generated}/proto/${name}.pb-c.c)
  endforeach()
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} SYSTEM PUBLIC ${generated})
  target_link_libraries(${target} PUBLIC PkgConfig::PROTOBUF_C)
endfunction()

# The envelope stands apart, so that the RPC library links without any Hadoop protocol.
set(ipc_proto ${CMAKE_CURRENT_SOURCE_DIR}/ipc.proto)
set(cluster_protos ${all_protos})
list(REMOVE_ITEM cluster_protos ${ipc_proto})
add_proto_library(rpcsim_proto_ipc ${ipc_proto})
add_proto_library(rpcsim_proto_cluster ${cluster_protos})
