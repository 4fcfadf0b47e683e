#!/usr/bin/env bash
# Usage: soak.sh RPCSIM ROUGH-CLIENT [SECONDS]
# Serves a cluster while connections, calls and faults churn, and prints its resident memory and
# open files. It fails if either has grown from the second quarter of the time to the last.
set -euo pipefail
rpcsim=$1 rough_client=$2 seconds=${3:-600}

if [[ -z ${SOAK_IS_SERVED:-} ]]; then
    folder=$(mktemp -d)
    trap 'rm -rf "$folder"' EXIT
    # The rough client fails the verdict, as it should, so only the soak's own outcome counts.
    SOAK_IS_SERVED=yes "$rpcsim" serve "$(dirname -- "$0")/soak.yaml" --dir "$folder" -- "$0" "$@" \
        2>"$folder/log" || true
    [[ -e $folder/flat && -e $folder/outcome.json ]] || ! tail -n 20 "$folder/log" >&2
    exit
fi

faults=('do: crash, node: nn.active' 'do: crash, node: dn1' 'do: pause, node: nn.active'
    'do: crash, node: rm.active' 'do: crash, node: nm2' 'do: failover, node: nn.active'
    'do: slow, node: dn2, factor: 10' 'do: partition, node: nn.active')
status=$("$rpcsim" ctl status --json)
server=/proc/$(jq .pid <<<"$status")
for address in $(jq -r '.nodes | .nn1.address, .nn2.address' <<<"$status"); do
    "$rough_client" churn "${address#*:}" "$seconds" &
    # A crowd at the start fills the tables of recent clients and writes, which have fixed sizes.
    for _ in {1..8}; do
        "$rough_client" churn "${address#*:}" $((seconds / 4)) >/dev/null &
    done
done

peak_kib=(0 0 0 0) peak_files=(0 0 0 0)
for ((round = 0; SECONDS < seconds; round++)); do
    quarter=$((4 * SECONDS / seconds % 4))
    # A transition may find no active master, which is exit status 1.
    "$rpcsim" ctl fault "${faults[round % ${#faults[@]}]}" >/dev/null || (($? == 1))
    sleep 2
    "$rpcsim" ctl heal >/dev/null
    sleep 4
    kib=$(awk '/^VmRSS/ { print $2 }' "$server/status") files=("$server"/fd/*)
    ((kib <= peak_kib[quarter])) || peak_kib[quarter]=$kib
    ((${#files[@]} <= peak_files[quarter])) || peak_files[quarter]=${#files[@]}
    ((round % 5)) || printf '%4d s %7d KiB %5d files\n' $SECONDS "$kib" ${#files[@]}
done
wait
echo "$round faults. Peaks by quarter: ${peak_kib[*]} KiB; ${peak_files[*]} files"
if ((peak_kib[3] > peak_kib[1] + 2048 || peak_files[3] > peak_files[1] + 100)); then
    echo "FAILED: the server has grown"
    exit 1
fi
touch "$RPCSIM_DIR/flat"
