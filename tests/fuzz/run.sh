#!/usr/bin/env bash
# Usage: run.sh FUZZ-PROGRAM FOLDER SECONDS|--quick [TARGET...]
# Each target keeps its corpus, log and findings in FOLDER/TARGET. With --quick it starts from its
# seeds alone, and tries a fixed number of inputs from a fixed random seed.
set -euo pipefail

program=$(readlink -f -- "$1") folder=$2 length=$3
shift 3
targets=("$@")
(($#)) || mapfile -t targets < <("$program")
suppressions=$(readlink -f -- "$(dirname -- "$0")/../leaks.supp")
export LSAN_OPTIONS="print_suppressions=0:suppressions='$suppressions'" UBSAN_OPTIONS=print_stacktrace=1

fuzz() (
    local target=$1 limits=(-max_total_time="$length")
    if [[ $length == --quick ]]; then
        folder=$folder/quick limits=(-seed=1 -runs=600 -reload=0)
        rm -rf "${folder:?}/$target"
    fi
    mkdir -p "$folder/$target"/{seeds,corpus} && cd "$folder/$target" || exit
    if "$program" --target="$target" --seeds=seeds 2>log &&
        "$program" --target="$target" "${limits[@]}" -max_len=16384 -timeout=60 -malloc_limit_mb=256 \
            corpus seeds 2>log; then
        awk -v target="$target" '$2 == "DONE" {
            printf "%-12s %9d inputs, %5d edges\n", target, substr($1, 2), $4 }' log
    else
        grep -Ev '^#[0-9]|NEW_FUNC' log | tail -n 60 >&2
        echo "$target FAILED. To repeat it: cd $PWD && $program --target=$target FILE" >&2
        exit 1
    fi
)

status=0 running=0
for target in "${targets[@]}"; do
    if ((running++ >= $(getconf _NPROCESSORS_ONLN))); then
        wait -n || status=1
        running=$((running - 1))
    fi
    fuzz "$target" &
done
while ((running--)); do
    wait -n || status=1
done
exit $status
