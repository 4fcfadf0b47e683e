#!/usr/bin/env bash
# Has Wireshark's dissectors read what --pcap writes. Its argument is the rpcsim program.
# shellcheck source=tests/cli/harness.sh
source "$(dirname "$0")/../cli/harness.sh"

# capture FAULTS WORKLOAD leaves run.pcap, and in `packets` a line for each packet.
capture() {
    cat >s.yaml <<YAML
duration: 40s
nodes:
  nn: {role: namenode, count: 2}
  dn: {role: datanode, count: 2}
  app: {role: client, workload: [$2]}
faults: [$1]
YAML
    rpcsim 0 run s.yaml --pcap run.pcap
    local fields=(tcp.flags.str tcp.len ip.checksum.status tcp.checksum.status frame.time_epoch
        tcp.analysis.flags _ws.malformed)
    tshark -n -r run.pcap -o ip.check_checksum:TRUE -o tcp.check_checksum:TRUE -T fields \
        -E separator=, "${fields[@]/#/-e}" 2>stderr | sed 's/·//g' >packets
    has packets '^S,0,1,1,1735689600\.000'
    has packets '^AS,0,'
    # Good checksums, and nothing that Wireshark finds odd.
    ! grep -Evm 5 '^[A-Z]+,[0-9]+,1,1,[0-9.]+,,$' packets || fail "those packets are faulty"
}

test_a_crash_shows_closes_and_refused_connects() {
    capture '{at: 5s, do: crash, node: nn1, for: 20s}' '{op: getFileInfo, path: /seen, every: 1s}'
    has packets '^AF,0,'
    has packets '^AR,0,'
    local stream
    stream=$(tshark -n -r run.pcap -Y 'tcp contains "/seen"' -T fields -e tcp.stream 2>stderr)
    tshark -n -r run.pcap -q -z "follow,tcp,ascii,${stream%%$'\n'*}" >followed 2>stderr
    has followed '^hrpc'
    has followed 'getFileInfo.*ClientProtocol'
    has followed /seen
    lacks followed 'bytes missing'
}

test_a_partition_and_a_reset_leave_no_gaps() {
    capture '{at: 5s, do: partition, node: nn1, for: 20s}, {at: 30s, do: reset, node: app}' \
        '{op: getFileInfo, every: 1s}'
    has packets '^AR,0,'
}

test_a_large_transfer_is_split_into_segments() {
    capture '' '{op: write, size: 12MB, at: 5s}'
    (($(grep -c '^A,1448,' packets) > 15000)) || fail "too few full segments"
}

run_tests
