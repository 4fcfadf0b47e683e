#!/usr/bin/env bash
# Runs the commands in the tutorial's `console` blocks, and requires the lines that it shows under
# each, where `...` stands for what is left out. The arguments are the example, and the example with
# the tutorial's fix, which takes over at the `diff` block.
set -euo pipefail
root=$(readlink -f -- "$(dirname -- "$0")/..")
buggy=$(readlink -f -- "$1")
fixed=$(readlink -f -- "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p build/jobs
ln -s "$root/examples" examples
ln -s "$buggy" build/jobs/jobs

words=() shown=() statuses=

fail() {
    echo "docs/tutorial.md: \`${words[*]}\` $1. It printed:"
    cat output
    exit 1
}

run_command() {
    ((${#words[@]})) || return 0
    local status=0 expected=0 line
    ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99 "${words[@]}" >output 2>&1 </dev/null ||
        status=$?
    for line in "${shown[@]}"; do
        [[ $line != *FAIL* ]] || expected=1
        if [[ $line == *... || $line == ...* ]]; then
            line=${line#...}
            grep -qF -- "${line%...}" output || fail "lacks \`$line\`"
        else
            grep -qxF -- "$line" output || fail "lacks \`$line\`"
        fi
    done
    ((status == expected)) || fail "exited with $status"
    [[ ${words[1]} != run ]] || statuses+=$status
    words=() shown=()
}

while IFS= read -r line; do
    case $line in
    '```diff') ln -sf "$fixed" build/jobs/jobs ;;
    '```') run_command ;;
    '$ '*)
        run_command
        read -ra words <<<"${line#'$ '}"
        ;;
    *) ((${#words[@]} == 0)) || shown+=("$line") ;;
    esac
done <"$root/docs/tutorial.md"

[[ $statuses == 1100 ]] || {
    echo "two runs should fail before the fix and pass after it, but the statuses were $statuses"
    exit 1
}
