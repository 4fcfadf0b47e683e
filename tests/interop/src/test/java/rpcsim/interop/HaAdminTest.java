package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.security.PrivilegedExceptionAction;
import java.util.List;
import org.apache.hadoop.fs.SafeModeAction;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.hdfs.tools.DFSHAAdmin;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.security.UserGroupInformation;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** `hdfs haadmin`, given nothing but the site files that `serve` writes. */
final class HaAdminTest {
  private Served cluster;

  @AfterEach
  void stop() throws Exception {
    cluster.close();
  }

  /** Gives what it printed. */
  private String haadmin(int status, String... arguments) throws Exception {
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    DFSHAAdmin tool = new DFSHAAdmin() {
      {
        out = errOut = new PrintStream(printed, true);
      }
    };
    tool.setConf(cluster.conf());
    assertEquals(status, tool.run(arguments), printed::toString);
    return printed.toString().strip();
  }

  private static void as(String user, PrivilegedExceptionAction<?> action) throws Exception {
    UserGroupInformation.createRemoteUser(user).doAs(action);
  }

  private List<String> states() throws Exception {
    return haadmin(0, "-getAllServiceState").lines().map(line -> line.split(" +")[1]).toList();
  }

  private void assertRefused(String why, String... arguments) throws Exception {
    String printed = haadmin(-1, arguments);
    assertTrue(printed.contains(why), printed);
  }

  @Test
  void manualTransitionsAndFailover() throws Exception {
    cluster = new Served("nodes: {nn: {role: namenode, count: 3, failover: manual}}");
    assertEquals("active", haadmin(0, "-getServiceState", "nn1"));
    haadmin(0, "-checkHealth", "nn2");
    haadmin(0, "-transitionToObserver", "nn3");
    assertRefused("must be standby", "-transitionToObserver", "nn1");
    assertRefused("already active", "-transitionToActive", "nn2");
    assertRefused("observer", "-failover", "nn1", "nn3");
    haadmin(0, "-failover", "nn1", "nn2");
    assertEquals(List.of("standby", "active", "observer"), states());

    haadmin(0, "-transitionToStandby", "nn2");
    assertRefused("must be standby", "-transitionToActive", "nn3");
    haadmin(0, "-transitionToStandby", "nn3");
    haadmin(0, "-transitionToActive", "nn3");
    assertEquals(List.of("standby", "standby", "active"), states());
  }

  @Test
  void failoverThroughTheControllers() throws Exception {
    cluster = new Served("nodes: {nn: {role: namenode, count: 4, observers: [nn4]}}");
    assertRefused("Automatic failover is enabled", "-transitionToStandby", "nn1");
    assertRefused("observer", "-failover", "nn1", "nn4");
    haadmin(0, "-failover", "nn1", "nn3");
    assertEquals(List.of("standby", "standby", "active", "observer"), states());
    haadmin(0, "-failover", "nn3", "nn1");
    assertEquals(List.of("active", "standby", "standby", "observer"), states());
  }

  @Test
  void safeModeMakesANameNodeUnready() throws Exception {
    cluster = new Served("""
        conf: {dfs.ha.nn.not-become-active-in-safemode: true}
        nodes: {nn: {role: namenode, count: 2, failover: manual}}""");
    try (var fs = cluster.hdfs(System.getProperty("user.name"))) {
      fs.setSafeMode(SafeModeAction.ENTER, true);
    }
    assertRefused("safemode", "-checkHealth", "nn1");
    haadmin(0, "-failover", "nn1", "nn2");
    assertRefused("not ready", "-failover", "nn2", "nn1");
    assertRefused("unhealthy", "-failover", "--forceactive", "nn2", "nn1");
  }

  @Test
  void onlyASuperuserChangesARole() throws Exception {
    cluster = new Served("nodes: {nn: {role: namenode, count: 2, failover: manual}}");
    as("guest", () -> {
      assertRefused("superuser", "-transitionToStandby", "nn1");
      assertEquals(List.of("active", "standby"), states());
      return null;
    });
  }

  @Test
  void controllersAndResourceManagersServeOnlyTheirAdministrators() throws Exception {
    cluster = new Served("""
        conf: {dfs.cluster.administrators: operator, yarn.admin.acl: operator}
        nodes: {nn: {role: namenode, count: 2}, rm: {role: resourcemanager, count: 2}}""");
    as("guest", () -> {
      assertRefused("dfs.cluster.administrators", "-failover", "nn1", "nn2");
      try (var rm = RealClients.haAdmin(cluster.conf(), cluster.address("rm1", "admin"))) {
        assertEquals("org.apache.hadoop.security.AccessControlException",
            assertThrows(RemoteException.class, rm::getServiceStatus).getClassName());
      }
      return null;
    });
    as("operator", () -> haadmin(0, "-failover", "nn1", "nn2"));
    assertEquals(List.of("standby", "active"), states());
  }

  @Test
  void aResourceManagerCannotObserve() throws Exception {
    cluster = new Served("nodes: {rm: {role: resourcemanager, count: 2, failover: manual}}");
    try (var rm = RealClients.haAdmin(cluster.conf(), cluster.address("rm2", "admin"))) {
      var byUser = new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER);
      assertEquals("org.apache.hadoop.ha.ServiceFailedException",
          assertThrows(RemoteException.class, () -> rm.transitionToObserver(byUser))
              .getClassName());
      assertTrue(rm.getServiceStatus().isReadyToBecomeActive());
    }
  }
}
