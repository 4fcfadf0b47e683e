package rpcsim.fidelity;

import java.util.List;

/**
 * What one run of a scenario showed, in simulation or on Hadoop. Times are in seconds.
 *
 * @param failovers from the last fault to each new active
 * @param detections from each worker's crash until its master declared it dead
 */
record Trial(Scenario scenario, List<Op> ops, List<Double> failovers, List<Double> detections) {
  static final String OK = "ok";
  static final String PENDING = "pending";

  /** An outcome is OK, PENDING or an exception's class. */
  record Attempt(String server, String outcome) {
    @Override
    public String toString() {
      return server + " " + outcome;
    }
  }

  /** Only simulation knows the service time. */
  record Op(String client, double due, double end, String outcome, double service,
      List<Attempt> attempts) {
    double latency() {
      return end - due;
    }
  }
}
