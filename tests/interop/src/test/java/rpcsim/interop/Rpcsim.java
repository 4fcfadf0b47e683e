package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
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
