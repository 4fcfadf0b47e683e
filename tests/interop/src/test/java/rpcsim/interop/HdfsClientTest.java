package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static rpcsim.interop.RealClients.names;

import java.io.FileNotFoundException;
import java.net.InetSocketAddress;
import java.util.List;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.ParentNotDirectoryException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.PathIsNotEmptyDirectoryException;
import org.apache.hadoop.fs.SafeModeAction;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.ipc.RpcNoSuchProtocolException;
import org.apache.hadoop.ipc.protobuf.RpcHeaderProtos.RpcResponseHeaderProto.RpcErrorCodeProto;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Hadoop's FileSystem against one of our NameNodes. */
final class HdfsClientTest {
  private static final Path DIRECTORY = new Path("/data");
  private static final Path FILE = new Path(DIRECTORY, "naïve file");

  private Served cluster;
  private InetSocketAddress namenode;
  private DistributedFileSystem fs;

  @BeforeEach
  void start() throws Exception {
    cluster = new Served(
        RealClients.USER_IS_ADMIN + "conf: {dfs.ls.limit: 2}\nnodes: {nn: {role: namenode}}");
    namenode = cluster.address("nn1");
    fs = (DistributedFileSystem) RealClients.hdfs(WireSpy.watch(), namenode);
    assertTrue(fs.mkdirs(DIRECTORY, new FsPermission("750")));
    fs.create(FILE).close();
  }

  @AfterEach
  void stop() throws Exception {
    try {
      fs.close();
    } finally {
      cluster.close();
    }
  }

  @Test
  void statusTellsWhatWasMade() throws Exception {
    FileStatus directory = fs.getFileStatus(DIRECTORY);
    assertTrue(directory.isDirectory());
    assertEquals("rwxr-x---", directory.getPermission().toString());
    FileStatus file = fs.getFileStatus(FILE);
    assertTrue(file.isFile());
    assertEquals(RealClients.USER, file.getOwner());
    assertEquals("rw-r--r--", file.getPermission().toString());
    assertEquals(0, file.getLen());
    assertEquals(3, file.getReplication());
    assertEquals(128 << 20, file.getBlockSize());
  }

  @Test
  void aListingComesSortedAndInPages() throws Exception {
    for (String name : List.of("z", "b", "a", "c")) {
      fs.mkdirs(new Path(DIRECTORY, name));
    }
    assertEquals(List.of("a", "b", "c", FILE.getName(), "z"), names(fs, DIRECTORY));
    assertEquals(3, WireSpy.sent("getListing").size());
  }

  @Test
  void renameMovesOnce() throws Exception {
    Path moved = new Path(DIRECTORY, "moved");
    assertTrue(fs.rename(FILE, moved));
    assertFalse(fs.rename(FILE, moved));
    assertEquals(List.of("moved"), names(fs, DIRECTORY));
  }

  @Test
  void rename2OverwritesOnlyIfAsked() throws Exception {
    Path other = new Path(DIRECTORY, "other");
    fs.create(other).close();
    assertThrows(FileAlreadyExistsException.class,
        () -> fs.rename(FILE, other, Options.Rename.NONE));
    fs.rename(FILE, other, Options.Rename.OVERWRITE);
    assertEquals(List.of("other"), names(fs, DIRECTORY));
  }

  @Test
  void deleteTakesAFullDirectoryOnlyIfRecursive() throws Exception {
    assertThrows(PathIsNotEmptyDirectoryException.class, () -> fs.delete(DIRECTORY, false));
    assertTrue(fs.delete(DIRECTORY, true));
    assertFalse(fs.delete(DIRECTORY, true));
    assertFalse(fs.exists(FILE));
  }

  @Test
  void exceptionsArriveAsTheirOwnClasses() {
    Path missing = new Path("/missing");
    assertThrows(FileNotFoundException.class, () -> fs.getFileStatus(missing));
    assertThrows(FileNotFoundException.class, () -> fs.listStatus(missing));
    assertThrows(FileAlreadyExistsException.class, () -> fs.create(FILE, false));
    assertThrows(FileAlreadyExistsException.class, () -> fs.mkdirs(FILE));
    assertThrows(ParentNotDirectoryException.class, () -> fs.mkdirs(new Path(FILE, "below")));
  }

  @Test
  void safeModeRefusesWritesAlone() throws Exception {
    assertTrue(fs.setSafeMode(SafeModeAction.ENTER));
    assertEquals("org.apache.hadoop.hdfs.server.namenode.SafeModeException",
        assertThrows(RemoteException.class, () -> fs.getClient().getNamenode().delete("/data", true))
            .getClassName());
    assertTrue(fs.exists(FILE));
    assertFalse(fs.setSafeMode(SafeModeAction.LEAVE));
    assertTrue(fs.delete(FILE, false));
  }

  @Test
  void anUnknownMethodLeavesTheConnectionOpen() throws Exception {
    RemoteException error = assertThrows(RemoteException.class, fs::getAllErasureCodingCodecs);
    assertEquals(RpcErrorCodeProto.ERROR_NO_SUCH_METHOD, error.getErrorCode());
    assertEquals("org.apache.hadoop.ipc.RpcNoSuchMethodException", error.getClassName());
    assertTrue(fs.exists(FILE));
    assertEquals(List.of(namenode), WireSpy.connects());
  }

  @Test
  void aYarnClientIsToldThatItsProtocolIsUnknown() throws Exception {
    try (YarnClient yarn = RealClients.yarn(WireSpy.watch(), namenode)) {
      assertThrows(RpcNoSuchProtocolException.class, yarn::createApplication);
    }
  }
}
