#!/usr/bin/env bash
# Usage: own_tests.sh RPCSIM
# Runs the top-level tests of the Go module colinmarc/hdfs, unmodified, against `rpcsim serve`.
# Each must pass, except those in skipped.txt, which must skip themselves.
set -euo pipefail
export LC_ALL=C

rpcsim=$(readlink -f -- "$1")
cd "$(dirname -- "$0")"
readonly module=github.com/colinmarc/hdfs/v2 least_tests=143

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go test -c -vet=off -o "$work/tests" $module
module_folder=$(go list -m -f '{{.Dir}}' $module)
cp fixtures.yaml "$work"
ln -s "$module_folder/testdata" "$work"

# Two tests dial localhost:100, expecting a refusal. Only on a loopback of our own is that port ours.
# shellcheck disable=SC2016
isolated=(unshare --net --map-root-user sh -ec 'PATH=$PATH:/usr/sbin; ip link set lo up; "$@"' sh)
left_out='^$'
if ! "${isolated[@]}" true; then
    isolated=() left_out='^TestNewWith(MultipleNodes|FailingNode)$'
    echo "go: no private network here, so the two tests that dial localhost:100 are left out" >&2
fi

"$work/tests" -test.list '^Test' | sort >"$work/all"
(($(wc -l <"$work/all") >= least_tests)) || { echo "go: fewer than $least_tests tests" >&2 && exit 1; }
grep -Ev "$left_out" "$work/all" |
    awk 'NR == FNR { skips[$1]; next } { print $1, ($1 in skips ? "SKIP" : "PASS") }' skipped.txt - \
        >"$work/expected"

# run_against NAME [SERVE OPTIONS]. The deadline tests sleep for just as long as their deadline, and
# Go fires two timers in order only if they are on one processor.
run_against() {
    local status=0
    (cd "$work" && TMPDIR=$work "${isolated[@]}" "$rpcsim" serve fixtures.yaml "${@:2}" -- \
        env -u TRANSPARENT_ENCRYPTION GOMAXPROCS=1 \
        ./tests -test.v -test.timeout 5m -test.skip "$left_out") >"$work/log" 2>&1 || status=$?
    sed -En 's/^--- ([A-Z]+): (\w+) .*/\2 \1/p' "$work/log" | sort >"$work/outcomes"
    if ! diff "$work/expected" "$work/outcomes" >"$work/differences" || ((status)); then
        grep -Ev '^(=== RUN|--- PASS)' "$work/log" | cat - "$work/differences" >&2
        echo "go: FAILED against $1" >&2
        exit 1
    fi
    echo "go: $(grep -c PASS$ "$work/outcomes") passed and" \
        "$(grep -c SKIP$ "$work/outcomes") skipped against $1"
}

run_against "one NameNode" --set nodes.nn.count=1
# The client tries nn1 first, so every connection has to find its way to the active.
run_against "an HA pair" --set nodes.nn.active=nn2
