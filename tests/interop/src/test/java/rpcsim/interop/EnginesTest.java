package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ha.proto.HAServiceProtocolProtos.HAServiceProtocolService;
import org.apache.hadoop.ha.protocolPB.HAServiceProtocolPB;
import org.apache.hadoop.hdfs.protocolPB.ClientNamenodeProtocolPB;
import org.apache.hadoop.io.BooleanWritable;
import org.apache.hadoop.io.ByteWritable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.FloatWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.ShortWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.VIntWritable;
import org.apache.hadoop.io.VLongWritable;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.ipc.CallerContext;
import org.apache.hadoop.ipc.Client;
import org.apache.hadoop.ipc.ProtobufRpcEngine2;
import org.apache.hadoop.ipc.ProtocolInfo;
import org.apache.hadoop.ipc.ProtocolProxy;
import org.apache.hadoop.ipc.ProtocolSignature;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.ipc.RPC.RpcKind;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.ipc.RpcClientUtil;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.ipc.VersionedProtocol;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The Writable and built-in kinds and ProtocolInfo, both ways. engine_peer.c is the other side. */
public final class EnginesTest {
  public enum Colour { RED, GREEN }

  public static final class Point implements Writable {
    long place = -70000;
    String label = "there";

    @Override
    public void write(DataOutput out) throws IOException {
      WritableUtils.writeVLong(out, place);
      Text.writeString(out, label);
    }

    @Override
    public void readFields(DataInput in) throws IOException {
      place = WritableUtils.readVLong(in);
      label = Text.readString(in);
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Point point && point.place == place && point.label.equals(label);
    }

    @Override
    public int hashCode() {
      return Objects.hash(place, label);
    }
  }

  public interface Sampler extends VersionedProtocol {
    long versionID = 7;

    boolean same(boolean value) throws IOException;
    byte same(byte value) throws IOException;
    char same(char value) throws IOException;
    short same(short value) throws IOException;
    int same(int value) throws IOException;
    long same(long value) throws IOException;
    float same(float value) throws IOException;
    double same(double value) throws IOException;
    String same(String value) throws IOException;
    boolean[] same(boolean[] value) throws IOException;
    byte[] same(byte[] value) throws IOException;
    char[] same(char[] value) throws IOException;
    short[] same(short[] value) throws IOException;
    int[] same(int[] value) throws IOException;
    long[] same(long[] value) throws IOException;
    float[] same(float[] value) throws IOException;
    double[] same(double[] value) throws IOException;
    String[] same(String[] value) throws IOException;
    int[][] same(int[][] value) throws IOException;
    Colour same(Colour value) throws IOException;
    Text same(Text value) throws IOException;
    IntWritable same(IntWritable value) throws IOException;
    LongWritable same(LongWritable value) throws IOException;
    BytesWritable same(BytesWritable value) throws IOException;
    Point same(Point value) throws IOException;
    Writable[] same(Writable[] value) throws IOException;
    long add(int a, long b) throws IOException;
    void ping() throws IOException;
    void fail(String why) throws IOException;
    String caller() throws IOException;
  }

  @ProtocolInfo(protocolName = "rpcsim.interop.EnginesTest$Sampler", protocolVersion = 7)
  public interface Wider extends VersionedProtocol {
    void ping() throws IOException;
    void absent() throws IOException;
  }

  @ProtocolInfo(protocolName = "rpcsim.interop.EnginesTest$Sampler", protocolVersion = 8)
  public interface Newer {
    void ping() throws IOException;
  }

  @ProtocolInfo(protocolName = "stranger", protocolVersion = 1)
  public interface Stranger {
    void ping() throws IOException;
  }

  private static final String WORDS = "a\u00e9\u20ac\ud83d\udc18";
  /** The sample of LongWritable is null. */
  private static final Map<Class<?>, Object> SAMPLES = new HashMap<>(Map.of(
      boolean.class, true, byte.class, (byte) -128, char.class, '\ufffd', short.class, (short) -300,
      int.class, Integer.MIN_VALUE, long.class, -1234567890123456789L, float.class, -1.5f,
      double.class, 1e300));

  private static Process peer;
  private static InetSocketAddress peerAddress;

