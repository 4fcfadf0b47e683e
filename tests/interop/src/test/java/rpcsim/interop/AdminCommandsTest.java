package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.security.PrivilegedExceptionAction;
import java.util.function.Function;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.security.token.delegation.DelegationTokenIdentifier;
import org.apache.hadoop.hdfs.tools.DFSAdmin;
import org.apache.hadoop.hdfs.tools.GetGroups;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.ipc.ProtobufRpcEngine2;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.ipc.RefreshRegistry;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.ipc.protocolPB.GenericRefreshProtocolClientSideTranslatorPB;
import org.apache.hadoop.ipc.protocolPB.GenericRefreshProtocolPB;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.SecretManager.InvalidToken;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.client.cli.RMAdminCLI;
import org.apache.hadoop.yarn.security.client.RMDelegationTokenIdentifier;
import org.apache.hadoop.yarn.util.ConverterUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Hadoop's administration commands, tokens and proxy users against `rpcsim serve`. */
final class AdminCommandsTest {
  private static Served served;

  @BeforeAll
  static void serve() throws Exception {
    served = new Served("""
        conf:
          hadoop.security.authorization: true
          hadoop.rpc.protection: privacy
          dfs.namenode.delegation.token.always-use: true
          dfs.client.failover.random.order: false
        users: {root: [supergroup], carol: [staff]}
        files: [{path: /open/, mode: 777}, {path: /data, size: 1kB}]
        nodes:
          nn: {role: namenode, count: 2, active: nn2}
          dn: {role: datanode, count: 3}
          rm: {role: resourcemanager}
        """);
  }

  @AfterAll
  static void stop() throws Exception {
    served.close();
  }

  private static UserGroupInformation user(String name) {
    return UserGroupInformation.createRemoteUser(name);
  }

  private static <T> T as(UserGroupInformation user, PrivilegedExceptionAction<T> action)
      throws Exception {
    return user.doAs(action);
  }

  /** Runs a command as root, requires its status, and gives what it printed. */
  private static String run(int status, Function<Configuration, Tool> tool, String... words)
      throws Exception {
    PrintStream out = System.out, err = System.err;
    var printed = new ByteArrayOutputStream();
    System.setOut(new PrintStream(printed));
    System.setErr(System.out);
    try {
      int actual = as(user("root"), () -> ToolRunner.run(tool.apply(served.conf()), words));
      assertEquals(status, actual, printed.toString());
      return printed.toString();
    } finally {
      System.setOut(out);
      System.setErr(err);
    }
  }

  private static void assertHas(String text, String... parts) {
    for (String part : parts) {
      assertTrue(text.contains(part), part + " is not in " + text);
    }
  }

  private static <T> T withHdfs(UserGroupInformation user, Use<T> use) throws Exception {
    return as(user, () -> {
      try (FileSystem hdfs = FileSystem.newInstance(served.conf())) {
        return use.of(hdfs);
      }
    });
  }

  private interface Use<T> {
    T of(FileSystem hdfs) throws IOException;
  }

  /** Who the NameNode takes the user for. */
  private static String ownerFor(UserGroupInformation user) throws Exception {
    Path path = new Path("/open/" + System.nanoTime());
    return withHdfs(user, hdfs -> hdfs.mkdirs(path) ? hdfs.getFileStatus(path).getOwner() : "");
  }

  private static void assertRefused(UserGroupInformation user, String why) {
    assertHas(assertThrows(IOException.class, () -> ownerFor(user)).toString(), why);
  }

  @Test
  void reportDescribesTheCluster() throws Exception {
    assertHas(run(0, DFSAdmin::new, "-report"), "(6 GB)", "Missing blocks: 0",
        "Missing block groups: 0", "Live datanodes (3)", "Hostname: ");
    assertFalse(run(0, DFSAdmin::new, "-report").contains("Last Block Report: Never"));
    assertHas(run(0, DFSAdmin::new, "-report", "-dead", "-slownodes"), "Dead datanodes (0)",
        "Slow datanodes (0)");
  }

  @Test
  void groupsChangeAtARefresh() throws Exception {
    served.fault("{do: configure, node: [nn, rm], users: {dave: [new, newer]}}");
    assertEquals("dave :", run(0, GetGroups::new, "dave").strip());
    run(0, DFSAdmin::new, "-refreshUserToGroupsMappings");
    assertHas(run(0, GetGroups::new, "dave"), "dave : new newer");
    assertEquals("dave :", run(0, RMAdminCLI::new, "-getGroups", "dave").strip());
    run(0, RMAdminCLI::new, "-refreshUserToGroupsMappings");
    assertHas(run(0, RMAdminCLI::new, "-getGroups", "dave"), "dave : new newer");
    for (String refresh : new String[] {"AdminAcls", "ServiceAcl", "SuperUserGroupsConfiguration"}) {
      run(0, RMAdminCLI::new, "-refresh" + refresh);
    }
  }

