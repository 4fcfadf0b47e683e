package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static rpcsim.interop.YarnCalls.await;
import static rpcsim.interop.YarnCalls.awaitState;
import static rpcsim.interop.YarnCalls.connect;
import static rpcsim.interop.YarnCalls.draft;

import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.mapreduce.v2.api.MRClientProtocol;
import org.apache.hadoop.mapreduce.v2.api.protocolrecords.GetJobReportRequest;
import org.apache.hadoop.mapreduce.v2.api.protocolrecords.KillJobRequest;
import org.apache.hadoop.mapreduce.v2.api.records.JobId;
import org.apache.hadoop.mapreduce.v2.api.records.JobState;
import org.apache.hadoop.mapreduce.v2.util.MRBuilderUtils;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.client.api.AMRMClient;
import org.apache.hadoop.yarn.client.api.AMRMClient.ContainerRequest;
import org.apache.hadoop.yarn.client.api.NMClient;
import org.apache.hadoop.yarn.client.api.NMTokenCache;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.exceptions.ApplicationMasterNotRegisteredException;
import org.apache.hadoop.yarn.exceptions.InvalidApplicationMasterRequestException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.ipc.YarnRPC;
import org.apache.hadoop.yarn.util.Records;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** Hadoop's AMRMClient, NMClient and MapReduce stub against `rpcsim serve`. */
final class ApplicationMasterTest {
  private static final String CLUSTER = """
      conf:
        yarn.resourcemanager.connect.retry-interval.ms: 100
        yarn.resourcemanager.nodemanagers.heartbeat-interval-ms: 50
      nodes:
        rm: {role: resourcemanager, count: 2}
        nm: {role: nodemanager, count: 2}
      """;

  private static ApplicationId submitUnmanaged(YarnClient yarn) throws Exception {
    ApplicationSubmissionContext context = draft(yarn, 1024);
    context.setUnmanagedAM(true);
    return yarn.submitApplication(context);
  }

  private static <T> T holding(Token<?> token, PrivilegedExceptionAction<T> action) throws Exception {
    UserGroupInformation master = UserGroupInformation.createRemoteUser("master");
    master.addToken(token);
    return master.doAs(action);
  }

  private static ContainerLaunchContext launch(Map<String, String> environment, String... command) {
    return ContainerLaunchContext.newInstance(null, environment, List.of(command), null, null, null);
  }

  private static Container obtain(AMRMClient<ContainerRequest> rm) throws Exception {
    ContainerRequest request =
        new ContainerRequest(Resource.newInstance(1500, 1), null, null, Priority.newInstance(3));
    rm.addContainerRequest(request);
    List<Container> given = new ArrayList<>();
    await(() -> given.addAll(rm.allocate(0.5f).getAllocatedContainers()));
    rm.removeContainerRequest(request);
    assertEquals(1, given.size());
    return given.get(0);
  }

  private static void assertCompletes(AMRMClient<ContainerRequest> rm, Container container,
      int exitStatus) throws Exception {
    List<ContainerStatus> completed = new ArrayList<>();
    await(() -> completed.addAll(rm.allocate(0.5f).getCompletedContainersStatuses()));
    assertEquals(List.of(container.getId()),
        completed.stream().map(ContainerStatus::getContainerId).toList());
    assertEquals(exitStatus, completed.get(0).getExitStatus());
  }

  @Test
  void anUnmanagedMasterKeepsItsContainersAcrossAFailover(@TempDir Path folder) throws Exception {
    Path witness = folder.resolve("ran");
    try (Served cluster = new Served(CLUSTER + "expect: [marks.container_recovered == 1]");
        YarnClient yarn = connect(cluster.conf());
        AMRMClient<ContainerRequest> rm = AMRMClient.createAMRMClient();
        NMClient nodes = NMClient.createNMClient()) {
      ApplicationId id = submitUnmanaged(yarn);
      rm.setNMTokenCache(new NMTokenCache());
      nodes.setNMTokenCache(rm.getNMTokenCache());
      nodes.init(cluster.conf());
      nodes.start();
      holding(yarn.getAMRMToken(id), () -> {
        rm.init(cluster.conf());
        rm.start();
        rm.registerApplicationMaster("127.0.0.1", 0, "");
        rm.updateBlacklist(List.of("nm1"), null);
        Container lasting = obtain(rm);
        assertEquals(cluster.address("nm2").getPort(), lasting.getNodeId().getPort());
        assertEquals(2048, lasting.getResource().getMemorySize());
        nodes.startContainer(lasting, launch(Map.of(), "touch " + witness));

        cluster.fault("{do: failover, node: rm}");
        Container brief = obtain(rm);
        assertTrue(brief.getId().toString().startsWith("container_e01_"), brief.toString());
        nodes.startContainer(brief, launch(Map.of("RPCSIM_CONTAINER_MS", "10")));
        assertCompletes(rm, brief, 0);
        assertEquals(ContainerState.RUNNING,
            nodes.getContainerStatus(lasting.getId(), lasting.getNodeId()).getState());
        nodes.stopContainer(lasting.getId(), lasting.getNodeId());
        assertCompletes(rm, lasting, ContainerExitStatus.KILLED_BY_APPMASTER);

        Container last = obtain(rm);
        last.getContainerToken().getPassword().array()[0] ^= 1;
        assertRefused("invalid container token", () -> nodes.startContainer(last, launch(Map.of())));
        rm.releaseAssignedContainer(last.getId());
        assertCompletes(rm, last, ContainerExitStatus.ABORTED);
        rm.unregisterApplicationMaster(FinalApplicationStatus.FAILED, "as planned", null);
        return null;
      });
      ApplicationReport report = yarn.getApplicationReport(id);
      assertEquals(YarnApplicationState.FINISHED, report.getYarnApplicationState());
      assertEquals(FinalApplicationStatus.FAILED, report.getFinalApplicationStatus());
      assertEquals("as planned", report.getDiagnostics());
      assertTrue(Files.notExists(witness));
    }
  }

