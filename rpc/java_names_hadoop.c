/* The Java names of Hadoop 3.4.2's protobuf protocols. An interop test compares the hashes that
 * they give with Hadoop's. */
#include "rpc/exception.h"
#include "rpc/java_names.h"

#define HDFS RPC_HADOOP "hdfs.protocol.proto."
#define SECURITY RPC_HADOOP "security.proto.SecurityProtos$"

static const rpc_java_method client_namenode_methods[] = {
    {.name = "getFsStats", .request = "GetFsStatusRequestProto"},
    {.name = "getHAServiceState",
     .request = "HAServiceStateRequestProto",
     .response = "HAServiceStateResponseProto"},
    {.name = "getAclStatus", .prefix = HDFS "AclProtos$"},
    {.name = "modifyAclEntries", .prefix = HDFS "AclProtos$"},
    {.name = "removeAcl", .prefix = HDFS "AclProtos$"},
    {.name = "removeAclEntries", .prefix = HDFS "AclProtos$"},
    {.name = "removeDefaultAcl", .prefix = HDFS "AclProtos$"},
    {.name = "setAcl", .prefix = HDFS "AclProtos$"},
    {.name = "createEncryptionZone", .prefix = HDFS "EncryptionZonesProtos$"},
    {.name = "getEZForPath", .prefix = HDFS "EncryptionZonesProtos$"},
    {.name = "listEncryptionZones", .prefix = HDFS "EncryptionZonesProtos$"},
    {.name = "listReencryptionStatus", .prefix = HDFS "EncryptionZonesProtos$"},
    {.name = "reencryptEncryptionZone", .prefix = HDFS "EncryptionZonesProtos$"},
    {.name = "addErasureCodingPolicies", .prefix = HDFS "ErasureCodingProtos$"},
    {.name = "disableErasureCodingPolicy", .prefix = HDFS "ErasureCodingProtos$"},
    {.name = "enableErasureCodingPolicy", .prefix = HDFS "ErasureCodingProtos$"},
    {.name = "getECTopologyResultForPolicies", .prefix = HDFS "ErasureCodingProtos$"},
    {.name = "getErasureCodingCodecs", .prefix = HDFS "ErasureCodingProtos$"},
    {.name = "getErasureCodingPolicies", .prefix = HDFS "ErasureCodingProtos$"},
    {.name = "getErasureCodingPolicy", .prefix = HDFS "ErasureCodingProtos$"},
    {.name = "removeErasureCodingPolicy", .prefix = HDFS "ErasureCodingProtos$"},
    {.name = "setErasureCodingPolicy", .prefix = HDFS "ErasureCodingProtos$"},
    {.name = "unsetErasureCodingPolicy", .prefix = HDFS "ErasureCodingProtos$"},
    {.name = "getXAttrs", .prefix = HDFS "XAttrProtos$"},
    {.name = "listXAttrs", .prefix = HDFS "XAttrProtos$"},
    {.name = "removeXAttr", .prefix = HDFS "XAttrProtos$"},
    {.name = "setXAttr", .prefix = HDFS "XAttrProtos$"},
    {.name = "cancelDelegationToken", .prefix = SECURITY},
    {.name = "getDelegationToken", .prefix = SECURITY},
    {.name = "renewDelegationToken", .prefix = SECURITY},
    {0},
};

static const rpc_java_method client_datanode_methods[] = {
    {.name = "cancelDiskBalancerPlan",
     .request = "CancelPlanRequestProto",
     .response = "CancelPlanResponseProto"},
    {.name = "getDiskBalancerSetting",
     .request = "DiskBalancerSettingRequestProto",
     .response = "DiskBalancerSettingResponseProto"},
    {.name = "queryDiskBalancerPlan",
     .request = "QueryPlanStatusRequestProto",
     .response = "QueryPlanStatusResponseProto"},
    {.name = "getReconfigurationStatus", .prefix = HDFS "ReconfigurationProtocolProtos$"},
    {.name = "listReconfigurableProperties", .prefix = HDFS "ReconfigurationProtocolProtos$"},
    {.name = "startReconfiguration", .prefix = HDFS "ReconfigurationProtocolProtos$"},
    {0},
};

static const rpc_java_method datanode_methods[] = {
    {.name = "sendHeartbeat",
     .request = "HeartbeatRequestProto",
     .response = "HeartbeatResponseProto"},
    {.name = "versionRequest",
     .prefix = HDFS "HdfsServerProtos$",
     .request = "VersionRequestProto",
     .response = "VersionResponseProto"},
    {0},
};

static const rpc_java_method datanode_lifeline_methods[] = {
    {.name = "sendLifeline",
     .request = HDFS "DatanodeProtocolProtos$HeartbeatRequestProto",
     .response = "LifelineResponseProto"},
    {0},
};

