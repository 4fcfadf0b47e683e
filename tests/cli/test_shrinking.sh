#!/usr/bin/env bash
# rpcsim shrink: its files, its messages and its exit status.
set -uo pipefail
# shellcheck source=tests/cli/harness.sh
source "$(dirname -- "$0")/harness.sh"

write_scenario() {
    mkdir in
    echo hello >in/hello.txt
    cat >in/s.yaml <<'END'
duration: 30s
nodes:
  nn: {role: namenode}
  dn: {role: datanode, count: 2}
  app: {role: client, workload: {op: read, path: /hello, every: 2s}}
files: {path: /hello, from: hello.txt}
expect: ops.failed == 0
variants:
  stormy: {set: {chaos: {faults: 4, kinds: crash, nodes: app, from: 3s}}, expect: ops.count == 15}
END
}

test_the_small_scenario_fails_alike_from_another_folder() {
    write_scenario
    rpcsim 0 shrink in/s.yaml --seed 3 -o small.yaml
    has stdout 's/stormy, seed 3, fails ops.count == 15'
    has stdout 'after: +faults 1,'
    absent rpcsim.db
    lacks small.yaml 'chaos|variants|optional'
    rpcsim 1 run small.yaml --json
    json '.[0].seed == 3 and [.[0].failures[].name] == ["ops.count == 15"]'
    rpcsim 0 shrink in/s.yaml --seed 3 -o again.yaml
    same small.yaml again.yaml
}

test_a_seed_that_passes_writes_nothing() {
    write_scenario
    rpcsim 2 shrink in/s.yaml --seed 3 --set variants=null -o small.yaml
    has stderr 's does not fail with seed 3'
    rpcsim 2 shrink in/s.yaml --seed 3 --check violations -o small.yaml
    has stderr 'does not fail .violations. with seed 3'
    rpcsim 2 shrink in/s.yaml --variant calm -o small.yaml
    has stderr 'no variant .calm.'
    absent small.yaml
}

test_the_input_is_never_overwritten() {
    write_scenario
    cp in/s.yaml before.yaml
    ln -s in/s.yaml link.yaml
    rpcsim 2 shrink in/s.yaml -o link.yaml
    has stderr 'is the scenario itself'
    same in/s.yaml before.yaml
    rpcsim 2 shrink in/s.yaml
    has stderr 'with -o FILE'
    rpcsim 3 shrink in/s.yaml -o missing/small.yaml
    has stderr 'missing/small.yaml: cannot write'
}

test_only_a_scenario_is_replaced() {
    write_scenario
    rpcsim 1 run in/s.yaml --seed 3
    rpcsim 2 shrink in/s.yaml --seed 3 -o rpcsim.db
    has stderr 'rpcsim.db exists and is not a .yaml file'
    sql 'SELECT count(*) FROM runs' 2
    echo old >small.YML
    rpcsim 0 shrink in/s.yaml --seed 3 -o small.YML
    has small.YML '^seed: 3'
}

run_tests
