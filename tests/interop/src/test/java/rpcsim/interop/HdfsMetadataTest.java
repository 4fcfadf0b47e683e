package rpcsim.interop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.hadoop.fs.permission.AclEntry.parseAclSpec;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.security.AccessControlException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Two users of Hadoop's FileSystem, on files that the scenario preloads. */
final class HdfsMetadataTest {
  private static final Path HOME = new Path("/home");
  private static final Path DIARY = new Path(HOME, "diary");

  private Served cluster;
  private DistributedFileSystem alice;
  private DistributedFileSystem bob;

  @BeforeEach
  void start() throws Exception {
    cluster = new Served("""
        conf: {dfs.ls.limit: 2}
        users: {alice: [staff], bob: [staff]}
        files:
          - {path: /home/, owner: alice, group: staff, mode: 755}
          - {path: /home/diary, content: dear, owner: alice, group: staff, mode: 600}
        """);
    alice = cluster.hdfs("alice");
    bob = cluster.hdfs("bob");
  }

  @AfterEach
  void stop() throws Exception {
    alice.close();
    bob.close();
    cluster.close();
  }

  private static String read(FileSystem fs, Path file) throws IOException {
    try (var input = fs.open(file)) {
      return new String(input.readAllBytes(), UTF_8);
    }
  }

  @Test
  void theModeDecidesWhoReadsAndWrites() throws Exception {
    assertEquals("dear", read(alice, DIARY));
    assertThrows(AccessControlException.class, () -> read(bob, DIARY));
    assertThrows(AccessControlException.class, () -> bob.setPermission(DIARY, new FsPermission("666")));
    alice.setPermission(DIARY, new FsPermission("640"));
    assertEquals("dear", read(bob, DIARY));
    assertThrows(AccessControlException.class, () -> bob.append(DIARY));
    assertThrows(AccessControlException.class, () -> bob.delete(DIARY, false));
  }

  @Test
  void anAclGrantsAndANewFileInheritsTheDefault() throws Exception {
    alice.modifyAclEntries(DIARY, parseAclSpec("user:bob:r--", true));
    assertTrue(alice.getFileStatus(DIARY).hasAcl());
    assertEquals("dear", read(bob, DIARY));
    alice.removeAcl(DIARY);
    assertThrows(AccessControlException.class, () -> read(bob, DIARY));
    alice.modifyAclEntries(HOME, parseAclSpec("default:user:bob:rw-", true));
    Path shared = new Path(HOME, "shared");
    alice.create(shared).close();
    assertEquals(parseAclSpec("user:bob:rw-,group::r-x", true), bob.getAclStatus(shared).getEntries());
  }

  @Test
  void xattrsAreSetListedAndRemoved() throws Exception {
    alice.setXAttr(DIARY, "user.mood", "fine".getBytes(UTF_8));
    assertEquals("fine", new String(alice.getXAttr(DIARY, "user.mood"), UTF_8));
    assertEquals(List.of("user.mood"), alice.listXAttrs(DIARY));
    assertThrows(AccessControlException.class, () -> bob.getXAttr(DIARY, "user.mood"));
    alice.removeXAttr(DIARY, "user.mood");
    assertEquals(List.of(), alice.listXAttrs(DIARY));
  }

  @Test
  void aSnapshotKeepsADeletedFile() throws Exception {
    assertThrows(AccessControlException.class, () -> alice.allowSnapshot(HOME));
    try (var superuser = cluster.hdfs(System.getProperty("user.name"))) {
      superuser.allowSnapshot(HOME);
    }
    Path kept = new Path(alice.createSnapshot(HOME, "monday"), "diary");
    assertTrue(alice.delete(DIARY, false));
    assertEquals("dear", read(alice, kept));
    assertEquals(List.of("M\t.", "-\t./diary"), alice.getSnapshotDiffReport(HOME, "monday", "")
        .getDiffList().stream().map(Object::toString).toList());
    alice.deleteSnapshot(HOME, "monday");
    assertFalse(alice.exists(kept));
  }

  @Test
  void aListingWithLocationsComesInPages() throws Exception {
    for (String name : List.of("z", "b", "a", "c")) {
      alice.create(new Path(HOME, name)).close();
    }
    List<String> listed = new ArrayList<>();
    for (var files = alice.listFiles(HOME, true); files.hasNext(); ) {
      var file = files.next();
      listed.add(file.getPath().getName() + file.getBlockLocations().length);
    }
    assertEquals(List.of("a0", "b0", "c0", "diary1", "z0"), listed);
  }
}
