include(add_protos.cmake)

file(GLOB all_protos CONFIGURE_DEPENDS *.proto)

# The envelope stands apart, so that the RPC library links without any Hadoop protocol.
set(ipc_proto ${CMAKE_CURRENT_SOURCE_DIR}/ipc.proto)
set(cluster_protos ${all_protos})
list(REMOVE_ITEM cluster_protos ${ipc_proto})
rpcsim_add_protos(rpcsim_proto_ipc ${ipc_proto} ROOT ${PROJECT_SOURCE_DIR})
rpcsim_add_protos(rpcsim_proto_cluster ${cluster_protos} ROOT ${PROJECT_SOURCE_DIR}
                  DEPENDS ${ipc_proto})
