package rpcsim.interop;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ipc.RpcConstants;
import org.apache.hadoop.ipc.Server.AuthProtocol;
import org.apache.hadoop.ipc.protobuf.ProtobufRpcEngine2Protos.RequestHeaderProto;
import org.apache.hadoop.ipc.protobuf.RpcHeaderProtos.RpcRequestHeaderProto;
import org.apache.hadoop.net.StandardSocketFactory;

/** Records where the real client connects and what it sends, and keeps it on loopback. */
public final class WireSpy extends StandardSocketFactory {
  /** A call, or a frame of the connection's own with the method "ping" or "sasl". */
  record Sent(SocketAddress server, String method, int callId, int retryCount) {}

  private record Connection(SocketAddress server, ByteArrayOutputStream bytes) {}

  /** Static, because Hadoop makes its socket factories itself. */
  private static final List<Connection> connections = new CopyOnWriteArrayList<>();

  /** For Hadoop's reflection. */
  public WireSpy() {}

  /** Forgets what was recorded, and gives a default configuration whose clients are watched. */
  static Configuration watch() {
    connections.clear();
    Configuration conf = new Configuration();
    conf.set("hadoop.rpc.socket.factory.class.default", WireSpy.class.getName());
    return conf;
  }

  /** Every connect, whether it succeeded or not. */
  static List<SocketAddress> connects() {
    return connections.stream().map(Connection::server).toList();
  }

  /** In order of connection, and then of sending. */
  static List<Sent> sent(String method) throws IOException {
    List<Sent> all = new ArrayList<>();
    for (Connection connection : connections) {
      var input = new DataInputStream(new ByteArrayInputStream(connection.bytes.toByteArray()));
      input.readNBytes(RawClient.preamble().length);
      while (input.available() > 0) {
        InputStream frame = new ByteArrayInputStream(input.readNBytes(input.readInt()));
        var header = RpcRequestHeaderProto.parseDelimitedFrom(frame);
        String name = header.getCallId() == RpcConstants.PING_CALL_ID ? "ping"
            : header.getCallId() == AuthProtocol.SASL.callId ? "sasl"
            : header.getCallId() < 0 ? ""
            : RequestHeaderProto.parseDelimitedFrom(frame).getMethodName();
        if (name.equals(method)) {
          all.add(new Sent(connection.server, name, header.getCallId(), header.getRetryCount()));
        }
      }
    }
    return all;
  }

  @Override
  public Socket createSocket() {
    var copy = new ByteArrayOutputStream();
    return new Socket() {
      @Override
      public void connect(SocketAddress server, int timeoutMs) throws IOException {
        if (!((InetSocketAddress) server).getAddress().isLoopbackAddress()) {
          throw new IllegalStateException(server + " is not a loopback address");
        }
        connections.add(new Connection(server, copy));
        super.connect(server, timeoutMs);
      }

      @Override
      public OutputStream getOutputStream() throws IOException {
        return new FilterOutputStream(super.getOutputStream()) {
          @Override
          public void write(int oneByte) throws IOException {
            write(new byte[] {(byte) oneByte}, 0, 1);
          }

          @Override
          public void write(byte[] bytes, int offset, int length) throws IOException {
            copy.write(bytes, offset, length);
            out.write(bytes, offset, length);
          }
        };
      }
    };
  }
}
