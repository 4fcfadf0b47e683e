#!/usr/bin/env bash
# Usage: heartbeats.sh RPCSIM SIMGRID_HEARTBEATS
# Runs both in turn on one core, and fails if rpcsim misses a target. See docs/performance.md.
set -euo pipefail
export LC_ALL=C

rpcsim=$1 simgrid=$2
scenario=$(dirname -- "$0")/heartbeats.yaml
readonly workers=10000 simulated_s=300 rounds=3 least_ratio=2 most_bytes_per_worker=4000
simgrid_options=(--cfg=network/model:Constant --cfg=network/latency-factor:0.00025
    --cfg=contexts/factory:raw --cfg=contexts/stack-size:16 --cfg=contexts/guard-size:0
    --log=root.thres:error)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
core=$(awk -F '[-,\t]' '/^Cpus_allowed_list/ { print $NF }' /proc/self/status)

# Leaves the command's stdout in $work/output, and sets cpu_s and peak_kib.
measure() {
    command time -f '%U %S %M' -o "$work/time" taskset -c "$core" "$@" >"$work/output" ||
        { cat "$work/output" >&2 && echo "$1 failed" >&2 && exit 1; }
    read -r cpu_s peak_kib < <(awk '{ print $1 + $2, $3 }' "$work/time")
}

run_rpcsim() {
    rm -f "$work/results.db"
    measure "$rpcsim" run "$scenario" --db "$work/results.db" --set nodes.dn.count="$1" \
        --set duration=${simulated_s}s
}

# record NAME ROUND_TRIPS. A side that did less than the whole job would look fast or small.
record() {
    local due=$((workers * simulated_s / 3))
    (($2 >= due * 99 / 100)) || { echo "$1 made $2 round trips of $due" >&2 && exit 1; }
    awk -v trips="$2" -v cpu_s="$cpu_s" 'BEGIN { printf "%.0f\n", trips / cpu_s }' >>"$work/$1"
    echo "round $round of $rounds: $1, $2 round trips in $cpu_s s" >&2
}

median() {
    sort -n "$work/$1" | sed -n "$(((rounds + 1) / 2))p"
}

run_rpcsim 1
tiny_kib=$peak_kib
large_kib=0
for ((round = 1; round <= rounds; round++)); do
    run_rpcsim $workers
    large_kib=$((peak_kib > large_kib ? peak_kib : large_kib))
    record rpcsim "$(sqlite3 -batch -init /dev/null "$work/results.db" \
        "SELECT value FROM totals WHERE name = 'heartbeats.dn'")"
    for layout in one-host many-hosts; do
        measure "$simgrid" $workers $simulated_s $layout "${simgrid_options[@]}"
        record simgrid-$layout "$(<"$work/output")"
    done
done

echo "Heartbeat round trips per CPU second: $workers workers, $simulated_s simulated seconds"
for side in rpcsim simgrid-one-host simgrid-many-hosts; do
    printf '  %-20s %8d  (%s)\n' $side "$(median $side)" "$(sort -n "$work/$side" | paste -sd ' ')"
done
best=$({ median simgrid-one-host && median simgrid-many-hosts; } | sort -n | tail -n 1)
percent=$((100 * $(median rpcsim) / best))
bytes_per_worker=$(((large_kib - tiny_kib) * 1024 / (workers - 1)))

status=0
verdict() {
    if (($1)); then echo "pass  $2"; else echo "FAIL  $2" && status=1; fi
}
printf -v ratio '%d.%02d' $((percent / 100)) $((percent % 100))
verdict $((percent >= 100 * least_ratio)) "$ratio times SimGrid's best (at least $least_ratio)"
verdict $((bytes_per_worker <= most_bytes_per_worker)) \
    "$bytes_per_worker bytes per DataNode (at most $most_bytes_per_worker)"
exit $status
