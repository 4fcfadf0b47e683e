cmake_minimum_required(VERSION 3.18)
project(hdfs_stat LANGUAGES C)

# rpcsim comes from a git URL if you give one; or else is installed; or else is the checkout that
# this folder is in. Its own tests also build this folder.
if(RPCSIM_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(rpcsim GIT_REPOSITORY ${RPCSIM_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(rpcsim)
elseif(NOT TARGET rpcsim::rpc)
  set(need REQUIRED)
  if(EXISTS ${PROJECT_SOURCE_DIR}/../../rpc)
    set(need QUIET)
  endif()
  find_package(rpcsim 0.1 ${need} COMPONENTS rpc)
  if(NOT rpcsim_FOUND)
    add_subdirectory(../.. rpcsim EXCLUDE_FROM_ALL)
  endif()
endif()

rpcsim_add_protos(namenode_protos namenode.proto)
add_executable(hdfs_stat hdfs_stat.c)
target_link_libraries(hdfs_stat rpcsim::rpc namenode_protos)
