package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.concurrent.Callable;
import org.apache.hadoop.fs.BlockLocation;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DFSUtilClient;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.NameNodeProxies;
import org.apache.hadoop.hdfs.client.BlockReportOptions;
import org.apache.hadoop.hdfs.protocol.ClientDatanodeProtocol;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.ExtendedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.server.common.HdfsServerConstants.NamenodeRole;
import org.apache.hadoop.hdfs.server.common.HdfsServerConstants.ReplicaState;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.CheckpointSignature;
import org.apache.hadoop.hdfs.server.protocol.BlockRecoveryCommand.RecoveringBlock;
import org.apache.hadoop.hdfs.server.protocol.CheckpointCommand;
import org.apache.hadoop.hdfs.server.protocol.InterDatanodeProtocol;
import org.apache.hadoop.hdfs.server.protocol.NamenodeProtocol;
import org.apache.hadoop.hdfs.server.protocol.NamenodeRegistration;
import org.apache.hadoop.hdfs.tools.DFSAdmin;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.ToolRunner;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** Hadoop's dfsadmin and its daemons' own proxies, against served NameNodes and DataNodes. */
final class HdfsAdminTest {
  private static final Path FILE = new Path("/f");

  private Served cluster;
  private DistributedFileSystem hdfs;
  private UserGroupInformation admin;

  @BeforeEach
  void start() throws Exception {
    cluster = new Served(RealClients.USER_IS_ADMIN + """
        conf:
          dfs.heartbeat.interval: 100ms
          dfs.namenode.redundancy.interval.seconds: 100ms
          dfs.namenode.stale.datanode.interval: 600000
        files: [{path: /f, content: hello world}]
        nodes:
          nn: {role: namenode}
          dn: {role: datanode, count: 6, racks: 2}
        """);
    admin = UserGroupInformation.getCurrentUser();
    hdfs = cluster.hdfs(admin.getUserName());
  }

  @AfterEach
  void stop() throws IOException {
    hdfs.close();
    cluster.close();
  }

  private static void await(Callable<Boolean> condition) throws Exception {
    for (int tries = 0; !condition.call(); tries++) {
      assertTrue(tries < 1200, "it did not happen within a minute");
      Thread.sleep(50);
    }
  }

  private static void assertRefused(String exception, Executable call) {
    String name = assertThrows(RemoteException.class, call).getClassName();
    assertTrue(name.endsWith("." + exception), name);
  }

  private LocatedBlock block() throws IOException {
    return hdfs.getClient().getLocatedBlocks("/f", 0).get(0);
  }

  private NamenodeProtocol namenodeAs(UserGroupInformation user) throws IOException {
    return NameNodeProxies.createNonHAProxy(cluster.plainConf(), cluster.address("nn1"),
        NamenodeProtocol.class, user, false).getProxy();
  }

  private ClientDatanodeProtocol datanodeAs(UserGroupInformation user) throws IOException {
    return DFSUtilClient.createClientDatanodeProtocolProxy(cluster.address("dn1", "ipc"), user,
        cluster.plainConf(), NetUtils.getDefaultSocketFactory(cluster.plainConf()));
  }

  private void dfsadmin(String... arguments) throws Exception {
    assertEquals(0, ToolRunner.run(new DFSAdmin(cluster.plainConf()), arguments));
  }

