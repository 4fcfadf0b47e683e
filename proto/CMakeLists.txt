find_program(PROTOC_C protoc-c REQUIRED)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
file(GLOB all_protos CONFIGURE_DEPENDS *.proto)

function(add_proto_library target)
  foreach(name ${ARGN})
    add_custom_command(
      OUTPUT ${generated}/proto/${name}.pb-c.c ${generated}/proto/${name}.pb-c.h
      COMMAND ${PROTOC_C} --c_out=${generated} -I${PROJECT_SOURCE_DIR}
              ${CMAKE_CURRENT_SOURCE_DIR}/${name}.proto
      DEPENDS ${all_protos})
    list(APPEND sources ${generated}/proto/${name}.pb-c.c)
  endforeach()
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} SYSTEM PUBLIC ${generated})
  target_link_libraries(${target} PUBLIC PkgConfig::PROTOBUF_C)
endfunction()

add_proto_library(rpcsim_proto_ipc ipc)
