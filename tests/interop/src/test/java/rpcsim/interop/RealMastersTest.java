package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static rpcsim.interop.RealClients.text;

import java.net.URI;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.HdfsConstants.DatanodeReportType;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Our client, DataNode and NodeManager against Hadoop's NameNode and ResourceManager. */
@Tag("slow")
final class RealMastersTest {

  @TempDir
  java.nio.file.Path folder;

  @Test
  void aNameNodeServesOurClientAndCountsOurDataNodes() throws Exception {
    NameNode namenode = RealDaemons.namenode(folder);
    String address = text(namenode.getNameNodeAddress());
    try (var fs = (DistributedFileSystem) FileSystem.newInstance(
        URI.create("hdfs://" + address), WireSpy.watch())) {
      fs.mkdirs(new Path("/t/doomed"));
      long beganMs = System.currentTimeMillis();
      try (Rpcsim run = new Rpcsim("""
          duration: 5s
          conf: {dfs.heartbeat.interval: 200ms}
          nodes:
            nn: {role: namenode, address: "%s"}
            dn: {role: datanode, count: 2}
            app:
              role: client
              user: "%s"
              workload:
                - at: 0s
                  steps:
                    - {op: mkdirs, path: /t/é}
                    - {op: create, path: /t/a}
                    - {op: complete, path: /t/a}
                    - {op: rename, path: /t/a, to: /t/b}
                    - {op: rename2, path: /t/b, to: /t/é/c}
                    - {op: getFileInfo, path: /t/é/c}
                    - {op: getListing, path: /t}
                    - {op: delete, path: /t/doomed}
                    - msync
                    - {op: setSafeMode, action: get}
                    - {op: mkdirs, path: /t/é/c/d}
          expect: [ops.ok == 10, ops.failed == 1, marks.reregister == 0]
          """.formatted(address, UserGroupInformation.getCurrentUser().getUserName()))) {
        run.finish();
        assertEquals(List.of("org.apache.hadoop.fs.ParentNotDirectoryException"),
            run.query("SELECT error FROM ops WHERE outcome = 'failed'"));
      }
      assertTrue(fs.isFileClosed(new Path("/t/é/c")));
      assertFalse(fs.exists(new Path("/t/doomed")));
      DatanodeInfo[] live = fs.getDataNodeStats(DatanodeReportType.LIVE);
      assertEquals(List.of("dn1", "dn2"),
          Arrays.stream(live).map(DatanodeInfo::getHostName).sorted().toList());
      for (DatanodeInfo datanode : live) {
        assertTrue(datanode.getCapacity() > 0, "only a heartbeat tells the capacity");
        assertTrue(datanode.getLastBlockReportTime() >= beganMs);
        assertTrue(datanode.getLastUpdate() > datanode.getLastBlockReportTime());
      }
    } finally {
      namenode.stop();
    }
  }

  /** Reading a block needs a socket with a channel, which WireSpy's have not. */
  @Test
  void aNameNodeKeepsBlocksOnOurDataNodes() throws Exception {
    NameNode namenode = RealDaemons.namenode(folder);
    String address = text(namenode.getNameNodeAddress());
    try (var fs = (DistributedFileSystem) FileSystem.newInstance(
            URI.create("hdfs://" + address), new Configuration());
        Served cluster = new Served("""
            nodes: {nn: {role: namenode, address: "%s"}, dn: {role: datanode, count: 2}}
            """.formatted(address))) {
      YarnCalls.await(() -> Arrays.stream(fs.getDataNodeStats(DatanodeReportType.LIVE))
          .filter(datanode -> datanode.getLastBlockReportTime() > 0).count() == 2);
      for (DatanodeInfo datanode : fs.getDataNodeStats()) {
        assertEquals(text(cluster.address(datanode.getHostName())), datanode.getXferAddr());
      }
      byte[] bytes = RealClients.noise(1_500_000);
      Path file = new Path("/two-blocks");
      try (var output = fs.create(file, false, 4096, (short) 2, 1 << 20)) {
        output.write(bytes);
      }
      try (var input = fs.open(file)) {
        assertArrayEquals(bytes, input.readAllBytes());
      }
    } finally {
      namenode.stop();
    }
  }

  @Test
  void aResourceManagerTakesOurApplicationsAndCountsOurNodes() throws Exception {
    try (var manager = RealDaemons.resourceManager(folder);
        YarnClient yarn =
            RealClients.yarn(WireSpy.watch(), manager.getClientRMService().getBindAddress())) {
      try (Rpcsim run = new Rpcsim("""
          duration: 6s
          conf: {yarn.nodemanager.resource.memory-mb: 4096}
          nodes:
            rm: {role: resourcemanager, address: {client: "%s", tracker: "%s"}}
            nm: {role: nodemanager, count: 2}
            app: {role: client, user: bob, workload: [{op: submitApplication, at: 0s}]}
          expect: [ops.ok == 1, marks.resync == 0]
          """.formatted(text(manager.getClientRMService().getBindAddress()),
              text(RealDaemons.trackerAddress(manager))))) {
        run.finish();
      }
      ApplicationReport report = yarn.getApplications().get(0);
      assertEquals(List.of("bob", "app1", YarnApplicationState.ACCEPTED),
          List.of(report.getUser(), report.getName(), report.getYarnApplicationState()));
      List<NodeReport> nodes = yarn.getNodeReports(NodeState.RUNNING);
      assertEquals(2, nodes.size());
      assertEquals(1, nodes.stream().mapToInt(NodeReport::getNumContainers).sum());
      for (NodeReport node : nodes) {
        assertEquals(Resource.newInstance(4096, 8), node.getCapability());
        assertTrue(manager.getRMContext().getRMNodes().get(node.getNodeId())
            .getLastNodeHeartBeatResponse().getResponseId() > 1);
      }
    }
  }
}
