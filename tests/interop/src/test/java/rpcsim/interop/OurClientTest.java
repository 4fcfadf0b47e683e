package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.FileNotFoundException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.RenameRequestProto;
import org.apache.hadoop.ipc.RetriableException;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.ipc.StandbyException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import rpcsim.interop.RealServer.Call;

/** Our client against Hadoop's ipc.Server. Both sides must tell the same story. */
final class OurClientTest {
  private static final String RENAME = "workload: [{op: rename, path: /a, to: /b, at: 0s}]";

  /** The first call loads Hadoop's classes, which must not use up a scenario's duration. */
  @BeforeAll
  static void warmUp() throws Exception {
    try (RealServer server = new RealServer(call -> {});
        FileSystem fs = RealClients.hdfs(WireSpy.watch(), server.address())) {
      assertTrue(fs.rename(new Path("/a"), new Path("/b")));
    }
  }

  /** Runs a client to the end, and gives its attempts: server, ids, outcome and error. */
  private static List<String> attempts(String clientKeys, RealServer... servers) throws Exception {
    List<String> addresses =
        Arrays.stream(servers).map(each -> '"' + RealClients.text(each.address()) + '"').toList();
    try (Rpcsim run = new Rpcsim("""
        duration: 2s
        conf: {dfs.client.failover.random.order: false, dfs.client.failover.sleep.base.millis: 10}
        nodes:
          nn: {role: namenode, count: %d, address: %s}
          app: {role: client, user: bob, %s}
        expect: [ops.pending == 0]
        """.formatted(servers.length, addresses, clientKeys))) {
      run.finish();
      return run.query("SELECT server, call_id, retry_count, outcome, error FROM attempts"
          + " ORDER BY op_id, n");
    }
  }

  private static List<String> seenBy(RealServer server) {
    return server.calls.stream()
        .map(call -> "%s %s %d %d".formatted(call.user(), call.method(), call.callId(),
            call.retryCount()))
        .toList();
  }

  @Test
  void hadoopDecodesEveryOp() throws Exception {
    try (RealServer server = new RealServer(call -> {})) {
      List<String> attempts = attempts("""
          workload: [{at: 0s, steps: [mkdirs, create, complete, getFileInfo, getListing, rename2,
              delete, msync, {op: setSafeMode, action: get}, {op: rename, path: /é, to: /b}]}]""",
          server);
      List<String> methods = List.of("mkdirs", "create", "complete", "getFileInfo", "getListing",
          "rename2", "delete", "msync", "setSafeMode", "rename");
      assertEquals(methods.size(), attempts.size());
      assertEquals(methods.size(), server.calls.size());
      for (int id = 0; id < methods.size(); id++) {
        assertEquals("nn1 " + id + " 0 ok -", attempts.get(id));
        assertEquals("bob " + methods.get(id) + " " + id + " 0", seenBy(server).get(id));
      }
      assertEquals(1, server.calls.stream().map(Call::clientId).distinct().count());
      assertEquals(RenameRequestProto.newBuilder().setSrc("/é").setDst("/b").build(),
          server.calls.get(methods.indexOf("rename")).request());
    }
  }

  @Test
  void aRemoteExceptionIsNotRetried() throws Exception {
    try (RealServer active = new RealServer(call -> {
          throw new FileNotFoundException("/a");
        });
        RealServer other = new RealServer(call -> {})) {
      assertEquals(List.of("nn1 0 0 failed java.io.FileNotFoundException"),
          attempts(RENAME, active, other));
      assertEquals(List.of("bob rename 0 0"), seenBy(active));
      assertEquals(List.of(), seenBy(other));
    }
  }

  @Test
  void failoverKeepsTheCallsIdentity() throws Exception {
    try (RealServer standby = new RealServer(call -> {
          throw new StandbyException("standby");
        });
        RealServer active = new RealServer(call -> {})) {
      assertEquals(
          List.of("nn1 0 0 failed org.apache.hadoop.ipc.StandbyException", "nn2 0 1 ok -"),
          attempts(RENAME, standby, active));
      assertEquals(List.of("bob rename 0 0"), seenBy(standby));
      assertEquals(List.of("bob rename 0 1"), seenBy(active));
      assertEquals(standby.calls.get(0).clientId(), active.calls.get(0).clientId());
    }
  }

  @Test
  void aRetriableExceptionIsRetriedAtTheSameServer() throws Exception {
    try (RealServer busy = new RealServer(call -> {
          if (call.retryCount() < 2) {
            throw new RetriableException("busy");
          }
        });
        RealServer other = new RealServer(call -> {})) {
      String failed = " failed org.apache.hadoop.ipc.RetriableException";
      assertEquals(List.of("nn1 0 0" + failed, "nn1 0 1" + failed, "nn1 0 2 ok -"),
          attempts(RENAME, busy, other));
      assertEquals(List.of("bob rename 0 0", "bob rename 0 1", "bob rename 0 2"), seenBy(busy));
    }
  }

  /** The server's debug log is the only place where it tells of a ping. */
  @Test
  void hadoopRecognisesOurPings() throws Exception {
    CountDownLatch pings = new CountDownLatch(3);
    Logger log = Logger.getLogger(Server.class.getName());
    log.setLevel(Level.FINE);
    log.setFilter(line -> {
      if ("Received ping message".equals(line.getMessage())) {
        pings.countDown();
      }
      return true;
    });
    try (RealServer server = new RealServer(call -> pings.await())) {
      assertEquals(List.of("nn1 0 0 ok -"),
          attempts("conf: {ipc.ping.interval: 50}, " + RENAME, server));
    } finally {
      log.setLevel(null);
      log.setFilter(null);
    }
  }

  /** One call runs and one waits, so the third overflows; Hadoop's refusal is fatal to all. */
  @Test
  void backoffFailsEveryCallOnTheConnection() throws Exception {
    Configuration conf = new Configuration();
    conf.setBoolean("ipc.backoff.enable", true);
    conf.setInt("ipc.server.handler.queue.size", 1);
    try (RealServer server = new RealServer(conf, call -> new CountDownLatch(1).await())) {
      String failed = " 0 failed org.apache.hadoop.ipc.RetriableException";
      assertEquals(List.of("nn1 0" + failed, "nn1 1" + failed, "nn1 2" + failed),
          attempts("threads: 3, " + RENAME, server));
      assertEquals(1, server.backoffs());
    }
  }
}
