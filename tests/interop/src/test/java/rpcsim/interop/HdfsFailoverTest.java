package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.ha.HAServiceProtocol.HAServiceState;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.security.AccessControlException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import rpcsim.interop.WireSpy.Sent;

/** Hadoop's HA clients against a pair of our NameNodes. */
final class HdfsFailoverTest {
  private static final Path A = new Path("/a");
  private static final Path B = new Path("/b");
  private static final StateChangeRequestInfo BY_USER =
      new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER);

  private final Configuration conf = WireSpy.watch();
  private Served cluster;
  private InetSocketAddress nn1;
  private InetSocketAddress nn2;

  private void serve(String groupKeys, String rest) throws Exception {
    cluster = new Served(RealClients.USER_IS_ADMIN
        + "nodes: {nn: {role: namenode, count: 2, " + groupKeys + "}}\n" + rest);
    nn1 = cluster.address("nn1");
    nn2 = cluster.address("nn2");
  }

  @AfterEach
  void stop() throws Exception {
    cluster.close();
  }

  private void assertWentToNn1ThenNn2(String method) throws Exception {
    List<Sent> sent = WireSpy.sent(method);
    int id = sent.get(0).callId();
    assertEquals(List.of(new Sent(nn1, method, id, 0), new Sent(nn2, method, id, 1)), sent);
  }

  @Test
  void aStandbySendsTheClientToTheActive() throws Exception {
    serve("active: nn2", "");
    try (FileSystem fs = RealClients.hdfs(conf, nn1, nn2)) {
      assertTrue(fs.mkdirs(A));
      assertWentToNn1ThenNn2("mkdirs");
    }
  }

  /** Without the cache the rename runs twice, and the second finds no source. */
  @ParameterizedTest(name = "retry cache: {0}")
  @ValueSource(booleans = {true, false})
  void theNewActiveAnswersALostRenameFromItsRetryCache(boolean cache) throws Exception {
    serve("failover: manual", """
        conf: {dfs.namenode.enable.retrycache: %b}
        faults:
          - {when: {method: rename, nth: 1, stage: committed}, node: nn, do: [failover, drop-reply]}
        expect: [violations.ran-once == %d]
        """.formatted(cache, cache ? 0 : 1));
    try (FileSystem fs = RealClients.hdfs(conf, nn1, nn2)) {
      fs.create(A).close();
      assertEquals(cache, fs.rename(A, B));
      assertTrue(fs.exists(B));
      List<Sent> renames = WireSpy.sent("rename");
      assertEquals(1, renames.stream().map(Sent::callId).distinct().count());
      assertTrue(renames.stream().anyMatch(sent -> sent.server().equals(nn2)));
      assertEquals(nn2, WireSpy.sent("getFileInfo").get(0).server());
    }
  }

  @Test
  void aLoopLosesNothingWhenTheActiveCrashes() throws Exception {
    serve("failover: automatic", "");
    var rounds = new AtomicInteger();
    var crash = new FutureTask<>(() -> {
      YarnCalls.await(() -> rounds.get() >= 20);
      cluster.fault("{do: crash, node: nn.active}");
      return rounds.get();
    });
    new Thread(crash).start();
    try (FileSystem fs = cluster.hdfs(RealClients.USER)) {
      List<String> moved = new ArrayList<>();
      while (!crash.isDone() || rounds.get() < crash.get() + 20) {
        String name = "%06d".formatted(rounds.getAndIncrement());
        assertTrue(fs.mkdirs(new Path("/made-" + name)));
        assertTrue(fs.rename(new Path("/made-" + name), new Path("/moved-" + name)));
        moved.add("moved-" + name);
      }
      assertEquals(moved, RealClients.names(fs, new Path("/")));
    }
    assertEquals(List.of("down", "active"), List.of(cluster.state("nn1"), cluster.state("nn2")));
  }

  @Test
  void pingsKeepASlowCallOnItsConnection() throws Exception {
    serve("active: nn1", "faults: [{when: {method: mkdirs}, node: nn1, do: delay-reply, by: 1s}]");
    conf.setInt("ipc.ping.interval", 100);
    try (FileSystem fs = RealClients.hdfs(conf, nn1, nn2)) {
      assertTrue(fs.mkdirs(A));
      assertFalse(WireSpy.sent("ping").isEmpty());
      assertEquals(List.of(nn1), WireSpy.connects());
    }
  }

  @Test
  void anAdministratorSwapsTheRoles() throws Exception {
    serve("failover: manual", "");
    try (var first = RealClients.haAdmin(conf, nn1);
        var second = RealClients.haAdmin(conf, nn2);
        FileSystem fs = RealClients.hdfs(conf, nn1, nn2)) {
      assertTrue(fs.mkdirs(A));
      second.monitorHealth();
      assertEquals(HAServiceState.ACTIVE, first.getServiceStatus().getState());
      assertEquals(HAServiceState.STANDBY, second.getServiceStatus().getState());
      assertTrue(second.getServiceStatus().isReadyToBecomeActive());
      first.transitionToStandby(BY_USER);
      second.transitionToActive(BY_USER);
      assertEquals(HAServiceState.STANDBY, first.getServiceStatus().getState());
      assertEquals(HAServiceState.ACTIVE, second.getServiceStatus().getState());
      assertTrue(fs.exists(A));
      assertWentToNn1ThenNn2("getFileInfo");
    }
  }

  @Test
  void automaticFailoverRefusesAnAdministrator() throws Exception {
    serve("failover: automatic", "");
    try (var second = RealClients.haAdmin(conf, nn2)) {
      assertEquals(AccessControlException.class.getName(),
          assertThrows(RemoteException.class, () -> second.transitionToActive(BY_USER))
              .getClassName());
    }
  }

  /** This is why rpcsim does not model dfs.client.failover.connection.retries. */
  @Test
  void anHaClientNeverRetriesARefusedConnect() throws Exception {
    cluster = new Served("""
        nodes: {nn: {role: namenode, count: 2, failover: manual}}
        faults: [{at: 0s, do: crash, node: nn}]
        """);
    nn1 = cluster.address("nn1");
    nn2 = cluster.address("nn2");
    conf.setInt("ipc.client.connect.max.retries", 3);
    conf.setInt("ipc.client.connect.retry.interval", 1);
    // A bare proxy does retry, which shows that retries would be seen.
    try (var bare = RealClients.haAdmin(conf, nn1)) {
      assertThrows(ConnectException.class, bare::monitorHealth);
      assertEquals(List.of(nn1, nn1, nn1, nn1), WireSpy.connects());
    }
    WireSpy.watch();
    conf.setInt("dfs.client.failover.connection.retries", 3);
    conf.setInt("dfs.client.failover.max.attempts", 1);
    try (FileSystem fs = RealClients.hdfs(conf, nn1, nn2)) {
      assertThrows(ConnectException.class, () -> fs.exists(A));
      assertEquals(List.of(nn1, nn2), WireSpy.connects());
    }
  }
}
