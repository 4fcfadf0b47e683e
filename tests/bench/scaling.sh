#!/usr/bin/env bash
# Usage: scaling.sh RPCSIM [JOB...]
# Times what a user waits for at two sizes, and judges the growth. See docs/performance.md.
# shellcheck disable=SC2317 # the jobs are called by name, and they call the rest
set -euo pipefail
here=$(dirname -- "$(realpath -- "$0")")
# shellcheck source=tests/bench/measuring.sh
source "$here/measuring.sh"
# shellcheck source=tests/bench/scaling_jobs.sh
source "$here/scaling_jobs.sh"

rpcsim=$(realpath -- "$1")
chosen=" ${*:2} "
# Ten times the work leaves the processor's caches; a quadratic path would take a hundred times.
readonly most_time_growth=25 most_memory_growth=10 most_week_over_hour=1.6
readonly cpu_limit_s=60 clock_floor_s=0.02

# A job that failed would look fast, so it ends the benchmark.
give_up() {
    cat output >&2
    echo "rpcsim $1 failed" >&2
    exit 1
}

prepare() {
    "$rpcsim" "$@" >output || give_up "$*"
}

measure() {
    timed "$rpcsim" "$@" >output || give_up "$*"
}

simulate() {
    cat >scenario.yaml
    "${1:-measure}" run scenario.yaml --db run.db
}

# Sets seconds and mib.
run_job() {
    rm -rf "$work/job"
    mkdir "$work/job"
    cd "$work/job"
    "$1" "$2"
    seconds=$(cpu_s) mib=$(calculate "$(peak_kib) / 1024")
}

# grow JOB SIZE WHAT [FACTOR MOST_MEMORY_GROWTH]
grow() {
    [[ $chosen == "  " || $chosen == *" $1 "* ]] || return 0
    local factor=${4:-10} small_s small_mib
    run_job "$1" "$2"
    small_s=$seconds small_mib=$mib
    run_job "$1" $(($2 * factor))
    printf '%s: %d and %d %s take %.2f and %.2f s, %.0f and %.0f MiB\n  ' \
        "$1" "$2" $(($2 * factor)) "$3" "$small_s" "$seconds" "$small_mib" "$mib"
    at_most $((most_time_growth * factor / 10)) \
        "$seconds / ($small_s > $clock_floor_s ? $small_s : $clock_floor_s)" "times the CPU time"
    printf '  '
    at_most "${5:-$most_memory_growth}" "$mib / $small_mib" "times the memory"
}

grow start_up 2000 DataNodes
grow groups 999 "groups, each with an expectation"
grow worker_groups 200 "groups of DataNodes"
grow listed_files 5000 "files in the scenario"
grow directory 100000 "entries in one directory"
grow small_files 1000 "files written, copied and reported"
grow leases 3000 "files left open"
grow report_storm 800 DataNodes
grow faults 1000 "faults on as many DataNodes"
grow triggers 1000 "faults set off by calls"
grow partitions 1000 "partitions at once"
grow failover 1000 clients
grow retries 10000 "attempts of one op"
grow fair_queue 999 users
grow applications 100 "applications of 10 containers"
grow audit_replay 30000 lines
grow shrink 100 faults
grow sweep 500 runs
grow merge 500 runs
grow report_of_runs 500 runs
grow report_of_users 999 users
grow hours 1 "simulated hours" 168 $most_week_over_hour
finish
