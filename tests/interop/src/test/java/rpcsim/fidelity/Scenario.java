package rpcsim.fidelity;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.yaml.snakeyaml.Yaml;

/** A map of a YAML file: a whole scenario or a part of one. Times are in seconds. */
record Scenario(Map<String, Object> keys) {
  private static final Pattern TIME = Pattern.compile("([0-9.]+)(ms|s)");

  static Scenario parse(String yaml) {
    return of(new Yaml().load(yaml));
  }

  private static Scenario of(Object map) {
    Map<String, Object> keys = new LinkedHashMap<>();
    if (map != null) {
      ((Map<?, ?>) map).forEach((key, value) -> keys.put(key.toString(), value));
    }
    return new Scenario(keys);
  }

  /** Refuses what the real side would otherwise leave out unnoticed. */
  Scenario allowing(String... known) {
    for (String key : keys.keySet()) {
      if (!Set.of(known).contains(key)) {
        throw new IllegalArgumentException("'" + key + "' is not supported in " + keys);
      }
    }
    return this;
  }

  boolean has(String key) {
    return keys.containsKey(key);
  }

  String text(String key, String otherwise) {
    return has(key) ? keys.get(key).toString() : otherwise;
  }

  String text(String key) {
    return keys.get(key).toString();
  }

  int count(String key, int otherwise) {
    return has(key) ? Integer.parseInt(text(key)) : otherwise;
  }

  boolean isTime(String key) {
    return TIME.matcher(text(key, "")).matches();
  }

  double seconds(String key, double otherwise) {
    if (!has(key)) {
      return otherwise;
    }
    Matcher time = TIME.matcher(text(key));
    if (!time.matches()) {
      throw new IllegalArgumentException(key + " must be in s or ms, not " + text(key));
    }
    return Double.parseDouble(time.group(1)) / (time.group(2).equals("ms") ? 1000 : 1);
  }

  Scenario map(String key) {
    return of(keys.get(key));
  }

  /** One value stands for a list of one. */
  List<?> list(String key) {
    Object value = keys.get(key);
    return value instanceof List<?> items ? items : value == null ? List.of() : List.of(value);
  }

  List<Scenario> maps(String key) {
    return list(key).stream().map(Scenario::of).toList();
  }

  Map<String, String> texts() {
    Map<String, String> texts = new LinkedHashMap<>();
    keys.forEach((key, value) -> texts.put(key, value.toString()));
    return texts;
  }

  Scenario group(String name) {
    return map("nodes").map(name);
  }

  List<String> groupsOf(String... roles) {
    return map("nodes").keys.keySet().stream()
        .filter(name -> Set.of(roles).contains(group(name).text("role"))).toList();
  }

  /** The nodes of a group, or else the one node that is named. */
  List<String> nodes(String name) {
    if (!map("nodes").has(name)) {
      return List.of(name);
    }
    return IntStream.rangeClosed(1, group(name).count("count", 1)).mapToObj(n -> name + n).toList();
  }

  String masterGroup() {
    return groupsOf("namenode", "resourcemanager").get(0);
  }

  boolean isHdfs() {
    return !groupsOf("namenode").isEmpty();
  }

  /** One action of a fault on one node. */
  record Strike(String node, String action, double at, double until, Scenario fault) {}

  List<Strike> strikes() {
    List<Strike> strikes = new ArrayList<>();
    for (Scenario fault : maps("faults")) {
      fault.allowing("name", "at", "for", "do", "node", "when", "exception", "by", "to", "rolling");
      double at = fault.seconds("at", 0);
      for (String node : nodes(fault.text("node"))) {
        double until = at + fault.seconds("for", Double.POSITIVE_INFINITY);
        strikes.add(new Strike(node, fault.text("do"), at, until, fault));
        at += fault.map("rolling").allowing("gap").seconds("gap", 0);
      }
    }
    return strikes;
  }
}
