package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.SocketAddress;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Hadoop's hedging and observer providers, chosen by the site files that `serve` writes. */
final class ProxyProvidersTest {
  private static final Path A = new Path("/a");
  private static final Path B = new Path("/b");

  private Served cluster;
  private Configuration conf;

  private void serve(String provider, String settings, String groupKeys) throws Exception {
    cluster = new Served("""
        conf: {dfs.client.failover.proxy.provider: %s, dfs.client.failover.sleep.base.millis: 10,
               %s}
        nodes: {nn: {role: namenode, count: 3, failover: manual, %s}}
        """.formatted(provider, settings, groupKeys));
    conf = cluster.conf();
  }

  @AfterEach
  void stop() throws Exception {
    cluster.close();
  }

  private static List<SocketAddress> serversOf(String method) throws Exception {
    return WireSpy.sent(method).stream().map(WireSpy.Sent::server).toList();
  }

  @Test
  void hedgingGetsPastAFrozenNameNodeAndAFailover() throws Exception {
    serve("RequestHedgingProxyProvider", "", "active: nn2");
    cluster.fault("{do: pause, node: nn1}");
    try (FileSystem fs = FileSystem.newInstance(conf)) {
      assertTrue(fs.mkdirs(A));
      cluster.fault("{do: failover, node: nn, to: nn3}");
      assertTrue(fs.rename(A, B));
      assertTrue(fs.exists(B));
      // Closing the client waits for its connection to the frozen one.
      cluster.fault("{do: heal}");
    }
    assertEquals(List.of(cluster.address("nn3")), serversOf("getFileInfo"));
  }

  @Test
  void theObserverServesReadsOnceItHasCaughtUp() throws Exception {
    serve("ObserverReadProxyProvider", "dfs.ha.tail-edits.period: 200ms", "observers: [nn3]");
    try (FileSystem fs = FileSystem.newInstance(conf)) {
      assertTrue(fs.mkdirs(A));
      assertTrue(fs.exists(A));
      assertTrue(fs.rename(A, B));
      assertFalse(fs.exists(A));
    }
    assertEquals(List.of(cluster.address("nn3"), cluster.address("nn3")), serversOf("getFileInfo"));
  }

  @Test
  void aSecondClientSeesAWriteOnlyAfterMsync() throws Exception {
    serve("ObserverReadProxyProvider", "", "observers: [nn3]");
    try (FileSystem writer = FileSystem.newInstance(conf);
        FileSystem reader = FileSystem.newInstance(conf)) {
      assertFalse(reader.exists(A));
      cluster.fault("{do: partition, between: [nn3, journal]}");
      assertTrue(writer.mkdirs(A));
      assertFalse(reader.exists(A));
      reader.msync();
      cluster.fault("{do: heal}");
      assertTrue(reader.exists(A));
    }
    assertEquals(List.of(cluster.address("nn3")),
        serversOf("getFileInfo").stream().distinct().toList());
  }
}
