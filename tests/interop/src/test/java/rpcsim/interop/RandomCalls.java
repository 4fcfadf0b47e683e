package rpcsim.interop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.hadoop.fs.permission.AclEntry.parseAclSpec;
import static org.apache.hadoop.hdfs.protocol.HdfsConstants.SafeModeAction.SAFEMODE_GET;
import static org.apache.hadoop.hdfs.protocol.HdfsConstants.SafeModeAction.SAFEMODE_LEAVE;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import org.apache.hadoop.crypto.CryptoProtocolVersion;
import org.apache.hadoop.fs.ContentSummary;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.Options.Rename;
import org.apache.hadoop.fs.XAttr;
import org.apache.hadoop.fs.XAttrSetFlag;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.XAttrHelper;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.DirectoryListing;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.io.EnumSetWritable;

/** Draws namespace calls, valid and invalid. Their answers leave out times and inode ids. */
final class RandomCalls {
  interface Query {
    Object ask(ClientProtocol namenode) throws IOException;
  }

  private interface Order {
    void give(ClientProtocol namenode) throws IOException;
  }

  record Call(String method, String path, String arguments, Query query) {}

  private final Random random;
  private List<String> existing = List.of("/");

  RandomCalls(Random random) {
    this.random = random;
  }

  /** Most paths are drawn from these, or from just below them. */
  void aimAt(List<String> paths) {
    existing = paths;
  }

  static String describe(HdfsFileStatus status) {
    return status == null ? "none" : "%s %s %s %s:%s children %d replicas %d acl %b snapshots %b".formatted(
        status.getLocalName(), status.isDirectory() ? "directory" : "file", status.getPermission(),
        status.getOwner(), status.getGroup(), status.getChildrenNum(), status.getReplication(),
        status.hasAcl(), status.isSnapshotEnabled());
  }

  private static String describe(DirectoryListing page) {
    return page == null ? "none" : page.getRemainingEntries() + " after "
        + Arrays.stream(page.getPartialListing()).map(RandomCalls::describe).toList();
  }

  /** Without what only snapshots hold, among which Hadoop counts a renamed inode a second time. */
  private static String describe(ContentSummary summary) {
    return "%d directories, %d files, quota %d".formatted(
        summary.getDirectoryCount() - summary.getSnapshotDirectoryCount(),
        summary.getFileCount() - summary.getSnapshotFileCount(), summary.getQuota());
  }

  private static List<String> describe(List<XAttr> xattrs) {
    return xattrs == null ? List.of() : xattrs.stream().map(XAttr::toString).toList();
  }

  private String oneOf(String words) {
    String[] choices = words.split(" ");
    return choices[random.nextInt(choices.length)];
  }

  private String name() {
    return random.nextInt(20) > 0 ? oneOf("a b c d Z é") : oneOf(". .. x:y .snapshot");
  }

  private String path() {
    String known = existing.get(random.nextInt(existing.size()));
    String stem = known.equals("/") ? "" : known;
    return switch (random.nextInt(20)) {
      case 0 -> oneOf("/ relative //a /a/ /.reserved/raw/a");
      case 1 -> stem + "/.snapshot" + oneOf(" /s /t /s/a /t/b");
      case 2, 3 -> stem + "/" + oneOf("a b") + "/" + oneOf("a b x:y");
      case 4, 5, 6, 7, 8, 9 -> stem + "/" + name();
      default -> known;
    };
  }

  private List<AclEntry> acl(boolean hasPermissions, String... required) {
    List<String> entries = new ArrayList<>(List.of(required));
    for (int count = 1 + random.nextInt(2); count > 0; count--) {
      entries.add((random.nextInt(3) == 0 ? "default:" : "")
          + oneOf("user:alice user:bob user:carol group:staff group:ops mask: other:")
          + (hasPermissions ? ":" + oneOf("rwx rwx r-x rw- ---") : ""));
    }
    return parseAclSpec(String.join(",", entries), hasPermissions);
  }

  private static Query done(Order order) {
    return namenode -> {
      order.give(namenode);
      return "done";
    };
  }

