cmake_minimum_required(VERSION 3.18)
project(jobs LANGUAGES C)

# rpcsim comes from a git URL if you give one; or else is installed; or else is the checkout that
# this folder is in. Its own tests also build this folder.
if(RPCSIM_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(rpcsim GIT_REPOSITORY ${RPCSIM_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(rpcsim)
elseif(NOT TARGET rpcsim::cli)
  set(need REQUIRED)
  if(EXISTS ${PROJECT_SOURCE_DIR}/../../rpc)
    set(need QUIET)
  endif()
  find_package(rpcsim 0.1 ${need} COMPONENTS cli test)
  if(NOT rpcsim_FOUND)
    add_subdirectory(../.. rpcsim EXCLUDE_FROM_ALL)
  endif()
endif()

rpcsim_add_protos(jobs_protos jobs.proto)

add_library(jobs_nodes STATIC jobs.c)
target_link_libraries(jobs_nodes PUBLIC rpcsim::cli jobs_protos)

add_executable(jobs main.c)
target_link_libraries(jobs jobs_nodes)

add_executable(test_jobs test_jobs.c)
target_link_libraries(test_jobs jobs_nodes rpcsim::test)
enable_testing()
add_test(NAME test_jobs COMMAND test_jobs)
