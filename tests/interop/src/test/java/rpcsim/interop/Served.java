package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.ObjectMapper;

/** One `rpcsim serve` process. Clients find it as a user's would, through its site files. */
final class Served implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Path folder = Files.createTempDirectory("rpcsim-served");
  private final Path log = folder.resolve("log");
  private final Process process;
  private final JsonNode ready;

  Served(String scenario) throws IOException {
    String file = Files.writeString(folder.resolve("served.yaml"), scenario).toString();
    process = command("serve", file, "--json", "--exit-on-stdin-close")
        .redirectError(log.toFile()).start();
    String line = process.inputReader().readLine();
    assertNotNull(line, Files.readString(log));
    ready = JSON.readTree(line);
  }

  /** The node's first port, open or not. */
  InetSocketAddress address(String node) {
    return addressAt("/nodes/" + node + "/address");
  }

  InetSocketAddress address(String node, String portName) {
    return addressAt("/nodes/" + node + "/addresses/" + portName);
  }

  private InetSocketAddress addressAt(String pointer) {
    return NetUtils.createSocketAddr(ready.requiredAt(pointer).asText());
  }

  long pid() {
    return process.pid();
  }

  private ProcessBuilder command(String name, String... arguments) {
    List<String> words =
        new ArrayList<>(List.of(System.getProperty("rpcsim"), name, "--dir", folder.toString()));
    words.addAll(List.of(arguments));
    return new ProcessBuilder(words);
  }

  /** Its clients are watched, and kept on loopback, by {@link WireSpy}. */
  Configuration conf() {
    return withSiteFiles(WireSpy.watch());
  }

  /** For clients that move data, whose sockets need channels. WireSpy's have none. */
  Configuration plainConf() {
    return withSiteFiles(new Configuration());
  }

  DistributedFileSystem hdfs(String user) throws Exception {
    Configuration conf = plainConf();
    return (DistributedFileSystem)
        FileSystem.newInstance(FileSystem.getDefaultUri(conf), conf, user);
  }

  private Configuration withSiteFiles(Configuration conf) {
    for (String site : List.of("core", "hdfs", "yarn")) {
      conf.addResource(new org.apache.hadoop.fs.Path(folder + "/" + site + "-site.xml"));
    }
    return conf;
  }

  /** Returns once the fault has taken effect or is armed. */
  void fault(String spec) throws Exception {
    control("fault", spec);
  }

  /** As `rpcsim ctl status` gives it now. */
  String state(String node) throws Exception {
    return JSON.readTree(control("status", "--json")).requiredAt("/nodes/" + node + "/state").asText();
  }

  private String control(String... arguments) throws Exception {
    Process ctl = command("ctl", arguments).redirectErrorStream(true).start();
    String output = new String(ctl.getInputStream().readAllBytes());
    assertEquals(0, ctl.waitFor(), output);
    return output;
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