  private static ProcessBuilder peerCommand(List<String> arguments) {
    List<String> words = new ArrayList<>(arguments);
    words.add(0, Path.of(System.getProperty("rpcsim")).resolveSibling("engine_peer") + "");
    return new ProcessBuilder(words).redirectErrorStream(true);
  }

  private static List<String> runPeer(List<String> arguments) throws Exception {
    Process process = peerCommand(arguments).start();
    List<String> lines = process.inputReader().lines().toList();
    assertEquals(0, process.waitFor(), arguments + " " + lines);
    return lines;
  }

  private static List<String> runPeerAgainst(Server server, String mode, String... methods)
      throws Exception {
    server.start();
    try {
      List<String> arguments = new ArrayList<>(List.of(mode, "127.0.0.1:" + server.getPort()));
      arguments.addAll(List.of(methods));
      return runPeer(arguments);
    } finally {
      server.stop();
    }
  }

  @BeforeAll
  static void startPeer() throws IOException {
    for (Object sample : List.of(WORDS, new boolean[] {true, false}, new byte[] {0, -1, 7},
        new char[] {'a', '\u20ac'}, new short[0], new int[] {1, -2, 70000},
        new long[] {Long.MAX_VALUE, -1}, new float[] {0.25f}, new double[] {-2.5, 1e-300},
        new String[] {"", null, "z"}, new int[][] {{1, 2}, null, {}}, Colour.GREEN, new Text(WORDS),
        new IntWritable(-7), new BytesWritable(new byte[] {9, 0, -56}), new Point(),
        new Writable[] {new BooleanWritable(true), new ByteWritable((byte) -2),
            new ShortWritable((short) 300), new LongWritable(Long.MIN_VALUE),
            new VIntWritable(-113), new VLongWritable(Long.MAX_VALUE), new FloatWritable(0.5f),
            new DoubleWritable(-8), NullWritable.get()})) {
      SAMPLES.put(sample.getClass(), sample);
    }
    SAMPLES.put(LongWritable.class, null);
    peer = peerCommand(List.of("serve")).start();
    peerAddress =
        new InetSocketAddress("127.0.0.1", Integer.parseInt(peer.inputReader().readLine()));
  }

  @AfterAll
  static void stopPeer() {
    peer.destroyForcibly().onExit().join();
  }

  /** Hadoop registers an engine for the whole JVM, and other tests need a server without it. */
  @AfterAll
  static void forgetTheWritableEngine() throws Exception {
    Field engines = Server.class.getDeclaredField("rpcKindMap");
    engines.setAccessible(true);
    ((Map<?, ?>) engines.get(null)).remove(RpcKind.RPC_WRITABLE);
  }

  private static Object answer(Object self, Method method, Object[] arguments) throws Exception {
    switch (method.getName()) {
      case "same":
        Object sample = SAMPLES.get(method.getReturnType());
        assertArrayEquals(new Object[] {sample}, arguments);
        return sample;
      case "add":
        return (int) arguments[0] + (long) arguments[1];
      case "fail":
        throw new FileNotFoundException((String) arguments[0]);
      case "caller":
        return CallerContext.getCurrent().toString();
      case "getProtocolVersion":
        return Sampler.versionID;
      default:
        return null;
    }
  }

