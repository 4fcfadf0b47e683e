package rpcsim.fidelity;

import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.ClientNamenodeProtocol;
import org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos.GetFileInfoRequestProto;
import org.apache.hadoop.hdfs.protocolPB.ClientNamenodeProtocolPB;
import org.apache.hadoop.ipc.ProtobufRpcEngine2;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.ipc.StandbyException;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.FieldDescriptor;
import org.apache.hadoop.thirdparty.protobuf.Message;
import org.apache.hadoop.thirdparty.protobuf.ServiceException;
import org.apache.hadoop.yarn.api.ApplicationClientProtocolPB;
import org.apache.hadoop.yarn.proto.ApplicationClientProtocol.ApplicationClientProtocolService;

/** Each master is Hadoop's ipc.Server, with handlers that sleep and then give an empty answer. */
final class StubMasters extends Cluster {
  private static final List<String> ON_CALLS = List.of("throw", "hang", "drop-request");

  private final List<Master> all = new ArrayList<>();

  StubMasters(Scenario scenario, Map<String, String> plant, Path folder) {
    super(scenario, plant, folder);
    masters.allowing("role", "count", "active", "failover", "service_time");
  }

  @Override
  void start() throws Exception {
    List<String> names = scenario.nodes(scenario.masterGroup());
    if (names.size() > 1 && !masters.text("failover", "").equals("manual")) {
      throw new IllegalArgumentException("stubs elect nobody; they need 'failover: manual'");
    }
    for (String name : names) {
      all.add(new Master(name.equals(masters.text("active", names.get(0)))));
    }
  }

  /** A relay adds threads and buffers, so it is used only where something may need it. */
  @Override
  List<Port> clientPorts() {
    boolean isRelayed = scenario.has("faults") || !scenario.isHdfs();
    return all.stream().map(master -> isRelayed ? master.relay.front : master.relay.back).toList();
  }

  @Override
  void strike(Scenario.Strike strike) throws IOException {
    Master master = all.get(indexOf(strike.node()));
    if (ON_CALLS.contains(strike.action())) {
      master.armed.put(strike, new AtomicInteger());
    } else if (List.of("active", "standby").contains(strike.action())) {
      master.setActive(strike.action().equals("active"));
    } else {
      master.relay.strike(strike.action());
    }
  }

  @Override
  void heal(Scenario.Strike strike) throws Exception {
    Master master = all.get(indexOf(strike.node()));
    if (List.of("crash", "pause").contains(strike.action())) {
      master.relay.heal();
    } else if (master.armed.remove(strike) == null) {
      super.heal(strike);
    }
  }

  private final class Master {
    final Relay relay = own(new Relay(own(new Port())));
    /** With the calls that each has seen. */
    final Map<Scenario.Strike, AtomicInteger> armed = new ConcurrentHashMap<>();
    private volatile boolean isActive;

    Master(boolean startsActive) throws IOException {
      boolean isHdfs = scenario.isHdfs();
      Class<?> protocol =
          isHdfs ? ClientNamenodeProtocolPB.class : ApplicationClientProtocolPB.class;
      Object stub = Proxy.newProxyInstance(protocol.getClassLoader(), new Class<?>[] {protocol},
          (self, method, arguments) -> serve(method, (Message) arguments[1]));
      Configuration own = new Configuration(conf);
      conf.getPropsWithPrefix("ipc.8020.").forEach(
          (key, value) -> own.set("ipc." + relay.back.number() + "." + key, value));
      RPC.Server server = new RPC.Builder(own)
          .setProtocol(protocol)
          .setInstance(isHdfs
              ? ClientNamenodeProtocol.newReflectiveBlockingService((ClientNamenodeProtocolPB) stub)
              : ApplicationClientProtocolService.newReflectiveBlockingService(
                  (ApplicationClientProtocolPB) stub))
          .setBindAddress("127.0.0.1")
          .setPort(relay.back.number())
          .setNumHandlers(conf.getInt(
              isHdfs ? "dfs.namenode.handler.count" : "yarn.resourcemanager.client.thread-count", 0))
          .build();
      own(server::stop);
      server.start();
      setActive(startsActive);
    }

    /** A standby ResourceManager does not listen for clients. */
    void setActive(boolean active) throws IOException {
      isActive = active;
      if (active) {
        relay.heal();
      } else if (!scenario.isHdfs()) {
        relay.strike("crash");
      }
    }

    private Message serve(Method method, Message request) throws Exception {
      Clock taken = Clock.startingIn(0);
      for (Scenario.Strike strike : armed.keySet()) {
        Scenario when = strike.fault().map("when").allowing("method", "first");
        if (when.text("method", method.getName()).equals(method.getName())
            && armed.get(strike).incrementAndGet() <= when.count("first", Integer.MAX_VALUE)) {
          return misbehave(strike);
        }
      }
      if (!isActive) {
        throw new ServiceException(new StandbyException("standby"));
      }
      taken.sleepUntil(serviceTime(request));
      var response = (Message.Builder) method.getReturnType().getMethod("newBuilder").invoke(null);
      FieldDescriptor result = response.getDescriptorForType().findFieldByName("result");
      return (result == null ? response : response.setField(result, true)).build();
    }

    /** A time that was drawn in simulation comes as the path; see Callers. */
    private double serviceTime(Message request) {
      if (!masters.has("service_time") || masters.isTime("service_time")) {
        return masters.seconds("service_time", 0);
      }
      return Double.parseDouble(((GetFileInfoRequestProto) request).getSrc().substring(1));
    }

    private Message misbehave(Scenario.Strike strike) throws Exception {
      if (strike.action().equals("throw")) {
        throw new ServiceException((Throwable) Class.forName(strike.fault().text("exception"))
            .getConstructor(String.class).newInstance("a fault"));
      }
      if (strike.action().equals("drop-request")) {
        relay.drop(Server.getRemotePort());
      }
      ProtobufRpcEngine2.Server.registerForDeferredResponse2();
      return null;
    }
  }
}
