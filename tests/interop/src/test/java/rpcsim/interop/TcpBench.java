package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.protocol.proto.AclProtos.FsPermissionProto;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.ClientNamenodeProtocol;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.GetFileInfoRequestProto;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.GetFileInfoResponseProto;
import org.apache.hadoop.hdfs.protocol.proto.HdfsProtos.HdfsFileStatusProto;
import org.apache.hadoop.hdfs.protocolPB.ClientNamenodeProtocolPB;
import org.apache.hadoop.hdfs.server.namenode.EditLogFileOutputStream;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.ipc.Client;
import org.apache.hadoop.ipc.ProtobufRpcEngine2;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.thirdparty.protobuf.Message;
import org.apache.hadoop.util.concurrent.AsyncGet;

/**
 * Hadoop's side of tests/bench/tcp.sh.
 *
 * <pre>
 * servers HANDLERS,READERS...  prints the port of an ipc.Server for each setting, and serves
 * namenode FOLDER HANDLERS     prints the port of a NameNode, and serves
 * client                       for each line "PORT threads|async MS", prints calls per second
 * </pre>
 */
public final class TcpBench {
  private static final Class<ClientNamenodeProtocolPB> PROTOCOL = ClientNamenodeProtocolPB.class;
  private static final int IN_FLIGHT = 32;
  private static final String USER = "bench";
  private static final long BLOCK_BYTES = 128 << 20;

  private TcpBench() {}

  private static Configuration conf() {
    Configuration conf = new Configuration();
    RPC.setProtocolEngine(conf, PROTOCOL, ProtobufRpcEngine2.class);
    return conf;
  }

  private static int startServer(String setting) throws IOException {
    var response = GetFileInfoResponseProto.newBuilder().setFs(HdfsFileStatusProto.newBuilder()
        .setFileType(HdfsFileStatusProto.FileType.IS_FILE).setPath(ByteString.EMPTY).setLength(0)
        .setPermission(FsPermissionProto.newBuilder().setPerm(0644))
        .setOwner(USER).setGroup("supergroup").setBlocksize(BLOCK_BYTES)
        .setModificationTime(1_700_000_000_000L).setAccessTime(1_700_000_000_000L)).build();
    Object stub = Proxy.newProxyInstance(PROTOCOL.getClassLoader(), new Class<?>[] {PROTOCOL},
        (self, method, arguments) -> response);
    String[] counts = setting.split(",");
    RPC.Server server = new RPC.Builder(conf()).setProtocol(PROTOCOL)
        .setInstance(ClientNamenodeProtocol.newReflectiveBlockingService(PROTOCOL.cast(stub)))
        .setBindAddress("127.0.0.1").setPort(0)
        .setNumHandlers(Integer.parseInt(counts[0])).setNumReaders(Integer.parseInt(counts[1]))
        .build();
    server.start();
    return server.getPort();
  }

  /** It does not sync its edits, since ours has no disk to wait for. */
  private static int startNameNode(Path folder, String handlers) throws IOException {
    EditLogFileOutputStream.setShouldSkipFsyncForTesting(true);
    Configuration site = new Configuration();
    site.set("dfs.namenode.handler.count", handlers);
    NameNode namenode = RealDaemons.namenode(site, folder);
    namenode.getRpcServer().setOwner("/", USER, null);
    return namenode.getNameNodeAddress().getPort();
  }

  private static GetFileInfoRequestProto request() {
    return GetFileInfoRequestProto.newBuilder().setSrc("/user/bench/job-0/part-00000000").build();
  }

  private static void check(Message response) {
    HdfsFileStatusProto status = ((GetFileInfoResponseProto) response).getFs();
    assertEquals(BLOCK_BYTES, status.getBlocksize());
    assertEquals(USER, status.getOwner());
  }

  private static long callAndWait(ClientNamenodeProtocolPB proxy, long endNs) throws Exception {
    long calls = 0;
    for (; System.nanoTime() < endNs; calls++) {
      check(proxy.getFileInfo(null, request()));
    }
    return calls;
  }

  private static long callAhead(ClientNamenodeProtocolPB proxy, long endNs) throws Exception {
    Client.setAsynchronousMode(true);
    Queue<AsyncGet<Message, Exception>> waiting = new ArrayDeque<>();
    long calls = 0;
    do {
      while (waiting.size() < IN_FLIGHT && System.nanoTime() < endNs) {
        proxy.getFileInfo(null, request());
        waiting.add(ProtobufRpcEngine2.getAsyncReturnMessage());
      }
      check(waiting.remove().get(1, TimeUnit.MINUTES));
      calls++;
    } while (!waiting.isEmpty());
    Client.setAsynchronousMode(false);
    return calls;
  }

  private static long callsPerSecond(ExecutorService threads, int port, boolean isAsync, long ms)
      throws Exception {
    var proxy = RPC.getProxy(PROTOCOL, 1, new InetSocketAddress("127.0.0.1", port), conf());
    check(proxy.getFileInfo(null, request()));
    long startNs = System.nanoTime();
    long endNs = startNs + TimeUnit.MILLISECONDS.toNanos(ms);
    List<Callable<Long>> callers = isAsync ? List.of(() -> callAhead(proxy, endNs))
        : Collections.nCopies(IN_FLIGHT, () -> callAndWait(proxy, endNs));
    long calls = 0;
    for (Future<Long> caller : threads.invokeAll(callers)) {
      calls += caller.get();
    }
    return calls * TimeUnit.SECONDS.toNanos(1) / (System.nanoTime() - startNs);
  }

  private static void runClient() throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(IN_FLIGHT);
    try (var input = new BufferedReader(new InputStreamReader(System.in))) {
      for (String line; (line = input.readLine()) != null;) {
        String[] words = line.split(" ");
        System.out.println(callsPerSecond(threads, Integer.parseInt(words[0]),
            words[1].equals("async"), Long.parseLong(words[2])));
      }
    } finally {
      threads.shutdown();
    }
  }

  public static void main(String[] arguments) throws Exception {
    Logger.getLogger("").setLevel(Level.SEVERE);
    if (arguments[0].equals("client")) {
      runClient();
      return;
    }
    StringBuilder ready = new StringBuilder("ports");
    if (arguments[0].equals("namenode")) {
      ready.append(' ').append(startNameNode(Path.of(arguments[1]), arguments[2]));
    } else {
      for (int i = 1; i < arguments.length; i++) {
        ready.append(' ').append(startServer(arguments[i]));
      }
    }
    System.out.println(ready);
    Thread.currentThread().join();
  }
}
