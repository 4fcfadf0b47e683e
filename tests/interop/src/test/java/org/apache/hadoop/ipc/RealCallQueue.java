package org.apache.hadoop.ipc;

import java.lang.reflect.Field;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ipc.ProcessingDetails.Timing;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * The queue and scheduler that a real Server makes for port 8020, playing the script of
 * queue_replay.c. It is in Hadoop's package to sweep on demand instead of by the clock.
 */
public final class RealCallQueue {
  private static final int PORT = 8020;
  private static final Timing[] LOCK_MODES =
      {Timing.LOCKFREE, Timing.LOCKSHARED, Timing.LOCKEXCLUSIVE};

  private final CallQueueManager<Server.Call> manager;
  private final RpcScheduler scheduler;

  public RealCallQueue(int capacity, Configuration conf) throws ReflectiveOperationException {
    manager = new CallQueueManager<>(Server.getQueueClass("ipc", PORT, conf),
        Server.getSchedulerClass("ipc", PORT, conf),
        Server.getClientBackoffEnable("ipc", PORT, conf), capacity, "ipc." + PORT, conf);
    Field field = CallQueueManager.class.getDeclaredField("scheduler");
    field.setAccessible(true);
    scheduler = (RpcScheduler) field.get(manager);
  }

  public String play(String line) {
    String[] words = line.split(" ");
    return switch (words[0]) {
      case "put" -> put(Integer.parseInt(words[1]), words[2]);
      case "take" -> take(words);
      default -> sweep();
    };
  }

  private String put(int id, String name) {
    UserGroupInformation user = UserGroupInformation.createRemoteUser(name);
    Server.Call call = new Server.Call(id, 0, RPC.RpcKind.RPC_PROTOCOL_BUFFER, new byte[0]) {
      @Override
      public UserGroupInformation getUserGroupInformation() {
        return user;
      }
    };
    call.setPriorityLevel(manager.getPriorityLevel(call));
    String level = "level " + call.getPriorityLevel();
    try {
      manager.add(call);
      return level + " queued";
    } catch (CallQueueManager.CallQueueOverflowException refusal) {
      return level + " " + ((RpcServerException) refusal.getCause()).getRpcStatusProto();
    }
  }

  private String take(String[] words) {
    Server.Call call = manager.poll();
    if (call == null) {
      return "empty";
    }
    var details = new ProcessingDetails(TimeUnit.NANOSECONDS);
    details.set(Timing.QUEUE, Long.parseLong(words[1]));
    details.set(Timing.PROCESSING, Long.parseLong(words[2]));
    details.set(LOCK_MODES[Integer.parseInt(words[4])], Long.parseLong(words[3]));
    manager.addResponseTime("call", call, details);
    return "served " + call.callId;
  }

  private String sweep() {
    if (scheduler instanceof DecayRpcScheduler decay) {
      decay.forceDecay();
    }
    return "swept";
  }

  public void stop() {
    scheduler.stop();
  }
}
