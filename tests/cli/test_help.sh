#!/usr/bin/env bash
# Each command's help, what is made from it, colour, and the short names of shipped scenarios.
set -uo pipefail
# shellcheck source=tests/cli/harness.sh
source "$(dirname -- "$0")/harness.sh"
root=$(readlink -f -- "$(dirname -- "$0")/../..")
read -ra commands < <("$program" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p' | xargs)

test_the_help_lists_every_command() {
    grep -rhoP '^int command_\K\w+(?=\(int argc)' "$root/cli" --include='*.c' | sort >defined
    printf '%s\n' "${commands[@]}" | sort >listed
    same listed defined
}

test_every_command_has_help_with_an_example_and_all_its_options() {
    local command option source
    for command in "${commands[@]}"; do
        rpcsim 0 "$command" --help
        has stdout "^Usage: rpcsim $command\b"
        has stdout "^Example: .*rpcsim $command\b"
        lacks stderr .
        source=$(grep -rl "^int command_$command(" "$root/cli" --include='*.c')
        while read -r option; do
            [[ $option == help ]] || has stdout "[-]-$option\b"
        done < <(grep -oP '\{"\K[a-z-]+(?=", \w+_argument)' "$source")
    done
}

test_the_man_page_has_each_command_and_its_options() {
    "$root/cli/package/man_page.sh" "$program" >stdout
    local command
    for command in "${commands[@]}"; do
        has stdout "^\.SS $command$"
    done
    has stdout '^\\fB\\-\\-seeds A\.\.B\\fR$'
    has stdout '^\\&run each of these seeds'
}

# completes WORDS... leaves in stdout what is offered for the last of them.
completes() {
    # shellcheck source=cli/package/completion.bash
    source "$root/cli/package/completion.bash"
    COMP_WORDS=("$program" "$@") COMP_CWORD=$#
    _rpcsim
    echo "${COMPREPLY[*]}" >stdout
}

test_completion_offers_commands_options_values_and_scenarios() {
    touch 'rm-f mine.yaml'
    completes re
    has stdout '^report replay$'
    completes run --see
    has stdout '^--seed --seeds$'
    completes run --transport ''
    has stdout '^sim tcp$'
    completes run --db rm-f
    lacks stdout .
    completes run --json rm-f
    has stdout '^rm-f mine.yaml rm-failover$'
    completes ctl st
    has stdout '^status stop$'
    completes serve -- ls --j
    lacks stdout .
}

# on_terminal COMMAND runs it with a terminal for its output.
on_terminal() {
    script --quiet --return --command "$1" /dev/null >stdout 2>stderr </dev/null
}

test_only_a_terminal_without_no_color_gets_colour() {
    export program
    echo '{duration: 1s, nodes: {nn: {role: namenode},
           app: {role: client, workload: {op: mkdirs, every: 100ms}}}}' >a.yaml
    rpcsim 0 run a.yaml --db base.db
    local arguments colour=$'\033''\[[0-9;]*m'
    for arguments in 'run a.yaml' 'run a.yaml --vary network.latency=1ms,9ms' 'replay 1' \
        'compare base.db rpcsim.db'; do
        NO_COLOR='' on_terminal "\"\$program\" $arguments"
        has stdout "$colour"
        NO_COLOR=1 on_terminal "\"\$program\" $arguments"
        lacks stdout "$colour"
        # shellcheck disable=SC2086 # it is several words
        rpcsim 0 $arguments
        lacks stdout $'[\033\r]'
        lacks stderr .
    done
}

test_a_shipped_scenario_has_a_short_name() {
    rpcsim 0 scenarios
    has stdout '^yarn/rm-failover$'
    rpcsim 0 scenarios rm-failover
    same "$(<stdout)" "$root/scenarios/yarn/rm-failover.yaml"
    rpcsim 0 check RM-Failover hdfs/safe-mode audit-replay
    rpcsim 2 check safe-mode
    has stderr 'could be conformance/safe-mode or hdfs/safe-mode'
    rpcsim 2 run rm-fail
    has stderr 'lists no such name'
}

test_a_shipped_scenario_never_stands_in_for_a_file() {
    rpcsim 2 check rm-failover.yaml
    echo '{name: mine, duration: 1s, nodes: {nn: {role: namenode}}}' >rm-failover
    rpcsim 0 check rm-failover
    has stdout '^ok  mine'
}

run_tests
