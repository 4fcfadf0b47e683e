package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.hadoop.thirdparty.protobuf.DescriptorProtos.DescriptorProto;
import org.apache.hadoop.thirdparty.protobuf.DescriptorProtos.FieldDescriptorProto;
import org.apache.hadoop.thirdparty.protobuf.DescriptorProtos.FileDescriptorProto;
import org.apache.hadoop.thirdparty.protobuf.DescriptorProtos.FileDescriptorSet;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.Descriptor;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.FileDescriptor;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.GenericDescriptor;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Everything in proto/ is either laid out as in Hadoop's jars, or listed here as our own. */
final class ProtoLayoutTest {
  /** These never reach Hadoop. */
  private static final Set<String> OUR_FILES = Set.of("proto/hdfs_file_image.proto",
      "proto/hdfs_image.proto", "proto/journal.proto", "proto/yarn_store.proto", "proto/zk.proto",
      "proto/token_store.proto");

  private static final Map<String, String> ENCODED_FIELDS =
      Map.of("yarn.QueueInfo.children", "QueueInfoProto");

  /** With the files that they import. */
  private static final List<String> HADOOP_CLASSES = List.of(
      "ha.proto.HAServiceProtocolProtos",
      "ha.proto.ZKFCProtocolProtos",
      "hdfs.protocol.proto.ClientDatanodeProtocolProtos",
      "hdfs.protocol.proto.ClientNamenodeProtocolProtos",
      "hdfs.protocol.proto.DataTransferProtos",
      "hdfs.protocol.proto.DatanodeLifelineProtocolProtos",
      "hdfs.protocol.proto.DatanodeProtocolProtos",
      "ipc.proto.RefreshCallQueueProtocolProtos",
      "hdfs.protocol.proto.InterDatanodeProtocolProtos",
      "hdfs.protocol.proto.NamenodeProtocolProtos",
      "ipc.protobuf.IpcConnectionContextProtos",
      "ipc.protobuf.ProtobufRpcEngine2Protos",
      "ipc.protobuf.ProtocolInfoProtos",
      "ipc.protobuf.RpcHeaderProtos",
      "ipc.proto.GenericRefreshProtocolProtos",
      "security.proto.RefreshAuthorizationPolicyProtocolProtos",
      "security.proto.RefreshUserMappingsProtocolProtos",
      "tools.proto.GetUserMappingsProtocolProtos",
      "tracing.TraceAdminPB",
      "yarn.proto.ResourceManagerAdministrationProtocol",
      "yarn.proto.YarnSecurityTokenProtos",
      "yarn.proto.ApplicationClientProtocol",
      "yarn.proto.ApplicationMasterProtocol",
      "yarn.proto.ContainerManagementProtocol",
      "yarn.proto.LocalizationProtocol",
      "yarn.proto.MRClientProtocol",
      "yarn.proto.YarnSecurityTokenProtos",
      "yarn.proto.ResourceTracker");

  private static final Set<GenericDescriptor> hadoop = new HashSet<>();
  private static FileDescriptorSet ours;

  @BeforeAll
  static void readDescriptors(@TempDir Path folder) throws Exception {
    for (String name : HADOOP_CLASSES) {
      addHadoopFile((FileDescriptor)
          Class.forName("org.apache.hadoop." + name).getMethod("getDescriptor").invoke(null));
    }
    Path root = Path.of("../.."), output = folder.resolve("descriptors");
    List<String> command = new ArrayList<>(
        List.of("protoc-c", "-I.", "--include_imports", "--descriptor_set_out=" + output));
    try (Stream<Path> files = Files.list(root.resolve("proto"))) {
      files.map(file -> "proto/" + file.getFileName()).filter(name -> name.endsWith(".proto"))
          .forEach(command::add);
    }
    Process compiler =
        new ProcessBuilder(command).directory(root.toFile()).redirectErrorStream(true).start();
    String complaints = new String(compiler.getInputStream().readAllBytes());
    assertEquals(0, compiler.waitFor(), complaints);
    ours = FileDescriptorSet.parseFrom(Files.readAllBytes(output));
  }

