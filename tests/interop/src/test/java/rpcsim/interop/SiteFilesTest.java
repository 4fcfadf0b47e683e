package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** `rpcsim conf DIR KEY` against Hadoop's Configuration, reading the same files. */
class SiteFilesTest {
  private static final String REFUSED = "(unset or refused)";
  private static final List<String> KEYS = List.of("a", "b", "c", "fs.defaultFS");
  private static final String[] NAMES = {"a", "b", "c", " a\n", "fs.defaultFS", "fs.default.name"};
  private static final String[] PIECES = {
    "x", "y", " ", "\u540d", "&amp;", "${a}", "${b}", "${c}", "${fs.default.name}", "${none}", "${",
    "}", "$", "${}", "${env.RPCSIM_UNSET:-b}", "${env.RPCSIM_UNSET-}", "${env.PATH:-d}",
    "${${env.RPCSIM_UNSET-c}}", "${a }"
  };

  @TempDir Path folder;

  private void write(String file, String body) throws IOException {
    Files.createDirectories(folder.resolve(file).getParent());
    Files.writeString(
        folder.resolve(file),
        "<configuration xmlns:xi='http://www.w3.org/2001/XInclude'>" + body + "</configuration>");
  }

  private static String property(String name, String value) {
    return "<property><name>" + name + "</name><value>" + value + "</value></property>\n";
  }

  /** As in a daemon, the folder is on the class path. */
  private String hadoops(String key) throws IOException {
    try (URLClassLoader loader = new URLClassLoader(new URL[] {folder.toUri().toURL()}, null)) {
      Configuration conf = new Configuration(false);
      conf.setClassLoader(loader);
      conf.addResource("core-site.xml");
      conf.addResource("hdfs-site.xml");
      String value = conf.getTrimmed(key);
      return value == null ? REFUSED : value;
    } catch (RuntimeException refusal) {
      return REFUSED;
    }
  }

  private String ours(String key) throws Exception {
    Process process =
        new ProcessBuilder(System.getProperty("rpcsim"), "conf", folder.toString(), key)
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    if (process.waitFor() == 2) {
      return REFUSED;
    }
    assertEquals(0, process.exitValue());
    return output.substring(0, output.length() - 1);
  }

  /** Returns how many of the keys have a value. */
  private int compare(List<String> keys, String context) throws Exception {
    int values = 0;
    for (String key : keys) {
      String expected = hadoops(key);
      assertEquals(expected, ours(key), key + " in " + context);
      values += expected.equals(REFUSED) ? 0 : 1;
    }
    return values;
  }

  @Test
  void trickyFiles() throws Exception {
    String fallback = "<xi:fallback>" + property("a", "fallback") + "</xi:fallback>";
    write("sub/outer.xml", "<xi:include href='inner.xml'/>");
    write("sub/inner.xml", property("a", "beside the includer"));
    write("inner.xml", property("a", "in the folder"));
    List<String> bodies =
        new ArrayList<>(
            List.of(
                "<xi:include href='sub/outer.xml'/>",
                "<xi:include href='inner.xml'>" + fallback + "</xi:include>",
                "<xi:include href='gone.xml'>" + fallback + "</xi:include>",
                "<xi:include href='gone.xml'/>",
                "<xi:include href='" + folder.resolve("sub/inner.xml") + "'/>",
                "<xi:include href='" + folder.resolve("sub/inner.xml").toUri() + "'/>",
                "<xi:include/><include href='inner.xml'/>",
                "<undeclared:include href='inner.xml'/>",
                "<configuration><other>" + property("a", "nested") + "</other></configuration>",
                property("a", "<![CDATA[<x>]]><!-- no -->&#x41;<b>in</b>side"),
                property("a", "") + "<property><name>a</name></property>",
                property("a", " "),
                "<property name='a' value=''/>",
                "<property name=' a' value='padded'/>",
                "<property name='a' value='1'><value>2</value></property>",
                "<property><value>first</value><name>b</name><name>a</name></property>",
                "<property><name>a</name><final>true</final></property>" + property("a", "2"),
                "<Property><name>a</name><value>capital</value></Property>",
                property("a", "${b}") + property("b", "${a}"),
                property("a", "${b}${a}") + property("b", "x"),
                property("a", "${user.name}")));
    for (int count = 19; count <= 20; count++) {
      bodies.add(property("a", "${b}".repeat(count)) + property("b", "x"));
    }
    for (String body : bodies) {
      write("core-site.xml", property("a", "earlier") + body);
      compare(List.of("a"), body);
    }
  }

  @Test
  void everyDeprecatedNameHasHadoopsSuccessor() throws Exception {
    HdfsConfiguration.init();
    new YarnConfiguration();
    Matcher pairs =
        Pattern.compile("\\{\"([^\"]+)\",\\s+\"([^\"]+)\"}")
            .matcher(Files.readString(Path.of("../../scenarios/engine/site/deprecated.c")));
    int count = 0;
    for (; pairs.find(); count++) {
      // Hadoop's client jar mistakes this key for a package name, and shades it.
      if (pairs.group(1).equals("io.bytes.per.checksum")) {
        continue;
      }
      write("core-site.xml", property(pairs.group(1), "old"));
      assertEquals(1, compare(List.of(pairs.group(2)), pairs.group(1)));
    }
    assertTrue(count > 50);
  }

  private static String pick(Random random, String... choices) {
    return choices[random.nextInt(choices.length)];
  }

  private static String randomProperty(Random random) {
    StringBuilder value = new StringBuilder();
    for (int count = random.nextInt(4); count > 0; count--) {
      value.append(pick(random, PIECES));
    }
    return String.format(
        pick(
            random,
            "<property name='%s' value='%s' final='%s'/>\n",
            "<property><name>%s</name><value>%s</value><final>%s</final></property>\n",
            "<property><final>%3$s</final><value>%2$s</value>\r\n<name>%1$s</name></property>\n"),
        pick(random, NAMES),
        value,
        pick(random, "true", "TRUE", " true", "false", "", ""));
  }

  private static String randomBody(Random random, String... includable) {
    StringBuilder body = new StringBuilder();
    for (int count = random.nextInt(6); count > 0; count--) {
      String property = randomProperty(random);
      body.append(
          random.nextInt(5) > 0
              ? property
              : String.format(
                  "<xi:include href='%s'><xi:fallback>%s</xi:fallback></xi:include>\n",
                  pick(random, includable), property));
    }
    return body.toString();
  }

  @Test
  void seededRandomFiles() throws Exception {
    int rounds = Integer.getInteger("rounds", 50);
    int values = 0;
    for (int seed = 1; seed <= rounds; seed++) {
      Random random = new Random(seed * 0x9e3779b97f4a7c15L);
      String part = randomBody(random, "gone.xml");
      // Hadoop's default for it is not loaded here, but rpcsim knows it.
      String core = property("fs.defaultFS", "z") + randomBody(random, "gone.xml", "part.xml");
      String hdfs = randomBody(random, "gone.xml", "part.xml");
      write("part.xml", part);
      write("core-site.xml", core);
      write("hdfs-site.xml", hdfs);
      values += compare(KEYS, String.join("\n--\n", "seed " + seed, core, hdfs, part));
    }
    assertTrue(values > 2 * rounds, "too few keys had a value: " + values);
  }
}
