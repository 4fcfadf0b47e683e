package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileUtil;

/** One `rpcsim serve` process. Clients find it as a user's would, through its site files. */
final class Served implements AutoCloseable {
  private final Path folder = Files.createTempDirectory("rpcsim-served");
  private final Path log = folder.resolve("log");
  private final Process process;

  Served(String scenario) throws IOException {
    String file = Files.writeString(folder.resolve("served.yaml"), scenario).toString();
    process =
        command("serve", file, "--exit-on-stdin-close").redirectError(log.toFile()).start();
    String ready = process.inputReader().readLine();
    assertTrue(ready != null && ready.startsWith("ready"), Files.readString(log));
  }

  private ProcessBuilder command(String name, String... arguments) {
    List<String> words =
        new ArrayList<>(List.of(System.getProperty("rpcsim"), name, "--dir", folder.toString()));
    words.addAll(List.of(arguments));
    return new ProcessBuilder(words);
  }

  /** Its clients are watched, and kept on loopback, by {@link WireSpy}. */
  Configuration conf() {
    Configuration conf = WireSpy.watch();
    for (String site : List.of("core", "hdfs", "yarn")) {
      conf.addResource(new org.apache.hadoop.fs.Path(folder + "/" + site + "-site.xml"));
    }
    return conf;
  }

  /** Returns once the fault has taken effect or is armed. */
  void fault(String spec) throws Exception {
    Process ctl = command("ctl", "fault", spec).redirectErrorStream(true).start();
    String output = new String(ctl.getInputStream().readAllBytes());
    assertEquals(0, ctl.waitFor(), output);
  }

  /** Requires that the run's own checks held. */
  @Override
  public void close() throws IOException {
    process.getOutputStream().close();
    List<String> summary = process.inputReader().lines().toList();
    int status = process.onExit().join().exitValue();
    String output = Files.readString(log) + String.join("\n", summary);
    FileUtil.fullyDelete(folder.toFile());
    assertEquals(0, status, output);
  }
}