  private static void addHadoopFile(FileDescriptor file) {
    hadoop.addAll(declaredIn(file));
    file.getDependencies().forEach(ProtoLayoutTest::addHadoopFile);
  }

  private static List<GenericDescriptor> declaredIn(FileDescriptor file) {
    List<GenericDescriptor> all = new ArrayList<>(file.getServices());
    all.addAll(file.getEnumTypes());
    all.addAll(file.getMessageTypes());
    return all;
  }

  private static Stream<GenericDescriptor> withNested(GenericDescriptor type) {
    if (!(type instanceof Descriptor message)) {
      return Stream.of(type);
    }
    return Stream.concat(Stream.of(type),
        Stream.<GenericDescriptor>concat(message.getEnumTypes().stream(),
            message.getNestedTypes().stream().flatMap(ProtoLayoutTest::withNested)));
  }

  /** YARN has its own messages named like some of HDFS's. */
  private static boolean isNamesake(GenericDescriptor type, GenericDescriptor theirs) {
    return type.getName().equals(theirs.getName().replaceFirst("Proto$", ""))
        && type.getFile().getPackage().equals("yarn")
            == theirs.getFile().getPackage().equals("hadoop.yarn");
  }

  /** A type without a namesake counts if a field or a method leads to it. */
  private static Set<String> differences(FileDescriptorSet files) throws Exception {
    Map<String, FileDescriptor> built = new HashMap<>();
    List<GenericDescriptor> shared = new ArrayList<>();
    for (FileDescriptorProto file : files.getFileList()) {
      built.put(file.getName(), FileDescriptor.buildFrom(file,
          file.getDependencyList().stream().map(built::get).toArray(FileDescriptor[]::new)));
      if (!OUR_FILES.contains(file.getName())) {
        shared.addAll(declaredIn(built.get(file.getName())));
      }
    }
    assertTrue(built.keySet().containsAll(OUR_FILES), "a file that is listed as ours is gone");
    LayoutComparison comparison = new LayoutComparison(ENCODED_FIELDS);
    for (GenericDescriptor type : shared) {
      hadoop.stream().filter(theirs -> isNamesake(type, theirs))
          .forEach(theirs -> comparison.compare(type, theirs));
    }
    shared.stream().flatMap(ProtoLayoutTest::withNested).map(GenericDescriptor::getFullName)
        .filter(name -> !comparison.compared.contains(name))
        .forEach(name -> comparison.differences.add(name + " has no counterpart in Hadoop"));
    return comparison.differences;
  }

  @Test
  void ourLayoutsAreHadoops() throws Exception {
    assertEquals("", String.join("\n", differences(ours)));
  }

  private static void assertNoticed(String phrase, Consumer<DescriptorProto.Builder> damage)
      throws Exception {
    FileDescriptorSet.Builder files = ours.toBuilder();
    files.getFileBuilderList().stream().flatMap(file -> file.getMessageTypeBuilderList().stream())
        .filter(message -> message.getName().equals("RpcRequestHeader")).forEach(damage);
    assertTrue(differences(files.build()).stream()
        .anyMatch(line -> line.startsWith("ipc.RpcRequestHead") && line.contains(phrase)), phrase);
  }

  @Test
  void eachKindOfMistakeIsNoticed() throws Exception {
    int callId = 2, retryCount = 4;
    assertNoticed("no counterpart", header -> header.setName("RpcRequestHeadre"));
    assertNoticed("lacks the required", header -> header.removeField(callId));
    assertNoticed("is not in", header -> header.getFieldBuilder(retryCount).setNumber(99));
    assertNoticed("should have the number", header -> header.getFieldBuilder(0).setName("call_ID"));
    assertNoticed("= 0", header -> header.getFieldBuilder(retryCount).clearDefaultValue());
    assertNoticed("required int32",
        header -> header.getFieldBuilder(callId).setType(FieldDescriptorProto.Type.TYPE_INT32));
    assertNoticed("optional sint32", header ->
        header.getFieldBuilder(callId).setLabel(FieldDescriptorProto.Label.LABEL_OPTIONAL));
  }
}
