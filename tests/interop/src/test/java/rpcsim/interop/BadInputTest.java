package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static rpcsim.interop.RawClient.EMPTY;
import static rpcsim.interop.RawClient.bytes;
import static rpcsim.interop.RawClient.context;
import static rpcsim.interop.RawClient.frame;
import static rpcsim.interop.RawClient.header;
import static rpcsim.interop.RawClient.method;
import static rpcsim.interop.RawClient.preamble;

import java.io.FileNotFoundException;
import java.util.stream.Stream;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.Rename2RequestProto;
import org.apache.hadoop.ipc.protobuf.RpcHeaderProtos.RpcKindProto;
import org.apache.hadoop.ipc.protobuf.RpcHeaderProtos.RpcRequestHeaderProto.OperationProto;
import org.apache.hadoop.ipc.protobuf.RpcHeaderProtos.RpcSaslProto;
import org.apache.hadoop.ipc.protobuf.RpcHeaderProtos.RpcSaslProto.SaslAuth;
import org.apache.hadoop.ipc.protobuf.RpcHeaderProtos.RpcSaslProto.SaslState;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Hadoop's server and ours get the same bytes, and must react alike. */
final class BadInputTest {
  private static final int SASL = 0xDF;
  private static final String WRONG_VERSION = "FATAL 14 id -1 RPC$VersionMismatch; closed";
  private static final String OLD_VERSION = "unframed -1 -1 RPC$VersionMismatch; closed";
  private static final String UNREADABLE = "FATAL 13 id -1 RpcServerException; closed";
  private static final String BAD_REQUEST = "ERROR 1 id 7 InvalidProtocolBufferException; open";
  private static final String NO_ACCESS = "FATAL 15 id -33 AccessControlException; closed";
  private static final String BAD_SASL = "FATAL 15 id -33 SaslException; closed";

  private static RealServer real;
  private static Served ours;

  @BeforeAll
  static void start() throws Exception {
    real = new RealServer(call -> {
      if (call.method().equals("rename2")) {
        throw new FileNotFoundException();
      }
    });
    ours = new Served("""
        conf: {dfs.namenode.handler.count: 1}
        nodes: {nn: {role: namenode}}
        files: [{path: /, mode: 777}]
        """);
  }

  @AfterAll
  static void stop() throws Exception {
    real.close();
    ours.close();
  }

  private static Arguments fresh(String name, String expected, Object... input) {
    return Arguments.of(name, expected, bytes(input));
  }

  private static Arguments established(String name, String expected, Object... input) {
    return fresh(name, expected, preamble(), context(), bytes(input));
  }

  private static String badHeader(int callId) {
    return "FATAL 12 id " + callId + " RpcServerException; closed";
  }

  private static byte[] msync(Object header) {
    return frame(header, method("msync"), EMPTY);
  }

  private static byte[] sasl(SaslState state, SaslAuth.Builder... auths) {
    var message = RpcSaslProto.newBuilder().setState(state);
    Stream.of(auths).forEach(message::addAuths);
    return frame(header(-33), message);
  }

  private static SaslAuth.Builder auth(String method, String mechanism) {
    return SaslAuth.newBuilder().setMethod(method).setMechanism(mechanism);
  }

  private static Arguments afterOffer(String name, String expected, Object... input) {
    return fresh(name, "SUCCESS id -33; " + expected, preamble("hrpc", 9, SASL),
        sasl(SaslState.NEGOTIATE), bytes(input));
  }

