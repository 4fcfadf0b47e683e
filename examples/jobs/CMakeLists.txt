cmake_minimum_required(VERSION 3.18)
project(jobs LANGUAGES C)

# This folder is a project of its own, and is also built with rpcsim's tests.
if(NOT TARGET rpcsim_cli)
  add_subdirectory(../.. rpcsim EXCLUDE_FROM_ALL)
  enable_testing()
endif()

rpcsim_add_protos(jobs_protos jobs.proto)

add_library(jobs_nodes STATIC jobs.c)
target_link_libraries(jobs_nodes PUBLIC rpcsim_cli jobs_protos)

add_executable(jobs main.c)
target_link_libraries(jobs jobs_nodes)

add_executable(test_jobs test_jobs.c)
target_link_libraries(test_jobs jobs_nodes rpcsim_test)
add_test(NAME test_jobs COMMAND test_jobs)