  @Test
  void anAclHoldsFromItsRefresh() throws Exception {
    served.fault("{do: configure, node: nn, conf: {security.client.protocol.acl.blocked: eve}}");
    assertEquals("eve", ownerFor(user("eve")));
    run(0, DFSAdmin::new, "-refreshServiceAcl");
    assertRefused(user("eve"), "User eve (auth:SIMPLE) is not authorized for protocol");
  }

  @Test
  void aProxyUserNeedsItsRule() throws Exception {
    served.fault("{do: configure, node: nn, conf: "
        + "{hadoop.proxyuser.hive.groups: staff, hadoop.proxyuser.hive.hosts: 127.0.0.0/8}}");
    var carol = UserGroupInformation.createProxyUser("carol", user("hive"));
    assertRefused(carol, "User: hive is not allowed to impersonate carol");
    run(0, DFSAdmin::new, "-refreshSuperUserGroupsConfiguration");
    assertEquals("carol", ownerFor(carol));
    assertRefused(UserGroupInformation.createProxyUser("root", user("hive")), "not allowed");
  }

  @Test
  void anUnknownIdentifierGetsHadoopsAnswer() throws Exception {
    // dfsadmin hides the exception.
    String address = "127.0.0.1:" + served.address("nn1").getPort();
    assertHas(run(-1, DFSAdmin::new, "-refresh", address, "nothing"), "Failed to get response");
    Configuration conf = served.conf();
    RPC.setProtocolEngine(conf, GenericRefreshProtocolPB.class, ProtobufRpcEngine2.class);
    try (var server = new GenericRefreshProtocolClientSideTranslatorPB(
        RPC.getProxy(GenericRefreshProtocolPB.class, 1, served.address("nn1"), conf))) {
      var ours = assertThrows(RemoteException.class, () -> server.refresh("x", new String[0]));
      var theirs = assertThrows(IllegalArgumentException.class,
          () -> new RefreshRegistry().dispatch("x", new String[0]));
      assertEquals(theirs.getClass().getName(), ours.getClassName());
      assertHas(ours.getMessage(), theirs.getMessage());
    }
  }

  private static UserGroupInformation holding(Token<?> token) throws IOException {
    UserGroupInformation task = user("task");
    task.addToken(token);
    return task;
  }

  @Test
  void aDelegationTokenLogsInUntilItIsCancelled() throws Exception {
    Configuration conf = served.conf();
    Token<?> token = withHdfs(user("alice"), hdfs -> hdfs.getDelegationToken("yarn"));
    var named = (DelegationTokenIdentifier) token.decodeIdentifier();
    assertEquals("alice yarn", named.getOwner() + " " + named.getRenewer());
    assertEquals(7 * 86_400_000L, named.getMaxDate() - named.getIssueDate());
    assertEquals("alice", ownerFor(holding(token)));
    assertRefused(holding(new Token<>(token.getIdentifier(), new byte[20], token.getKind(),
        token.getService())), "DIGEST-MD5");

    assertTrue(as(user("yarn"), () -> token.renew(conf)) >= named.getIssueDate() + 86_400_000L);
    assertThrows(AccessControlException.class, () -> as(user("bob"), () -> token.renew(conf)));
    as(user("alice"), () -> {
      token.cancel(conf);
      return null;
    });
    assertThrows(InvalidToken.class, () -> as(user("yarn"), () -> token.renew(conf)));
    assertRefused(holding(token), "InvalidToken");
  }

  private static Token<RMDelegationTokenIdentifier> rmTokenFor(UserGroupInformation user)
      throws Exception {
    return as(user, () -> {
      try (YarnClient yarn = YarnClient.createYarnClient()) {
        yarn.init(served.conf());
        yarn.start();
        return ConverterUtils.convertFromYarn(yarn.getRMDelegationToken(new Text("yarn")),
            served.address("rm1"));
      }
    });
  }

  @Test
  void aResourceManagersTokenLogsIn() throws Exception {
    Token<RMDelegationTokenIdentifier> token = rmTokenFor(user("alice"));
    assertEquals("alice", rmTokenFor(holding(token)).decodeIdentifier().getOwner().toString());
    assertTrue(as(user("yarn"), () -> token.renew(served.conf())) > System.currentTimeMillis());
  }
}
