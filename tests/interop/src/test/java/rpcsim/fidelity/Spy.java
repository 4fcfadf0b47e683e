package rpcsim.fidelity;

import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import javax.net.SocketFactory;
import org.apache.hadoop.conf.Configurable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.protocolPB.ClientNamenodeProtocolPB;
import org.apache.hadoop.io.retry.RetryPolicy;
import org.apache.hadoop.ipc.AlignmentContext;
import org.apache.hadoop.ipc.Client;
import org.apache.hadoop.ipc.ProtobufRpcEngine2;
import org.apache.hadoop.ipc.ProtocolProxy;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.ipc.RpcInvocationHandler;
import org.apache.hadoop.net.ConnectTimeoutException;
import org.apache.hadoop.net.StandardSocketFactory;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.thirdparty.protobuf.ServiceException;
import org.apache.hadoop.yarn.api.ApplicationClientProtocolPB;

/** Hadoop's RPC engine, which also records each attempt that the retry proxies above it make. */
public final class Spy extends ProtobufRpcEngine2 {
  /** The attempts of one op. The last is pending while it is under way. */
  record Log(IntFunction<String> serverAt, List<Trial.Attempt> attempts) {
    private void begin(String server) {
      attempts.add(new Trial.Attempt(server, Trial.PENDING));
    }

    private String end(String outcome) {
      String server = attempts.get(attempts.size() - 1).server();
      attempts.set(attempts.size() - 1, new Trial.Attempt(server, outcome));
      return server;
    }
  }

  private static final String PROCESS_KEY = "rpcsim.fidelity.process";
  private static final ThreadLocal<Log> LOGS = new ThreadLocal<>();
  private static final Logger CLIENT_LOGGER = Logger.getLogger(Client.class.getName());

  /** For Hadoop's reflection. */
  public Spy() {}

  /** Hadoop keeps the first engine that it finds for a protocol, so this comes before all else. */
  static void install() throws IOException {
    Configuration conf = new Configuration();
    for (Class<?> protocol :
        List.of(ClientNamenodeProtocolPB.class, ApplicationClientProtocolPB.class)) {
      RPC.setProtocolEngine(conf, protocol, Spy.class);
      try (Port unused = new Port()) {
        RPC.stopProxy(RPC.getProxy(protocol, 1, unused.address(), conf));
      }
    }
    // Connects are retried below the engine, and only the log tells of them.
    CLIENT_LOGGER.setLevel(Level.INFO);
    CLIENT_LOGGER.setUseParentHandlers(false);
    CLIENT_LOGGER.addHandler(new Handler() {
      @Override
      public void publish(LogRecord record) {
        Log log = LOGS.get();
        if (log != null && record.getMessage().startsWith("Retrying connect")) {
          boolean wasRefused = record.getMessage().contains("retry policy is");
          log.begin(log.end(
              (wasRefused ? ConnectException.class : ConnectTimeoutException.class).getName()));
        }
      }

      @Override
      public void flush() {}

      @Override
      public void close() {}
    });
  }

  /** Records what this thread does from now on. */
  static Log follow(IntFunction<String> serverAt) {
    LOGS.set(new Log(serverAt, new CopyOnWriteArrayList<>()));
    return LOGS.get();
  }

  static void stopFollowing() {
    LOGS.remove();
  }

  static String classOf(Throwable error) {
    Throwable cause = error instanceof ServiceException ? error.getCause() : error;
    return cause instanceof RemoteException remote ? remote.getClassName()
        : cause.getClass().getName();
  }

  /** A copy whose proxies share an ipc.Client with no others, as if in a process of their own. */
  static Configuration asOwnProcess(Configuration shared) {
    Configuration conf = new Configuration(shared);
    conf.set("hadoop.rpc.socket.factory.class.default", ProcessSockets.class.getName());
    conf.set(PROCESS_KEY, UUID.randomUUID().toString());
    return conf;
  }

  /** Hadoop has one ipc.Client, with the settings of its first user, for equal socket factories. */
  public static final class ProcessSockets extends StandardSocketFactory implements Configurable {
    private Configuration conf;

    /** For Hadoop's reflection. */
    public ProcessSockets() {}

    @Override
    public void setConf(Configuration given) {
      conf = given;
    }

    @Override
    public Configuration getConf() {
      return conf;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof ProcessSockets sockets
          && sockets.conf.get(PROCESS_KEY).equals(conf.get(PROCESS_KEY));
    }

    @Override
    public int hashCode() {
      return conf.get(PROCESS_KEY).hashCode();
    }
  }

  @Override
  public <T> ProtocolProxy<T> getProxy(Class<T> protocol, long version, InetSocketAddress server,
      UserGroupInformation user, Configuration conf, SocketFactory sockets, int timeoutMs,
      RetryPolicy policy, AtomicBoolean fallback, AlignmentContext alignment) throws IOException {
    if (!server.getAddress().isLoopbackAddress()) {
      throw new IOException(server + " is not a loopback address");
    }
    T real = super.getProxy(protocol, version, server, user, conf, sockets, timeoutMs, policy,
        fallback, alignment).getProxy();
    var handler = new Watcher((RpcInvocationHandler) Proxy.getInvocationHandler(real), server);
    Object watched =
        Proxy.newProxyInstance(protocol.getClassLoader(), new Class<?>[] {protocol}, handler);
    return new ProtocolProxy<>(protocol, protocol.cast(watched), false);
  }

  private record Watcher(RpcInvocationHandler real, InetSocketAddress server)
      implements RpcInvocationHandler {
    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
      Log log = LOGS.get();
      if (log == null) {
        return real.invoke(proxy, method, arguments);
      }
      log.begin(log.serverAt.apply(server.getPort()));
      try {
        Object result = real.invoke(proxy, method, arguments);
        log.end(Trial.OK);
        return result;
      } catch (ServiceException error) {
        log.end(classOf(error));
        throw error;
      }
    }

    @Override
    public Client.ConnectionId getConnectionId() {
      return real.getConnectionId();
    }

    @Override
    public void close() throws IOException {
      real.close();
    }
  }
}
