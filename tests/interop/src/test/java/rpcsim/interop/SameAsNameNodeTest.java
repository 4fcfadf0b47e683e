package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.NameNodeProxiesClient;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.DirectoryListing;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.security.UserGroupInformation;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Hadoop's NameNode and ours get the same random calls, and must answer alike. */
@Tag("slow")
final class SameAsNameNodeTest {
  private static final long SEED = Long.getLong("seed", 1);
  private static final int CALLS = Integer.getInteger("calls", 10_000);
  private static final int CALLS_BETWEEN_WALKS = 25;
  private static final String SUPERUSER = System.getProperty("user.name");
  private static final List<String> USERS = List.of(SUPERUSER, SUPERUSER, "alice", "bob", "carol");
  private static final Map<String, String> GROUPS =
      Map.of("alice", "staff", "bob", "staff,ops", "carol", "guests");
  private static final Map<String, String> SETTINGS =
      Map.of("dfs.ls.limit", "3", "dfs.namenode.fs-limits.max-directory-items", "5");

  private static final class Side implements AutoCloseable {
    private final Map<String, ClientProtocol> proxies = new HashMap<>();

    Side(InetSocketAddress address) throws IOException {
      for (String user : Set.copyOf(USERS)) {
        proxies.put(user, NameNodeProxiesClient.createNonHAProxyWithClientProtocol(address,
            new Configuration(), UserGroupInformation.createRemoteUser(user), false, null));
      }
      proxies.get(SUPERUSER).setPermission("/", new FsPermission("777"));
    }

    String answer(String user, RandomCalls.Query query) throws IOException {
      try {
        return String.valueOf(query.ask(proxies.get(user)));
      } catch (RemoteException error) {
        return "threw " + error.getClassName();
      }
    }

    /** Adds the paths below the directory, and describes them. */
    String walk(String directory, List<String> paths) throws IOException {
      var text = new StringBuilder();
      DirectoryListing page = null;
      do {
        page = proxies.get(SUPERUSER).getListing(
            directory, page == null ? HdfsFileStatus.EMPTY_NAME : page.getLastName(), false);
        for (HdfsFileStatus status : page.getPartialListing()) {
          String path = status.getFullName(directory);
          paths.add(path);
          text.append(path + ": " + RandomCalls.describe(status) + "\n");
          text.append(status.isDirectory() ? walk(path, paths) : "");
        }
      } while (page.hasMore());
      return text.toString();
    }

    @Override
    public void close() {
      proxies.values().forEach(RPC::stopProxy);
    }
  }

  @Test
  @Timeout(600)
  void randomCallsGetTheSameAnswers(@TempDir Path folder) throws Exception {
    var scenario = new StringBuilder("nodes: {nn: {role: namenode}}\nconf:\n");
    SETTINGS.forEach((key, value) -> scenario.append("  %s: %s\n".formatted(key, value)));
    scenario.append("users:\n");
    GROUPS.forEach((user, groups) -> {
      scenario.append("  %s: [%s]\n".formatted(user, groups));
      UserGroupInformation.createUserForTesting(user, groups.split(","));
    });
    try (MiniDFSCluster real = RealDaemons.miniCluster(folder, SETTINGS).numDataNodes(0).build();
        Served served = new Served(scenario.toString());
        Side hadoops = new Side(real.getNameNode().getNameNodeAddress());
        Side ours = new Side(served.address("nn1"))) {
      compare(hadoops, ours);
    }
  }

  private static void compare(Side hadoops, Side ours) throws IOException {
    var random = new Random(SEED);
    var calls = new RandomCalls(random);
    Set<String> tried = new TreeSet<>();
    Set<String> worked = new TreeSet<>();
    Set<String> exceptions = new TreeSet<>();
    List<String> differences = new ArrayList<>();
    for (int number = 1; number <= CALLS; number++) {
      String user = USERS.get(random.nextInt(USERS.size()));
      RandomCalls.Call call = calls.next();
      String expected = hadoops.answer(user, call.query());
      String label = "seed %d, call %d: %s as %s on %s with %s"
          .formatted(SEED, number, call.method(), user, call.path(), call.arguments());
      String actual = ours.answer(user, call.query());
      System.out.println(label + " -> " + expected);
      if (!expected.equals(actual)) {
        differences.add(label + "\n  Hadoop: " + expected + "\n  rpcsim: " + actual);
      }
      tried.add(call.method());
      if (expected.startsWith("threw ")) {
        exceptions.add(expected);
      } else {
        worked.add(call.method());
      }
      if (number % CALLS_BETWEEN_WALKS == 0) {
        List<String> paths = new ArrayList<>(List.of("/"));
        assertEquals(hadoops.walk("/", paths), ours.walk("/", new ArrayList<>()),
            "the trees differ after " + label + "\n" + String.join("\n", differences));
        calls.aimAt(paths);
      }
    }
    assertTrue(differences.isEmpty(), String.join("\n", differences));
    assertEquals(tried, worked, "every method must succeed at least once");
    assertTrue(exceptions.size() >= 12, exceptions.toString());
  }
}
