package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HDFSPolicyProvider;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.ClientNamenodeProtocol;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.CreateSnapshotRequestProto;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.CreateSnapshotResponseProto;
import org.apache.hadoop.hdfs.protocolPB.ClientNamenodeProtocolPB;
import org.apache.hadoop.hdfs.security.token.delegation.DelegationTokenIdentifier;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.ipc.ProtobufRpcEngine2;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.security.SecurityUtil;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.authorize.ProxyUsers;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.security.token.delegation.AbstractDelegationTokenSecretManager;
import org.apache.hadoop.thirdparty.protobuf.ServiceException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Tokens and Kerberos between Hadoop and sasl_peer.c, with each as the server. */
class SaslTest {
  private static final Class<ClientNamenodeProtocolPB> PROTOCOL = ClientNamenodeProtocolPB.class;
  private static final String SERVICE = "nn/localhost@" + Kdc.REALM;
  private static final byte[] KEY = "the key".getBytes();
  private static final long HOUR = 3_600_000;
  /** Several times the 64 KiB that a SASL peer asks for. */
  private static final String LONG = "x".repeat(300_000);
  private static final String WRONG_PASSWORD = "javax.security.sasl.SaslException: "
      + "DIGEST-MD5: digest response format violation. Mismatched response.";
  private static final String EXPIRED = "org.apache.hadoop.security.token.SecretManager$InvalidToken";
  private static final String FORBIDDEN = "org.apache.hadoop.security.authorize.AuthorizationException: ";
  private static final String NO_PROXY =
      FORBIDDEN + "User: alice@RPCSIM.TEST is not allowed to impersonate bob";
  private static final String NO_SIMPLE = "org.apache.hadoop.security.AccessControlException: "
      + "SIMPLE authentication is not enabled.  Available:[TOKEN, KERBEROS]";

  private static Kdc kdc;

  enum Level {
    AUTHENTICATION, INTEGRITY, PRIVACY;

    int bit() {
      return 1 << ordinal();
    }
  }

  @BeforeAll
  static void logIn(@TempDir Path folder) throws Exception {
    kdc = new Kdc(folder, SERVICE, "alice", "hue", "mallory");
    System.setProperty("java.security.krb5.conf", kdc.conf.toString());
    UserGroupInformation.reset();
    UserGroupInformation.setConfiguration(conf(Level.AUTHENTICATION));
    UserGroupInformation.loginUserFromKeytab(SERVICE, kdc.keytab(SERVICE));
    ProxyUsers.refreshSuperUserGroupsConfiguration(conf(Level.AUTHENTICATION));
  }

  @AfterAll
  static void logOut() {
    kdc.close();
    UserGroupInformation.reset();
    UserGroupInformation.setConfiguration(new Configuration());
    ProxyUsers.refreshSuperUserGroupsConfiguration(new Configuration());
    System.clearProperty("java.security.krb5.conf");
  }

  private static Configuration conf(Level level) {
    var conf = new Configuration();
    conf.set("hadoop.security.authentication", "kerberos");
    conf.set("hadoop.security.auth_to_local", "RULE:[1:$1] RULE:[2:$1]");
    conf.set("hadoop.rpc.protection", level.name());
    conf.set("dfs.namenode.kerberos.principal", SERVICE);
    conf.set("ipc.client.connect.max.retries.on.sasl", "0");
    conf.set("hadoop.security.authorization", "true");
    conf.set("security.client.protocol.acl", "alice,bob");
    conf.set("hadoop.proxyuser.hue.users", "bob");
    conf.set("hadoop.proxyuser.hue.hosts", "127.0.0.1");
    RPC.setProtocolEngine(conf, PROTOCOL, ProtobufRpcEngine2.class);
    return conf;
  }

  private static Process peer(String role, List<String> settings) throws IOException {
    var words = new ArrayList<>(List.of(
        Path.of(System.getProperty("rpcsim")).resolveSibling("sasl_peer").toString(), role));
    words.addAll(settings);
    return kdc.command(words).start();
  }

  private static void assertStarts(String start, String text) {
    assertTrue(text.startsWith(start), text);
  }

  private static final class OurServer implements AutoCloseable {
    private final Configuration conf;
    private final Process process;
    private final BufferedReader output;
    private final InetSocketAddress address;

