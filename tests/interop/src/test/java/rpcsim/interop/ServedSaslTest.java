package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.security.PrivilegedExceptionAction;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** `serve` follows an outside client's calls through SASL, wrapped or not. */
class ServedSaslTest {
  @ParameterizedTest
  @ValueSource(strings = {"authentication", "privacy"})
  void callsWithATokenAreCounted(String protection) throws Exception {
    try (var cluster = new Served("""
        duration: 2m
        conf:
          dfs.namenode.delegation.token.always-use: true
          dfs.permissions.enabled: false
          hadoop.rpc.protection: %s
        nodes:
          nn: {role: namenode}
        expect: [outside.ops.mkdirs.ok == 2, outside.ops.mkdirs.failed == 1, outside.ops.pending == 0]
        """.formatted(protection));
        var plain = cluster.hdfs("alice")) {
      Configuration conf = cluster.plainConf();
      conf.set("hadoop.rpc.protection", protection);
      var holder = UserGroupInformation.createRemoteUser("nobody");
      holder.addToken(plain.getDelegationToken("alice"));
      plain.createNewFile(new Path("/file"));
      try (var secured =
          holder.doAs((PrivilegedExceptionAction<FileSystem>) () -> FileSystem.newInstance(conf))) {
        assertTrue(secured.mkdirs(new Path("/a")));
        assertTrue(secured.mkdirs(new Path("/b")));
        assertThrows(IOException.class, () -> secured.mkdirs(new Path("/file/c")));
      }
      assertEquals("alice", plain.getFileStatus(new Path("/a")).getOwner());
    }
  }
}
