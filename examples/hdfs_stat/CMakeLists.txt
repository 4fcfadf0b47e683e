cmake_minimum_required(VERSION 3.18)
project(hdfs_stat LANGUAGES C)

# This folder is a project of its own, and is also built with rpcsim's tests.
if(NOT TARGET rpcsim_rpc)
  add_subdirectory(../.. rpcsim EXCLUDE_FROM_ALL)
endif()

rpcsim_add_protos(namenode_protos namenode.proto)
add_executable(hdfs_stat hdfs_stat.c)
target_link_libraries(hdfs_stat rpcsim_rpc namenode_protos)
