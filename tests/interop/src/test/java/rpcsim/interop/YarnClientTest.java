package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetSocketAddress;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ha.HAServiceProtocol.HAServiceState;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Hadoop's YarnClient against our ResourceManagers. */
final class YarnClientTest {
  private final Configuration conf = WireSpy.watch();

  private static ApplicationId submit(YarnClient yarn) throws Exception {
    ApplicationSubmissionContext context =
        yarn.createApplication().getApplicationSubmissionContext();
    context.setApplicationName("word count");
    context.setResource(Resource.newInstance(1024, 1));
    context.setAMContainerSpec(
        ContainerLaunchContext.newInstance(null, null, List.of("true"), null, null, null));
    return yarn.submitApplication(context);
  }

  @Test
  void submissionPollsWhileTheApplicationIsBeingSaved() throws Exception {
    try (Served cluster = new Served("""
            conf: {yarn.resourcemanager.recovery.enabled: true}
            nodes: {rm: {role: resourcemanager}}
            faults: [{at: 0s, do: delay, node: zk1, by: 500ms}]
            """);
        YarnClient yarn = RealClients.yarn(conf, cluster.address("rm1"))) {
      ApplicationId id = submit(yarn);
      assertEquals(1, WireSpy.sent("submitApplication").size());
      assertTrue(WireSpy.sent("getApplicationReport").size() > 1);
      ApplicationReport report = yarn.getApplicationReport(id);
      assertEquals(id, report.getApplicationId());
      assertEquals(YarnApplicationState.ACCEPTED, report.getYarnApplicationState());
      assertEquals("word count", report.getName());
      assertEquals("root.default", report.getQueue());
      assertEquals(UserGroupInformation.getCurrentUser().getUserName(), report.getUser());
      assertThrows(ApplicationNotFoundException.class,
          () -> yarn.getApplicationReport(ApplicationId.newInstance(1, 1)));
    }
  }

  @Test
  void aStandbyRefusesClientsAndTheActiveRunsTheApplication() throws Exception {
    try (Served cluster = new Served("""
        conf: {yarn.resourcemanager.nodemanagers.heartbeat-interval-ms: 50}
        nodes:
          rm: {role: resourcemanager, count: 2, active: rm2, application_time: 100ms}
          nm: {role: nodemanager}
        """)) {
      InetSocketAddress rm1 = cluster.address("rm1");
      InetSocketAddress rm2 = cluster.address("rm2");
      try (YarnClient yarn = RealClients.yarn(conf, rm1, rm2);
          var admin = RealClients.haAdmin(conf, cluster.address("rm1", "admin"))) {
        ApplicationId id = submit(yarn);
        assertEquals(List.of(rm1, rm2), WireSpy.connects());
        assertEquals(HAServiceState.STANDBY, admin.getServiceStatus().getState());
        while (yarn.getApplicationReport(id).getYarnApplicationState()
            != YarnApplicationState.FINISHED) {
          Thread.sleep(20);
        }
        assertEquals(FinalApplicationStatus.SUCCEEDED,
            yarn.getApplicationReport(id).getFinalApplicationStatus());
      }
    }
  }

  /** Slow, because it waits for the default zk session to expire. */
  @Test
  @Tag("slow")
  void aSubmissionSurvivesTheActivesCrash() throws Exception {
    conf.setInt("yarn.resourcemanager.connect.retry-interval.ms", 500);
    try (Served cluster = new Served("""
        nodes: {rm: {role: resourcemanager, count: 2}}
        faults: [{when: {method: submitApplication, stage: committed}, node: rm1, do: crash}]
        """)) {
      InetSocketAddress rm1 = cluster.address("rm1");
      InetSocketAddress rm2 = cluster.address("rm2");
      try (YarnClient yarn = RealClients.yarn(conf, rm1, rm2)) {
        assertEquals("word count", yarn.getApplicationReport(submit(yarn)).getName());
        assertEquals(List.of(rm1, rm2),
            WireSpy.sent("submitApplication").stream().map(WireSpy.Sent::server).toList());
      }
    }
  }
}
