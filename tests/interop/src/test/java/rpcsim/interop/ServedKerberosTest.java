package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A whole cluster that logs in to a real KDC, with Hadoop's client beside its own. */
@Tag("slow")
final class ServedKerberosTest {
  private static final String SCENARIO = """
      conf:
        hadoop.security.authentication: kerberos
        hadoop.security.authorization: true
        hadoop.rpc.protection: privacy
        hadoop.security.auth_to_local: RULE:[2:$1](nn|dn)s/.*/hdfs/ DEFAULT
        hadoop.proxyuser.hive.users: bob
        hadoop.proxyuser.hive.hosts: localhost
        dfs.namenode.kerberos.principal: nn/_HOST@RPCSIM.TEST
        dfs.namenode.keytab.file: FOLDER/nn.keytab
        dfs.datanode.kerberos.principal: dn/_HOST@RPCSIM.TEST
        dfs.datanode.keytab.file: FOLDER/dn.keytab
        yarn.resourcemanager.principal: rm/_HOST@RPCSIM.TEST
        yarn.resourcemanager.keytab: FOLDER/rm.keytab
        yarn.nodemanager.principal: nm/_HOST@RPCSIM.TEST
        yarn.nodemanager.keytab: FOLDER/nm.keytab
      files: [{path: /open/, mode: 777}]
      nodes:
        nn: {role: namenode, count: 2}
        dn: {role: datanode}
        rm: {role: resourcemanager}
        nm: {role: nodemanager}
        app:
          role: client
          user: bob
          real_user: hive
          keytab: FOLDER/hive.keytab
          workload: [{steps: [getDelegationToken, write], at: 1s}]
      faults: [{when: {method: complete, nth: 1, stage: replied}, node: nn1, do: failover}]
      expect: [app.ops.ok == 2, failovers.nn == 1, workers.dn.live == 1, workers.nm.live == 1]
      """;

  @Test
  void daemonsAndClientsLogIn(@TempDir Path folder) throws Exception {
    try (Kdc kdc = new Kdc(folder, "nn/localhost", "dn/localhost", "rm/localhost", "nm/localhost",
        "hive")) {
      Path scenario = Files.writeString(folder.resolve("secure.yaml"),
          SCENARIO.replace("FOLDER", folder.toString()));
      Path results = folder.resolve("site/rpcsim.db");
      Process serve = kdc.command(List.of(System.getProperty("rpcsim"), "serve",
          scenario.toString(), "--dir", folder + "/site", "--log",
          "debug", "--", Path.of(System.getProperty("java.home"), "bin", "java").toString(),
          "-XX:TieredStopAtLevel=1", "-Djava.security.krb5.conf=" + kdc.conf, "-cp",
          System.getProperty("java.class.path"), getClass().getName(), kdc.keytab("hive"),
          System.getProperty("rpcsim"))).start();
      String output = bytesAsText(serve.getInputStream().readAllBytes());
      assertEquals(0, serve.waitFor(), output);

      // A keytab ends with a key, and then a 4-byte version.
      String keytab = bytesAsText(Files.readAllBytes(Path.of(kdc.keytab("nn"))));
      String key = keytab.substring(keytab.length() - 20, keytab.length() - 4);
      assertFalse((output + bytesAsText(Files.readAllBytes(results))).contains(key));
    }
  }

  private static String bytesAsText(byte[] bytes) {
    return new String(bytes, StandardCharsets.ISO_8859_1);
  }

  private static FileSystem hdfs(UserGroupInformation user, Configuration conf) throws Exception {
    return user.doAs((PrivilegedExceptionAction<FileSystem>) () -> FileSystem.newInstance(conf));
  }

  private static String ownerFor(FileSystem hdfs) throws IOException {
    var path = new org.apache.hadoop.fs.Path("/open/" + System.nanoTime());
    assertTrue(hdfs.mkdirs(path));
    return hdfs.getFileStatus(path).getOwner();
  }

  /** In a JVM of its own, since Kerberos is set up for a whole process. */
  public static void main(String[] arguments) throws Exception {
    Configuration conf = new Configuration();
    for (String site : List.of("core", "hdfs")) {
      conf.addResource(
          new org.apache.hadoop.fs.Path(System.getenv("HADOOP_CONF_DIR"), site + "-site.xml"));
    }
    UserGroupInformation.setConfiguration(conf);
    var hive = UserGroupInformation.loginUserFromKeytabAndReturnUGI("hive", arguments[0]);
    assertEquals("hive", ownerFor(hdfs(hive, conf)));
    FileSystem asEve = hdfs(UserGroupInformation.createProxyUser("eve", hive), conf);
    assertTrue(assertThrows(IOException.class, () -> ownerFor(asEve)).getMessage()
        .contains("hive@RPCSIM.TEST is not allowed to impersonate eve"));
    Token<?> token =
        hdfs(UserGroupInformation.createProxyUser("bob", hive), conf).getDelegationToken("hive");
    UserGroupInformation task = UserGroupInformation.createRemoteUser("task");
    task.addToken(token);
    FileSystem asTask = hdfs(task, conf);
    assertEquals("bob", ownerFor(asTask));
    assertThrows(IOException.class, () -> asTask.getDelegationToken("hive"));

    // The scenario's own client and its failover must have had their time.
    var status = new ProcessBuilder(arguments[1], "ctl", "--dir", System.getenv("HADOOP_CONF_DIR"),
        "status", "--json");
    var json = new org.apache.hadoop.shaded.com.fasterxml.jackson.databind.ObjectMapper();
    for (int tries = 0; !json.readTree(status.start().getInputStream()).at("/nodes/nn2/state")
        .asText().equals("active"); tries++) {
      assertTrue(tries < 300, "no failover");
      Thread.sleep(100);
    }
    assertEquals("bob", ownerFor(asTask));
  }
}
