package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;

/** `rpcsim serve` beside an HA MiniDFSCluster. See docs/performance.md. */
public final class MiniClusterBench {
  private static final int ROUNDS = 3;
  private static final int FILE_MIB = 256;
  private static final byte[] MIB = RealClients.noise(1 << 20);

  private record Cluster(long pid, AutoCloseable stopper, InetSocketAddress... namenodes) {}

  private record Figures(double readyMs, double residentMib, double transferMs) {}

  private interface Starter {
    Cluster start() throws Exception;
  }

  /** The other side's process. It prints its NameNodes' ports, and lasts until its input ends. */
  public static final class Mini {
    private Mini() {}

    public static void main(String[] arguments) throws IOException {
      Logger.getLogger("").setLevel(Level.SEVERE);
      try (MiniDFSCluster cluster = RealDaemons.miniCluster(Path.of(arguments[0]), Map.of())
          .nnTopology(MiniDFSNNTopology.simpleHATopology()).numDataNodes(3).build()) {
        cluster.transitionToActive(0);
        cluster.getFileSystem(0).setOwner(new org.apache.hadoop.fs.Path("/"), RealClients.USER, null);
        System.out.println("ready " + cluster.getNameNodePort(0) + " " + cluster.getNameNodePort(1));
        System.in.readAllBytes();
        // DataNodes log their orderly end as an error.
        Logger.getLogger("").setLevel(Level.OFF);
      }
      System.exit(0);
    }
  }

  private MiniClusterBench() {}

  private static Cluster startOurs() throws IOException {
    var served = new Served("""
        nodes: {nn: {role: namenode, count: 2}, dn: {role: datanode, count: 3}}
        files: [{path: /, owner: %s}]
        """.formatted(RealClients.USER));
    return new Cluster(served.pid(), served, served.address("nn1"), served.address("nn2"));
  }

  private static Cluster startMini() throws IOException {
    Path folder = Files.createTempDirectory("rpcsim-mini");
    Process process = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin/java").toString(),
            "-cp", System.getProperty("java.class.path"), Mini.class.getName(), folder.toString())
        .redirectError(ProcessBuilder.Redirect.INHERIT).start();
    String line;
    do {
      line = process.inputReader().readLine();
      assertNotNull(line, "MiniDFSCluster did not start");
    } while (!line.startsWith("ready "));
    AutoCloseable stopper = () -> {
      process.getOutputStream().close();
      process.waitFor();
      FileUtil.fullyDelete(folder.toFile());
    };
    return new Cluster(process.pid(), stopper, Arrays.stream(line.split(" ")).skip(1)
        .map(port -> new InetSocketAddress("127.0.0.1", Integer.parseInt(port)))
        .toArray(InetSocketAddress[]::new));
  }

  private static double msSince(long startNs) {
    return (System.nanoTime() - startNs) / 1e6;
  }

  private static double residentMib(long pid) throws IOException {
    return Files.readAllLines(Path.of("/proc/" + pid + "/status")).stream()
        .filter(line -> line.startsWith("VmRSS:"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", ""))).sum() / 1024.0;
  }

  /** No two are alike, because rpcsim would keep those only once. */
  private static byte[] mib(String name, int index) {
    return ByteBuffer.wrap(MIB).putInt(name.hashCode()).putInt(index).array();
  }

  private static double writeAndReadMs(FileSystem fs, String name) throws IOException {
    var file = new org.apache.hadoop.fs.Path(name);
    byte[] read = new byte[MIB.length];
    long startNs = System.nanoTime();
    try (var output = fs.create(file)) {
      for (int i = 0; i < FILE_MIB; i++) {
        output.write(mib(name, i));
      }
    }
    try (var input = fs.open(file)) {
      for (int i = 0; i < FILE_MIB; i++) {
        input.readFully(read);
        assertTrue(Arrays.equals(mib(name, i), read), "the bytes differ");
      }
    }
    double ms = msSince(startNs);
    // A side that kept fewer replicas would look fast.
    assertEquals(3, fs.getFileBlockLocations(file, 0, 1)[0].getHosts().length);
    return ms;
  }

  private static Figures measure(Starter starter) throws Exception {
    long startNs = System.nanoTime();
    Cluster cluster = starter.start();
    double readyMs = msSince(startNs);
    try {
      double residentMib = residentMib(cluster.pid());
      try (FileSystem fs = RealClients.hdfs(new Configuration(), cluster.namenodes())) {
        writeAndReadMs(fs, "/warm-up");
        return new Figures(readyMs, residentMib, writeAndReadMs(fs, "/timed"));
      }
    } finally {
      cluster.stopper().close();
    }
  }

  private static double median(List<Figures> rounds, ToDoubleFunction<Figures> figure) {
    return rounds.stream().mapToDouble(figure).sorted().toArray()[rounds.size() / 2];
  }

  private static boolean judge(String name, List<Figures> ours, List<Figures> minis,
      ToDoubleFunction<Figures> figure, int leastRatio) {
    double ratio = median(minis, figure) / median(ours, figure);
    System.out.printf(Locale.ROOT, "%s  %-28s %9.1f %14.1f %7.2f  (at least %d)%n",
        ratio >= leastRatio ? "pass" : "FAIL", name, median(ours, figure), median(minis, figure),
        ratio, leastRatio);
    return ratio >= leastRatio;
  }

  public static void main(String[] arguments) throws Exception {
    Logger.getLogger("").setLevel(Level.SEVERE);
    // This JVM's own loading of classes must not count as a cluster's start.
    startOurs().stopper().close();
    List<Figures> ours = new ArrayList<>();
    List<Figures> minis = new ArrayList<>();
    for (int round = 0; round < ROUNDS; round++) {
      ours.add(measure(MiniClusterBench::startOurs));
      minis.add(measure(MiniClusterBench::startMini));
      System.err.printf("round %d of %d: rpcsim %s, MiniDFSCluster %s%n",
          round + 1, ROUNDS, ours.get(round), minis.get(round));
    }
    System.out.printf("%-34s %9s %14s %7s%n", "2 NameNodes and 3 DataNodes", "rpcsim",
        "MiniDFSCluster", "ratio");
    boolean passed = judge("time until ready, ms", ours, minis, Figures::readyMs, 50)
        & judge("memory when ready, MiB", ours, minis, Figures::residentMib, 20)
        & judge("write and read " + FILE_MIB + " MiB, ms", ours, minis, Figures::transferMs, 1);
    System.exit(passed ? 0 : 1);
  }
}