  private static void assertRefused(String phrase, Executable call) {
    Exception refusal = assertThrows(Exception.class, call);
    assertTrue(refusal.toString().contains(phrase), refusal.toString());
  }

  private static ApplicationMasterProtocol scheduler(Configuration conf, Token<?> token)
      throws Exception {
    return holding(token, () -> ClientRMProxy.createRMProxy(conf, ApplicationMasterProtocol.class));
  }

  private static AllocateRequest heartbeat(int responseId) {
    return AllocateRequest.newInstance(responseId, 0, List.of(), List.of(), null);
  }

  @Test
  void tokensAndResponseIdsAreChecked() throws Exception {
    try (Served cluster = new Served(CLUSTER); YarnClient yarn = connect(cluster.conf())) {
      ApplicationId id = submitUnmanaged(yarn);
      assertNull(UserGroupInformation.createRemoteUser("stranger").doAs(
          (PrivilegedExceptionAction<Token<?>>) () -> {
            try (YarnClient other = connect(cluster.conf())) {
              return other.getAMRMToken(id);
            }
          }));
      Token<?> token = yarn.getAMRMToken(id);
      Token<?> wrong = new Token<>(token.getIdentifier(), new byte[20], token.getKind(), token.getService());
      assertRefused("DIGEST-MD5", () -> scheduler(cluster.conf(), wrong).allocate(heartbeat(0)));

      ApplicationMasterProtocol rm = scheduler(cluster.conf(), token);
      assertThrows(ApplicationMasterNotRegisteredException.class, () -> rm.allocate(heartbeat(0)));
      RegisterApplicationMasterRequest hello = RegisterApplicationMasterRequest.newInstance("", 0, "");
      assertEquals("root.default", rm.registerApplicationMaster(hello).getQueue());
      assertThrows(InvalidApplicationMasterRequestException.class, () -> rm.registerApplicationMaster(hello));
      assertEquals(1, rm.allocate(heartbeat(0)).getResponseId());
      assertEquals(1, rm.allocate(heartbeat(0)).getResponseId());
      assertThrows(InvalidApplicationMasterRequestException.class, () -> rm.allocate(heartbeat(7)));
      yarn.killApplication(id);
      assertThrows(YarnException.class, () -> rm.allocate(heartbeat(1)));
    }
  }

  @Test
  void aSimulatedMasterReportsOnItsJobAndKillsIt() throws Exception {
    try (Served cluster = new Served(CLUSTER); YarnClient yarn = connect(cluster.conf())) {
      ApplicationSubmissionContext context = draft(yarn, 1024);
      context.setAMContainerSpec(launch(Map.of("RPCSIM_CONTAINERS", "2")));
      ApplicationId id = yarn.submitApplication(context);
      awaitState(yarn, id, YarnApplicationState.RUNNING);
      ApplicationReport report = yarn.getApplicationReport(id);
      assertEquals("127.0.0.1", report.getHost());
      MRClientProtocol master = (MRClientProtocol) YarnRPC.create(cluster.conf()).getProxy(
          MRClientProtocol.class, new InetSocketAddress(report.getHost(), report.getRpcPort()),
          cluster.conf());
      JobId job = MRBuilderUtils.newJobId(id, id.getId());
      GetJobReportRequest question = Records.newRecord(GetJobReportRequest.class);
      question.setJobId(job);
      assertEquals(JobState.RUNNING, master.getJobReport(question).getJobReport().getJobState());
      KillJobRequest kill = Records.newRecord(KillJobRequest.class);
      kill.setJobId(job);
      master.killJob(kill);
      RPC.stopProxy(master);
      awaitState(yarn, id, YarnApplicationState.FINISHED);
      assertEquals(FinalApplicationStatus.KILLED, yarn.getApplicationReport(id).getFinalApplicationStatus());
    }
  }
}
