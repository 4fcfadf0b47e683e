package rpcsim.fidelity;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/** Runs a case in rpcsim, and reads its trials from the results. */
final class Simulation {
  private static final String QUERIES = """
      SELECT 'run', id, hex(resolved) FROM runs ORDER BY id;
      SELECT 'op', run_id, op_id, client, start_us, end_us, coalesce(error, outcome), service_us
        FROM ops ORDER BY run_id, op_id;
      SELECT 'attempt', run_id, op_id, server, coalesce(error, outcome)
        FROM attempts ORDER BY run_id, op_id, n;
      SELECT 'failover', run_id,
          at_us - (SELECT max(start_us) FROM faults WHERE faults.run_id = transitions.run_id)
        FROM transitions WHERE state = 'active' AND at_us > 0;
      SELECT 'detection', run_id, at_us - start_us FROM events JOIN faults USING (run_id)
        WHERE text = 'declared ' || target || ' dead';
      """;

  private Simulation() {}

  static List<Trial> run(Case subject, Path folder) throws Exception {
    String database = folder.resolve(subject.name() + ".db").toString();
    for (int seed = 1; seed <= subject.seeds(); seed++) {
      List<String> command = new ArrayList<>(List.of(System.getProperty("rpcsim"), "run",
          subject.file().toString(), "--json", "--db", database, "--seed", "" + seed));
      subject.settings(seed).forEach((key, value) ->
          command.addAll(List.of("--set", key + "=" + value)));
      String output = execute(command);
      if (output.contains("ignored")) {
        throw new IOException(subject.name() + " has a setting that is not modelled: " + output);
      }
    }
    return read(execute(List.of("sqlite3", "-batch", "-init", "/dev/null", database, QUERIES)));
  }

  private static String execute(List<String> command) throws Exception {
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    if (process.waitFor() != 0) {
      throw new IOException(String.join(" ", command) + " failed: " + output);
    }
    return output;
  }

  private static List<Trial> read(String rows) {
    List<Trial> trials = new ArrayList<>();
    Map<String, Trial.Op> ops = new HashMap<>();
    for (String[] row : rows.lines().map(line -> line.split("\\|")).toList()) {
      if (row[0].equals("run")) {
        String resolved = new String(HexFormat.of().parseHex(row[2]), StandardCharsets.UTF_8);
        trials.add(new Trial(
            Scenario.parse(resolved), new ArrayList<>(), new ArrayList<>(), new ArrayList<>()));
        continue;
      }
      Trial trial = trials.get(Integer.parseInt(row[1]) - 1);
      String opKey = row[1] + "." + row[2];
      switch (row[0]) {
        case "op" -> {
          ops.put(opKey, new Trial.Op(row[3], seconds(row[4]), seconds(row[5]), row[6],
              seconds(row[7]), new ArrayList<>()));
          trial.ops().add(ops.get(opKey));
        }
        case "attempt" -> ops.get(opKey).attempts().add(new Trial.Attempt(row[3], row[4]));
        case "failover" -> trial.failovers().add(seconds(row[2]));
        default -> trial.detections().add(seconds(row[2]));
      }
    }
    return trials;
  }

  private static double seconds(String microseconds) {
    return Long.parseLong(microseconds) / 1e6;
  }
}
