package rpcsim.interop;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hdfs.protocol.HdfsConstants;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.MsyncRequestProto;
import org.apache.hadoop.ipc.RpcConstants;
import org.apache.hadoop.ipc.protobuf.IpcConnectionContextProtos.IpcConnectionContextProto;
import org.apache.hadoop.ipc.protobuf.IpcConnectionContextProtos.UserInformationProto;
import org.apache.hadoop.ipc.protobuf.ProtobufRpcEngine2Protos.RequestHeaderProto;
import org.apache.hadoop.ipc.protobuf.RpcHeaderProtos.RpcKindProto;
import org.apache.hadoop.ipc.protobuf.RpcHeaderProtos.RpcRequestHeaderProto;
import org.apache.hadoop.ipc.protobuf.RpcHeaderProtos.RpcRequestHeaderProto.OperationProto;
import org.apache.hadoop.ipc.protobuf.RpcHeaderProtos.RpcResponseHeaderProto;
import org.apache.hadoop.ipc.protobuf.RpcHeaderProtos.RpcSaslProto;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.thirdparty.protobuf.Message;

/** Builds Hadoop IPC by hand, sends it, and describes what comes back. */
final class RawClient {
  static final String PROTOCOL = HdfsConstants.CLIENT_NAMENODE_PROTOCOL_NAME;
  static final Message EMPTY = MsyncRequestProto.getDefaultInstance();
  private static final int PROBE_ID = 999;

  /** The replies and then "open" or "closed"; and apart, the replies' lesser fields. */
  record Outcome(String summary, List<String> details) {}

  private RawClient() {}

  /** Joins byte arrays, Latin-1 strings, big-endian integers and length-prefixed messages. */
  static byte[] bytes(Object... parts) {
    var all = new ByteArrayOutputStream();
    for (Object part : parts) {
      if (part instanceof Message.Builder builder) {
        all.writeBytes(bytes(builder.buildPartial()));
      } else if (part instanceof Message message) {
        try {
          message.writeDelimitedTo(all);
        } catch (IOException impossible) {
          throw new UncheckedIOException(impossible);
        }
      } else if (part instanceof Integer number) {
        all.writeBytes(ByteBuffer.allocate(Integer.BYTES).putInt(number).array());
      } else {
        all.writeBytes(part instanceof String text ? text.getBytes(ISO_8859_1) : (byte[]) part);
      }
    }
    return all.toByteArray();
  }

  static byte[] frame(Object... parts) {
    byte[] body = bytes(parts);
    return bytes(body.length, body);
  }

  static byte[] preamble(String magic, int version, int authentication) {
    return bytes(magic, new byte[] {(byte) version, 0, (byte) authentication});
  }

  static byte[] preamble() {
    return preamble("hrpc", 9, 0);
  }

  static RpcRequestHeaderProto.Builder header(int callId) {
    return RpcRequestHeaderProto.newBuilder()
        .setRpcKind(RpcKindProto.RPC_PROTOCOL_BUFFER)
        .setRpcOp(OperationProto.RPC_FINAL_PACKET)
        .setCallId(callId)
        .setClientId(ByteString.copyFromUtf8("0123456789abcdef"))
        .setRetryCount(callId < 0 ? -1 : 2);
  }

  static byte[] context() {
    return frame(header(RpcConstants.CONNECTION_CONTEXT_CALL_ID),
        IpcConnectionContextProto.newBuilder()
            .setProtocol(PROTOCOL)
            .setUserInfo(UserInformationProto.newBuilder().setEffectiveUser(RealClients.USER)));
  }

  static RequestHeaderProto.Builder method(String name) {
    return RequestHeaderProto.newBuilder()
        .setMethodName(name)
        .setDeclaringClassProtocolName(PROTOCOL)
        .setClientProtocolVersion(1);
  }

  /**
   * Follows the input with a good call, so that no clock is needed: a server with one handler
   * either closes, or answers that call last.
   */
  static Outcome exchange(InetSocketAddress server, byte[] input) throws IOException {
    List<String> summary = new ArrayList<>();
    List<String> details = new ArrayList<>();
    try (Socket socket = new Socket(server.getAddress(), server.getPort())) {
      socket.setSoTimeout(20_000);
      socket.getOutputStream().write(bytes(input, frame(header(PROBE_ID), method("msync"), EMPTY)));
      var replies = new DataInputStream(socket.getInputStream());
      try {
        while (readReply(replies, summary, details)) {
          continue;
        }
        summary.add("open");
      } catch (EOFException | SocketException closed) {
        summary.add("closed");
      }
    }
    return new Outcome(String.join("; ", summary), details);
  }

  /** False once the good call has succeeded. */
  private static boolean readReply(DataInputStream replies, List<String> summary,
      List<String> details) throws IOException {
    int length = replies.readInt();
    if (length == ByteBuffer.wrap(bytes("HTTP")).getInt()) {
      summary.add("HTTP" + new String(replies.readAllBytes(), ISO_8859_1).split("\r\n")[0]);
    } else if (length <= 0) {
      // A reply to an old version: its call id, an error flag, a class and a message.
      int flag = length == 0 ? replies.readByte() : replies.readInt();
      summary.add("unframed %d %d %s".formatted(length, flag, shorten(readText(replies))));
      details.add(readText(replies));
    } else {
      var frame = new ByteArrayInputStream(replies.readNBytes(length));
      var header = RpcResponseHeaderProto.parseDelimitedFrom(frame);
      if (header.getCallId() == PROBE_ID && !header.hasErrorDetail()) {
        return false;
      }
      summary.add(header.hasErrorDetail()
          ? "%s %d id %d %s".formatted(header.getStatus(), header.getErrorDetail().getNumber(),
              header.getCallId(), shorten(header.getExceptionClassName()))
          : "%s id %d".formatted(header.getStatus(), header.getCallId()));
      details.add("class %s, version %d, client id '%s', retry %d, then %s".formatted(
          header.getExceptionClassName(), header.getServerIpcVersionNum(),
          header.getClientId().toStringUtf8(), header.getRetryCount(), rest(header, frame)));
    }
    return true;
  }

  /** A SASL challenge is left out, because each library words and draws its own. */
  private static String rest(RpcResponseHeaderProto header, InputStream frame) throws IOException {
    if (header.getCallId() != -33 || header.hasErrorDetail()) {
      return frame.available() + " bytes";
    }
    var message = RpcSaslProto.parseDelimitedFrom(frame).toBuilder().clearToken();
    message.getAuthsBuilderList().forEach(RpcSaslProto.SaslAuth.Builder::clearChallenge);
    return message.toString();
  }

  private static String readText(DataInputStream input) throws IOException {
    return new String(input.readNBytes(input.readInt()), ISO_8859_1);
  }

  private static String shorten(String className) {
    return className.substring(className.lastIndexOf('.') + 1);
  }
}
