package rpcsim.fidelity;

import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;

/** Real time, in seconds from a trial's time 0. */
record Clock(long originNs) {
  interface Task {
    void run() throws Exception;
  }

  private static final ExecutorService THREADS = Executors.newCachedThreadPool();
  private static final long POLL_MS = 50;
  private static final double PATIENCE_S = 90;

  static Clock startingIn(double seconds) {
    return new Clock(System.nanoTime() + (long) (seconds * 1e9));
  }

  static Future<?> spawn(Task task) {
    return THREADS.submit(() -> {
      task.run();
      return null;
    });
  }

  /** A JVM starts threads one at a time, and slowly on a busy machine, so have some spare. */
  static void reserveThreads(int count) {
    var allThere = new CountDownLatch(1);
    for (int i = 0; i < count; i++) {
      spawn(allThere::await);
    }
    allThere.countDown();
  }

  static void await(String what, Callable<Boolean> condition) throws Exception {
    for (Clock clock = startingIn(0); !condition.call(); Thread.sleep(50)) {
      if (clock.now() > PATIENCE_S) {
        throw new TimeoutException("waited in vain for " + what);
      }
    }
  }

  double now() {
    return (System.nanoTime() - originNs) / 1e9;
  }

  void sleepUntil(double time) throws InterruptedException {
    while (now() < time) {
      LockSupport.parkNanos((long) ((time - now()) * 1e9));
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
    }
  }

  /** When the condition first held, to within 25 ms; or NaN if it had not by `end`. */
  double timeOf(Callable<Boolean> condition, double end) throws Exception {
    for (; now() < end; Thread.sleep(POLL_MS)) {
      if (condition.call()) {
        return now() - POLL_MS / 2e3;
      }
    }
    return Double.NaN;
  }
}