    OurServer(Level level) throws IOException {
      conf = conf(level);
      process = peer("serve", List.of("methods=6", "protections=" + level.bit(),
          "key=" + HexFormat.of().formatHex(KEY), "principal=" + SERVICE,
          "keytab=" + kdc.keytab(SERVICE)));
      output = process.inputReader();
      address = new InetSocketAddress("127.0.0.1", Integer.parseInt(output.readLine()));
    }

    UserGroupInformation holder(String owner, long lifeMs, byte[] key) throws Exception {
      byte[] identifier = (owner + " " + (System.currentTimeMillis() + lifeMs)).getBytes();
      Mac hmac = Mac.getInstance("HmacSHA1");
      hmac.init(new SecretKeySpec(key, "HmacSHA1"));
      var user = UserGroupInformation.createRemoteUser("anyone");
      user.addToken(new Token<>(identifier, hmac.doFinal(identifier),
          DelegationTokenIdentifier.HDFS_DELEGATION_KIND, SecurityUtil.buildTokenService(address)));
      return user;
    }

    String call(UserGroupInformation user, String path) throws Exception {
      var proxy = user.doAs((PrivilegedExceptionAction<ClientNamenodeProtocolPB>) ()
          -> RPC.getProxy(PROTOCOL, 1, address, conf));
      try {
        var request = CreateSnapshotRequestProto.newBuilder().setSnapshotRoot(path).build();
        return proxy.createSnapshot(null, request).getSnapshotPath();
      } finally {
        RPC.stopProxy(proxy);
      }
    }

    String refusal(UserGroupInformation user) {
      var thrown = assertThrows(ServiceException.class, () -> call(user, "x"));
      if (!(thrown.getCause() instanceof RemoteException remote)) {
        throw new AssertionError(thrown);
      }
      return remote.getClassName() + ": " + remote.getMessage();
    }

    /** Ends it, and returns a line for each run of its handler. */
    List<String> runs() throws InterruptedException {
      process.toHandle().destroy();
      List<String> lines = output.lines().toList();
      assertEquals(0, process.waitFor(), String.join("\n", lines));
      return lines;
    }

    @Override
    public void close() {
      process.destroyForcibly().onExit().join();
    }
  }

  private static final class Tokens
      extends AbstractDelegationTokenSecretManager<DelegationTokenIdentifier> {
    Tokens() {
      super(HOUR, HOUR, HOUR, HOUR);
    }

    @Override
    public DelegationTokenIdentifier createIdentifier() {
      return new DelegationTokenIdentifier();
    }

    List<String> issue(String owner, long lifeMs, int damage) {
      var identifier = new DelegationTokenIdentifier(new Text(owner), new Text(), new Text());
      var token = new Token<>(identifier, this);
      currentTokens.put(identifier, new DelegationTokenInformation(
          System.currentTimeMillis() + lifeMs, token.getPassword().clone()));
      token.getPassword()[0] ^= (byte) damage;
      return List.of("user=anyone", "identifier=" + HexFormat.of().formatHex(token.getIdentifier()),
          "password=" + HexFormat.of().formatHex(token.getPassword()));
    }
  }

  private static final class HadoopServer implements AutoCloseable {
    final Tokens tokens = new Tokens();
    final AtomicInteger runs = new AtomicInteger();
    private final Level level;
    private final RPC.Server server;

    HadoopServer(Level level) throws IOException {
      this.level = level;
      tokens.startThreads();
      Configuration conf = conf(level);
      Object stub = Proxy.newProxyInstance(PROTOCOL.getClassLoader(), new Class<?>[] {PROTOCOL},
          (self, method, arguments) -> describe((CreateSnapshotRequestProto) arguments[1]));
      server = new RPC.Builder(conf).setProtocol(PROTOCOL)
          .setInstance(ClientNamenodeProtocol.newReflectiveBlockingService(PROTOCOL.cast(stub)))
          .setBindAddress("127.0.0.1").setPort(0).setNumHandlers(1).setSecretManager(tokens).build();
      server.refreshServiceAclWithLoadedConfiguration(conf, new HDFSPolicyProvider());
      server.start();
    }

    private CreateSnapshotResponseProto describe(CreateSnapshotRequestProto request) {
      runs.incrementAndGet();
      UserGroupInformation user = Server.getRemoteUser();
      UserGroupInformation real = user.getRealUser();
      return CreateSnapshotResponseProto.newBuilder()
          .setSnapshotPath(String.join(" ", user.getShortUserName(),
              real == null ? "-" : real.getShortUserName(),
              user.getRealAuthenticationMethod().name(), request.getSnapshotRoot()))
          .build();
    }

