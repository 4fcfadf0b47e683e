package rpcsim.interop;

import static org.apache.hadoop.yarn.api.records.YarnApplicationState.KILLED;
import static org.apache.hadoop.yarn.api.records.YarnApplicationState.RUNNING;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static rpcsim.interop.YarnCalls.await;
import static rpcsim.interop.YarnCalls.awaitState;
import static rpcsim.interop.YarnCalls.connect;
import static rpcsim.interop.YarnCalls.draft;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.EnumSet;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.SecretManager.InvalidToken;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.security.client.RMDelegationTokenIdentifier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Hadoop's YarnClient and NodeManager against `rpcsim serve`. */
final class ServedYarnTest {
  private static final String QUICK = """
      conf:
        yarn.resourcemanager.connect.retry-interval.ms: 100
        yarn.resourcemanager.nodemanagers.heartbeat-interval-ms: 50
      """;

  @Test
  void applicationsNodesAndQueuesOutlastAFailover() throws Exception {
    try (Served cluster = new Served(QUICK + """
            nodes:
              rm: {role: resourcemanager, count: 2, application_time: 1h}
              nm: {role: nodemanager, count: 2}
            expect: [failovers.rm == 1]
            """);
        YarnClient yarn = connect(cluster.conf())) {
      ApplicationId kept = yarn.submitApplication(draft(yarn, 4096));
      ApplicationId killed = yarn.submitApplication(draft(yarn, 1024));
      awaitState(yarn, kept, RUNNING);
      yarn.killApplication(killed, "not needed");

      cluster.fault("{do: failover, node: rm}");
      awaitState(yarn, kept, RUNNING);
      await(() -> yarn.getYarnClusterMetrics().getNumActiveNodeManagers() == 2);
      List<ApplicationReport> dead = yarn.getApplications(EnumSet.of(KILLED));
      assertEquals(List.of(killed),
          dead.stream().map(ApplicationReport::getApplicationId).toList());
      assertTrue(dead.get(0).getDiagnostics().endsWith("not needed"));
      assertEquals(List.of(0L, 4096L), yarn.getNodeReports(NodeState.RUNNING).stream()
          .map(node -> node.getUsed().getMemorySize()).sorted().toList());
      assertEquals(0.25f, yarn.getQueueInfo("default").getCurrentCapacity());
      assertNotEquals(kept.getClusterTimestamp(),
          draft(yarn, 1).getApplicationId().getClusterTimestamp());

      yarn.killApplication(kept);
      assertEquals(FinalApplicationStatus.KILLED,
          yarn.getApplicationReport(kept).getFinalApplicationStatus());
      assertEquals(List.of(), yarn.getQueueInfo("default").getApplications());
    }
  }

  /** Returns the owner of an application that carol submits while she holds a made-up token. */
  private static String submitHolding(Text tokenKind, Configuration conf) throws Exception {
    UserGroupInformation user = UserGroupInformation.createRemoteUser("carol");
    user.addToken(new Token<>(new byte[] {1}, new byte[] {2},
        tokenKind, ClientRMProxy.getRMDelegationTokenService(conf)));
    return user.doAs((PrivilegedExceptionAction<String>) () -> {
      try (YarnClient yarn = connect(conf)) {
        return yarn.getApplicationReport(yarn.submitApplication(draft(yarn, 1024))).getUser();
      }
    });
  }

  @Test
  void anotherServicesTokenNegotiatesDownToSimpleAndAFalseOneIsRefused() throws Exception {
    try (Served cluster = new Served("nodes: {rm: {role: resourcemanager}}")) {
      assertEquals("carol", submitHolding(new Text("OTHER"), cluster.conf()));
      assertEquals(2, WireSpy.sent("sasl").size()); // NEGOTIATE, and INITIATE with SIMPLE
      assertThrows(InvalidToken.class,
          () -> submitHolding(RMDelegationTokenIdentifier.KIND_NAME, cluster.conf()));
    }
  }

  @Test
  @Tag("slow")
  void aRealNodeManagerJoinsResyncsAndLeavesWithoutRunningTheCommand(@TempDir Path folder)
      throws Exception {
    try (Served cluster = new Served(
            QUICK + "nodes: {rm: {role: resourcemanager, count: 2, application_time: 1h}}");
        YarnClient yarn = connect(cluster.conf())) {
      Configuration conf = cluster.conf();
      conf.setInt("yarn.nodemanager.resource.memory-mb", 3072);
      conf.setInt("yarn.nodemanager.resource.cpu-vcores", 3);
      // Whether this machine's disk is nearly full must not decide the node's health.
      conf.setInt(
          "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage", 100);
      Path trace = folder.resolve("launched");
      try (var manager = RealDaemons.nodeManager(conf, folder)) {
        ApplicationSubmissionContext context = draft(yarn, 1024);
        context.getAMContainerSpec().setCommands(List.of("touch " + trace));
        ApplicationId id = yarn.submitApplication(context);
        awaitState(yarn, id, RUNNING);
        cluster.fault("{do: failover, node: rm}");
        awaitState(yarn, id, RUNNING);
        NodeReport node = yarn.getNodeReports(NodeState.RUNNING).get(0);
        assertEquals(manager.getNMContext().getNodeId(), node.getNodeId());
        assertEquals(Resource.newInstance(3072, 3), node.getCapability());
        assertTrue(manager.getNMContext().getContainers().isEmpty());
      }
      assertEquals(1, yarn.getYarnClusterMetrics().getNumShutdownNodeManagers());
      assertFalse(Files.exists(trace));
    }
  }
}
