# The installed libraries, their headers, and their files for pkg-config and find_package.
include(CMakePackageConfigHelpers)

set(include_dir ${CMAKE_INSTALL_INCLUDEDIR}/rpcsim)
set(cmake_dir ${CMAKE_INSTALL_LIBDIR}/cmake/rpcsim)
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR}/rpcsim)

# Installs these headers, and all that they include.
function(install_headers)
  set(pending ${ARGN})
  set(done "")
  while(pending)
    list(POP_FRONT pending header)
    if(NOT header IN_LIST done)
      list(APPEND done ${header})
      get_filename_component(folder ${header} DIRECTORY)
      install(FILES ${header} DESTINATION ${include_dir}/${folder})
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
      file(STRINGS ${header} included REGEX "^#include \"")
      list(TRANSFORM included REPLACE "^#include \"([^\"]+)\".*" "\\1")
      list(APPEND pending ${included})
    endif()
  endwhile()
endfunction()

# Installs librpcsim_NAME.a and MODULE.pc. The PARTS become one object of machine code, so that any
# compiler can link it, and so that objcopy's options in HIDING can make names private to it.
function(install_library name module description)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "PARTS;HIDING;REQUIRES;LIBS")
  set(object ${PROJECT_BINARY_DIR}/package/rpcsim_${name}.o)
  set(archive ${PROJECT_BINARY_DIR}/package/librpcsim_${name}.a)
  list(TRANSFORM arg_PARTS REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE parts)
  if(CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    set(compiling ${CMAKE_C_COMPILE_OPTIONS_IPO})
    if(CMAKE_C_COMPILER_ID STREQUAL GNU)
      list(APPEND compiling -flinker-output=nolto-rel)
    endif()
  endif()
  add_custom_command(
    OUTPUT ${archive}
    COMMAND ${CMAKE_C_COMPILER} ${compiling} -r -nostdlib -o ${object} -Wl,--whole-archive ${parts}
    COMMAND ${CMAKE_OBJCOPY} --wildcard --localize-hidden ${arg_HIDING} ${object}
    COMMAND ${CMAKE_AR} rcs ${archive} ${object}
    DEPENDS ${arg_PARTS}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(rpcsim_${name}_archive ALL DEPENDS ${archive})
  install(FILES ${archive} TYPE LIB)

  list(JOIN arg_REQUIRES " " requires)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/library.pc.in package/${module}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/package/${module}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

install_headers(rpc/alignment.h rpc/java_names.h rpc/message.h rpc/protocol_info.h rpc/providers.h
                rpc/retry_cache.h rpc/secret.h rpc/server.h rpc/session.h rpc/tcp.h
                rpc/writable_protocol.h)
install_library(rpc rpcsim-rpc "Hadoop's RPC, as a client or a server"
                PARTS rpcsim_rpc rpcsim_proto_ipc
                HIDING --keep-global-symbol=rpc_* REQUIRES ${rpc_modules})

# Traces decode the envelope too, so this has its own copy of those descriptors.
install_headers(cli/rpcsim.h nodes/admin/generic_refresh.h)
install_library(cli rpcsim "The simulator and its commands, for nodes of your own"
                PARTS rpcsim_cli rpcsim_engine rpcsim_reports rpcsim_nodes rpcsim_sim
                      rpcsim_proto_cluster rpcsim_proto_ipc
                HIDING --localize-symbol=ipc__* REQUIRES rpcsim-rpc ${cli_modules} LIBS -lm)

if(TARGET rpcsim_test)
  install_headers(tests/public/rpcsim_test.h)
  install_library(test rpcsim-test "Steps a simulated cluster from a cmocka test"
                  PARTS rpcsim_test REQUIRES rpcsim cmocka)
endif()

configure_package_config_file(
  ${CMAKE_CURRENT_LIST_DIR}/rpcsim-config.cmake.in package/rpcsim-config.cmake
  INSTALL_DESTINATION ${cmake_dir} NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(package/rpcsim-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/rpcsim-config.cmake
              ${PROJECT_BINARY_DIR}/package/rpcsim-config-version.cmake proto/add_protos.cmake
        DESTINATION ${cmake_dir})
