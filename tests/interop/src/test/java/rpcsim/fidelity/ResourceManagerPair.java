package rpcsim.fidelity;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ha.HAServiceProtocol.HAServiceState;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.ZKRMStateStore;
import rpcsim.interop.RealDaemons;

/**
 * Two ResourceManagers that elect and keep their state in ZooKeeper. One that crashed is replaced
 * before the next trial, and the members swap names, so that rm1 is always active at time 0.
 */
final class ResourceManagerPair extends Cluster {
  private final List<Member> members = new ArrayList<>();
  private ZooKeeper zk;

  ResourceManagerPair(Scenario scenario, Map<String, String> plant, Path folder) {
    super(scenario, plant, folder);
    masters.allowing("role", "count");
  }

  private final class Member {
    final String id = "m" + members.size();
    final Port clientPort = own(new Port());
    Relay toZooKeeper;
    ResourceManager manager;
    boolean isDown = true;

    Member() throws IOException {}

    void start() throws IOException {
      if (manager != null) {
        Clock.spawn(manager::stop);
      }
      toZooKeeper = own(new Relay(zk.port));
      Configuration own = Spy.asOwnProcess(conf);
      own.setBoolean("yarn.resourcemanager.ha.enabled", true);
      own.setBoolean("yarn.resourcemanager.recovery.enabled", true);
      own.set("yarn.resourcemanager.store.class", ZKRMStateStore.class.getName());
      own.set("yarn.resourcemanager.cluster-id", "cluster");
      own.set("yarn.resourcemanager.ha.rm-ids", "m0,m1");
      own.set("yarn.resourcemanager.ha.id", id);
      own.set("hadoop.zk.address", toZooKeeper.front.toString());
      own.set("yarn.resourcemanager.zk-address", toZooKeeper.front.toString());
      for (Member member : members) {
        own.set("yarn.resourcemanager.hostname." + member.id, "127.0.0.1");
        for (String port : List.of("scheduler", "resource-tracker", "admin", "webapp")) {
          own.set("yarn.resourcemanager." + port + ".address." + member.id, "127.0.0.1:0");
        }
        own.set("yarn.resourcemanager.address." + member.id, member.clientPort.toString());
      }
      manager = RealDaemons.resourceManager(own, folder);
      isDown = false;
    }

    boolean isActive() {
      return !isDown && manager.getRMContext().getHAServiceState() == HAServiceState.ACTIVE;
    }
  }

  @Override
  void start() throws Exception {
    zk = own(new ZooKeeper(folder, conf.getInt("hadoop.zk.timeout-ms", 10_000)));
    members.add(new Member());
    members.add(new Member());
    prepare();
  }

  @Override
  void prepare() throws Exception {
    for (Member member : members) {
      if (member.isDown) {
        member.start();
      }
    }
    Clock.await("an active ResourceManager", () -> members.stream().anyMatch(Member::isActive));
    if (members.get(1).isActive()) {
      Collections.reverse(members);
    }
  }

  @Override
  List<Port> clientPorts() {
    return members.stream().map(member -> member.clientPort).toList();
  }

  /** What others see of a crash: the client port closes, and ZooKeeper hears no goodbye. */
  @Override
  void strike(Scenario.Strike strike) throws IOException {
    if (!strike.action().equals("crash")) {
      throw new IllegalArgumentException("a real ResourceManager can only crash");
    }
    Member member = members.get(indexOf(strike.node()));
    member.isDown = true;
    member.toZooKeeper.strike("crash");
    member.manager.getClientRMService().stop();
  }

  @Override
  double awaitFailover(Clock clock, double end) throws Exception {
    return clock.timeOf(members.get(1)::isActive, end);
  }
}
