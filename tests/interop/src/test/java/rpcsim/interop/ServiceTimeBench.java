package rpcsim.interop;

import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.CryptoProtocolVersion;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocolPB.DatanodeProtocolClientSideTranslatorPB;
import org.apache.hadoop.hdfs.server.protocol.SlowDiskReports;
import org.apache.hadoop.hdfs.server.protocol.SlowPeerReports;
import org.apache.hadoop.io.EnumSetWritable;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationReportRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetClusterMetricsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.KillApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.ipc.YarnRPC;
import org.apache.hadoop.yarn.server.api.ResourceTracker;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.records.NodeAction;
import org.apache.hadoop.yarn.server.api.records.NodeHealthStatus;
import org.apache.hadoop.yarn.server.api.records.NodeStatus;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/** The CPU time of a real master's handlers, by method. See docs/workloads.md. */
public final class ServiceTimeBench {
  private static final int WARM_UP_ROUNDS = 5;
  private static final int ROUNDS = 5;
  private static final int HDFS_CALLS = 3000;
  /** A ResourceManager keeps this many finished applications. */
  private static final int YARN_CALLS = 1000;
  private static final int LISTED_FILES = 10;
  private static final String FOLDER = "/user/alice/warehouse";
  private static final String WRITER = "bench";

  private interface Call {
    void make(int index) throws Exception;
  }

  private final Map<String, List<Double>> microsByMethod = new LinkedHashMap<>();
  private long[] handlers;

  private ServiceTimeBench() {}

  /** Idle handlers count too. Each wakes once a second, which matters only if calls are slow. */
  private void findHandlers() {
    handlers = Thread.getAllStackTraces().keySet().stream()
        .filter(each -> each.getName().startsWith("IPC Server handler "))
        .mapToLong(Thread::getId).toArray();
    if (handlers.length == 0) {
      throw new IllegalStateException("found no handler threads ");
    }
  }

  private long handlersCpuNs() {
    long sum = 0;
    for (long id : handlers) {
      sum += ManagementFactory.getThreadMXBean().getThreadCpuTime(id);
    }
    return sum;
  }

  private void measure(String method, int calls, Call call) throws Exception {
    long before = handlersCpuNs();
    for (int i = 0; i < calls; i++) {
      call.make(i);
    }
    microsByMethod.computeIfAbsent(method, key -> new ArrayList<>())
        .add((handlersCpuNs() - before) / 1e3 / calls);
  }

  private static void require(boolean worked) {
    if (!worked) {
      throw new IllegalStateException("a call did not do what it was to measure");
    }
  }

  private static EnumSetWritable<CreateFlag> flag(CreateFlag only) {
    return new EnumSetWritable<>(EnumSet.of(only));
  }

  private void measureReads(ClientProtocol nn) throws Exception {
    String file = FOLDER + "/listed/0";
    measure("getFileInfo", HDFS_CALLS, i -> require(nn.getFileInfo(file) != null));
    measure("getBlockLocations", HDFS_CALLS, i -> nn.getBlockLocations(file, 0, 1 << 20));
    measure("getListing", HDFS_CALLS, i -> nn.getListing(FOLDER + "/listed", new byte[0], false));
    measure("getContentSummary", HDFS_CALLS, i -> nn.getContentSummary(FOLDER + "/listed"));
    measure("renewLease", HDFS_CALLS, i -> nn.renewLease(WRITER, null));
    measure("msync", HDFS_CALLS, i -> nn.msync());
  }

  private void measureWrites(ClientProtocol nn) throws Exception {
    String file = FOLDER + "/file";
    long[] ids = new long[HDFS_CALLS];
    LocatedBlock[] blocks = new LocatedBlock[HDFS_CALLS];
    measure("mkdirs", HDFS_CALLS,
        i -> nn.mkdirs(FOLDER + "/made/" + i, FsPermission.getDirDefault(), true));
    measure("create", HDFS_CALLS, i -> ids[i] = nn.create(file + i, FsPermission.getFileDefault(),
        WRITER, flag(CreateFlag.CREATE), true, (short) 3, 1 << 20,
        CryptoProtocolVersion.supported(), null, null).getFileId());
    measure("addBlock", HDFS_CALLS,
        i -> blocks[i] = nn.addBlock(file + i, WRITER, null, null, ids[i], null, null));
    measure("abandonBlock", HDFS_CALLS,
        i -> nn.abandonBlock(blocks[i].getBlock(), ids[i], file + i, WRITER));
    measure("complete", HDFS_CALLS, i -> require(nn.complete(file + i, WRITER, null, ids[i])));
    measure("setPermission", HDFS_CALLS,
        i -> nn.setPermission(file + i, new FsPermission((short) 0600)));
    measure("setTimes", HDFS_CALLS, i -> nn.setTimes(file + i, i, -1));
    measure("rename", HDFS_CALLS, i -> require(nn.rename(file + i, file + i + ".moved")));
    measure("rename2", HDFS_CALLS,
        i -> nn.rename2(file + i + ".moved", file + i, Options.Rename.NONE));
    measure("delete", HDFS_CALLS, i -> require(nn.delete(file + i, true)));
    require(nn.delete(FOLDER + "/made", true));
  }