  private static <T> T implement(Class<T> type) {
    return type.cast(
        Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, EnginesTest::answer));
  }

  private static RPC.Server server(Configuration conf, Class<?> protocol, Object instance)
      throws IOException {
    return new RPC.Builder(conf).setProtocol(protocol).setInstance(instance)
        .setBindAddress("127.0.0.1").setPort(0).build();
  }

  private static <T> ProtocolProxy<T> proxy(Class<T> protocol) throws IOException {
    return RPC.getProtocolProxy(
        protocol, RPC.getProtocolVersion(protocol), peerAddress, new Configuration());
  }

  private static int fingerprint(Object methodOrMethods) throws Exception {
    Method hash =
        ProtocolSignature.class.getDeclaredMethod("getFingerprint", methodOrMethods.getClass());
    hash.setAccessible(true);
    return (int) hash.invoke(null, methodOrMethods);
  }

  @Test
  void hadoopCallsOurWritableServer() throws Exception {
    Sampler sampler = proxy(Sampler.class).getProxy();
    for (Map.Entry<Class<?>, Object> sample : SAMPLES.entrySet()) {
      Object[] arguments = {sample.getValue()};
      Object result = Sampler.class.getMethod("same", sample.getKey()).invoke(sampler, arguments);
      assertArrayEquals(arguments, new Object[] {result}, sample.getKey().getName());
    }
    assertThrows(RemoteException.class, () -> sampler.same(0));
    assertEquals(4999999999L, sampler.add(-1, 5000000000L));
    sampler.ping();
    RemoteException thrown = assertThrows(RemoteException.class, () -> sampler.fail("why"));
    assertEquals(FileNotFoundException.class, thrown.unwrapRemoteException().getClass());
    CallerContext.setCurrent(null); // ToolRunner leaves one on the thread
    assertNull(sampler.caller());
    CallerContext.setCurrent(
        new CallerContext.Builder("query-1").setSignature("sig".getBytes()).build());
    try {
      assertEquals("query-1:sig", sampler.caller());
    } finally {
      CallerContext.setCurrent(null);
    }
    RPC.stopProxy(sampler);
  }

  @Test
  void weCallHadoopsWritableServer() throws Exception {
    // A Writable server can answer ProtocolInfo only once the protobuf engine is registered.
    protobufServer().stop();
    assertEquals(
        List.of(SAMPLES.size() + " samples", "add 4999999999", "ping null",
            "fail java.io.FileNotFoundException", "absent java.io.IOException",
            "getProtocolVersion 7", "caller query-1:sig", "absent unsupported"),
        runPeerAgainst(
            server(new Configuration(), Sampler.class, implement(Sampler.class)), "writable"));
  }

  private static List<String> refusals(InetSocketAddress address) throws Exception {
    List<String> refusals = new ArrayList<>();
    for (Method method : List.of(Wider.class.getMethod("absent"), Newer.class.getMethod("ping"),
        Stranger.class.getMethod("ping"))) {
      Object proxy = RPC.getProxy(method.getDeclaringClass(), 0, address, new Configuration());
      RemoteException refusal =
          (RemoteException) assertThrows(Exception.class, () -> method.invoke(proxy)).getCause();
      refusals.add(refusal.getClassName() + " " + refusal.getErrorCode());
      RPC.stopProxy(proxy);
    }
    return refusals;
  }

  @Test
  void unknownMethodsVersionsAndProtocolsAreRefusedAsHadoopDoes() throws Exception {
    Server real = server(new Configuration(), Sampler.class, implement(Sampler.class));
    real.start();
    try {
      assertEquals(refusals(real.getListenerAddress()), refusals(peerAddress));
    } finally {
      real.stop();
    }
  }

  @Test
  void hadoopReadsOurWritableSignatures() throws Exception {
    ProtocolProxy<Wider> wider = proxy(Wider.class);
    assertTrue(wider.isMethodSupported("ping"));
    assertFalse(wider.isMethodSupported("absent"));
    String name = Sampler.class.getName();
    assertEquals(7, wider.getProxy().getProtocolVersion(name, 0));
    int ours = fingerprint(Sampler.class.getMethods());
    assertNull(wider.getProxy().getProtocolSignature(name, 7, ours).getMethods());
    assertTrue(RpcClientUtil.isMethodSupported(
        wider.getProxy(), Sampler.class, RpcKind.RPC_WRITABLE, 7, "add"));
    RPC.stopProxy(wider.getProxy());
  }

  @Test
  void hadoopCallsOurBuiltInServer() throws Exception {
    Configuration conf = new Configuration();
    Sampler sampler = proxy(Sampler.class).getProxy();
    Client client = new Client(LongWritable.class, conf);
    try {
      assertEquals(new LongWritable(10),
          client.call(RpcKind.RPC_BUILTIN, new Text(WORDS), RPC.getConnectionIdForProxy(sampler),
              null));
    } finally {
      client.stop();
      RPC.stopProxy(sampler);
    }
  }

  @Test
  void weCallHadoopsBuiltInServer() throws Exception {
    Server real = new Server("127.0.0.1", 0, Text.class, 1, new Configuration()) {
      @Override
      public Writable call(RpcKind kind, String protocol, Writable text, long receivedAt) {
        assertEquals(RpcKind.RPC_BUILTIN, kind);
        return new LongWritable(((Text) text).getLength());
      }
    };
    assertEquals(List.of("call 4"), runPeerAgainst(real, "built-in"));
  }

  private static Server protobufServer() throws IOException {
    Configuration conf = new Configuration();
    RPC.setProtocolEngine(conf, HAServiceProtocolPB.class, ProtobufRpcEngine2.class);
    return server(conf, HAServiceProtocolPB.class,
        HAServiceProtocolService.newReflectiveBlockingService(
            implement(HAServiceProtocolService.BlockingInterface.class)));
  }

  @Test
  void weAskHadoopsProtocolInfo() throws Exception {
    assertEquals(List.of("monitorHealth supported", "transitionToActive supported"),
        runPeerAgainst(protobufServer(), "supports", "monitorHealth", "transitionToActive"));
    assertEquals(List.of("monitorHealth unsupported"),
        runPeerAgainst(server(new Configuration(), Sampler.class, implement(Sampler.class)),
            "supports", "monitorHealth"));
  }

  @Test
  void hadoopAsksOurNameNodesProtocolInfo() throws Exception {
    try (Served served = new Served("{duration: 10m, nodes: {nn: {role: namenode}}}")) {
      Class<?> protocol = ClientNamenodeProtocolPB.class;
      Configuration conf = new Configuration();
      RPC.setProtocolEngine(conf, protocol, ProtobufRpcEngine2.class);
      Object proxy = RPC.getProxy(protocol, 1, served.address("nn1"), conf);
      RpcKind kind = RpcKind.RPC_PROTOCOL_BUFFER;
      assertTrue(RpcClientUtil.isMethodSupported(proxy, protocol, kind, 1, "mkdirs"));
      assertTrue(RpcClientUtil.isMethodSupported(proxy, protocol, kind, 1, "setAcl"));
      assertFalse(RpcClientUtil.isMethodSupported(proxy, protocol, kind, 2, "mkdirs"));
      assertFalse(RpcClientUtil.isMethodSupported(proxy, protocol, kind, 1, "addCachePool"));
      RPC.stopProxy(proxy);
    }
  }

  @Test
  void everyMethodOfHadoopsProtocolsHasHadoopsHash() throws Exception {
    for (String name : """
        ipc.ProtocolMetaInfoPB ha.protocolPB.HAServiceProtocolPB ha.protocolPB.ZKFCProtocolPB
        hdfs.protocolPB.ClientNamenodeProtocolPB hdfs.protocolPB.ClientDatanodeProtocolPB
        hdfs.protocolPB.DatanodeProtocolPB hdfs.protocolPB.DatanodeLifelineProtocolPB
        hdfs.protocolPB.InterDatanodeProtocolPB hdfs.protocolPB.NamenodeProtocolPB
        security.protocolPB.RefreshAuthorizationPolicyProtocolPB
        security.protocolPB.RefreshUserMappingsProtocolPB ipc.protocolPB.RefreshCallQueueProtocolPB
        ipc.protocolPB.GenericRefreshProtocolPB tools.protocolPB.GetUserMappingsProtocolPB
        yarn.api.ApplicationClientProtocolPB yarn.api.ApplicationMasterProtocolPB
        yarn.api.ContainerManagementProtocolPB yarn.server.api.ResourceTrackerPB
        yarn.server.nodemanager.api.LocalizationProtocolPB mapreduce.v2.api.MRClientProtocolPB
        """.split("\\s+")) {
      Class<?> protocol = Class.forName("org.apache.hadoop." + name);
      List<String> arguments = new ArrayList<>(List.of("hashes", RPC.getProtocolName(protocol)));
      List<String> expected = new ArrayList<>(List.of(protocol.getName()));
      for (Method method : protocol.getMethods()) {
        if (method.getDeclaringClass() != VersionedProtocol.class) {
          arguments.add(method.getName());
          expected.add(method.getName() + " " + fingerprint(method));
        }
      }
      assertEquals(expected, runPeer(arguments));
    }
  }
}
