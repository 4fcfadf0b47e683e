package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ha.HAServiceProtocol.HAServiceState;
import org.apache.hadoop.hdfs.tools.DFSAdmin;
import org.apache.hadoop.hdfs.tools.NNHAServiceTarget;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.ipc.RealCallQueue;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.util.ToolRunner;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Our call queues beside Hadoop's classes, and Hadoop's tools against a served NameNode's ports. */
final class FairCallQueueTest {
  private static final String PORT = "ipc.8020.";
  private static final String FAIR = "org.apache.hadoop.ipc.FairCallQueue";
  private static final int SEEDS = 60;
  private static final int STEPS = 4000;

  private static String numbers(IntStream values) {
    return values.mapToObj(String::valueOf).collect(Collectors.joining(","));
  }

  private static Map<String, String> drawSettings(Random random) {
    int levels = 1 + random.nextInt(6);
    Map<String, String> optional = new TreeMap<>(Map.of(
        "callqueue.capacity.weights", numbers(random.ints(levels, 1, 4)),
        "faircallqueue.multiplexer.weights", numbers(random.ints(levels, 1, 10)),
        "decay-scheduler.thresholds", numbers(random.ints(levels - 1, 0, 70).sorted()),
        "decay-scheduler.decay-factor", "0." + (1 + random.nextInt(random.nextBoolean() ? 9 : 99)),
        "decay-scheduler.service-users", "user1,user3",
        "decay-scheduler.backoff.responsetime.enable", "true",
        "decay-scheduler.backoff.responsetime.thresholds", numbers(random.ints(levels, 8000, 30000)),
        "cost-provider.impl", "org.apache.hadoop.ipc.WeightedTimeCostProvider",
        "weighted-cost.lockshared", "3",
        "backoff.enable", "true"));
    Map<String, String> settings = new TreeMap<>();
    optional.forEach((key, value) -> {
      if (random.nextBoolean()) {
        settings.put(PORT + key, value);
      }
    });
    settings.put(PORT + (random.nextBoolean() ? "scheduler.priority.levels"
        : "faircallqueue.priority-levels"), String.valueOf(levels));
    settings.put((random.nextInt(8) > 0 ? PORT : "ipc.") + "callqueue.impl", FAIR);
    settings.put(PORT + "decay-scheduler.period-ms", "3600000");
    settings.put("ipc.server.handler.queue.size", "1");
    return settings;
  }

  /** Spells of filling and of draining, with a few users far busier than the rest. */
  private static List<String> drawScript(Random random) {
    List<String> script = new ArrayList<>();
    int putPercent = 50;
    for (int id = 0; id < STEPS; id++) {
      if (random.nextInt(120) == 0) {
        script.add("sweep");
        putPercent = 35 + random.nextInt(40);
      } else if (random.nextInt(100) < putPercent) {
        script.add("put %d user%d".formatted(id, random.nextInt(1 + random.nextInt(6))));
      } else {
        long served = random.nextLong(50_000_000);
        script.add("take %d %d %d %d".formatted(random.nextLong(10_000_000_000L),
            served + random.nextLong(1_000_000_000), served, random.nextInt(3)));
      }
    }
    return script;
  }

  private static List<String> playOurs(int capacity, Map<String, String> settings, Path script)
      throws Exception {
    Path program = Path.of(System.getProperty("rpcsim")).resolveSibling("queue_replay");
    List<String> command = new ArrayList<>(List.of(program.toString(), String.valueOf(capacity)));
    settings.forEach((key, value) -> command.add(key + "=" + value));
    Process replay =
        new ProcessBuilder(command).redirectInput(script.toFile()).redirectErrorStream(true).start();
    List<String> lines = replay.inputReader().lines().toList();
    assertEquals(0, replay.waitFor(), lines::toString);
    return lines;
  }