  private void measureNameNode(Path folder) throws Exception {
    try (MiniDFSCluster cluster = RealDaemons.miniCluster(folder,
            Map.of("dfs.namenode.redundancy.considerLoad", "false")).numDataNodes(3).build();
        var asDataNode = new DatanodeProtocolClientSideTranslatorPB(
            cluster.getNameNode().getNameNodeAddress(), cluster.getConfiguration(0))) {
      var admin = cluster.getFileSystem();
      var home = new org.apache.hadoop.fs.Path(FOLDER);
      admin.mkdirs(home);
      admin.setOwner(home, RealClients.USER, null);
      // Not the superuser, so that permissions are checked.
      var fs = (org.apache.hadoop.hdfs.DistributedFileSystem) RealClients.hdfs(
          new Configuration(), cluster.getNameNode().getNameNodeAddress());
      for (int i = 0; i < LISTED_FILES; i++) {
        try (var out = fs.create(new org.apache.hadoop.fs.Path(FOLDER + "/listed/" + i))) {
          out.write(new byte[1024]);
        }
      }
      var datanode = cluster.getDataNodes().get(0);
      String pool = cluster.getNamesystem().getBlockPoolId();
      var registration = datanode.getDNRegistrationForBP(pool);
      var storages = datanode.getFSDataset().getStorageReports(pool);
      findHandlers();
      for (int round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
        measureReads(fs.getClient().getNamenode());
        measureWrites(fs.getClient().getNamenode());
        measure("sendHeartbeat", HDFS_CALLS, i -> asDataNode.sendHeartbeat(registration, storages,
            0, 0, 0, 1, 0, null, false, SlowPeerReports.EMPTY_REPORT, SlowDiskReports.EMPTY_REPORT));
      }
      fs.close();
    }
  }

  private static SubmitApplicationRequest submission(ApplicationId id) {
    var launch = ContainerLaunchContext.newInstance(null, null, List.of(), null, null, null);
    return SubmitApplicationRequest.newInstance(ApplicationSubmissionContext.newInstance(id,
        "bench", "default", null, launch, false, true, 1, Resource.newInstance(1024, 1)));
  }

  private void measureApplications(ApplicationClientProtocol rm) throws Exception {
    ApplicationId[] ids = new ApplicationId[YARN_CALLS];
    measure("getNewApplication", YARN_CALLS, i -> ids[i] =
        rm.getNewApplication(GetNewApplicationRequest.newInstance()).getApplicationId());
    measure("submitApplication", YARN_CALLS, i -> rm.submitApplication(submission(ids[i])));
    measure("getApplicationReport", YARN_CALLS,
        i -> rm.getApplicationReport(GetApplicationReportRequest.newInstance(ids[i])));
    measure("forceKillApplication", YARN_CALLS,
        i -> rm.forceKillApplication(KillApplicationRequest.newInstance(ids[i])));
    measure("getClusterMetrics", YARN_CALLS,
        i -> rm.getClusterMetrics(GetClusterMetricsRequest.newInstance()));
  }

  private void measureNodeHeartbeats(ResourceTracker tracker) throws Exception {
    NodeId node = NodeId.newInstance("127.0.0.1", 1);
    var registered = tracker.registerNodeManager(RegisterNodeManagerRequest.newInstance(
        node, 2, Resource.newInstance(8192, 8), "3.4.2", List.of(), List.of()));
    int[] responseId = {0};
    for (int round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
      measure("nodeHeartbeat", HDFS_CALLS, i -> {
        NodeStatus status = NodeStatus.newInstance(node, responseId[0], List.of(), List.of(),
            NodeHealthStatus.newInstance(true, "", 0), null, null, null);
        var answer = tracker.nodeHeartbeat(NodeHeartbeatRequest.newInstance(status,
            registered.getContainerTokenMasterKey(), registered.getNMTokenMasterKey(), null));
        require(answer.getNodeAction() == NodeAction.NORMAL);
        responseId[0] = answer.getResponseId();
      });
    }
  }

  private void measureResourceManager(Path folder) throws Exception {
    try (ResourceManager manager = RealDaemons.resourceManager(folder)) {
      Configuration conf = new Configuration();
      YarnRPC rpc = YarnRPC.create(conf);
      var address = manager.getClientRMService().getBindAddress();
      var rm = (ApplicationClientProtocol) rpc.getProxy(ApplicationClientProtocol.class,
          new java.net.InetSocketAddress("127.0.0.1", address.getPort()), conf);
      findHandlers();
      for (int round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
        measureApplications(rm);
      }
      var tracker = (ResourceTracker) rpc.getProxy(ResourceTracker.class,
          RealDaemons.trackerAddress(manager), conf);
      measureNodeHeartbeats(tracker);
      RPC.stopProxy(rm);
      RPC.stopProxy(tracker);
    }
  }

  private void print() {
    System.out.println("| Method | Median of " + ROUNDS + " rounds, us | Least | Most |");
    System.out.println("|---|--:|--:|--:|");
    microsByMethod.forEach((method, all) -> {
      List<Double> warm = all.stream().skip(WARM_UP_ROUNDS).sorted().toList();
      System.out.printf(Locale.ROOT, "| `%s` | %.0f | %.0f | %.0f |%n", method,
          warm.get(ROUNDS / 2), warm.get(0), warm.get(ROUNDS - 1));
    });
  }

  /** Prints a Markdown table. */
  public static void main(String[] arguments) throws Exception {
    Logger.getLogger("").setLevel(Level.OFF);
    Path folder = Files.createTempDirectory("rpcsim-service-times");
    int status = 1;
    try {
      var bench = new ServiceTimeBench();
      bench.measureNameNode(folder.resolve("hdfs"));
      bench.measureResourceManager(folder.resolve("yarn"));
      bench.print();
      status = 0;
    } catch (Exception failure) {
      failure.printStackTrace();
    } finally {
      FileUtil.fullyDelete(folder.toFile());
    }
    // Hadoop leaves threads running.
    System.exit(status);
  }
}