  @Test
  void aCheckpointerAndABalancerAreServed() throws Exception {
    NamenodeProtocol namenode = namenodeAs(admin);
    long txid = namenode.getTransactionID();
    assertEquals(txid + 2, namenode.rollEditLog().getCurSegmentTxId());
    assertEquals(txid + 4, hdfs.rollEdits());

    var info = namenode.versionRequest();
    var checkpointer =
        new NamenodeRegistration("127.0.0.1:1", "127.0.0.1:2", info, NamenodeRole.CHECKPOINT);
    CheckpointSignature signature =
        ((CheckpointCommand) namenode.startCheckpoint(checkpointer)).getSignature();
    assertEquals(txid + 6, signature.getCurSegmentTxId());
    assertEquals(namenode.getMostRecentCheckpointTxId(), signature.getMostRecentCheckpointTxId());
    namenode.endCheckpoint(checkpointer, signature);
    assertRefused("IOException", () -> namenode.endCheckpoint(checkpointer,
        new CheckpointSignature(info, "another pool", 0, 0)));
    assertEquals(NamenodeProtocol.ACT_SHUTDOWN, namenode.startCheckpoint(new NamenodeRegistration(
        "127.0.0.1:1", "127.0.0.1:2", info, NamenodeRole.NAMENODE)).getAction());

    DatanodeInfo holder = block().getLocations()[0];
    var found = namenode.getBlocks(holder, 1000, 0, 0, null).getBlocks();
    assertEquals(block().getBlock().getLocalBlock(), found[0].getBlock());
    assertEquals(3, found[0].getDatanodeUuids().length);
    assertEquals(0, namenode.getBlocks(holder, 1000, 12, 0, null).getBlocks().length);
    assertFalse(namenode.getBlockKeys().isBlockTokenEnabled());
    assertTrue(namenode.isUpgradeFinalized());
    assertFalse(namenode.isRollingUpgrade());

    NamenodeProtocol stranger = namenodeAs(UserGroupInformation.createRemoteUser("stranger"));
    assertRefused("AccessControlException", stranger::rollEditLog);
    dfsadmin("-safemode", "enter");
    assertRefused("SafeModeException", namenode::rollEditLog);
    RPC.stopProxy(stranger);
    RPC.stopProxy(namenode);
  }

  @Test
  void dfsadminManagesADataNode() throws Exception {
    ClientDatanodeProtocol datanode = datanodeAs(admin);
    assertEquals("3.4.2", datanode.getDatanodeInfo().getSoftwareVersion());
    assertEquals(11, datanode.getVolumeReport().get(0).getUsedSpace());
    RPC.stopProxy(datanode);
    ClientDatanodeProtocol stranger = datanodeAs(UserGroupInformation.createRemoteUser("stranger"));
    assertRefused("AccessControlException",
        () -> stranger.triggerBlockReport(new BlockReportOptions.Factory().build()));
    RPC.stopProxy(stranger);

    InetSocketAddress ipc = cluster.address("dn1", "ipc");
    String address = "127.0.0.1:" + ipc.getPort();
    dfsadmin("-triggerBlockReport", address);
    dfsadmin("-evictWriters", address);
    dfsadmin("-shutdownDatanode", address);
    await(() -> cluster.state("dn1").equals("down"));
  }

  @Test
  void aBadReplicaIsReplacedAcrossRacksAndTheExcessRemoved() throws Exception {
    LocatedBlock whole = block();
    DatanodeInfo bad = whole.getLocations()[0];
    hdfs.getClient().reportBadBlocks(
        new LocatedBlock[] {new LocatedBlock(whole.getBlock(), new DatanodeInfo[] {bad})});
    await(() -> block().getLocations().length == 3 && hdfs.getCorruptBlocksCount() == 0);
    assertEquals(0, hdfs.getLowRedundancyBlocksCount());
    hdfs.setReplication(FILE, (short) 2);
    await(() -> Arrays.stream(hdfs.getDataNodeStats()).mapToInt(DatanodeInfo::getNumBlocks).sum() == 2);
    BlockLocation location = hdfs.getFileBlockLocations(FILE, 0, 1)[0];
    assertArrayEquals(new String[] {"/rack1", "/rack2"}, Arrays.stream(location.getTopologyPaths())
        .map(path -> path.substring(0, path.lastIndexOf('/'))).sorted().toArray());
    try (var in = hdfs.open(FILE)) {
      assertEquals("hello world", new String(in.readAllBytes()));
    }
  }

  @Test
  void aRealDataNodesProxyRecoversAReplica() throws Exception {
    LocatedBlock located = block();
    ExtendedBlock old = located.getBlock();
    long stamp = old.getGenerationStamp() + 1;
    InterDatanodeProtocol peer = DataNode.createInterDataNodeProtocolProxy(
        located.getLocations()[0], cluster.plainConf(), 60_000, false);
    var order = new RecoveringBlock(old, located.getLocations(), stamp);
    var replica = peer.initReplicaRecovery(order);
    assertEquals(ReplicaState.FINALIZED, replica.getOriginalReplicaState());
    assertEquals(11, replica.getNumBytes());
    assertRefused("RecoveryInProgressException", () -> peer.initReplicaRecovery(order));
    assertEquals(located.getStorageIDs()[0],
        peer.updateReplicaUnderRecovery(old, stamp, old.getBlockId(), 5));
    assertEquals(5, peer.initReplicaRecovery(new RecoveringBlock(old, located.getLocations(),
        stamp + 1)).getNumBytes());
    RPC.stopProxy(peer);
  }
}
