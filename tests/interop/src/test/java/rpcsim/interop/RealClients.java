package rpcsim.interop;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.ha.protocolPB.HAServiceProtocolClientSideTranslatorPB;
import org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.yarn.client.api.YarnClient;

/** Hadoop's own clients. Each gets every address explicitly: the defaults are not loopback. */
final class RealClients {
  static final String USER = "alice";
  /** A scenario's line that lets USER do anything. */
  static final String USER_IS_ADMIN = "users: {" + USER + ": [supergroup]}\n";

  private RealClients() {}

  static String text(InetSocketAddress address) {
    return "127.0.0.1:" + address.getPort();
  }

  /** With several NameNodes, an HA client that tries them in order. */
  static FileSystem hdfs(Configuration conf, InetSocketAddress... namenodes) throws Exception {
    if (namenodes.length == 1) {
      return FileSystem.newInstance(URI.create("hdfs://" + text(namenodes[0])), conf, USER);
    }
    conf.set("dfs.nameservices", "cluster");
    conf.set("dfs.ha.namenodes.cluster", name(conf, "dfs.namenode.rpc-address.cluster", namenodes));
    conf.set("dfs.client.failover.proxy.provider.cluster",
        ConfiguredFailoverProxyProvider.class.getName());
    conf.setBoolean("dfs.client.failover.random.order", false);
    return FileSystem.newInstance(URI.create("hdfs://cluster"), conf, USER);
  }

  static List<String> names(FileSystem fs, Path directory) throws Exception {
    return Arrays.stream(fs.listStatus(directory)).map(each -> each.getPath().getName()).toList();
  }

  /** The same for the same size. */
  static byte[] noise(int size) {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return bytes;
  }

  static YarnClient yarn(Configuration conf, InetSocketAddress... managers) {
    conf.set("yarn.resourcemanager.hostname", "127.0.0.1");
    conf.set("yarn.resourcemanager.address", text(managers[0]));
    if (managers.length > 1) {
      conf.setBoolean("yarn.resourcemanager.ha.enabled", true);
      conf.set("yarn.resourcemanager.ha.rm-ids",
          name(conf, "yarn.resourcemanager.address", managers));
    }
    return YarnCalls.connect(conf);
  }

  static HAServiceProtocolClientSideTranslatorPB haAdmin(Configuration conf,
      InetSocketAddress master) throws IOException {
    return new HAServiceProtocolClientSideTranslatorPB(
        master, conf, NetUtils.getDefaultSocketFactory(conf), 60_000);
  }

  /** Sets PREFIX.ID to each address, and returns the list of ids. */
  private static String name(Configuration conf, String prefix, InetSocketAddress[] addresses) {
    List<String> ids = new ArrayList<>();
    for (InetSocketAddress address : addresses) {
      String id = "m" + (ids.size() + 1);
      conf.set(prefix + "." + id, text(address));
      ids.add(id);
    }
    return String.join(",", ids);
  }
}
