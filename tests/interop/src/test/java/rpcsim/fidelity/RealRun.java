package rpcsim.fidelity;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;

/** Plays a simulated trial's scenario on Hadoop, in real time. */
final class RealRun {
  /** For faults at time 0 to take hold. */
  private static final double LEAD_S = 0.5;

  private final Scenario scenario;
  private final Cluster cluster;
  private final Callers callers;

  /** Does all that can be done before the clock starts. */
  RealRun(Trial simulated, Cluster cluster) throws Exception {
    scenario = simulated.scenario();
    this.cluster = cluster;
    cluster.prepare();
    callers = new Callers(simulated, cluster);
  }

  static Cluster build(Case subject, Scenario scenario, Path folder) throws Exception {
    Map<String, String> plant = subject.plant();
    Cluster cluster = switch (subject.entry().text("rig", "stubs")) {
      case "stubs" -> new StubMasters(scenario, plant, folder);
      case "pair" -> scenario.isHdfs() ? new NameNodePair(scenario, plant, folder)
          : new ResourceManagerPair(scenario, plant, folder);
      case "master" -> new WatchfulMaster(scenario, plant, folder);
      default -> throw new IllegalArgumentException("'rig' must be stubs, pair or master");
    };
    cluster.start();
    return cluster;
  }

  Trial play() throws Exception {
    double end = scenario.seconds("duration", 0);
    List<Scenario.Strike> strikes = scenario.strikes();
    try (callers) {
      Clock clock = Clock.startingIn(LEAD_S);
      callers.start(clock);
      List<Double> failovers = new ArrayList<>();
      List<Double> detections = new CopyOnWriteArrayList<>();
      List<Future<?>> tasks = new ArrayList<>();
      for (Scenario.Strike strike : strikes) {
        tasks.add(Clock.spawn(() -> {
          clock.sleepUntil(strike.at() > 0 ? strike.at() : -LEAD_S);
          cluster.strike(strike);
          if (strike.until() < end) {
            clock.sleepUntil(strike.until());
            cluster.heal(strike);
          }
          note(detections, cluster.awaitDetection(strike.node(), clock, end) - strike.at());
        }));
      }
      double lastFault = strikes.stream().mapToDouble(Scenario.Strike::at).max().orElse(0);
      note(failovers, cluster.awaitFailover(clock, end) - lastFault);
      clock.sleepUntil(end);
      List<Trial.Op> ops = callers.ops(end);
      for (Future<?> task : tasks) {
        task.get();
      }
      return new Trial(scenario, ops, failovers, detections);
    }
  }

  private static void note(List<Double> times, double time) {
    if (!Double.isNaN(time)) {
      times.add(time);
    }
  }
}
