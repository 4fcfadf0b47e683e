#!/usr/bin/env bash
# Usage: tcp.sh RPCSIM FOLDER_OF_TCP_CLIENT_AND_SERVER, with tests/interop on CLASSPATH
# Our TCP server, client and NameNode beside Hadoop's. See docs/performance.md.
set -euo pipefail
here=$(dirname -- "$0")
# shellcheck source=tests/bench/measuring.sh
source "$here/measuring.sh"

rpcsim=$1 programs=$2
server_core=$last_core
client_core=$(awk -F '[-,\t]' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
((client_core != server_core)) || { echo "tcp.sh needs two cores" >&2 && exit 3; }
readonly settings=("1,1" "4,1" "10,1" "4,2") # handlers,readers
readonly namenode_handlers=2 calls=45000 both_cores=$client_core,$server_core
hadoop=(java -XX:+UseSerialGC -Xms2g -Xmx2g -XX:+UseTransparentHugePages rpcsim.interop.TcpBench)
declare -A pid ports figures
trap 'stop "${!pid[@]}"; rm -rf "$work"' EXIT

# start NAME COMMAND...: a server, which says "ports ..." or is `rpcsim serve --json`.
start() {
    mkfifo "$work/$1.out"
    taskset -c "$server_core" "${@:2}" >"$work/$1.out" &
    pid[$1]=$!
    local line output
    exec {output}<"$work/$1.out"
    while read -r -u "$output" line; do
        if [[ $line =~ ^ports\ (.*) || $line =~ hdfs://[^:]*:([0-9]+) ]]; then
            ports[$1]=${BASH_REMATCH[1]}
            return
        fi
    done
    echo "$1 did not start" >&2 && exit 3
}

stop() {
    local name
    for name; do
        kill "${pid[$name]}" || true
        wait "${pid[$name]}" || true
        unset "pid[$name]"
    done
}

# call SERVER PORT ARGUMENTS OF tcp_client...: sets cpu_us and per_s.
call() {
    local output
    output=$(taskset -c "$client_core" "$programs/tcp_client" "$2" "${pid[$1]}" "${@:3}")
    read -r cpu_us per_s <<<"$output"
}

# hadoop_calls PORT MODE MILLISECONDS: sets per_s.
hadoop_calls() {
    echo "$@" >&"${hadoop_client[1]}"
    read -r -u "${hadoop_client[0]}" per_s
}

# While it warms up, a JVM's compiler may use both cores.
pin() {
    taskset --all-tasks --pid --cpu-list "$2" "${pid[$1]}" >/dev/null
}

ours() {
    # shellcheck disable=SC2086 # a list of numbers
    median ${figures[$1]}
}

# best_of_hadoop PREFIX SORT_OPTION: prints the best round of each setting, and sets `best`.
best_of_hadoop() {
    local name
    for name in "${!figures[@]}"; do
        [[ $name == "$1: "* ]] || continue
        # shellcheck disable=SC2086 # a list of numbers
        printf '%10s  %s\n' "$(printf '%s\n' ${figures[$name]} | sort "$2" | sed -n 1p)" "${name#*: }"
    done | sort "$2" | tee "$work/sorted"
    best=$(awk 'NR == 1 { print $1 }' "$work/sorted")
}

measure_servers() {
    local round i name
    pin hadoop "$both_cores"
    for i in "${!settings[@]}" "${!settings[@]}"; do
        call hadoop "${hadoop_ports[i]}" 32 1 getFileInfo 0 1 $((2 * calls))
    done
    pin hadoop "$server_core"
    for ((round = 0; round < rounds; round++)); do
        for name in rpc echo; do
            call $name "${ports[$name]}" 32 1 getFileInfo 0 1 $((3 * calls))
            figures[$name]+=" $cpu_us"
        done
        for i in "${!settings[@]}"; do
            call hadoop "${hadoop_ports[i]}" 32 1 getFileInfo 0 1 $calls
            figures["cpu: Hadoop, handlers,readers ${settings[i]}"]+=" $cpu_us"
        done
    done
    echo "Server CPU per call in microseconds, 32 connections"
    printf '%10s  %s\n' "$(ours rpc)" rpcsim "$(ours echo)" "bare libuv echo"
    best_of_hadoop cpu -g
    at_most 0.5 "$(ours rpc) / $best" "of Hadoop's best"
    printf 'aim   %.2f of the echo (at most 1.2)\n' "$(calculate "$(ours rpc) / $(ours echo)")"
}

measure_pipelines() {
    local round i mode
    coproc hadoop_client { exec taskset -c "$client_core" "${hadoop[@]}" client; }
    pid[client]=$!
    hadoop_calls "${hadoop_ports[0]}" async 100
    pin client "$both_cores"
    for mode in threads async threads async; do
        hadoop_calls "${hadoop_ports[0]}" $mode 3000
    done
    pin client "$client_core"
    for ((round = 0; round < rounds; round++)); do
        call rpc "${ports[rpc]}" 1 32 getFileInfo 0 1 $((8 * calls))
        figures[pipelined]+=" $per_s"
        for i in "${!settings[@]}"; do
            for mode in threads async; do
                hadoop_calls "${hadoop_ports[i]}" $mode 500
                figures["rate: Hadoop, $mode, handlers,readers ${settings[i]}"]+=" $per_s"
            done
        done
    done
    echo "Calls per second, 1 connection with 32 in flight"
    printf '%10s  %s\n' "$(ours pipelined)" rpcsim
    best_of_hadoop rate -gr
    at_least 5 "$(ours pipelined) / $best" "times Hadoop's best"
}

# work_on_new_files LABEL CONNECTIONS IN_FLIGHT: on both NameNodes.
work_on_new_files() {
    local name method key
    for name in serve namenode; do
        for method in create getFileInfo rename; do
            call $name "${ports[$name]}" "$2" "$3" $method "$next_file" $calls $calls
            key="$1 $method"
            [[ $name == serve ]] || key+=": Hadoop, $method"
            figures[$key]+=" $cpu_us"
        done
    done
    next_file=$((next_file + calls))
}

judge_namenodes() {
    local method
    echo "NameNode CPU per call in microseconds, $1"
    for method in getFileInfo create rename; do
        printf '%10s  %s\n' "$(ours "$1 $method")" "rpcsim serve, $method"
        best_of_hadoop "$1 $method" -g
        at_least 3 "$best / $(ours "$1 $method")" "times less than Hadoop"
    done
}

measure_namenodes() {
    local round next_file=0 apart="32 connections" together="1 connection with 32 in flight"
    pin namenode "$both_cores"
    for round in 1 2; do
        work_on_new_files warm-up 32 1
        work_on_new_files warm-up 1 32
    done
    pin namenode "$server_core"
    for ((round = 0; round < rounds; round++)); do
        work_on_new_files "$apart" 32 1
        work_on_new_files "$together" 1 32
    done
    judge_namenodes "$apart"
    judge_namenodes "$together"
}

start rpc "$programs/tcp_server" rpc
start echo "$programs/tcp_server" echo
start hadoop "${hadoop[@]}" servers "${settings[@]}"
read -ra hadoop_ports <<<"${ports[hadoop]}"
measure_servers
measure_pipelines
stop "${!pid[@]}"

start serve "$rpcsim" serve "$here/tcp.yaml" --json --dir "$work/serve"
start namenode "${hadoop[@]}" namenode "$work/namenode" "$namenode_handlers"
measure_namenodes
finish
