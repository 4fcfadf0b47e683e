package rpcsim.interop;

import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.ClientNamenodeProtocol;
import org.apache.hadoop.hdfs.protocolPB.ClientNamenodeProtocolPB;
import org.apache.hadoop.hdfs.security.token.delegation.DelegationTokenSecretManager;
import org.apache.hadoop.ipc.ClientId;
import org.apache.hadoop.ipc.ProtobufRpcEngine2;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.FieldDescriptor;
import org.apache.hadoop.thirdparty.protobuf.Message;
import org.apache.hadoop.thirdparty.protobuf.ServiceException;

/** Hadoop's ipc.Server on loopback, with one handler, serving a stub of ClientProtocol. */
final class RealServer implements AutoCloseable {
  record Call(String user, String clientId, int callId, int retryCount, String method,
      Message request) {}

  /** Runs before a call succeeds. It may block, or throw what the client is to get. */
  interface Behaviour {
    void on(Call call) throws Exception;
  }

  final List<Call> calls = new CopyOnWriteArrayList<>();
  private final RPC.Server server;

  RealServer(Behaviour behaviour) throws IOException {
    this(new Configuration(), behaviour);
  }

  RealServer(Configuration conf, Behaviour behaviour) throws IOException {
    Class<ClientNamenodeProtocolPB> protocol = ClientNamenodeProtocolPB.class;
    Object stub = Proxy.newProxyInstance(protocol.getClassLoader(), new Class<?>[] {protocol},
        (self, method, arguments) -> serve(method, (Message) arguments[1], behaviour));
    RPC.setProtocolEngine(conf, protocol, ProtobufRpcEngine2.class);
    server = new RPC.Builder(conf)
        .setProtocol(protocol)
        .setInstance(ClientNamenodeProtocol.newReflectiveBlockingService(protocol.cast(stub)))
        .setBindAddress("127.0.0.1")
        .setPort(0)
        .setNumHandlers(1)
        .setSecretManager(new DelegationTokenSecretManager(0, 0, 0, 0, null)) // as a NameNode does
        .build();
    server.start();
  }

  InetSocketAddress address() {
    return new InetSocketAddress("127.0.0.1", server.getPort());
  }

  long backoffs() {
    return server.getRpcMetrics().getClientBackoffDisconnected();
  }

  /** The answer is the method's emptiest response, with `result` true if it has one. */
  private Message serve(Method method, Message request, Behaviour behaviour) throws Exception {
    Call call = new Call(Server.getRemoteUser().getUserName(),
        ClientId.toString(Server.getClientId()), Server.getCallId(), Server.getCallRetryCount(),
        method.getName(), request);
    calls.add(call);
    try {
      behaviour.on(call);
    } catch (Exception thrown) {
      throw new ServiceException(thrown);
    }
    var response = (Message.Builder) method.getReturnType().getMethod("newBuilder").invoke(null);
    FieldDescriptor result = response.getDescriptorForType().findFieldByName("result");
    return (result == null ? response : response.setField(result, true)).build();
  }

  @Override
  public void close() {
    server.stop();
  }
}
