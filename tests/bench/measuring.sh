# shellcheck shell=bash
# What the benchmark scripts share: a scratch folder, timing on one core, and verdicts.
export LC_ALL=C
# shellcheck disable=SC2034 # for the scripts that source this one
readonly rounds=3
misses=0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
last_core=$(awk -F '[-,\t]' '/^Cpus_allowed_list/ { print $NF }' /proc/self/status)

calculate() {
    awk "BEGIN { print $1 }"
}

# Runs a command on one core, for at most $cpu_limit_s. cpu_s and peak_kib then tell what it took.
timed() {
    command time --quiet -f '%U %S %M' -o "$work/time" \
        prlimit --cpu="${cpu_limit_s:-unlimited}" taskset -c "$last_core" "$@"
}

cpu_s() {
    awk '{ print $1 + $2 }' "$work/time"
}

peak_kib() {
    awk '{ print $3 }' "$work/time"
}

# Prints work per CPU second, for a function that uses `timed` and prints how much work it did.
rate() {
    local amount
    amount=$("$@") || return
    calculate "int($amount / $(cpu_s))"
}

median() {
    printf '%s\n' "$@" | sort -g | sed -n "$((($# + 1) / 2))p"
}

verdict() {
    local comparison=$1 bound=$2 target=$3 figure outcome=pass
    figure=$(calculate "$4")
    (($(calculate "($figure $comparison $target)"))) || outcome=MISS misses=$((misses + 1))
    printf '%s  %.2f %s (at %s %s)\n' $outcome "$figure" "$5" "$bound" "$target"
}

# at_least TARGET EXPRESSION UNIT, and at_most likewise.
at_least() {
    verdict '>=' least "$@"
}

at_most() {
    verdict '<=' most "$@"
}

finish() {
    exit $((misses > 0))
}