  static Stream<Arguments> inputs() {
    byte[] negotiate = sasl(SaslState.NEGOTIATE);
    byte[] simple = sasl(SaslState.INITIATE, auth("SIMPLE", ""));
    byte[] kerberos = sasl(SaslState.INITIATE, auth("KERBEROS", "GSSAPI"));
    return Stream.of(
        established("a good call", "SUCCESS id 7; open", msync(header(7))),
        established("a ping", "open", frame(header(-4))),
        fresh("a ping before the context", "open", preamble(), frame(header(-4)), context()),
        afterOffer("SASL offered", "open", simple, context()),
        fresh("SIMPLE guessed", "open", preamble("hrpc", 9, SASL), simple, context()),
        fresh("a wrong guess", "SUCCESS id -33; open", preamble("hrpc", 9, SASL), kerberos, simple,
            context()),
        afterOffer("a second NEGOTIATE", NO_ACCESS, negotiate),
        afterOffer("a method that was not offered", NO_ACCESS, kerberos),
        afterOffer("no method", BAD_SASL, sasl(SaslState.INITIATE)),
        afterOffer("no token", BAD_SASL, sasl(SaslState.RESPONSE)),
        afterOffer("a server's message", BAD_SASL, sasl(SaslState.SUCCESS)),
        afterOffer("WRAP too soon", "FATAL 12 id -33 SaslException; closed", sasl(SaslState.WRAP)),

        fresh("HTTP GET", "HTTP/1.1 404 Not Found; closed", "GET / HTTP/1.1\r\n\r\n"),
        fresh("HTTP POST", WRONG_VERSION, "POST / HTTP/1.1\r\n\r\n"),
        fresh("bad magic", WRONG_VERSION, preamble("nope", 9, 0)),
        fresh("version 10", WRONG_VERSION, preamble("hrpc", 10, 0)),
        fresh("version 127", WRONG_VERSION, preamble("hrpc", 127, 0)),
        fresh("version 128", "closed", preamble("hrpc", 128, 0)),
        fresh("version 8", OLD_VERSION, preamble("hrpc", 8, 0)),
        fresh("version 3", OLD_VERSION, preamble("hrpc", 3, 0)),
        fresh("version 2", "unframed 0 1 RPC$VersionMismatch; closed", preamble("hrpc", 2, 0)),
        fresh("version 1", "closed", preamble("hrpc", 1, 0)),
        fresh("unknown authentication", "FATAL 15 id -1 IpcException; closed",
            preamble("hrpc", 9, 5)),

        established("negative length", "closed", -2),
        established("length over the limit", "closed", (128 << 20) + 1),
        established("empty frame", UNREADABLE, frame()),
        established("garbled request header", UNREADABLE, frame("\3\377\377\377")),
        established("request header cut short", UNREADABLE, frame("\32\10\2")),
        established("no call id", UNREADABLE, msync(header(7).clearCallId())),
        fresh("garbled context", "FATAL 13 id -3 RpcServerException; closed", preamble(),
            frame(header(-3), "\3\377\377\377")),

        fresh("call before the context", badHeader(7), preamble(), msync(header(7))),
        established("second context", badHeader(-3), context()),
        established("unknown negative id", badHeader(-9), frame(header(-9))),
        established("SASL not offered", badHeader(-33), negotiate),
        fresh("context during SASL", badHeader(-3), preamble("hrpc", 9, SASL), context()),
        established("continuation op", badHeader(7),
            msync(header(7).setRpcOp(OperationProto.RPC_CONTINUATION_PACKET))),
        established("close op", badHeader(7),
            msync(header(7).setRpcOp(OperationProto.RPC_CLOSE_CONNECTION))),
        established("no op", badHeader(7), msync(header(7).clearRpcOp())),
        established("no kind", badHeader(7), msync(header(7).clearRpcKind())),
        established("built-in kind", badHeader(7),
            msync(header(7).setRpcKind(RpcKindProto.RPC_BUILTIN))),
        established("Writable kind, with no such engine", badHeader(7),
            msync(header(7).setRpcKind(RpcKindProto.RPC_WRITABLE))),

        established("unknown method", "ERROR 2 id 7 RpcNoSuchMethodException; open",
            frame(header(7), method("nope"), EMPTY)),
        established("unknown protocol", "ERROR 3 id 7 RpcNoSuchProtocolException; open",
            frame(header(7), method("msync").setDeclaringClassProtocolName("nope"), EMPTY)),
        established("unknown protocol version", "ERROR 6 id 7 RPC$VersionMismatch; open",
            frame(header(7), method("msync").setClientProtocolVersion(2), EMPTY)),
        established("the handler throws", "ERROR 1 id 7 FileNotFoundException; open",
            frame(header(7), method("rename2"),
                Rename2RequestProto.newBuilder().setSrc("/a").setDst("/b").setOverwriteDest(false))),
        established("a required field is missing", BAD_REQUEST,
            frame(header(7), method("mkdirs"), EMPTY)),
        established("request cut short", BAD_REQUEST, frame(header(7), method("mkdirs"), "\11\12")),
        established("no request", BAD_REQUEST, frame(header(7), method("msync"))),
        established("method header cut short", "open", frame(header(7), "\74\12\5ms")));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("inputs")
  void bothServersReactAlike(String name, String expected, byte[] input) throws Exception {
    RawClient.Outcome hadoops = RawClient.exchange(real.address(), input);
    assertEquals(expected, hadoops.summary(), "Hadoop, given " + name);
    assertEquals(hadoops,
        RawClient.exchange(ours.address("nn1"), input),
        "rpcsim, given " + name);
  }
}
