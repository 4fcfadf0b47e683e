# shellcheck shell=bash
# Shared by the packaging checks. Their argument is the rpcsim program of a whole build tree.
# shellcheck source=tests/cli/harness.sh
source "$(dirname -- "$0")/../cli/harness.sh"
# shellcheck disable=SC2034 # for the scripts that source this
root=$(readlink -f -- "$(dirname -- "$0")/../..")
build=${program%/*}

# must COMMAND... requires that it works, and leaves the files stdout and stderr.
must() {
    "$@" >stdout 2>stderr || fail "$* exited with $?"
}

# Installs the build, moves it to ./prefix, and lets CMake and pkg-config find it there.
install_and_move() {
    must cmake --install "$build" --prefix "$PWD/first"
    mv first prefix
    PKG_CONFIG_PATH=$(find "$PWD/prefix" -name pkgconfig)
    export PKG_CONFIG_PATH CMAKE_PREFIX_PATH=$PWD/prefix
}

# runs_and_reports PREFIX: its command runs a scenario of its own, and writes the report.
runs_and_reports() {
    program=$PWD/$1/bin/rpcsim
    rpcsim 0 scenarios rm-failover
    [[ $(<stdout) == "$(readlink -f -- "$1")"/share/* ]] || fail "the scenario is not in $1"
    rpcsim 0 run rm-failover
    has stdout '^PASS +rm-failover'
    rpcsim 0 report
    has rpcsim-report.html '<svg'
}

# stats_a_file HDFS_STAT: that build of the example talks to a served cluster.
stats_a_file() {
    echo '{nodes: {nn: {role: namenode}}, files: {path: /a, owner: al, size: 0}}' >served.yaml
    # shellcheck disable=SC2016 # the served command expands them
    rpcsim 0 serve served.yaml --dir served -- sh -c \
        '"$1" "$("$0" ctl status --json | jq -r .nodes.nn1.address)" al /a' "$program" "$1"
    has stdout '^al 0$'
}

# finds_the_bug JOBS: that build of the example runs the tutorial's failing seed.
finds_the_bug() {
    program=$1 rpcsim 1 run "$root/examples/jobs/chaos.yaml" --seeds 1..20
    has stdout 'violations.published-once'
}