  @Test
  void levelsRefusalsAndServiceOrderAreHadoops(@TempDir Path folder) throws Exception {
    Set<String> seen = new HashSet<>();
    for (int seed = 1; seed <= SEEDS; seed++) {
      Random random = new Random(seed * 0x9E3779B97F4A7C15L);
      int capacity = 18 + random.nextInt(60);
      Map<String, String> settings = drawSettings(random);
      List<String> script = drawScript(random);
      List<String> ours = playOurs(capacity, settings, Files.write(folder.resolve("script"), script));
      Configuration conf = new Configuration(false);
      settings.forEach(conf::set);
      RealCallQueue real = new RealCallQueue(capacity, conf);
      for (int step = 0; step < STEPS; step++) {
        String place = "seed " + seed + ", step " + step;
        assertEquals(real.play(script.get(step)), ours.get(step), () -> place + ", " + settings);
      }
      real.stop();
      seen.addAll(ours);
    }
    assertTrue(seen.containsAll(
        Set.of("level 0 ERROR", "level 0 FATAL", "level 3 FATAL", "level 5 queued", "empty")));
  }

  private static int refreshCallQueue(Served cluster) throws Exception {
    Configuration conf = cluster.plainConf();
    conf.setBoolean("fs.hdfs.impl.disable.cache", true);
    return ToolRunner.run(conf, new DFSAdmin(), new String[] {"-refreshCallQueue"});
  }

  @Test
  void dfsadminRefreshesTheQueueFromTheEditedSettings() throws Exception {
    try (Served cluster = new Served("""
        nodes: {nn: {role: namenode, count: 2, service_time: {getFileInfo: 5ms}}}
        expect: [marks.backoff > 0]
        """)) {
      String edit = "{do: configure, node: nn, conf: {%s}}";
      cluster.fault(edit.formatted(PORT + "callqueue.impl: NoSuchQueue"));
      assertEquals(-1, refreshCallQueue(cluster));

      // Any call takes longer than this limit, so after one sweep the new scheduler refuses all.
      cluster.fault(edit.formatted(String.join(", " + PORT, PORT + "callqueue.impl: " + FAIR,
          "backoff.enable: true", "scheduler.priority.levels: 1", "decay-scheduler.period-ms: 20",
          "decay-scheduler.decay-factor: 0.999", "decay-scheduler.backoff.responsetime.enable: true",
          "decay-scheduler.backoff.responsetime.thresholds: 1ms")));
      assertEquals(0, refreshCallQueue(cluster));

      Configuration conf = cluster.plainConf();
      var address = cluster.address("nn1");
      var uri = java.net.URI.create("hdfs://127.0.0.1:" + address.getPort());
      try (var fs = org.apache.hadoop.fs.FileSystem.newInstance(uri, conf)) {
        RemoteException refusal = assertThrows(RemoteException.class, () -> {
          for (int i = 0; i < 1000; i++) {
            fs.exists(new org.apache.hadoop.fs.Path("/"));
          }
        });
        assertEquals("org.apache.hadoop.ipc.RetriableException", refusal.getClassName());
      }
    }
  }

  @Test
  void theSiteFilesLeadHadoopToTheServiceAndLifelinePorts() throws Exception {
    try (Served cluster = new Served("""
        conf:
          dfs.namenode.servicerpc-address: 127.0.0.1:8040
          dfs.namenode.lifeline.rpc-address: 127.0.0.1:8050
        nodes: {nn: {role: namenode, count: 2}}
        """)) {
      Configuration conf = cluster.plainConf();
      var target = new NNHAServiceTarget(conf, "rpcsim", "nn2");
      assertEquals(cluster.address("nn2", "service"), target.getAddress());
      assertEquals(cluster.address("nn2", "lifeline"), target.getHealthMonitorAddress());
      for (var proxy :
          List.of(target.getProxy(conf, 60000), target.getHealthMonitorProxy(conf, 60000))) {
        assertEquals(HAServiceState.STANDBY, proxy.getServiceStatus().getState());
        RPC.stopProxy(proxy);
      }
    }
  }
}
