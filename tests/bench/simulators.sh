#!/usr/bin/env bash
# Usage: simulators.sh RPCSIM FOLDER_OF_PEERS
# Runs rpcsim beside madsim, turmoil and SimGrid on one core. See docs/performance.md.
# shellcheck disable=SC2317 # the sides are called by name
set -euo pipefail
here=$(dirname -- "$0")
# shellcheck source=tests/bench/measuring.sh
source "$here/measuring.sh"

rpcsim=$1 peers=$2
readonly round_trips=1000000 heartbeat_s=3 chaos_seeds=500

# Each side prints how much work it did.
run_rpcsim() {
    local count_sql=$1 scenario=$2
    rm -f "$work"/results.db*
    timed "$rpcsim" run "$here/$scenario" --db "$work/results.db" --jobs 1 "${@:3}" >"$work/said" ||
        { cat "$work/said" >&2 && exit 1; }
    sqlite3 -batch -init /dev/null "$work/results.db" "$count_sql"
}

our_heartbeats() {
    run_rpcsim "SELECT value FROM totals WHERE name = 'heartbeats.dn'" heartbeats.yaml \
        --set nodes.dn.count="$1" --set duration="$2s"
}

our_calls() {
    run_rpcsim "SELECT count(*) FROM ops WHERE outcome = 'ok'" calls.yaml
}

our_chaos() {
    run_rpcsim "SELECT count(*) FROM runs WHERE passed" chaos.yaml --seeds "1..$chaos_seeds"
}

# steady PEER HOSTS [LINK] CALLERS SECONDS INTERVAL_MS
steady() {
    if [[ $1 == SimGrid ]]; then
        # Its round trip takes 0.5 ms and the others' 2 ms, so back to back it needs less time.
        timed "$peers/simgrid_steady" "$3" $(($5 ? $4 : $4 / 4)) "$5" "$2" --cfg=network/model:Constant \
            --cfg=network/latency-factor:0.00025 --cfg=contexts/factory:raw \
            --cfg=contexts/stack-size:16 --cfg=contexts/guard-size:0 --log=root.thres:error
    else
        timed "$peers/on-$1" "${@:4}" "$2" "$3"
    fi
}

chaos() {
    timed "$peers/on-$1" chaos "$chaos_seeds" >/dev/null && echo "$chaos_seeds"
}

# The likeliest winners come first.
steady_settings=("madsim many-hosts streams" turmoil\ one-host\ {datagrams,streams}
    madsim\ {one-host,many-hosts}\ datagrams "madsim one-host streams"
    turmoil\ many-hosts\ {datagrams,streams} SimGrid\ {many-hosts,one-host})

# race TITLE LEAST_RATIO OURS PEER_FUNCTION PEER_ARGUMENTS SETTING...
# Tries each setting once, and stops one that has had the time in which the best so far would do
# rpcsim's amount of work. The best then runs in turn with rpcsim. Sets our_rate.
race() {
    local title=$1 least=$2 ours peer=$4 job setting words best best_rate=0 this_rate amount limit_s
    read -ra ours <<<"$3"
    read -ra job <<<"$5"
    echo "$title"
    amount=$("${ours[@]}")
    limit_s=$(calculate "int(5 * $(cpu_s)) + 1")
    for setting in "${@:6}"; do
        read -ra words <<<"$setting"
        if ! this_rate=$(cpu_limit_s=$limit_s rate "$peer" "${words[@]}" "${job[@]}"); then
            (($(calculate "($(cpu_s) > $limit_s / 2)"))) || { echo "$setting failed" >&2 && exit 1; }
            printf '  %-34s stopped after %d s\n' "$setting" "$limit_s"
            continue
        fi
        printf '  %-34s %9d\n' "$setting" "$this_rate"
        if ((this_rate > best_rate)); then
            best=("${words[@]}") best_rate=$this_rate limit_s=$((amount / this_rate + 1))
        fi
    done
    ((best_rate)) || { echo "no peer finished" >&2 && exit 1; }
    local our_rates=() peer_rates=()
    for _ in $(seq "$rounds"); do
        our_rates+=("$(rate "${ours[@]}")")
        peer_rates+=("$(rate "$peer" "${best[@]}" "${job[@]}")")
    done
    our_rate=$(median "${our_rates[@]}")
    best_rate=$(median "${peer_rates[@]}")
    printf '  %-34s %9d  (%s)\n' "best: ${best[*]}" "$best_rate" "${peer_rates[*]}" \
        rpcsim "$our_rate" "${our_rates[*]}"
    at_least "$least" "$our_rate / $best_rate" "times ${best[0]}"
}

for workers in 100 1000 10000; do
    seconds=$((round_trips * heartbeat_s / workers))
    race "Heartbeat round trips per CPU second, $workers workers" 2 \
        "our_heartbeats $workers $seconds" steady "$workers $seconds ${heartbeat_s}000" \
        "${steady_settings[@]}"
done

echo "The same, 100000 workers"
our_heartbeats 1 "$seconds" >/dev/null
tiny_kib=$(peak_kib)
large_rate=$(rate our_heartbeats 100000 "$seconds")
printf '  %-34s %9d\n' rpcsim "$large_rate"
at_least 0.7 "$large_rate / $our_rate" "times the rate at 10000"
at_most 2000 "($(peak_kib) - $tiny_kib) * 1024 / 99999" "bytes per worker and connection"

race "Calls per CPU second, 100 connections; rpcsim stores each" 1 our_calls steady "100 20 0" \
    "${steady_settings[@]}"
race "Chaos runs per CPU second, 20 nodes" 2 our_chaos chaos "" madsim turmoil
finish
