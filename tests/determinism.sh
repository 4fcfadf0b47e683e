#!/usr/bin/env bash
# Usage: determinism.sh SCENARIOS RPCSIM RPCSIM...
# Every program must give the first one's results for every scenario, digests included.
set -euo pipefail

scenarios=$1
shift
programs=("$@")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A failed expectation is a result like any other.
results() {
    { "${programs[$1]}" run "$scenarios" --json --db "$work/$1.db" || (($? == 1)); } |
        jq -c 'del(.wall_s)' >"$work/$1.json"
}

runs=()
for i in "${!programs[@]}"; do
    results "$i" &
    runs+=($!)
done
status=0
for i in "${!programs[@]}"; do
    if ! wait "${runs[i]}" || ! jq -se 'length > 0 and all(.digest)' "$work/$i.json" >/dev/null; then
        echo "${programs[i]} did not run $scenarios" >&2
        status=1
    fi
    diff -U0 --label "${programs[0]}" --label "${programs[i]}" "$work/0.json" "$work/$i.json" ||
        status=1
done
((status == 0)) && echo "$(wc -l <"$work/0.json") runs gave the same digests in: $*"
