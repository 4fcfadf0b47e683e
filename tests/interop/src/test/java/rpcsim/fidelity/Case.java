package rpcsim.fidelity;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/** An entry of cases.yaml, which explains the keys. An entry with `draws` makes several cases. */
record Case(String name, Path file, Scenario entry, long drawSeed) {
  static List<Case> load(Path list, long seed) throws IOException {
    Scenario entries = Scenario.parse(Files.readString(list));
    List<Case> cases = new ArrayList<>();
    for (String name : entries.keys().keySet()) {
      Scenario entry = entries.map(name).allowing("file", "rig", "compare", "set", "draw", "draws",
          "fault_at", "seeds", "trials", "plant", "quick");
      Path file = list.resolveSibling(entry.text("file") + ".yaml");
      for (int n = 1; n <= entry.count("draws", 1); n++) {
        String numbered = entry.has("draws") ? name + "-" + n : name;
        cases.add(new Case(numbered, file, entry, seed << 32 ^ numbered.hashCode()));
      }
    }
    return cases;
  }

  /** Cases of one batch run together. All at once would need thousands of threads. */
  String batch() {
    return entry.has("rig") ? "daemons" : entry.text("file").endsWith("queue") ? "queues" : "clients";
  }

  int seeds() {
    return entry.count("seeds", 3);
  }

  int trials() {
    return entry.count("trials", 1);
  }

  Map<String, String> plant() {
    return entry.map("plant").texts();
  }

  /** The same for all the case's runs. */
  Map<String, String> drawn() {
    var random = new SplittableRandom(drawSeed);
    Scenario ranges = entry.map("draw");
    Map<String, String> drawn = ranges.texts();
    drawn.replaceAll((key, range) -> "" + random.nextInt(
        (Integer) ranges.list(key).get(0), (Integer) ranges.list(key).get(1) + 1));
    return drawn;
  }

  Map<String, String> settings(int seed) {
    Map<String, String> settings = entry.map("set").texts();
    settings.putAll(drawn());
    if (entry.has("fault_at")) {
      List<?> range = entry.list("fault_at");
      int atMs = new SplittableRandom(drawSeed + seed)
          .nextInt((Integer) range.get(0), (Integer) range.get(1));
      settings.put("faults.1.at", atMs + "ms");
    }
    return settings;
  }
}
