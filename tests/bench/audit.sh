#!/usr/bin/env bash
# Replays made-up audit logs of 1 and 10 million lines over one namespace. See docs/workloads.md.
# Usage: audit.sh RPCSIM
set -euo pipefail
rpcsim=$(readlink -f -- "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# 1,000 lines a second from 50 users. Of every 20 lines, 17 read among 100,000 files, and 3 create,
# rename and delete a file whose name is new.
write_log() {
    awk -v lines="$1" 'BEGIN {
        split("getfileinfo open getfileinfo listStatus", reads)
        for (i = 0; i < lines; i++) {
            step = i % 20; round = (i - step) / 20; file = int(rand() * 100000); to = "null"
            command = reads[i % 4 + 1]; path = "/data/table" file % 1000 "/part-" file
            if (step == 5) { command = "create"; path = "/tmp/new-" round }
            if (step == 10) { command = "rename"; path = "/tmp/new-" round; to = "/out/done-" round }
            if (step == 15) { command = "delete"; path = "/out/done-" round }
            printf "2025-03-04 %02d:%02d:%02d,%03d INFO FSNamesystem.audit: allowed=true\t" \
                "ugi=user%d (auth:SIMPLE)\tip=/192.0.2.1\tcmd=%s\tsrc=%s\tdst=%s\tperm=null\n",
                i / 3600000, i / 60000 % 60, i / 1000 % 60, i % 1000, round % 50, command, path, to
        }
    }' | gzip -1 >audit.log.gz
}

echo '| Lines | CPU time | Peak memory |'
echo '|--:|--:|--:|'
for lines in 1000000 10000000; do
    write_log $lines
    cat >scenario.yaml <<END
duration: $((lines / 1000 + 1))s
nodes: {nn: {role: namenode, count: 2}, app: {role: client, workload: {audit_log: audit.log.gz}}}
expect: ops.ok == $lines
END
    env time -o usage -f '%U %S %M' "$rpcsim" run scenario.yaml >/dev/null
    awk -v lines=$lines '{ printf "| %d | %.1f s | %.0f MiB |\n", lines, $1 + $2, $3 / 1024 }' usage
    rm -f rpcsim.db*
done
