package rpcsim.fidelity;

import java.io.Closeable;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** The real counterpart of a scenario's masters and workers. It lasts for all a case's trials. */
abstract class Cluster implements Closeable {
  final Scenario scenario;
  final Scenario masters;
  /** Hadoop's defaults, under the scenario's settings. */
  final Configuration conf;
  final Path folder;
  private final Deque<Closeable> owned = new ArrayDeque<>();

  Cluster(Scenario scenario, Map<String, String> plant, Path folder) {
    this.scenario = scenario.allowing("name", "seed", "duration", "conf", "nodes", "faults");
    this.folder = folder;
    masters = scenario.group(scenario.masterGroup());
    conf = scenario.isHdfs() ? new HdfsConfiguration() : new YarnConfiguration();
    conf.set("hadoop.tmp.dir", folder.toString());
    conf.set("hadoop.http.authentication.signature.secret.file", folder.resolve("none").toString());
    scenario.map("conf").texts().forEach(conf::set);
    plant.forEach(conf::set);
  }

  abstract void start() throws Exception;

  /** Brings about the state of time 0. */
  void prepare() throws Exception {}

  /** Where clients find the scenario's first master, its second, and so on. */
  abstract List<Port> clientPorts();

  abstract void strike(Scenario.Strike strike) throws Exception;

  void heal(Scenario.Strike strike) throws Exception {
    throw new IllegalArgumentException("'for' is not supported on " + getClass().getSimpleName());
  }

  /** When the second master became active, or NaN. */
  double awaitFailover(Clock clock, double end) throws Exception {
    return Double.NaN;
  }

  /** When the master declared that node dead, or NaN. */
  double awaitDetection(String node, Clock clock, double end) throws Exception {
    return Double.NaN;
  }

  /** From 0, for a name such as nn2 or nn2.zkfc. */
  static int indexOf(String node) {
    return Integer.parseInt(node.replaceAll("\\D", "")) - 1;
  }

  final synchronized <T extends Closeable> T own(T resource) {
    owned.push(resource);
    return resource;
  }

  @Override
  public final void close() {
    IOUtils.cleanupWithLogger(null, owned.toArray(Closeable[]::new));
  }
}
