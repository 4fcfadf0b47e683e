package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static rpcsim.interop.YarnCalls.draft;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ApplicationTimeoutType;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.QueueInfo;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.client.cli.ApplicationCLI;
import org.apache.hadoop.yarn.client.cli.NodeCLI;
import org.apache.hadoop.yarn.client.cli.QueueCLI;
import org.apache.hadoop.yarn.client.cli.YarnCLI;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.api.ResourceTracker;
import org.apache.hadoop.yarn.server.api.ServerRMProxy;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.records.NodeHealthStatus;
import org.apache.hadoop.yarn.server.api.records.NodeStatus;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One session with Hadoop's ResourceManager and one with ours must read the same. */
@Tag("slow")
final class SameAsResourceManagerTest {
  @Test
  void bothTellTheSameStory(@TempDir Path folder) throws Exception {
    String real;
    try (var manager = RealDaemons.resourceManager(folder)) {
      Configuration conf = WireSpy.watch();
      conf.set("yarn.resourcemanager.address",
          RealClients.text(manager.getClientRMService().getBindAddress()));
      conf.set("yarn.resourcemanager.resource-tracker.address",
          RealClients.text(RealDaemons.trackerAddress(manager)));
      real = new Session(conf).tell();
    }
    try (Served cluster = new Served("nodes: {rm: {role: resourcemanager}}")) {
      assertEquals(real, new Session(cluster.conf()).tell());
    }
  }

  private static final class Session {
    private final ByteArrayOutputStream text = new ByteArrayOutputStream();
    private final PrintStream out = new PrintStream(text, true);
    private final Configuration conf;
    private final YarnClient yarn;

    Session(Configuration conf) {
      this.conf = conf;
      yarn = YarnCalls.connect(conf);
    }

    /** Times, padding, links to web pages and the wording of diagnostics are left out. */
    String tell() throws Exception {
      try (yarn) {
        submitInEveryWay();
        followOneApplication();
        describeQueues();
        describeNodes();
      }
      return text.toString()
          .replaceAll("\\d{13}", "TIME")
          .replaceAll("http://\\S+", "N/A")
          .replaceAll("[ \t]+", " ")
          .replaceAll("(Diagnostics|Last-Health-Update) : .*", "$1");
    }

    private void note(String label, Callable<Object> call) throws Exception {
      try {
        out.println(label + ": " + call.call());
      } catch (YarnException refusal) {
        out.println(label + " threw " + refusal.getClass());
      }
    }

    private void run(YarnCLI command, String... arguments) throws Exception {
      command.setConf(conf);
      command.setSysOutPrintStream(out);
      command.setSysErrPrintStream(out);
      out.println("exit " + command.run(arguments));
    }

    private void submit(String label, Consumer<ApplicationSubmissionContext> change)
        throws Exception {
      ApplicationSubmissionContext context = draft(yarn, 1024);
      change.accept(context);
      note(label, () -> yarn.submitApplication(context));
      note("  then", () -> {
        yarn.killApplication(context.getApplicationId());
        ApplicationReport report = yarn.getApplicationReport(context.getApplicationId());
        return List.of(report.getYarnApplicationState(), report.getFinalApplicationStatus(),
            report.getQueue(), report.getApplicationType(), report.getPriority(),
            report.getProgress(), report.isUnmanagedApp(), report.getCurrentApplicationAttemptId());
      });
    }

    private void submitInEveryWay() throws Exception {
      note("most", () -> yarn.createApplication().getNewApplicationResponse()
          .getMaximumResourceCapability());
      submit("plain", context -> {});
      submit("much memory", context -> context.setResource(Resource.newInstance(8193, 1)));
      submit("many cores", context -> context.setResource(Resource.newInstance(1, 5)));
      submit("negative", context -> context.setResource(Resource.newInstance(-1, 1)));
      submit("zero", context -> context.setResource(Resource.newInstance(0, 0)));
      submit("no resource", context -> context.setResource(null));
      submit("label", context -> context.setNodeLabelExpression("gpu"));
      submit("tag", context -> context.setApplicationTags(Set.of("x".repeat(101))));
      submit("type", context -> context.setApplicationType("t".repeat(21)));
      submit("priority", context -> context.setPriority(Priority.newInstance(5)));
      submit("lifetime",
          context -> context.setApplicationTimeouts(Map.of(ApplicationTimeoutType.LIFETIME, 0L)));
      for (String queue : List.of("root.default", "root", "other", "Default", "", " ", "root.",
          "a..b", "root.other")) {
        submit("queue " + queue, context -> context.setQueue(queue));
      }
    }

    private long pendingMb() throws Exception {
      return yarn.getQueueInfo("default").getQueueStatistics().getPendingMemoryMB();
    }

    private void followOneApplication() throws Exception {
      ApplicationSubmissionContext context = draft(yarn, 1500);
      context.setApplicationName("word count");
      context.setApplicationType("Spark");
      context.setApplicationTags(Set.of("nightly"));
      ApplicationId id = yarn.submitApplication(context);
      YarnCalls.await(() -> pendingMb() > 0);
      run(new ApplicationCLI(), "application", "-status", id.toString());
      run(new ApplicationCLI(), "application", "-list");
      describeQueues();
      run(new ApplicationCLI(), "application", "-kill", id.toString());
      run(new ApplicationCLI(), "application", "-status", id.toString());
      run(new ApplicationCLI(), "application", "-list", "-appStates", "ALL", "-appTypes", "SPARK");
      note("tagged", () -> yarn.getApplications(null, null, Set.of("nightly")).size());
      note("queued", () -> yarn.getApplications(Set.of("default"), null, null, null).size());
      note("all", () -> yarn.getApplications().size());
      YarnCalls.await(() -> pendingMb() == 0);
    }

    private void describeQueues() throws Exception {
      for (String queue : List.of("root", "default", "other")) {
        run(new QueueCLI(), "-status", queue);
      }
      QueueInfo leaf = yarn.getQueueInfo("root.default");
      note("applications", () -> leaf.getApplications().size());
      note("statistics", leaf::getQueueStatistics);
      note("queues", () -> yarn.getAllQueues().stream().map(QueueInfo::getQueuePath).toList());
      note("rights", yarn::getQueueAclsInfo);
    }

    /** The node sends no heartbeat, so nothing is ever launched on it. */
    private void describeNodes() throws Exception {
      ResourceTracker tracker = ServerRMProxy.createRMProxy(conf, ResourceTracker.class);
      NodeId id = NodeId.newInstance("127.0.0.1", 1);
      for (int memoryMb : List.of(1023, 3072)) {
        var request = RegisterNodeManagerRequest.newInstance(
            id, 2, Resource.newInstance(memoryMb, 3), "3.4.2", null, null);
        request.setNodeStatus(NodeStatus.newInstance(id, 0, List.of(), List.of(),
            NodeHealthStatus.newInstance(true, "", 1), null, null, null));
        note("register", () -> tracker.registerNodeManager(request).getNodeAction());
      }
      YarnCalls.await(() -> yarn.getYarnClusterMetrics().getNumActiveNodeManagers() == 1);
      run(new NodeCLI(), "-list", "-all");
      run(new NodeCLI(), "-status", id.toString());
      note("nodes", () -> yarn.getYarnClusterMetrics().getNumNodeManagers());
      note("types", yarn::getResourceTypeInfo);
    }
  }
}
