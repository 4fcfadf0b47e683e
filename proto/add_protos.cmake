# rpcsim_add_protos(TARGET FILE... [ROOT DIR] [DEPENDS FILE...]) builds .proto files into a static
# library. Imports, and includes of the generated headers, start from ROOT, which defaults to the
# current source folder. DEPENDS lists imported files that are built elsewhere.
function(rpcsim_add_protos target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" ROOT DEPENDS)
  find_program(PROTOC_C protoc-c REQUIRED)
  get_filename_component(root "${arg_ROOT}" ABSOLUTE)
  set(generated ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${generated})
  set(generated_sources "")
  foreach(file ${arg_UNPARSED_ARGUMENTS})
    get_filename_component(path ${file} ABSOLUTE)
    file(RELATIVE_PATH stem ${root} ${path})
    string(REGEX REPLACE "\\.proto$" "" stem ${stem})
    add_custom_command(
      OUTPUT ${generated}/${stem}.pb-c.c ${generated}/${stem}.pb-c.h
      COMMAND ${PROTOC_C} --c_out=${generated} -I${root} ${path}
      DEPENDS ${arg_UNPARSED_ARGUMENTS} ${arg_DEPENDS}
      VERBATIM)
    list(APPEND generated_sources ${generated}/${stem}.pb-c.c)
  endforeach()
  add_library(${target} STATIC ${generated_sources})
  target_include_directories(${target} SYSTEM PUBLIC ${generated})
  target_link_libraries(${target} PUBLIC PkgConfig::PROTOBUF_C)
endfunction()
