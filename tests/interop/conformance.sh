#!/usr/bin/env bash
# Usage: conformance.sh RPCSIM PYTHON, with CLASSPATH set. `./dev interop` runs it.
# Runs `rpcsim conform` on three real clients, and compares with the table in docs/conformance.md.
set -euo pipefail

rpcsim=$1 python=$2
here=$(dirname -- "$(readlink -f -- "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
(cd "$here/go" && go build -o "$work/go-loop" ./conform_loop)

# "CASE RESULT" for each row, from the table's Nth client.
documented() {
    sed -n '/^## Real clients/,/^## [^R]/p' "$here/../../docs/conformance.md" |
        awk -F ' *[|] *' -v column=$(($1 + 2)) '/^\| `/ { print $2, $column }' |
        sed 's/`//g; s/:.*//'
}

status=0
# check NAME COLUMN COMMAND...
check() {
    local exit_status=0
    "$rpcsim" conform --json --dir "$work/$2" --timeout 20s -- "${@:3}" >"$work/json" ||
        exit_status=$?
    jq -r '"\(.case) \(.result)"' "$work/json" >"$work/results"
    if ((exit_status > 1)) || [[ $1 == Hadoop && $exit_status != 0 ]] ||
        ! diff <(documented "$2") "$work/results"; then
        echo "conformance: FAILED for $1" >&2
        status=1
    fi
    echo "conformance: $1 passed $(grep -c ' passed$' "$work/results") of $(wc -l <"$work/results")"
}

check Hadoop 1 java -XX:TieredStopAtLevel=1 rpcsim.interop.ConformLoop
check colinmarc/hdfs 2 "$work/go-loop"
check hdfs-native 3 "$python" "$here/python/conform_loop.py"
exit $status
