package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.FileUtil;

/** One rpcsim process, running a scenario over loopback TCP. */
final class Rpcsim implements AutoCloseable {
  private final Path folder = Files.createTempDirectory("rpcsim-interop");
  private final Path log = folder.resolve("log");
  private final String database = folder.resolve("results.db").toString();
  private final Process process;
  private boolean finished;

  Rpcsim(String scenario) throws IOException {
    String file = Files.writeString(folder.resolve("interop.yaml"), scenario).toString();
    process =
        new ProcessBuilder(System.getProperty("rpcsim"), "run", file, "--transport", "tcp",
                "--log", "info", "--db", database)
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
  }

  /** Starts a cluster that outlasts any test. The scenario has no duration of its own. */
  static Rpcsim serve(String scenario) throws IOException {
    return new Rpcsim("duration: 5m\n" + scenario);
  }

  /** The address of a port that is open, once it is. */
  InetSocketAddress listening(String node, int hadoopPort) throws Exception {
    return loggedAddress(node, "listening on", hadoopPort);
  }

  /** The address of a port, open or not. */
  InetSocketAddress address(String node, int hadoopPort) throws Exception {
    return loggedAddress(node, "has the address", hadoopPort);
  }

  private InetSocketAddress loggedAddress(String node, String event, int hadoopPort)
      throws Exception {
    MatchResult line =
        awaitLog(" %s +%s 127\\.0\\.0\\.1:(\\d+) for Hadoop's port %d\n"
            .formatted(Pattern.quote(node), event, hadoopPort));
    return new InetSocketAddress("127.0.0.1", Integer.parseInt(line.group(1)));
  }

  private MatchResult awaitLog(String regex) throws Exception {
    while (true) {
      boolean alive = process.isAlive();
      var matcher = Pattern.compile(regex).matcher(Files.readString(log));
      if (matcher.find()) {
        return matcher.toMatchResult();
      }
      assertTrue(alive, "rpcsim ended without logging " + regex + "\n" + Files.readString(log));
      Thread.sleep(5);
    }
  }

  /** Waits for the scenario's end, and requires that its expectations held. */
  void finish() throws Exception {
    int status = process.waitFor();
    finished = true;
    assertEquals(0, status, Files.readString(log));
  }

  /** The finished run's rows, with a space between columns and "-" for NULL. */
  List<String> query(String sql) throws Exception {
    Process shell =
        new ProcessBuilder("sqlite3", "-batch", "-init", "/dev/null", "-separator", " ",
                "-nullvalue", "-", database, sql)
            .redirectErrorStream(true)
            .start();
    List<String> rows = shell.inputReader().lines().toList();
    assertEquals(0, shell.waitFor(), rows.toString());
    return rows;
  }

  @Override
  public void close() throws IOException {
    boolean died = !finished && !process.isAlive();
    process.destroyForcibly().onExit().join();
    String output = Files.readString(log);
    System.out.print(output);
    FileUtil.fullyDelete(folder.toFile());
    assertTrue(!died, "rpcsim ended early\n" + output);
  }
}
