package rpcsim.fidelity;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hdfs.protocol.DatanodeID;
import org.apache.hadoop.hdfs.protocolPB.DatanodeProtocolClientSideTranslatorPB;
import org.apache.hadoop.hdfs.security.token.block.ExportedBlockKeys;
import org.apache.hadoop.hdfs.server.common.StorageInfo;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.hdfs.server.protocol.DatanodeRegistration;
import org.apache.hadoop.hdfs.server.protocol.SlowDiskReports;
import org.apache.hadoop.hdfs.server.protocol.SlowPeerReports;
import org.apache.hadoop.hdfs.server.protocol.StorageReport;
import org.apache.hadoop.util.VersionInfo;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.api.ResourceTracker;
import org.apache.hadoop.yarn.server.api.ServerRMProxy;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.records.NodeHealthStatus;
import org.apache.hadoop.yarn.server.api.records.NodeStatus;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import rpcsim.interop.RealDaemons;

/** A NameNode or a ResourceManager, with workers that only register and send heartbeats. */
final class WatchfulMaster extends Cluster {
  /** The heartbeat gives the seconds until the next. */
  private record Worker(Callable<Double> heartbeat, Callable<Boolean> isDeclaredDead) {}

  private final List<Worker> workers = new ArrayList<>();
  private final List<Future<?>> beating = new ArrayList<>();
  private Port clientPort;
  private NameNode namenode;
  private ResourceManager manager;

  WatchfulMaster(Scenario scenario, Map<String, String> plant, Path folder) {
    super(scenario, plant, folder);
    masters.allowing("role");
  }

  @Override
  void start() throws IOException {
    clientPort = own(new Port());
    if (scenario.isHdfs()) {
      namenode = RealDaemons.namenode(conf, folder);
    } else {
      manager = RealDaemons.resourceManager(conf, folder);
    }
  }

  @Override
  void prepare() throws Exception {
    String group = scenario.groupsOf("datanode", "nodemanager").get(0);
    int count = scenario.group(group).allowing("role", "count").count("count", 1);
    for (int i = 0; i < count; i++) {
      int port = own(new Port()).number();
      Worker worker = scenario.isHdfs() ? datanode(port) : nodeManager(port);
      workers.add(worker);
      double share = (double) i / count;
      beating.add(Clock.spawn(() -> {
        Clock clock = Clock.startingIn(0);
        for (double due = share * worker.heartbeat.call(); ; due += worker.heartbeat.call()) {
          clock.sleepUntil(due);
        }
      }));
    }
  }

  private Worker datanode(int port) throws IOException {
    var protocol =
        own(new DatanodeProtocolClientSideTranslatorPB(namenode.getNameNodeAddress(), conf));
    var id = new DatanodeID("127.0.0.1", "localhost", UUID.randomUUID().toString(), port, port, 0, port);
    var storage = new StorageInfo(protocol.versionRequest());
    DatanodeRegistration registration = protocol.registerDatanode(
        new DatanodeRegistration(id, storage, new ExportedBlockKeys(), VersionInfo.getVersion()));
    var known = namenode.getNamesystem().getBlockManager().getDatanodeManager().getDatanode(id);
    return new Worker(() -> {
      protocol.sendHeartbeat(registration, StorageReport.EMPTY_ARRAY, 0, 0, 0, 0, 0, null, false,
          SlowPeerReports.EMPTY_REPORT, SlowDiskReports.EMPTY_REPORT);
      return conf.getTimeDuration("dfs.heartbeat.interval", 0, TimeUnit.SECONDS, TimeUnit.MILLISECONDS) / 1e3;
    }, () -> !known.isAlive());
  }

  private Worker nodeManager(int port) throws Exception {
    conf.setSocketAddr("yarn.resourcemanager.resource-tracker.address", RealDaemons.trackerAddress(manager));
    ResourceTracker tracker = ServerRMProxy.createRMProxy(conf, ResourceTracker.class);
    NodeId id = NodeId.newInstance("127.0.0.1", port);
    var keys = tracker.registerNodeManager(RegisterNodeManagerRequest.newInstance(
        id, port, Resource.newInstance(1024, 1), VersionInfo.getVersion(), null, null));
    NodeStatus status = NodeStatus.newInstance(
        id, 0, List.of(), List.of(), NodeHealthStatus.newInstance(true, "", 0), null, null, null);
    return new Worker(() -> {
      var answer = tracker.nodeHeartbeat(NodeHeartbeatRequest.newInstance(
          status, keys.getContainerTokenMasterKey(), keys.getNMTokenMasterKey(), null));
      status.setResponseId(answer.getResponseId());
      return answer.getNextHeartBeatInterval() / 1e3;
    }, () -> manager.getRMContext().getInactiveRMNodes().containsKey(id));
  }

  /** It serves no clients. */
  @Override
  List<Port> clientPorts() {
    return List.of(clientPort);
  }

  @Override
  void strike(Scenario.Strike strike) throws Exception {
    Future<?> heartbeats = beating.get(indexOf(strike.node()));
    if (!strike.action().equals("crash")) {
      throw new IllegalArgumentException("a worker can only crash");
    }
    if (!heartbeats.cancel(true)) {
      heartbeats.get(); // throws what had stopped them
    }
  }

  @Override
  double awaitDetection(String node, Clock clock, double end) throws Exception {
    return clock.timeOf(workers.get(indexOf(node)).isDeclaredDead, end);
  }
}