static const rpc_java_method namenode_methods[] = {
    {.name = "registerSubordinateNamenode",
     .request = "RegisterRequestProto",
     .response = "RegisterResponseProto"},
    {.name = "versionRequest",
     .prefix = HDFS "HdfsServerProtos$",
     .request = "VersionRequestProto",
     .response = "VersionResponseProto"},
    {0},
};

static const rpc_java_method generic_refresh_methods[] = {
    {.name = "refresh",
     .request = "GenericRefreshRequestProto",
     .response = "GenericRefreshResponseCollectionProto"},
    {0},
};

static const rpc_java_method application_client_methods[] = {
    {.name = "deleteReservation",
     .request = "ReservationDeleteRequestProto",
     .response = "ReservationDeleteResponseProto"},
    {.name = "forceKillApplication",
     .request = "KillApplicationRequestProto",
     .response = "KillApplicationResponseProto"},
    {.name = "getNodeToLabels",
     .request = "GetNodesToLabelsRequestProto",
     .response = "GetNodesToLabelsResponseProto"},
    {.name = "getQueueUserAcls",
     .request = "GetQueueUserAclsInfoRequestProto",
     .response = "GetQueueUserAclsInfoResponseProto"},
    {.name = "getResourceProfiles",
     .request = "GetAllResourceProfilesRequestProto",
     .response = "GetAllResourceProfilesResponseProto"},
    {.name = "getResourceTypeInfo",
     .request = "GetAllResourceTypeInfoRequestProto",
     .response = "GetAllResourceTypeInfoResponseProto"},
    {.name = "listReservations",
     .request = "ReservationListRequestProto",
     .response = "ReservationListResponseProto"},
    {.name = "signalToContainer",
     .request = "SignalContainerRequestProto",
     .response = "SignalContainerResponseProto"},
    {.name = "submitReservation",
     .request = "ReservationSubmissionRequestProto",
     .response = "ReservationSubmissionResponseProto"},
    {.name = "updateReservation",
     .request = "ReservationUpdateRequestProto",
     .response = "ReservationUpdateResponseProto"},
    {.name = "cancelDelegationToken", .prefix = SECURITY},
    {.name = "getDelegationToken", .prefix = SECURITY},
    {.name = "renewDelegationToken", .prefix = SECURITY},
    {0},
};

static const rpc_java_method container_management_methods[] = {
    {.name = "localize",
     .request = "ResourceLocalizationRequestProto",
     .response = "ResourceLocalizationResponseProto"},
    {.name = "signalToContainer",
     .request = "SignalContainerRequestProto",
     .response = "SignalContainerResponseProto"},
    {.name = "updateContainer",
     .request = "ContainerUpdateRequestProto",
     .response = "ContainerUpdateResponseProto"},
    {.name = "commitLastReInitialization",
     .request = RPC_HADOOP "yarn.proto.YarnProtos$ContainerIdProto",
     .response = "CommitResponseProto"},
    {.name = "restartContainer", .request = RPC_HADOOP "yarn.proto.YarnProtos$ContainerIdProto"},
    {.name = "rollbackLastReInitialization",
     .request = RPC_HADOOP "yarn.proto.YarnProtos$ContainerIdProto",
     .response = "RollbackResponseProto"},
    {0},
};

static const rpc_java_method localization_methods[] = {
    {.name = "heartbeat",
     .request = "LocalizerStatusProto",
     .response = "LocalizerHeartbeatResponseProto"},
    {0},
};

static const rpc_java_method mr_client_methods[] = {
    {.name = "cancelDelegationToken", .prefix = SECURITY},
    {.name = "getDelegationToken", .prefix = SECURITY},
    {.name = "renewDelegationToken", .prefix = SECURITY},
    {0},
};

