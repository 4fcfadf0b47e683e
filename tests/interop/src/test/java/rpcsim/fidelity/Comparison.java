package rpcsim.fidelity;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** The criteria, which docs/fidelity.md explains. */
record Comparison(List<Trial> simulated, List<Trial> real) {
  private static final double TIME_TOLERANCE = 0.05;
  private static final double STANDARD_ERRORS = 3;
  private static final double LOAD_TOLERANCE = 0.15;

  record Row(String measure, String simulated, String real, String difference, boolean agrees) {}

  /** A measure may end in a client group's name, as in `p99 light`. */
  Row judge(String measure) {
    String[] words = (measure + " ").split(" ", 2);
    String group = words[1].strip();
    Function<Trial, Stream<Trial.Op>> ops =
        trial -> trial.ops().stream().filter(op -> op.client().startsWith(group));
    return switch (words[0]) {
      case "attempts" -> attempts();
      case "route" -> equal(measure, commonestRoute(simulated), commonestRoute(real));
      case "tries" -> means(measure, "", trial -> ofSlowest(trial, op -> op.attempts().size()));
      case "stall" -> means(measure, " s", trial -> ofSlowest(trial, Trial.Op::latency));
      case "failover" -> events(measure, Trial::failovers);
      case "detection" -> events(measure, Trial::detections);
      case "mean" -> load(measure, "%.3f s", trial ->
          ops.apply(trial).mapToDouble(Trial.Op::latency).average().orElse(Double.NaN));
      case "p99" -> load(measure, "%.3f s", trial -> {
        double[] sorted = ops.apply(trial).mapToDouble(Trial.Op::latency).sorted().toArray();
        return sorted[(sorted.length * 99 + 99) / 100 - 1];
      });
      case "throughput" -> load(measure, "%.2f/s", trial ->
          ops.apply(trial).filter(op -> op.outcome().equals(Trial.OK)).count()
              / trial.scenario().seconds("duration", 0));
      case "refusals" -> load(measure, "%.0f", trial -> ops.apply(trial)
          .flatMap(op -> op.attempts().stream())
          .filter(each -> !List.of(Trial.OK, Trial.PENDING).contains(each.outcome())).count());
      default -> throw new IllegalArgumentException("no measure is called " + measure);
    };
  }

  private static Row equal(String measure, String predicted, String seen) {
    boolean agrees = !seen.isEmpty() && predicted.equals(seen);
    return new Row(measure, brief(predicted), agrees ? "the same" : brief(seen), "", agrees);
  }

  private static String brief(String text) {
    return text.replaceAll("([a-z]+\\.)+|Exception", "");
  }

  /** Every simulated trial must have the attempts of every real one. */
  private Row attempts() {
    Function<List<Trial>, String> all = trials ->
        trials.stream().map(Comparison::stories).distinct().collect(joining(" or "));
    return equal("attempts", all.apply(simulated), all.apply(real));
  }

  private static String stories(Trial trial) {
    return trial.ops().stream()
        .collect(groupingBy(op -> fold(op.attempts()) + " → " + op.outcome(), TreeMap::new, counting()))
        .entrySet().stream().map(story -> story.getValue() + " × [" + story.getKey() + "]")
        .collect(joining("; "));
  }

  /** Writes runs of one attempt or of a pair once, with their number. Nothing is lost. */
  private static String fold(List<Trial.Attempt> attempts) {
    List<String> parts = new ArrayList<>();
    for (int at = 0; at < attempts.size(); ) {
      int length = repeats(attempts, at, 1) == 1 && repeats(attempts, at, 2) > 1 ? 2 : 1;
      int times = repeats(attempts, at, length);
      String part = join(attempts.subList(at, at + length).stream());
      parts.add(times == 1 ? part : times + "(" + part + ")");
      at += times * length;
    }
    return String.join(", ", parts);
  }

  private static int repeats(List<Trial.Attempt> attempts, int start, int length) {
    int end = start + length;
    while (end < attempts.size() && attempts.get(end).equals(attempts.get(end - length))) {
      end++;
    }
    return (end - start) / length;
  }

  private static String join(Stream<Trial.Attempt> attempts) {
    return attempts.map(Object::toString).collect(joining(", "));
  }

  private static Stream<Trial.Op> slowestOfEachClient(Trial trial) {
    return trial.ops().stream().collect(groupingBy(Trial.Op::client)).values().stream()
        .map(ops -> Collections.max(ops, Comparator.comparingDouble(Trial.Op::latency)));
  }

  private static String commonestRoute(List<Trial> trials) {
    return trials.stream().flatMap(Comparison::slowestOfEachClient)
        .collect(groupingBy(op -> join(op.attempts().stream().distinct()), counting()))
        .entrySet().stream().max(Map.Entry.comparingByValue()).map(Map.Entry::getKey).orElse("");
  }

  /** The clients of a trial share its failover, so where there are several trials each is one sample. */
  private DoubleStream ofSlowest(Trial trial, ToDoubleFunction<Trial.Op> value) {
    DoubleStream values = slowestOfEachClient(trial).mapToDouble(value);
    return real.size() > 1 ? values.average().stream() : values;
  }

  /** An event that never came in some trial is a difference, whatever the mean of the others. */
  private Row events(String measure, Function<Trial, List<Double>> times) {
    Row row = means(measure, " s", trial -> times.apply(trial).stream().mapToDouble(t -> t));
    boolean allCame = Stream.concat(simulated.stream(), real.stream())
        .map(trial -> times.apply(trial).size()).distinct().count() == 1;
    return allCame ? row : new Row(measure, row.simulated, row.real, "some never came", false);
  }

  private record Sample(int size, double mean, double squares) {
    static Sample of(List<Trial> trials, Function<Trial, DoubleStream> values) {
      double[] all = trials.stream().flatMapToDouble(values).toArray();
      double mean = DoubleStream.of(all).average().orElse(Double.NaN);
      return new Sample(all.length, mean, DoubleStream.of(all).map(x -> (x - mean) * (x - mean)).sum());
    }

    String text(String unit) {
      return format("%.2f%s (%d)", mean, unit, size);
    }
  }

  private Row means(String measure, String unit, Function<Trial, DoubleStream> values) {
    Sample predicted = Sample.of(simulated, values);
    Sample seen = Sample.of(real, values);
    double variance = (predicted.squares + seen.squares) / (predicted.size + seen.size - 2);
    double standardError = Math.sqrt(variance * (1.0 / predicted.size + 1.0 / seen.size));
    double error = predicted.mean - seen.mean;
    boolean isClose = Math.abs(error) <= TIME_TOLERANCE * seen.mean;
    String difference = percent(predicted.mean, seen.mean)
        + (isClose ? "" : format(", %.1f SE", Math.abs(error) / standardError));
    return new Row(measure, predicted.text(unit), seen.text(unit), difference,
        isClose || Math.abs(error) <= STANDARD_ERRORS * standardError);
  }

  /** Of the one pair of trials that had the same arrivals. */
  private Row load(String measure, String form, ToDoubleFunction<Trial> value) {
    double predicted = value.applyAsDouble(simulated.get(0));
    double seen = value.applyAsDouble(real.get(0));
    return new Row(measure, format(form, predicted), format(form, seen), percent(predicted, seen),
        Math.abs(predicted - seen) <= LOAD_TOLERANCE * seen);
  }

  private static String percent(double predicted, double seen) {
    return format("%+.1f%%", predicted == seen ? 0 : 100 * (predicted / seen - 1));
  }

  private static String format(String form, Object... values) {
    return String.format(Locale.ROOT, form, values);
  }
}