    /** The answer to the longer of our client's two calls. */
    String call(List<String> credentials) throws Exception {
      var settings = new ArrayList<>(credentials);
      settings.addAll(List.of("port=" + server.getPort(), "protections=" + level.bit(),
          "bytes=" + LONG.length()));
      Process client = peer("call", settings);
      List<String> lines = client.inputReader().lines().toList();
      assertEquals(0, client.waitFor(), String.join("\n", lines).replace(LONG, ""));
      assertEquals(2, lines.size());
      return lines.get(1).replace(LONG, "LONG");
    }

    @Override
    public void close() {
      server.stop();
      tokens.stopThreads();
    }
  }

  private static UserGroupInformation principal(String name) throws IOException {
    return UserGroupInformation.loginUserFromKeytabAndReturnUGI(name, kdc.keytab(name));
  }

  private static UserGroupInformation asBob(String name) throws IOException {
    return UserGroupInformation.createProxyUser("bob", principal(name));
  }

  private static List<String> kerberos(String principal, String user) {
    return List.of("user=" + user, "principal=" + principal, "keytab=" + kdc.keytab(principal),
        "server_principal=" + SERVICE);
  }

  @ParameterizedTest
  @EnumSource
  void hadoopLogsInToOurServer(Level level) throws Exception {
    try (var server = new OurServer(level)) {
      for (String path : List.of("x", LONG)) {
        String rest = " " + level.bit() + " " + path;
        assertEquals("alice - TOKEN" + rest, server.call(server.holder("alice", HOUR, KEY), path));
        assertEquals("alice - KERBEROS" + rest, server.call(principal("alice"), path));
        assertEquals("bob hue KERBEROS" + rest, server.call(asBob("hue"), path));
      }
      assertEquals(6, server.runs().size());
    }
  }

  @ParameterizedTest
  @EnumSource
  void ourClientLogsInToHadoop(Level level) throws Exception {
    try (var server = new HadoopServer(level)) {
      String rest = " LONG";
      assertEquals("alice - TOKEN" + rest, server.call(server.tokens.issue("alice", HOUR, 0)));
      assertEquals("alice - KERBEROS" + rest, server.call(kerberos("alice", "alice")));
      assertEquals("bob hue KERBEROS" + rest, server.call(kerberos("hue", "bob")));
    }
  }

  @ParameterizedTest
  @EnumSource
  void ourServerRefusesHadoop(Level level) throws Exception {
    try (var server = new OurServer(level)) {
      assertEquals(WRONG_PASSWORD, server.refusal(server.holder("alice", HOUR, "other".getBytes())));
      assertStarts(EXPIRED, server.refusal(server.holder("alice", -HOUR, KEY)));
      assertStarts(FORBIDDEN + "User mallory", server.refusal(server.holder("mallory", HOUR, KEY)));
      assertStarts(FORBIDDEN + "User mallory", server.refusal(principal("mallory")));
      assertEquals(NO_PROXY, server.refusal(asBob("alice")));
      assertEquals(List.of(), server.runs());
    }
  }

  @ParameterizedTest
  @EnumSource
  void hadoopRefusesOurClient(Level level) throws Exception {
    try (var server = new HadoopServer(level)) {
      assertEquals(WRONG_PASSWORD, server.call(server.tokens.issue("alice", HOUR, 1)));
      assertStarts(EXPIRED, server.call(server.tokens.issue("alice", -HOUR, 0)));
      assertStarts(FORBIDDEN + "User mallory", server.call(server.tokens.issue("mallory", HOUR, 0)));
      assertStarts(FORBIDDEN + "User mallory", server.call(kerberos("mallory", "mallory")));
      assertEquals(NO_PROXY, server.call(kerberos("alice", "bob")));
      assertEquals(NO_SIMPLE, server.call(List.of("user=alice")));
      assertEquals(0, server.runs.get());
    }
  }

  @Test
  void ourClientUsesTheTicketCacheAndChecksTheServersName() throws Exception {
    try (var server = new HadoopServer(Level.PRIVACY)) {
      var cached = List.of("user=alice", "server_principal=nn/*");
      assertTrue(server.call(cached).contains("GSS initiate failed"));
      kdc.run("kinit", "-k", "-t", kdc.keytab("alice"), "alice");
      assertEquals("alice - KERBEROS LONG", server.call(cached));
      assertTrue(server.call(List.of("user=alice", "server_principal=rm/*"))
          .contains("Server has invalid Kerberos principal: nn/localhost"));
    }
  }
}
