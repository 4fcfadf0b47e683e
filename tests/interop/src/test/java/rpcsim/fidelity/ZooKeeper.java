package rpcsim.fidelity;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.shaded.org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.hadoop.shaded.org.apache.zookeeper.server.ZooKeeperServer;

/** One ZooKeeper server. Its tick is shortened with the session timeout: 2 s for the usual 10 s. */
final class ZooKeeper implements Closeable {
  final Port port = new Port();
  private final ServerCnxnFactory connections;

  ZooKeeper(Path folder, int sessionTimeoutMs) throws IOException, InterruptedException {
    System.setProperty("zookeeper.forceSync", "no"); // the disk is not what is measured
    File data = Files.createDirectories(folder.resolve("zk")).toFile();
    connections = ServerCnxnFactory.createFactory(port.address(), 0);
    connections.startup(new ZooKeeperServer(data, data, sessionTimeoutMs / 5));
  }

  @Override
  public void close() throws IOException {
    connections.shutdown();
    port.close();
  }
}
