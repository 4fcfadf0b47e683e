cmake_minimum_required(VERSION 3.18)
project(rpcsim VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
# Assertions guard our own logic, so optimised builds keep them.
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_C_FLAGS_RELEASE "-O2")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
option(RPCSIM_TESTS "Build the tests and the examples" ${is_top_level})
option(RPCSIM_INSTALL "Build what `cmake --install` needs" ${is_top_level})
option(RPCSIM_BENCH "Build the SimGrid side of the benchmark" OFF)
option(RPCSIM_SANITIZE "Build with ASan and UBSan" OFF)
option(RPCSIM_FUZZ "Build the libFuzzer targets; needs clang and RPCSIM_SANITIZE" OFF)
option(RPCSIM_WERROR "Treat warnings as errors" OFF)

find_package(PkgConfig REQUIRED)
# Finds modules as PkgConfig::NAME, and notes which installed library needs them.
macro(rpcsim_require library name)
  pkg_check_modules(${name} REQUIRED IMPORTED_TARGET ${ARGN})
  list(APPEND ${library}_modules ${ARGN})
endmacro()
set(rpc_modules libprotobuf-c)
set(cli_modules "")
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET GLOBAL ${rpc_modules})
rpcsim_require(rpc UV libuv)
rpcsim_require(rpc XXHASH libxxhash)
rpcsim_require(rpc UUID uuid)
rpcsim_require(rpc AUTH libsasl2 krb5-gssapi nettle)
rpcsim_require(cli ISAL libisal)
rpcsim_require(cli ZLIB zlib)
rpcsim_require(cli SQLITE sqlite3)
rpcsim_require(cli YAML yaml-0.1)
rpcsim_require(cli XML libxml-2.0)
rpcsim_require(cli JANSSON jansson)

add_compile_definitions(_GNU_SOURCE RPCSIM_VERSION="${PROJECT_VERSION}")
if(RPCSIM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
if(RPCSIM_FUZZ)
  add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link)
endif()

# These gain a sixth. With tests, the long link would be repeated for each of their programs.
if(is_top_level AND CMAKE_BUILD_TYPE STREQUAL Release AND NOT RPCSIM_TESTS)
  include(CheckIPOSupported)
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION LANGUAGES C)
  set(CMAKE_C_FLAGS_RELEASE "-O3 -fno-plt")
  # On x86, gcc would clear each struct with `rep stos`, which is slower than memset.
  include(CheckCCompilerFlag)
  check_c_compiler_flag(-mstringop-strategy=libcall has_stringop_strategy)
  if(has_stringop_strategy)
    string(APPEND CMAKE_C_FLAGS_RELEASE " -mstringop-strategy=libcall")
  endif()
endif()

# Generated code comes before the strict warnings.
add_subdirectory(proto)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
if(RPCSIM_WERROR)
  add_compile_options(-Werror)
endif()
include_directories(${PROJECT_SOURCE_DIR})

# One library per layer. Each may include only the layers that it links.
function(add_layer name directory)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${directory}/*.c)
  add_library(rpcsim_${name} STATIC ${sources})
  target_link_libraries(rpcsim_${name} PUBLIC ${ARGN})
endfunction()

add_layer(rpc rpc rpcsim_proto_ipc PkgConfig::UV PkgConfig::XXHASH PkgConfig::UUID PkgConfig::AUTH)
# For a project that adds this one as a subdirectory.
target_include_directories(rpcsim_rpc INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(rpcsim_rpc INTERFACE _GNU_SOURCE)
if(RPCSIM_SANITIZE)
  target_link_options(rpcsim_rpc INTERFACE -fsanitize=address,undefined)
endif()
add_layer(sim sim rpcsim_rpc)
add_layer(nodes nodes rpcsim_rpc rpcsim_proto_cluster PkgConfig::ISAL PkgConfig::ZLIB)
add_layer(reports reports rpcsim_rpc PkgConfig::SQLITE PkgConfig::YAML m)
add_layer(engine scenarios/engine rpcsim_sim rpcsim_nodes rpcsim_reports PkgConfig::YAML
          PkgConfig::XML)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.c)
add_subdirectory(scenarios/conformance)
list(REMOVE_ITEM cli_sources ${PROJECT_SOURCE_DIR}/cli/program.c)
add_library(rpcsim_cli STATIC ${cli_sources} ${PROJECT_BINARY_DIR}/scenarios/conformance/cases.c)
target_link_libraries(rpcsim_cli PUBLIC rpcsim_engine PkgConfig::JANSSON)
add_executable(rpcsim cli/program.c)
target_link_libraries(rpcsim rpcsim_cli)
add_library(rpcsim::rpc ALIAS rpcsim_rpc)
add_library(rpcsim::cli ALIAS rpcsim_cli)

# The command finds its files from its own path.
include(GNUInstallDirs)
set(bundled_dir lib/rpcsim)
file(RELATIVE_PATH bin_to_bundled ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_PREFIX}/${bundled_dir})
file(RELATIVE_PATH bin_to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/rpcsim)
set_property(SOURCE cli/installed.c PROPERTY COMPILE_DEFINITIONS
             BIN_TO_BUNDLED="${bin_to_bundled}" BIN_TO_SCENARIOS="${bin_to_data}/scenarios")
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scenarios ${PROJECT_BINARY_DIR}/shipped-scenarios SYMBOLIC)

if(is_top_level)
  # The interop tests find it beside the optimised rpcsim.
  add_executable(sasl_peer tests/interop/sasl_peer.c)
  target_link_libraries(sasl_peer rpcsim_rpc rpcsim_proto_cluster)
endif()

pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(CMOCKA_FOUND)
  add_library(rpcsim_test STATIC EXCLUDE_FROM_ALL tests/public/rpcsim_test.c)
  target_link_libraries(rpcsim_test PUBLIC rpcsim_engine PkgConfig::CMOCKA)
  add_library(rpcsim::test ALIAS rpcsim_test)
endif()

if(RPCSIM_INSTALL)
  include(cli/package/install.cmake)
endif()

# For the interop tests, which use the build without tests.
add_executable(queue_replay EXCLUDE_FROM_ALL tests/interop/queue_replay.c)
target_link_libraries(queue_replay rpcsim_nodes)
add_executable(engine_peer EXCLUDE_FROM_ALL tests/interop/engine_peer.c tests/support/sampler.c)
target_link_libraries(engine_peer rpcsim_rpc rpcsim_proto_cluster)

if(RPCSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples/jobs)
  add_subdirectory(examples/hdfs_stat)
endif()

if(RPCSIM_TESTS OR RPCSIM_FUZZ)
  add_subdirectory(tests/fuzz)
endif()

if(RPCSIM_BENCH)
  enable_language(CXX)
  add_subdirectory(tests/bench)
endif()
