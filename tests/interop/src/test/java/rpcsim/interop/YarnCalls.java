package rpcsim.interop;

import java.util.List;
import java.util.concurrent.Callable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.client.api.YarnClient;

/** Steps that the tests of YARN share. */
final class YarnCalls {
  private YarnCalls() {}

  static YarnClient connect(Configuration site) {
    YarnClient client = YarnClient.createYarnClient();
    client.init(site);
    client.start();
    return client;
  }

  /** An application with a new id, one core, and no command. */
  static ApplicationSubmissionContext draft(YarnClient yarn, long memoryMb) throws Exception {
    ApplicationSubmissionContext context =
        yarn.createApplication().getApplicationSubmissionContext();
    context.setResource(Resource.newInstance(memoryMb, 1));
    context.setAMContainerSpec(
        ContainerLaunchContext.newInstance(null, null, List.of(), null, null, null));
    return context;
  }

  /** The test's timeout ends a wait that is in vain. */
  static void await(Callable<Boolean> condition) throws Exception {
    while (!condition.call()) {
      Thread.sleep(20);
    }
  }

  static void awaitState(YarnClient yarn, ApplicationId id, YarnApplicationState state)
      throws Exception {
    await(() -> yarn.getApplicationReport(id).getYarnApplicationState() == state);
  }
}
