package rpcsim.fidelity;

import java.io.Closeable;
import java.io.IOException;
import java.net.URI;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.NameNodeProxiesClient;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewApplicationRequest;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** A scenario's clients: a thread for each caller, on Hadoop's own retry proxies. */
final class Callers implements Closeable {
  /** An op that has fallen due. It is pending until it has an outcome. */
  private static final class Progress {
    String client;
    double due;
    Spy.Log log;
    volatile double end;
    volatile String outcome;
  }

  private final Scenario scenario;
  private final List<Port> ports;
  private final List<Object> proxies = new ArrayList<>();
  private final List<Caller> callers = new ArrayList<>();
  private final CompletableFuture<Clock> started = new CompletableFuture<>();
  private final List<Future<?>> threads = new ArrayList<>();

  /** Random arrivals and service times are taken from the simulated trial, so both sides share them. */
  Callers(Trial simulated, Cluster cluster) throws Exception {
    scenario = simulated.scenario();
    ports = cluster.clientPorts();
    Configuration site = new Configuration(cluster.conf);
    URI address = nameMasters(site);
    for (String name : scenario.groupsOf("client")) {
      Scenario group = scenario.group(name).allowing("role", "count", "threads", "user", "workload");
      for (String client : scenario.nodes(name)) {
        Configuration conf = Spy.asOwnProcess(site);
        Object proxy = UserGroupInformation.createRemoteUser(group.text("user", "rpcsim")).doAs(
            (PrivilegedExceptionAction<Object>) () -> scenario.isHdfs()
                ? NameNodeProxiesClient.createProxyWithClientProtocol(conf, address, null).getProxy()
                : ClientRMProxy.createRMProxy(conf, ApplicationClientProtocol.class));
        proxies.add(proxy);
        var arrivals = new ConcurrentLinkedQueue<>(
            simulated.ops().stream().filter(op -> op.client().equals(client)).toList());
        for (Scenario line : group.maps("workload")) {
          line.allowing("op", "at", "think", "rate", "from", "until");
          for (int i = 0; i < group.count("threads", 1); i++) {
            callers.add(new Caller(client, proxy, line, arrivals));
          }
        }
      }
    }
    callers.forEach(caller -> threads.add(Clock.spawn(() -> caller.run(started.get()))));
  }

  private URI nameMasters(Configuration site) {
    site.set("yarn.resourcemanager.hostname", "127.0.0.1");
    site.set("yarn.resourcemanager.address", ports.get(0).toString());
    if (ports.size() == 1) {
      return URI.create("hdfs://" + ports.get(0));
    }
    List<String> names = scenario.nodes(scenario.masterGroup());
    for (int i = 0; i < ports.size(); i++) {
      site.set("dfs.namenode.rpc-address.cluster." + names.get(i), ports.get(i).toString());
      site.set("yarn.resourcemanager.address." + names.get(i), ports.get(i).toString());
    }
    site.set("dfs.nameservices", "cluster");
    site.set("dfs.ha.namenodes.cluster", String.join(",", names));
    site.set("dfs.client.failover.proxy.provider.cluster",
        ConfiguredFailoverProxyProvider.class.getName());
    site.setBoolean("yarn.resourcemanager.ha.enabled", true);
    site.set("yarn.resourcemanager.ha.rm-ids", String.join(",", names));
    return URI.create("hdfs://cluster");
  }

  private String serverAt(int port) {
    return scenario.masterGroup() + (ports.stream().map(Port::number).toList().indexOf(port) + 1);
  }

  void start(Clock clock) {
    started.complete(clock);
  }

  /** The ops as they stand. One that is pending counts at its age. */
  List<Trial.Op> ops(double end) throws Exception {
    for (Future<?> thread : threads) {
      if (thread.isDone()) {
        thread.get();
      }
    }
    return callers.stream().flatMap(caller -> caller.ops.stream()).map(op -> {
      boolean isPending = op.outcome == null || op.end > end;
      return new Trial.Op(op.client, op.due, isPending ? end : op.end,
          isPending ? Trial.PENDING : op.outcome, Double.NaN, List.copyOf(op.log.attempts()));
    }).toList();
  }

  @Override
  public void close() {
    threads.forEach(thread -> thread.cancel(true));
    proxies.forEach(RPC::stopProxy);
  }

  private final class Caller {
    final String client;
    final Object proxy;
    final Scenario line;
    /** Shared by the client's callers: the next goes to whichever is idle. */
    final Queue<Trial.Op> arrivals;
    final List<Progress> ops = new CopyOnWriteArrayList<>();

    Caller(String client, Object proxy, Scenario line, Queue<Trial.Op> arrivals) {
      this.client = client;
      this.proxy = proxy;
      this.line = line;
      this.arrivals = arrivals;
    }

    void run(Clock clock) throws Exception {
      if (line.has("at")) {
        perform(clock, line.seconds("at", 0), 0);
      } else if (line.has("think")) {
        double until = line.seconds("until", scenario.seconds("duration", 0));
        for (double due = line.seconds("from", 0); due < until;
            due = clock.now() + line.seconds("think", 0)) {
          perform(clock, due, 0);
        }
      } else {
        for (Trial.Op op; (op = arrivals.poll()) != null; ) {
          perform(clock, op.due(), op.service());
        }
      }
    }

    private void perform(Clock clock, double due, double service) throws Exception {
      clock.sleepUntil(due);
      Progress op = new Progress();
      op.client = client;
      op.due = due;
      op.log = Spy.follow(Callers.this::serverAt);
      ops.add(op);
      String outcome = Trial.OK;
      try {
        call("/" + service);
      } catch (IOException | YarnException error) {
        outcome = Spy.classOf(error);
      } finally {
        Spy.stopFollowing();
      }
      op.end = clock.now();
      op.outcome = outcome;
    }

    private void call(String path) throws IOException, YarnException {
      switch (line.text("op")) {
        case "getFileInfo" -> ((ClientProtocol) proxy).getFileInfo(path);
        case "rename" -> ((ClientProtocol) proxy).rename(path, path + ".moved");
        case "mkdirs" -> ((ClientProtocol) proxy).mkdirs(
            "/" + System.nanoTime(), FsPermission.getDirDefault(), true);
        case "getNewApplication" -> ((ApplicationClientProtocol) proxy).getNewApplication(
            GetNewApplicationRequest.newInstance());
        default -> throw new IllegalArgumentException("no real counterpart of " + line);
      }
    }
  }
}
