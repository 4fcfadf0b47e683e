package rpcsim.interop;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.Context;
import org.apache.hadoop.yarn.server.nodemanager.LocalDirsHandlerService;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.nodemanager.ResourceView;
import org.apache.hadoop.yarn.server.nodemanager.webapp.WebServer;
import org.apache.hadoop.yarn.server.resourcemanager.ClusterMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.AMLauncherEvent;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.ApplicationMasterLauncher;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.QueueMetrics;
import org.apache.hadoop.yarn.server.security.ApplicationACLsManager;

/** Hadoop's own daemons, in this process. Every port is a free one on loopback. */
public final class RealDaemons {
  private static final String ANY_PORT = "127.0.0.1:0";

  static {
    // Lets a daemon register its metrics again after another has run in this process.
    DefaultMetricsSystem.setMiniClusterMode(true);
  }

  private RealDaemons() {}

  private static Configuration hdfsConf(Configuration site, Path folder) {
    Configuration conf = new Configuration(site);
    conf.set("hadoop.tmp.dir", folder.toString());
    conf.set("fs.defaultFS", "hdfs://" + ANY_PORT);
    for (String port : List.of("rpc", "http", "https")) {
      conf.set("dfs.namenode." + port + "-address", ANY_PORT);
    }
    for (String port : List.of("", "http.", "https.", "ipc.")) {
      conf.set("dfs.datanode." + port + "address", ANY_PORT);
    }
    return conf;
  }

  static NameNode namenode(Path folder) throws IOException {
    return namenode(new Configuration(), folder);
  }

  public static NameNode namenode(Configuration site, Path folder) throws IOException {
    Configuration conf = hdfsConf(site, folder);
    NameNode.format(conf);
    return new NameNode(conf);
  }

  static MiniDFSCluster.Builder miniCluster(Path folder, Map<String, String> settings) {
    Configuration conf = hdfsConf(new Configuration(), folder);
    settings.forEach(conf::set);
    return new MiniDFSCluster.Builder(conf, folder.toFile());
  }

  static ResourceManager resourceManager(Path folder) {
    return resourceManager(WireSpy.watch(), folder);
  }

  /**
   * It has no web server, and places containers but never launches them. Its one queue is that of
   * Hadoop's stock capacity-scheduler.xml.
   */
  public static ResourceManager resourceManager(Configuration site, Path folder) {
    Configuration conf = new YarnConfiguration(site);
    conf.set("hadoop.tmp.dir", folder.toString());
    conf.set("yarn.node-attribute.fs-store.root-dir", folder.resolve("attributes").toString());
    conf.set("yarn.resourcemanager.hostname", "127.0.0.1");
    for (String port : List.of("", "scheduler.", "resource-tracker.", "admin.", "webapp.")) {
      conf.set("yarn.resourcemanager." + port + "address", ANY_PORT);
    }
    conf.set("yarn.scheduler.capacity.root.queues", "default");
    conf.set("yarn.scheduler.capacity.root.default.capacity", "100");
    QueueMetrics.clearQueueMetrics();
    ClusterMetrics.destroy();
    ResourceManager manager = new ResourceManager() {
      @Override
      protected void startWepApp() {}

      @Override
      protected ApplicationMasterLauncher createAMLauncher() {
        return new ApplicationMasterLauncher(getRMContext()) {
          @Override
          public void handle(AMLauncherEvent event) {}
        };
      }
    };
    manager.init(conf);
    manager.start();
    return manager;
  }

  public static InetSocketAddress trackerAddress(ResourceManager manager) {
    return manager.getResourceTrackerService().getServer().getListenerAddress();
  }

  /** Only for our ResourceManagers, which never ask it to launch anything. It has no web server. */
  static NodeManager nodeManager(Configuration site, Path folder) {
    Configuration conf = new YarnConfiguration(site);
    conf.set("hadoop.tmp.dir", folder.toString());
    for (String use : List.of("local-dirs", "log-dirs", "remote-app-log-dir")) {
      conf.set("yarn.nodemanager." + use, folder.resolve(use).toString());
    }
    conf.set("yarn.nodemanager.hostname", "127.0.0.1");
    for (String port : List.of("", "localizer.", "collector-service.", "webapp.")) {
      conf.set("yarn.nodemanager." + port + "address", ANY_PORT);
    }
    NodeManager manager = new NodeManager() {
      @Override
      protected WebServer createWebServer(Context context, ResourceView view,
          ApplicationACLsManager acls, LocalDirsHandlerService folders) {
        return new WebServer(context, view, acls, folders) {
          @Override
          protected void serviceStart() {}
        };
      }
    };
    manager.init(conf);
    manager.start();
    return manager;
  }
}
