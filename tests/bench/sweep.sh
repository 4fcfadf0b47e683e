#!/usr/bin/env bash
# Usage: sweep.sh RPCSIM
# Times a chaos sweep with one job and with two, and a shrink. See docs/performance.md.
set -euo pipefail
export LC_ALL=C

rpcsim=$1
scenario=$(dirname -- "$0")/../../scenarios/chaos/ha-cluster.yaml
readonly seeds=500 rounds=3 least_speedup=1.8 most_shrink_s=10
planted=(--set dfs.namenode.enable.retrycache=false)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Leaves the command's stdout in $work/output, and sets wall_s. Status 1 is only a failed check.
measure() {
    local began_s=$EPOCHREALTIME
    "$rpcsim" "$@" >"$work/output" || (($? == 1))
    wall_s=$(awk -v from="$began_s" -v to="$EPOCHREALTIME" 'BEGIN { print to - from }')
}

ask() {
    sqlite3 -batch -init /dev/null "$work/results.db" "$1"
}

median() {
    sort -n "$work/$1" | sed -n "$(((rounds + 1) / 2))p"
}

for ((round = 1; round <= rounds; round++)); do
    for jobs in 1 2; do
        rm -f "$work/results.db"
        measure run "$scenario" --seeds 1..$seeds --jobs $jobs --db "$work/results.db"
        # A sweep whose runs were cut short would look fast.
        whole=$(ask "SELECT count(*) FROM runs WHERE digest != ''")
        ((whole == seeds)) || { echo "only $whole of $seeds runs reached their end" >&2 && exit 1; }
        echo "$wall_s" >>"$work/jobs-$jobs"
    done
done
simulated_s=$(ask "SELECT sum(duration_us) / 1e6 FROM runs")

rm "$work/results.db"
measure run "$scenario" --seeds 1..$seeds "${planted[@]}" --db "$work/results.db"
seed=$(ask "SELECT min(seed) FROM runs WHERE NOT passed")
[[ $seed ]] || { echo "no seed fails with ${planted[1]}" >&2 && exit 1; }
measure shrink "$scenario" --seed "$seed" "${planted[@]}" -o "$work/small.yaml"
[[ -s $work/small.yaml ]]

awk -v seeds=$seeds -v simulated_s="$simulated_s" -v one_s="$(median jobs-1)" \
    -v two_s="$(median jobs-2)" -v least=$least_speedup -v shrink_s="$wall_s" \
    -v most_s=$most_shrink_s -v seed="$seed" 'BEGIN {
    printf "Chaos sweep: %d seeds of ha-cluster\n", seeds
    printf "  1 job   %7.1f seeds/s  %7.0fx real time\n", seeds / one_s, simulated_s / one_s
    printf "  2 jobs  %7.1f seeds/s  %7.0fx real time\n", seeds / two_s, simulated_s / two_s
    printf "  2 jobs over 1: %.2fx (target: at least %s)\n", one_s / two_s, least
    printf "Shrinking seed %d with no retry cache: %.2f s (target: at most %d)\n", seed, shrink_s, most_s
    exit !(one_s / two_s >= least && shrink_s <= most_s)
}'