  Call next() {
    String method = oneOf("mkdirs mkdirs mkdirs create create create rename rename rename2 rename2"
        + " delete getFileInfo getListing getContentSummary checkAccess setPermission setPermission"
        + " setOwner setTimes setReplication append truncate setXAttr setXAttr getXAttrs listXAttrs"
        + " removeXAttr setAcl modifyAclEntries removeAclEntries removeDefaultAcl removeAcl"
        + " getAclStatus setSafeMode allowSnapshot disallowSnapshot createSnapshot"
        + " renameSnapshot deleteSnapshot");
    // Left to chance, these would seldom meet a directory that has snapshots.
    String path = method.endsWith("Snapshot") && random.nextBoolean() ? oneOf("/a /b /c") : path();
    String other = path();
    boolean flag = random.nextBoolean();
    // Hadoop keeps the parents that it made before it refused this name, and rpcsim does not.
    boolean makesParents = flag && !path.contains("/.snapshot");
    var mode = new FsPermission(oneOf("777 777 777 1777 775 755 750 700 666 644 070"));
    String owner = random.nextBoolean() ? null : oneOf("alice bob carol");
    String group = owner != null && flag ? null : oneOf("staff ops");
    var access = FsAction.values()[random.nextInt(FsAction.values().length)];
    short replicas = (short) random.nextInt(4);
    XAttr xattr = XAttrHelper.buildXAttr(
        oneOf("user.a user.a user.b trusted.a system.a security.a"), name().getBytes(UTF_8));
    var xattrFlags = random.nextBoolean() ? EnumSet.allOf(XAttrSetFlag.class)
        : EnumSet.of(flag ? XAttrSetFlag.CREATE : XAttrSetFlag.REPLACE);
    var createFlags = new EnumSetWritable<>(
        EnumSet.of(CreateFlag.CREATE, random.nextBoolean() ? CreateFlag.CREATE : CreateFlag.OVERWRITE));
    String snapshot = oneOf("s t");
    String second = oneOf("s t u");
    byte[] after = (flag ? "" : name()).getBytes(UTF_8);
    List<AclEntry> acl = method.equals("setAcl") && flag
        ? acl(true, "user::rwx", "group::r-x", "other::r-x") : acl(!method.startsWith("remove"));
    Query query = switch (method) {
      case "mkdirs" -> nn -> nn.mkdirs(path, mode, makesParents);
      case "create" -> nn -> close(nn, path, nn.create(path, mode, "writer", createFlags,
          makesParents, (short) 3, 1 << 20, CryptoProtocolVersion.supported(), null, null));
      case "append" -> nn -> close(nn, path,
          nn.append(path, "writer", new EnumSetWritable<>(EnumSet.of(CreateFlag.APPEND)))
              .getFileStatus());
      case "truncate" -> nn -> nn.truncate(path, flag ? 0 : 1, "writer");
      case "rename" -> nn -> nn.rename(path, other);
      case "rename2" -> done(nn -> nn.rename2(path, other, flag ? Rename.OVERWRITE : Rename.NONE));
      case "delete" -> nn -> nn.delete(path, flag);
      case "getFileInfo" -> nn -> describe(nn.getFileInfo(path));
      case "getListing" -> nn -> describe(nn.getListing(path, after, false));
      case "getContentSummary" -> nn -> describe(nn.getContentSummary(path));
      case "checkAccess" -> done(nn -> nn.checkAccess(path, access));
      case "setPermission" -> done(nn -> nn.setPermission(path, mode));
      case "setOwner" -> done(nn -> nn.setOwner(path, owner, group));
      case "setTimes" -> done(nn -> nn.setTimes(path, 1000, flag ? -1 : 2000));
      case "setReplication" -> nn -> nn.setReplication(path, replicas);
      case "setXAttr" -> done(nn -> nn.setXAttr(path, xattr, xattrFlags));
      case "getXAttrs" -> nn -> describe(nn.getXAttrs(path, flag ? null : List.of(xattr)));
      case "listXAttrs" -> nn -> describe(nn.listXAttrs(path));
      case "removeXAttr" -> done(nn -> nn.removeXAttr(path, xattr));
      case "setAcl" -> done(nn -> nn.setAcl(path, acl));
      case "modifyAclEntries" -> done(nn -> nn.modifyAclEntries(path, acl));
      case "removeAclEntries" -> done(nn -> nn.removeAclEntries(path, acl));
      case "removeDefaultAcl" -> done(nn -> nn.removeDefaultAcl(path));
      case "removeAcl" -> done(nn -> nn.removeAcl(path));
      case "getAclStatus" -> nn -> nn.getAclStatus(path);
      case "setSafeMode" -> nn -> nn.setSafeMode(flag ? SAFEMODE_GET : SAFEMODE_LEAVE, true);
      case "allowSnapshot" -> done(nn -> nn.allowSnapshot(path));
      case "disallowSnapshot" -> done(nn -> nn.disallowSnapshot(path));
      case "createSnapshot" -> nn -> nn.createSnapshot(path, snapshot);
      case "renameSnapshot" -> done(nn -> nn.renameSnapshot(path, snapshot, second));
      case "deleteSnapshot" -> done(nn -> nn.deleteSnapshot(path, second));
      default -> throw new IllegalStateException(method);
    };
    return new Call(method, path, Arrays.asList(other, flag, mode, owner, group, access, replicas,
        XAttrHelper.getPrefixedName(xattr), xattrFlags, createFlags, snapshot, second, acl).toString(),
        query);
  }

  private static String close(ClientProtocol namenode, String path, HdfsFileStatus opened)
      throws IOException {
    return describe(opened) + " closed " + namenode.complete(path, "writer", null, opened.getFileId());
  }
}
