package rpcsim.fidelity;

import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.logging.FileHandler;
import java.util.logging.Level;
import java.util.logging.LogManager;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.util.ExitUtil;

/** Runs each case in simulation and on Hadoop, and prints how they compare. See docs/fidelity.md. */
public final class Suite {
  private static final String USAGE = "Usage: ./dev fidelity [--quick] [--seed N] [CASE-PREFIX...]";
  /** Between the starts of cases, so that their bursts of work do not coincide. */
  private static final long STAGGER_MS = 1130;

  private final Case subject;
  private final List<Trial> simulated;
  private final List<Trial> real = new ArrayList<>();
  private final Cluster cluster;
  private final RealRun first;
  private Future<?> playing;

  private Suite(Case subject, Path folder) throws Exception {
    this.subject = subject;
    simulated = Simulation.run(subject, folder);
    cluster = RealRun.build(subject, simulated.get(0).scenario(), folder.resolve(subject.name()));
    first = new RealRun(simulated.get(0), cluster);
  }

  private double length() {
    return subject.trials() * simulated.get(0).scenario().seconds("duration", 0);
  }

  private void start() {
    playing = Clock.spawn(() -> {
      real.add(first.play());
      for (Trial trial : simulated.subList(1, subject.trials())) {
        real.add(new RealRun(trial, cluster).play());
      }
    });
  }

  /** A case with a planted setting passes if each of its measures shows the difference. */
  private boolean report(PrintStream table, boolean isQuick) throws InterruptedException {
    try {
      playing.get();
    } catch (ExecutionException failure) {
      failure.getCause().printStackTrace();
      table.printf("| %s | | | %s | | **not run** |%n", subject.name(), failure.getCause());
      return false;
    }
    boolean passed = true;
    String name = subject.name();
    for (Object measure : subject.entry().list(isQuick ? "quick" : "compare")) {
      Comparison.Row row = new Comparison(simulated, real).judge(measure.toString());
      String verdict = subject.plant().isEmpty() ? (row.agrees() ? "agrees" : "**differs**")
          : row.agrees() ? "**missed**" : "caught";
      table.printf("| %s | %s | %s | %s | %s | %s |%n", name, row.measure(), row.simulated(),
          row.real(), row.difference(), verdict);
      passed &= row.agrees() == subject.plant().isEmpty();
      name = "";
    }
    return passed;
  }

  /** The arguments are cases.yaml, the file for Hadoop's log, and then those of USAGE. */
  public static void main(String[] arguments) throws Exception {
    List<String> words = new ArrayList<>(List.of(arguments));
    Path list = Path.of(words.remove(0));
    String log = words.remove(0);
    boolean isQuick = words.remove("--quick");
    int seedAt = words.indexOf("--seed");
    long seed = 1;
    if (seedAt >= 0 && seedAt + 1 < words.size() && words.get(seedAt + 1).matches("\\d{1,9}")) {
      words.remove(seedAt);
      seed = Long.parseLong(words.remove(seedAt));
    }
    List<Case> all = Case.load(list, seed);
    List<Case> chosen = all.stream().filter(each -> !isQuick || each.entry().has("quick"))
        .filter(each -> words.isEmpty() || words.stream().anyMatch(each.name()::startsWith)).toList();
    if (!words.stream().allMatch(word -> chosen.stream().anyMatch(c -> c.name().startsWith(word)))) {
      System.err.println(USAGE + "\nThe cases are in " + list);
      System.exit(2);
    }
    Path folder = Files.createTempDirectory("rpcsim-fidelity");
    int status = 3;
    try {
      setUpHadoop(log);
      warmUp(list, folder);
      status = run(chosen, folder, isQuick) ? 0 : 1;
    } catch (Exception | LinkageError failure) {
      failure.printStackTrace();
    } finally {
      FileUtil.fullyDelete(folder.toFile());
      // Hadoop's daemons are threads of this process, and end with it.
      Runtime.getRuntime().halt(status);
    }
  }

  private static void setUpHadoop(String log) throws Exception {
    LogManager.getLogManager().reset();
    FileHandler file = new FileHandler(log);
    file.setFormatter(new SimpleFormatter());
    Logger.getLogger("").addHandler(file);
    Logger.getLogger("").setLevel(Level.parse(System.getProperty("log", "SEVERE")));
    DefaultMetricsSystem.setMiniClusterMode(true);
    ExitUtil.disableSystemExit();
    Spy.install();
  }

  /** Loads the classes of clients, servers and their errors, which takes longer than some cases. */
  private static void warmUp(Path list, Path folder) throws Exception {
    for (Case each : Case.load(list.resolveSibling("warm-up.yaml"), 1)) {
      Suite warming = new Suite(each, folder);
      warming.start();
      warming.playing.get();
    }
  }

  /** Prints Markdown, as it stands in docs/fidelity.md. */
  private static boolean run(List<Case> cases, Path folder, boolean isQuick) throws Exception {
    PrintStream table = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    table.println("| Case | Measure | Simulated | Hadoop | Difference | Verdict |");
    table.println("|---|---|---|---|---|---|");
    int passed = 0;
    for (String batch : cases.stream().map(Case::batch).distinct().toList()) {
      for (Suite each : start(cases.stream().filter(c -> c.batch().equals(batch)).toList(), folder)) {
        passed += each.report(table, isQuick) ? 1 : 0;
        if (each.cluster instanceof StubMasters) {
          each.cluster.close();
        }
      }
    }
    table.printf("%n%d of %d cases passed.%n", passed, cases.size());
    String gap = "\n";
    for (Case each : cases.stream().filter(c -> !c.drawn().isEmpty()).toList()) {
      table.printf("%s- `%s` drew %s.%n", gap, each.name(), each.drawn().entrySet().stream()
          .map(setting -> "`" + setting + "`").collect(Collectors.joining(", ")));
      gap = "";
    }
    return passed == cases.size();
  }

  /** All that takes the processor comes first. Then the cases, which mostly sleep, run together. */
  private static List<Suite> start(List<Case> cases, Path folder) throws Exception {
    List<Suite> runs = new ArrayList<>();
    for (Case each : cases) {
      runs.add(new Suite(each, folder));
    }
    Clock.reserveThreads(100);
    System.gc();
    for (Suite each : runs.stream().sorted(Comparator.comparing(Suite::length).reversed()).toList()) {
      each.start();
      Thread.sleep(STAGGER_MS);
    }
    for (Suite each : runs) {
      while (!each.playing.isDone()) {
        Thread.sleep(200);
      }
    }
    return runs;
  }
}
