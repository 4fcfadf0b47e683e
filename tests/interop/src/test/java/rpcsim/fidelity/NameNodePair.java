package rpcsim.fidelity;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.ha.HAServiceProtocol.HAServiceState;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.hdfs.qjournal.server.JournalNode;
import org.apache.hadoop.hdfs.server.namenode.EditLogFileOutputStream;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.hdfs.tools.DFSHAAdmin;
import org.apache.hadoop.hdfs.tools.DFSZKFailoverController;

/**
 * Two NameNodes and a JournalNode, and unless failover is manual, two failover controllers and
 * ZooKeeper. The members swap names between trials, so that nn1 is always active at time 0.
 */
final class NameNodePair extends Cluster {
  private static final StateChangeRequestInfo FORCED =
      new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER_FORCED);

  private final List<Member> members = new ArrayList<>();
  private final boolean elects = !masters.text("failover", "").equals("manual");
  private Configuration site;
  private DFSHAAdmin admin;

  NameNodePair(Scenario scenario, Map<String, String> plant, Path folder) {
    super(scenario, plant, folder);
    masters.allowing("role", "count", "failover");
  }

  private final class Member {
    final String id = "m" + members.size();
    final Relay rpc = own(new Relay(own(new Port())));
    final Relay http = own(new Relay(own(new Port())));
    final Port controllerPort = own(new Port());
    Relay toZooKeeper;
    NameNode namenode;
    DFSZKFailoverController controller;

    Member() throws IOException {}

    Configuration ownConf() {
      Configuration own = Spy.asOwnProcess(site);
      own.set("dfs.ha.namenode.id", id);
      own.set("dfs.namenode.name.dir", folder.resolve(id).toUri().toString());
      return own;
    }

    Configuration namenodeConf() {
      Configuration own = ownConf();
      name(own, rpc.back, http.back);
      return own;
    }

    void name(Configuration in, Port rpcPort, Port httpPort) {
      in.set("dfs.namenode.rpc-address.cluster." + id, rpcPort.toString());
      in.set("dfs.namenode.http-address.cluster." + id, httpPort.toString());
      in.setInt("dfs.ha.zkfc.port.cluster." + id, controllerPort.number());
    }

    void startController(ZooKeeper zk) throws Exception {
      toZooKeeper = own(new Relay(zk.port));
      Configuration own = ownConf();
      own.set("ha.zookeeper.quorum", toZooKeeper.front.toString());
      if (this == members.get(0)) {
        DFSZKFailoverController.create(own).run(new String[] {"-formatZK", "-force"});
      }
      controller = DFSZKFailoverController.create(own);
      Clock.spawn(() -> controller.run(new String[0]));
    }

    boolean is(HAServiceState state) throws IOException {
      return namenode.getRpcServer().getServiceStatus().getState() == state;
    }

    boolean hasSettledAs(HAServiceState state) throws IOException {
      return is(state) && (!elects || controller.getServiceState() == state);
    }
  }

  @Override
  void start() throws Exception {
    EditLogFileOutputStream.setShouldSkipFsyncForTesting(true);
    members.add(new Member());
    members.add(new Member());
    site = new Configuration(conf);
    site.set("fs.defaultFS", "hdfs://cluster");
    site.set("dfs.nameservices", "cluster");
    site.set("dfs.nameservice.id", "cluster");
    site.set("dfs.ha.namenodes.cluster", "m0,m1");
    site.setBoolean("dfs.ha.automatic-failover.enabled", elects);
    site.setIfUnset("dfs.ha.fencing.methods", "shell(true)");
    site.setBoolean("dfs.permissions.enabled", false);
    site.set("dfs.namenode.shared.edits.dir", "qjournal://" + startJournal() + "/cluster");
    members.forEach(member -> member.name(site, member.rpc.front, member.http.front));

    NameNode.format(members.get(0).namenodeConf());
    FileUtil.copy(folder.resolve("m0").toFile(), FileSystem.getLocal(site),
        new org.apache.hadoop.fs.Path(folder.resolve("m1").toUri()), false, site);
    for (Member member : members) {
      member.namenode = new NameNode(member.namenodeConf());
    }
    if (elects) {
      ZooKeeper zk = own(new ZooKeeper(folder, conf.getInt("ha.zookeeper.session-timeout.ms", 0)));
      for (Member member : members) {
        member.startController(zk);
      }
    } else {
      members.get(0).namenode.getRpcServer().transitionToActive(FORCED);
    }
    admin = new DFSHAAdmin() {
      {
        out = new PrintStream(OutputStream.nullOutputStream());
      }
    };
    admin.setConf(Spy.asOwnProcess(site));
    prepare();
    failOver(); // loads the classes
  }

  private Port startJournal() throws IOException {
    Port port = own(new Port());
    Configuration own = new Configuration(conf);
    own.set("dfs.journalnode.edits.dir", folder.resolve("journal").toString());
    own.set("dfs.journalnode.rpc-address", port.toString());
    own.set("dfs.journalnode.http-address", "127.0.0.1:0");
    own.setBoolean("dfs.journalnode.enable.sync", false);
    JournalNode journal = new JournalNode();
    journal.setConf(own);
    journal.start();
    return port;
  }

  @Override
  void prepare() throws Exception {
    for (Member member : members) {
      member.rpc.heal();
      member.http.heal();
      if (elects) {
        member.toZooKeeper.heal();
      }
    }
    Clock.await("one active and one standby", () -> {
      if (members.get(1).is(HAServiceState.ACTIVE)) {
        Collections.reverse(members);
      }
      return members.get(0).hasSettledAs(HAServiceState.ACTIVE)
          && members.get(1).hasSettledAs(HAServiceState.STANDBY);
    });
  }

  @Override
  List<Port> clientPorts() {
    return members.stream().map(member -> member.rpc.front).toList();
  }

  @Override
  void strike(Scenario.Strike strike) throws Exception {
    if (strike.action().equals("failover")) {
      failOver();
      return;
    }
    Member member = members.get(indexOf(strike.node()));
    if (strike.node().endsWith(".zkfc")) {
      member.toZooKeeper.strike(strike.action());
      return;
    }
    member.rpc.strike(strike.action());
    member.http.strike(strike.action());
    // Unseen behind its relays, it gets ready for the next trial. Once deposed, it would abort.
    member.namenode.getRpcServer().transitionToStandby(FORCED);
  }

  private void failOver() throws Exception {
    if (admin.run(new String[] {"-failover", members.get(0).id, members.get(1).id}) != 0) {
      throw new IOException("haadmin -failover failed");
    }
  }

  @Override
  double awaitFailover(Clock clock, double end) throws Exception {
    return clock.timeOf(() -> members.get(1).is(HAServiceState.ACTIVE), end);
  }
}