static const rpc_java_names protocols[] = {
    {RPC_HADOOP "ipc.ProtocolMetaInfoPB", RPC_HADOOP "ipc.ProtocolMetaInfoPB",
     RPC_HADOOP "ipc.protobuf.ProtocolInfoProtos$", NULL},
    {RPC_HADOOP "ha.HAServiceProtocol", RPC_HADOOP "ha.protocolPB.HAServiceProtocolPB",
     RPC_HADOOP "ha.proto.HAServiceProtocolProtos$", NULL},
    {RPC_HADOOP "ha.ZKFCProtocol", RPC_HADOOP "ha.protocolPB.ZKFCProtocolPB",
     RPC_HADOOP "ha.proto.ZKFCProtocolProtos$", NULL},
    {RPC_HADOOP "hdfs.protocol.ClientProtocol",
     RPC_HADOOP "hdfs.protocolPB.ClientNamenodeProtocolPB", HDFS "ClientNamenodeProtocolProtos$",
     client_namenode_methods},
    {RPC_HADOOP "hdfs.protocol.ClientDatanodeProtocol",
     RPC_HADOOP "hdfs.protocolPB.ClientDatanodeProtocolPB", HDFS "ClientDatanodeProtocolProtos$",
     client_datanode_methods},
    {RPC_HADOOP "hdfs.server.protocol.DatanodeProtocol",
     RPC_HADOOP "hdfs.protocolPB.DatanodeProtocolPB", HDFS "DatanodeProtocolProtos$",
     datanode_methods},
    {RPC_HADOOP "hdfs.server.protocol.DatanodeLifelineProtocol",
     RPC_HADOOP "hdfs.protocolPB.DatanodeLifelineProtocolPB",
     HDFS "DatanodeLifelineProtocolProtos$", datanode_lifeline_methods},
    {RPC_HADOOP "hdfs.server.protocol.InterDatanodeProtocol",
     RPC_HADOOP "hdfs.protocolPB.InterDatanodeProtocolPB", HDFS "InterDatanodeProtocolProtos$",
     NULL},
    {RPC_HADOOP "hdfs.server.protocol.NamenodeProtocol",
     RPC_HADOOP "hdfs.protocolPB.NamenodeProtocolPB", HDFS "NamenodeProtocolProtos$",
     namenode_methods},
    {RPC_HADOOP "security.authorize.RefreshAuthorizationPolicyProtocol",
     RPC_HADOOP "security.protocolPB.RefreshAuthorizationPolicyProtocolPB",
     RPC_HADOOP "security.proto.RefreshAuthorizationPolicyProtocolProtos$", NULL},
    {RPC_HADOOP "security.RefreshUserMappingsProtocol",
     RPC_HADOOP "security.protocolPB.RefreshUserMappingsProtocolPB",
     RPC_HADOOP "security.proto.RefreshUserMappingsProtocolProtos$", NULL},
    {RPC_HADOOP "ipc.RefreshCallQueueProtocol",
     RPC_HADOOP "ipc.protocolPB.RefreshCallQueueProtocolPB",
     RPC_HADOOP "ipc.proto.RefreshCallQueueProtocolProtos$", NULL},
    {RPC_HADOOP "ipc.GenericRefreshProtocol", RPC_HADOOP "ipc.protocolPB.GenericRefreshProtocolPB",
     RPC_HADOOP "ipc.proto.GenericRefreshProtocolProtos$", generic_refresh_methods},
    {RPC_HADOOP "tools.GetUserMappingsProtocol",
     RPC_HADOOP "tools.protocolPB.GetUserMappingsProtocolPB",
     RPC_HADOOP "tools.proto.GetUserMappingsProtocolProtos$", NULL},
    {RPC_HADOOP "yarn.api.ApplicationClientProtocolPB",
     RPC_HADOOP "yarn.api.ApplicationClientProtocolPB", RPC_HADOOP "yarn.proto.YarnServiceProtos$",
     application_client_methods},
    {RPC_HADOOP "yarn.api.ApplicationMasterProtocolPB",
     RPC_HADOOP "yarn.api.ApplicationMasterProtocolPB", RPC_HADOOP "yarn.proto.YarnServiceProtos$",
     NULL},
    {RPC_HADOOP "yarn.api.ContainerManagementProtocolPB",
     RPC_HADOOP "yarn.api.ContainerManagementProtocolPB",
     RPC_HADOOP "yarn.proto.YarnServiceProtos$", container_management_methods},
    {RPC_HADOOP "yarn.server.api.ResourceTrackerPB", RPC_HADOOP "yarn.server.api.ResourceTrackerPB",
     RPC_HADOOP "yarn.proto.YarnServerCommonServiceProtos$", NULL},
    {RPC_HADOOP "yarn.server.nodemanager.api.LocalizationProtocolPB",
     RPC_HADOOP "yarn.server.nodemanager.api.LocalizationProtocolPB",
     RPC_HADOOP "yarn.proto.YarnServerNodemanagerServiceProtos$", localization_methods},
    {RPC_HADOOP "mapreduce.v2.api.MRClientProtocolPB",
     RPC_HADOOP "mapreduce.v2.api.MRClientProtocolPB",
     RPC_HADOOP "mapreduce.v2.proto.MRServiceProtos$", mr_client_methods},
};

const rpc_java_names *rpc_hadoop_java_names(const char *protocol)
{
    for (size_t i = 0; i < RPC_COUNT(protocols); i++)
        if (strcmp(protocols[i].protocol, protocol) == 0)
            return &protocols[i];
    return NULL;
}
