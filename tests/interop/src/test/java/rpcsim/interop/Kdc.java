package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** An MIT KDC on loopback. It and its clients keep to one folder and look up no names. */
final class Kdc implements AutoCloseable {
  static final String REALM = "RPCSIM.TEST";

  final Path conf;
  private final Path folder;
  private final Process process;

  Kdc(Path folder, String... principals) throws Exception {
    this.folder = folder;
    InetAddress loopback = InetAddress.getByName("127.0.0.1");
    int port;
    try (var free = new ServerSocket(0, 1, loopback)) {
      port = free.getLocalPort();
    }
    conf = Files.writeString(folder.resolve("krb5.conf"), """
        [libdefaults]
          default_realm = %1$s
          default_ccache_name = FILE:%3$s/tickets
          dns_lookup_kdc = false
          dns_lookup_realm = false
          dns_uri_lookup = false
          dns_canonicalize_hostname = false
          qualify_shortname = ""
          rdns = false
          udp_preference_limit = 1
        [realms]
          %1$s = {
            kdc = 127.0.0.1:%2$d
            kdc_listen = 127.0.0.1:%2$d
            kdc_tcp_listen = 127.0.0.1:%2$d
            database_name = %3$s/principals
            key_stash_file = %3$s/stash
          }
        [logging]
          default = FILE:%3$s/log
        """.formatted(REALM, port, folder));
    run("/usr/sbin/kdb5_util", "create", "-s", "-P", "master");
    for (String principal : principals) {
      run("/usr/sbin/kadmin.local", "addprinc", "-randkey", principal);
      run("/usr/sbin/kadmin.local", "ktadd", "-k", keytab(principal), principal);
    }
    process = command(List.of("/usr/sbin/krb5kdc", "-n")).start();
    for (boolean listens = false; !listens; Thread.sleep(10)) {
      assertTrue(process.isAlive(), "the KDC ended");
      try (var probe = new Socket(loopback, port)) {
        listens = probe.isConnected();
      } catch (IOException notYet) {
        listens = false;
      }
    }
  }

  String keytab(String principal) {
    return folder.resolve(principal.split("[/@]")[0] + ".keytab").toString();
  }

  /** A command that knows only this realm. */
  ProcessBuilder command(List<String> words) {
    var builder = new ProcessBuilder(words).redirectErrorStream(true);
    builder.environment().keySet().removeIf(name -> name.startsWith("KRB5"));
    builder.environment().put("KRB5_CONFIG", conf.toString());
    builder.environment().put("KRB5_KDC_PROFILE", conf.toString());
    builder.environment().put("KRB5RCACHEDIR", folder.toString());
    return builder;
  }

  void run(String... words) throws Exception {
    Process tool = command(List.of(words)).start();
    String output = new String(tool.getInputStream().readAllBytes());
    assertEquals(0, tool.waitFor(), output);
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
