#!/usr/bin/env bash
# The limits of docs/limits.md, under a cap on memory and processor time.
set -uo pipefail
# shellcheck source=tests/cli/harness.sh
source "$(dirname -- "$0")/harness.sh"
rough_client=$(dirname -- "$program")/tests/rough_client
export TMPDIR=. program rough_client

# ASan reserves terabytes of addresses, and is several times slower.
grep -q __asan_init "$program" || ulimit -v $((400 * 1024)) -t 20

repeated() {
    printf "%$2s" '' | sed "s/ /$1/g"
}

# refused PATTERN. The scenario is on standard input, after a duration.
refused() {
    { echo 'duration: 1s' && cat; } >a.yaml
    rpcsim 2 run a.yaml
    has stderr "^.*(a\.yaml|\.xml):[0-9]+.*$1"
}

test_scenarios_past_a_limit_are_refused() {
    echo "name: $(repeated '[' 100000)" | refused 'nested more than 32 deep'
    head -c 5M /dev/zero | tr '\0' '#' | refused 'over 4 MiB'
    rpcsim 2 run /dev/zero
    has stderr 'over 4 MiB'
    {
        echo 'a0: &a0 [x, x]'
        for i in {1..60}; do echo "a$i: &a$i [*a$((i - 1)), *a$((i - 1))]"; done
    } | refused 'with its aliases written out, the scenario is over 4 MiB'
    echo 'nodes: {nn: {role: namenode}, dn: {role: datanode, count: 1000001}}' | refused 1000000
    echo 'nodes: {a: {role: namenode}, b: {role: datanode, count: 600k}, c: {role: datanode, count: 600k}}' |
        refused 1000000
    { echo 'nodes:' && seq -f '  g%gx: {role: client}' 10001; } | refused '10000 groups'
    { echo 'nodes: {nn: {role: namenode}}' && echo 'variants:' && seq -f '  v%g: {}' 101; } |
        refused '100 variants'
}

# site_refused PATTERN. core-site.xml is on standard input.
site_refused() {
    mkdir -p site
    cat >site/core-site.xml
    printf 'hadoop_conf: site\nnodes: {nn: {role: namenode}}\n' | refused "$1"
}

test_site_files_past_a_limit_are_refused() {
    echo '<c><include href="core-site.xml"/></c>' | site_refused 'includes nest at most 16 deep'
    echo '<c/>' >site/empty.xml
    echo "<c>$(repeated '<include href="empty.xml"\/>' 257)</c>" | site_refused 'at most 256 includes'
    truncate -s 10G site/huge.xml
    echo '<c><include href="huge.xml"/></c>' | site_refused 'at most 16 MiB'
    repeated '<c>' 100000 | site_refused 'Excessive depth'
    {
        echo '<!DOCTYPE c [<!ENTITY e0 "xx">'
        for i in {1..30}; do echo "<!ENTITY e$i \"&e$((i - 1));&e$((i - 1));\">"; done
        echo ']><c>&e30;</c>'
    } | site_refused 'entit'
}

# served SCRIPT [OPTIONS] runs it beside a small cluster, with the ports in $nn and $dn.
served() {
    printf '%s\n' 'nodes: {nn: {role: namenode}, dn: {role: datanode}}' \
        "files: [$(seq -f "{path: /$(repeated x 200)%g}," 100)]" >a.yaml
    # shellcheck disable=SC2016
    rpcsim 0 serve a.yaml "${@:2}" -- bash -ec '
        read -r nn dn < <("$program" ctl status --json |
            jq -r "[.nodes | .nn1, .dn1 | .address | sub(\".*:\"; \"\")] | join(\" \")")
        export nn dn
        '"$1"
}

# shellcheck disable=SC2016 # the scripts expand their own variables
{
    test_ten_thousand_connections_are_held() {
        (($(ulimit -Hn) >= 10500)) || fail "this test needs ulimit -Hn to be at least 10500"
        served '"$rough_client" hold $nn 10000' --set conf.ipc.client.connection.maxidletime=600000
        has stdout '^10000 answered'
    }

    # Together they claim 50 GiB and 500 MiB.
    test_half_sent_frames_reserve_nothing_and_stall_nobody() {
        served '"$rough_client" half $nn 500 "$rough_client" packet $dn 500 "$rough_client" hold $nn 5'
        has stdout '^5 answered'
    }

    test_a_frame_past_the_limit_closes_its_connection_at_once() {
        served 'exec 3<>/dev/tcp/127.0.0.1/$nn 4<>/dev/tcp/127.0.0.1/$dn
            printf "hrpc\x09\0\0\x08\0\0\x01" >&3
            printf "\0\x1c\x50\x81\x80\x40" >&4
            timeout 30 cat <&3
            timeout 30 cat <&4
            "$rough_client" hold $nn 1' --log info
        has stdout '^1 answered'
        has stderr 'a frame is longer than 134217728 bytes'
        has stderr 'a message is longer than 1 MiB'
    }

    test_a_slow_reader_stalls_only_itself() {
        served '"$rough_client" hold $nn 3 "$rough_client" deaf $nn 1 "$rough_client" hold $nn 5'
        has stdout '^5 answered'
    }

    test_connections_past_the_setting_are_closed() {
        served '"$rough_client" hold $nn 30' --set conf.ipc.server.max.connections=21
        has stdout '^20 answered' # the DataNode has one
    }

    # The restarted DataNode needs ports and a new connection.
    test_running_out_of_descriptors_costs_only_the_newest_connections() {
        served 'prlimit --nofile=200:200 --pid "$("$program" ctl status --json | jq .pid)"
            "$rough_client" hold $nn 300 bash -ec "
                \"\$program\" ctl fault \"do: crash, node: dn1\"
                \"\$program\" ctl heal"
            until "$rough_client" hold $nn 5 | grep "^5 answered"; do sleep 0.1; done' --timeout 2m
        has stdout '^1[0-3][0-9] answered'
        has stderr '[0-9]+ connections were refused for want of open files'
    }
}

run_tests
